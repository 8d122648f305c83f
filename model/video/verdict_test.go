package video

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// glaringRod cools from up to twice the level at which its camera saturates.
func glaringRod() scene.Scene {
	const diffusivity = 0.05
	s := scene.StirredRod(diffusivity)
	s.Width, s.Camera = 16, scene.Thermal(0.02)
	s.Draw = func(random *rand.Rand) scene.Field {
		first, second := 1+random.Float64(), random.Float64()-0.5
		return func(x, _, t float64) float64 {
			fade := math.Exp(-diffusivity * math.Pi * math.Pi * t)
			return first*fade*math.Sin(math.Pi*x) + second*math.Pow(fade, 4)*math.Sin(2*math.Pi*x)
		}
	}
	return s
}

func TestANetworksIntervalHoldsTheTruthOrIsNotDetermined(t *testing.T) {
	slow(t)
	const truth = 0.05
	stirred := scene.StirredRod(truth)
	stirred.Width = 16
	for name, c := range map[string]struct {
		spec kvae.Spec
		film scene.Film
		// width is the most, over the truth, of an interval that must be determined. It is zero where that is not asked.
		width float64
	}{
		"a saturating camera":        {kvae.Spec{Steps: 200}, glaringRod().Shoot(1, 4, 30), 0.3},
		"three steps":                {kvae.Spec{Steps: 3}, glaringRod().Shoot(2, 4, 30), 0},
		"a few steps":                {kvae.Spec{Steps: 24}, stirred.Shoot(3, 6, 20).Measured(33), 0},
		"an mlp alone":               {kvae.Spec{Network: nn.MLP, Latent: 16, Steps: 100}, stirred.Shoot(4, 4, 30), 0},
		"an mlp that smooths a stir": {kvae.Spec{Network: nn.MLP, Latent: 16, Steps: 200}, stirred.Shoot(5, 12, 15).Measured(33), 0},
	} {
		t.Run(name, func(t *testing.T) {
			physics := rod(truth/3, "diffusivity")
			physics.Mesh.Elements = 16
			_, r := train(t, c.spec, Data{Footage: adapt.Footage(c.film.Video), Domain: domainOf(t, physics)})
			e := r.Parameters["diffusivity"]
			t.Logf("%+v", e)
			if e.Determined && !(e.Lower < truth && truth < e.Upper) || c.width > 0 && !(e.Determined && e.Upper-e.Lower < c.width*truth) {
				t.Errorf("the diffusivity is %g, and was given as %+v", truth, e)
			}
		})
	}
}

func TestAStatedCameraForecastsTheFieldUpToItsScale(t *testing.T) {
	slow(t)
	cooling := glaringRod()
	cooling.Camera = func(value, _, _ float64, random *rand.Rand) float64 {
		return 0.8 - 0.3*value + 0.01*random.NormFloat64()
	}
	film, physics := cooling.Shoot(1, 1, 40), rod(0.02, "diffusivity")
	physics.Mesh.Elements = 16
	data := Data{Footage: adapt.Footage(film.Video), Domain: domainOf(t, physics)}
	m, r := train(t, kvae.Spec{}, data)
	finds(t, r, "diffusivity", 0.05, 0.1)
	f := forecast(t, m, data, Query{Steps: 20})
	var points [][2]float64
	for _, p := range data.Domain.Mesh.Vertices {
		points = append(points, p)
	}
	exact, mean := film.Truth[0].Sample(points, f.Times), f.Field[0].Mean.Data
	floats.Scale(floats.Dot(exact, mean)/floats.Dot(mean, mean), mean)
	if atMost(t, "the field's error", scene.RelativeError(mean, exact), 0.08); r.Camera.View != camera.Brightness || r.Steps != 0 {
		t.Errorf("the camera is %+v, after %d steps", r.Camera, r.Steps)
	}
}
