package video

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// At some wrong stiffnesses one of the finest modes turns exactly once in a frame, and could stand in for the lasting error of the encoder.
func TestAnAliasedModeMakesNoFalsePeak(t *testing.T) {
	slow(t)
	const stiffness = 0.05
	beam := scene.Scene{Length: 1, Dim: 1, Step: 0.04, Width: 32, Height: 32, Camera: scene.Thermal(0.03)}
	beam.Draw = func(random *rand.Rand) scene.Field {
		first, second, omega := 2*random.Float64()-1, (2*random.Float64()-1)/3, math.Pi*math.Pi*math.Sqrt(stiffness)
		return func(x, _, t float64) float64 {
			return first*math.Sin(math.Pi*x)*math.Cos(omega*t) + second*math.Sin(2*math.Pi*x)*math.Cos(4*omega*t)
		}
	}
	pinned := pdes.Boundary{Support: pdes.Pinned}
	d := domainOf(t, statfem.Physics{
		PDE: "beam", Params: numbers(map[string]float64{"stiffness": stiffness / 2}), Learn: []string{"stiffness"},
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 10}, Boundary: map[string]pdes.Boundary{"left": pinned, "right": pinned},
	})
	_, r := train(t, kvae.Spec{Network: nn.Aligned}, Data{Footage: adapt.Footage(beam.Shoot(1, 12, 30).Measured(81).Video), Domain: d})
	finds(t, r, "stiffness", stiffness, 0.05)
}
