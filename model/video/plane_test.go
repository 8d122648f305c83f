package video

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

func dyeModel(t testing.TB, dye scene.Dye, elements int) (*Model, Data) {
	film, _ := dye.Shoot(1)
	data := Data{Footage: adapt.Footage(film.Video), Domain: domainOf(t, statfem.Physics{
		PDE: "heat", Params: numbers(map[string]float64{"diffusivity": 0.03}), Learn: []string{"diffusivity"},
		Mesh: &statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: elements},
	})}
	m, _ := train(t, kvae.Spec{}, data)
	return m, data
}

// The plain filter takes a frame's readings a few at a time.
func TestWholeFramesGiveThePlainFiltersBands(t *testing.T) {
	m, data := dyeModel(t, scene.Dye{Side: 20, Frames: 20, Faults: scene.LateDrop}, 10)
	v := testbed.Must(m.view(t.Context(), m.Best, &gauges{Data: data}))(t)
	take := testbed.Must(read(t.Context(), m.Camera, data.Footage, nil, []camera.Window{data.Footage.Whole()[0]}))(t)[0]
	times := withSteps(take.times, 3, m.Step)
	clip, _ := take.rows(m.Best, v.gauges, times, 0)
	whole, plain := testbed.Must(v.space(t.Context(), take, times))(t), testbed.Must(v.instrument.StateSpace(t.Context(), clip, nil))(t)
	if len(whole.Model.Times) != len(times) || len(plain.Model.Times) < 2*len(times) {
		t.Fatalf("%d and %d steps for %d times do not compare the two filters", len(whole.Model.Times), len(plain.Model.Times), len(times))
	}
	bandOf := func(space observe.StateSpace) statfem.Band {
		band := statfem.NewBand(len(times), data.Domain.Outputs())
		testbed.Must(space.Smooth(t.Context(), kalman.Want{Cov: true, Visit: func(s kalman.Smoothed) { band.Read(s.Row, v.fields[0], s.State, s.Scratch) }}))(t)
		return band
	}
	got, want, worst := bandOf(whole), bandOf(plain), 0.0
	for k, sd := range want.SD.Data {
		worst = max(worst, math.Abs(got.Mean.Data[k]-want.Mean.Data[k])/sd, math.Abs(got.SD.Data[k]-sd)/sd)
	}
	atMost(t, "the greatest difference, in standard deviations", worst, 1e-5)
}

// BenchmarkPlaneForecast smooths a dye's 60 frames on 24×24 elements, and carries it on for 20 more.
func BenchmarkPlaneForecast(b *testing.B) {
	m, data := dyeModel(b, scene.Dye{Side: 48, Frames: 60}, 24)
	for b.Loop() {
		forecast(b, m, data, Query{Steps: 20})
	}
}
