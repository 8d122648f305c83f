package mapping

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// finely takes eight steps between rows, so that the error of taking the state to be linear over each is slight.
type finely struct{ film }

func (f finely) Records(ctx context.Context, t Trial) (*statfem.System, []Record, error) {
	system, records, err := f.film.Records(ctx, t)
	for i := range records {
		records[i] = records[i].subdivide(8 / t.Domain.Order() / t.Domain.Order())
	}
	return system, records, err
}

// The readings obey no equation, so the forcing, the first state and the edges all take a share of the gradient.
func TestGradientMatchesFiniteDifferences(t *testing.T) {
	line, square := statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 12}, statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 5}
	ring := statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 12, Periodic: true}
	type numbers = map[string]float64
	type ends = map[string]pdes.Boundary
	for name, c := range map[string]struct {
		domain    *statfem.Domain
		tolerance float64
	}{
		"plate":        {domain(t, "heat", square, numbers{"diffusivity": 0.05, "loss": 0.3}, "diffusivity", ends{"left": {Value: new(1.0)}}, "loss"), 0.003},
		"source":       {domain(t, "heat", line, numbers{"diffusivity": 0.05, "source": 0.5}, "source", nil), 0.003},
		"driven rod":   {domain(t, "heat", line, numbers{"diffusivity": 0.05}, "diffusivity", ends{"left": {Sensor: "end"}}), 0.003},
		"unknown edge": {domain(t, "heat", line, numbers{"diffusivity": 0.05}, "diffusivity", ends{"left": {Unknown: true}}), 0.003},
		"ring":         {domain(t, "advection-diffusion", ring, numbers{"diffusivity": 0.05, "velocity": 0.2}, "velocity", nil), 0.003},
		"membrane":     {domain(t, "wave", square, numbers{"speed": 0.5, "damping": 0.2}, "speed", ends{"left": {Value: new(0.0)}, "right": {Open: true}}), 0.03},
		"beam":         {domain(t, "beam", line, numbers{"stiffness": 0.01, "damping": 0.2}, "stiffness", ends{"left": {Support: pdes.Clamped}}), 0.003},
		"heater":       {domain(t, "heat", line, numbers{"diffusivity": 0.05, "power": 0.5}, "power", nil), 0.003},
	} {
		t.Run(name, func(t *testing.T) {
			d, random := c.domain, rand.New(rand.NewPCG(3, 4))
			var sites []statfem.Probe
			for range 30 {
				sites = append(sites, statfem.Probe{At: fem.Point{random.Float64(), random.Float64() * float64(d.Dim()-1)}})
			}
			clips := make([]Clip, 2)
			for i := range clips {
				clips[i].Values = dense.New(32, len(sites))
				for row := range clips[i].Values.Rows {
					time := 0.02 * float64(row)
					clips[i].Times = append(clips[i].Times, time)
					for k, site := range sites {
						x, y := site.At[0], site.At[1]
						clips[i].Values.Set(row, k, x*x*math.Cos(2*x+y+float64(1+i)*time)+0.02*random.NormFloat64())
					}
				}
			}
			data := finely{testbed.Must(NewFilm(d, sites, nil, clips))(t).(film)}
			data.process *= 10
			u := testbed.Must(newUnknowns(t.Context(), d, meshes{d, d}, nil))(t)
			at := u.first()
			at[1], at[2] = 0.2*u.maps[0].unit, -0.1*u.maps[0].unit
			height := func(k int, step float64) float64 {
				moved := slices.Clone(at)
				moved[k] += step
				return testbed.Must(filter(t.Context(), data, testbed.Must(u.trial(d, moved, 48))(t)))(t).logLikelihood
			}
			var found, wanted []float64
			s := testbed.Must(u.slope(t.Context(), data, d, at, 48))(t)
			for _, k := range []int{0, 1, 2, 5, u.count - 1} {
				found, wanted = append(found, s.gradient[k]), append(wanted, (height(k, 1e-4)-height(k, -1e-4))/2e-4)
			}
			miss := slices.Clone(found)
			kernel.Axpy(-1, wanted, miss)
			if share := math.Sqrt(kernel.Dot(miss, miss) / kernel.Dot(wanted, wanted)); !(share < c.tolerance) {
				t.Errorf("the gradient %.4g is %.2g%% from the differences, %.4g", found, 100*share, wanted)
			}
		})
	}
}

// The curvature is the square of the same effects that give the stretches their gradients.
func TestStretchesAddUpToTheGradientOfTheMisfit(t *testing.T) {
	d := domain(t, "heat", statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 5}, map[string]float64{"diffusivity": 0.03}, "diffusivity", nil)
	sites, clips := plate{diffusivity: patch(0.02, 0.5, 0.3, 0.4, 0.2), side: 10, clips: 2, frames: 32, grain: 0.3, noise: 0.02}.film(1)
	data, u := testbed.Must(NewFilm(d, sites, nil, clips))(t), testbed.Must(newUnknowns(t.Context(), d, meshes{d, d}, nil))(t)
	_, stretches, err := u.curvature(t.Context(), testbed.Must(u.slope(t.Context(), data, d, u.first(), 48))(t), 48)
	if err != nil {
		t.Fatal(err)
	}
	misfit := func(k int, step float64) float64 {
		at := u.first()
		at[k] += step
		whitened := testbed.Must(filter(t.Context(), data, testbed.Must(u.trial(d, at, 48))(t)))(t).whitened
		return kernel.Dot(whitened, whitened) / 2
	}
	scale := (misfit(0, 1e-4) - misfit(0, -1e-4)) / 2e-4
	for k := range 6 {
		sum := 0.0
		for _, stretch := range stretches {
			sum += stretch.gradient[k]
		}
		if wanted := (misfit(k, -1e-4) - misfit(k, 1e-4)) / 2e-4; math.Abs(sum-wanted) > 0.02*math.Abs(scale) {
			t.Errorf("in mode %d the stretches give %.4g, and differences %.4g", k, sum, wanted)
		}
	}
}
