package sensor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// recorded has sensors S0, S1, … read a field, with noise, at rows that are a gap apart.
func recorded(places []float64, rows int, gap, noise float64, field func(t, x float64) float64) Model {
	model, random := Model{Clips: make([]Clip, 1)}, rand.New(rand.NewPCG(3, 9))
	for i, x := range places {
		model.Sensors = append(model.Sensors, Sensor{Name: fmt.Sprint("S", i), Probe: statfem.Probe{At: fem.Point{x}}})
	}
	for row := range rows {
		model.Clips[0].AddRow(gap * float64(row))
		for i, x := range places {
			model.Clips[0].Add(i, field(gap*float64(row), x)+noise*random.NormFloat64(), 1)
		}
	}
	return model
}

func fitted(t *testing.T, model Model, physics string) *Fit {
	return testbed.Must(model.Fit(t.Context(), domainOf(t, physics)))(t).(*Fit)
}

const oscillator = `{"pde": "oscillator", "params": {"frequency": 1.2, "damping": 0.1}, "learn": ["frequency", "damping"]}`

func TestANarrowPulseIsGivenAFinerMeshAndMoreUncertainModes(t *testing.T) {
	model := recorded([]float64{0.55, 0.7}, 50, 0.01, 0.01, func(t, x float64) float64 {
		spread := 0.015*0.015 + 2*2e-4*t
		off := x - 0.4 - 0.8*t
		return 0.015 / math.Sqrt(spread) * math.Exp(-off*off/(2*spread))
	})
	model.Refine, model.Local = true, true
	fit := fitted(t, model, `{"pde": "advection-diffusion", "params": {"diffusivity": 2e-4, "velocity": 0.75}, "learn": ["velocity"],
		"mesh": {"interval": [0, 1]}, "boundary": {"left": {"value": 0}, "right": {"flux": 0}}, "noise": {"process": 0}}`)
	if velocity := fit.Posterior().Values()["velocity"]; fit.ChosenDomain().Physics.Mesh.Elements < 64 || fit.h.rig.Setting.Covered <= fewestCovered || math.Abs(velocity/0.8-1) > 0.01 {
		t.Errorf("the velocity is %g, on %d elements with %d uncertain modes", velocity, fit.ChosenDomain().Physics.Mesh.Elements, fit.h.rig.Setting.Covered)
	}
}

func TestThePriorAfterAnOutageCoversAFieldThatStartedFlat(t *testing.T) {
	model := recorded([]float64{0.25, 0.5}, 60, 0.1, 0.01, func(t, x float64) float64 {
		return 3 * math.Sin(math.Pi*x) * (1 - math.Exp(-0.05*math.Pi*math.Pi*t))
	})
	fit := fitted(t, model, `{"pde": "heat", "params": {"diffusivity": 0.05, "source": "1.48*sin(pi*x)"}, "learn": ["diffusivity"],
		"mesh": {"interval": [0, 1], "elements": 12}, "boundary": {"left": {"value": 0}, "right": {"value": 0}}}`)
	in := testbed.Must(fit.Rig(infer.Values{"first size": 0.01}).Instrument(t.Context(), fit.ChosenDomain()))(t)
	prior, variance := in.anyTime(100), make([]float64, 2)
	in.Readout.Variance(variance, prior.Cov, new(prior.Cov.Clone()))
	if miss := 3 - in.Readout.Value(1, prior.Mean); miss*miss > 4*variance[1] {
		t.Errorf("it misses the settled field by %g ± %g", miss, math.Sqrt(variance[1]))
	}
}

func TestTheSearchOfALongRecordStartsWhereSomethingHappens(t *testing.T) {
	const rows, struck = 40_000, 30_000
	model := recorded([]float64{0}, rows, 0.01, 0.01, func(t, _ float64) float64 {
		age := max(t-0.01*struck, 0)
		return math.Exp(-age) * math.Sin(2*math.Pi*age)
	})
	random := rand.New(rand.NewPCG(1, 1))
	for row := range model.Clips[0].Times {
		model.Clips[0].Times[row] += 1e-4 * random.Float64()
	}
	f, h, err := model.prepare(domainOf(t, oscillator))
	if err != nil {
		t.Fatal(err)
	}
	views := testbed.Must(f.plan(t.Context(), f.guess(h)))(t)[0].views
	if len(views) != 2 || views[0].steps[0].row > struck || views[0].steps[len(views[0].steps)-1].row < struck || views[1].steps[len(views[1].steps)-1].row < rows*9/10 {
		t.Errorf("want the strike and rows from all over, got %d views from row %d", len(views), views[0].steps[0].row)
	}
	// A logger's jitter must not cost a matrix exponential in every row.
	var gaps []float64
	for row := 1; row < rows; row++ {
		if gaps = append(gaps, f.steady[row]-f.steady[row-1]); math.Abs(f.steady[row]-f.record.times[row]) > 1e-3*f.gap {
			t.Fatalf("row %d has moved to %g", row, f.steady[row])
		}
	}
	if count := len(slices.Compact(slices.Sorted(slices.Values(gaps)))); count > 200 {
		t.Errorf("there are %d different gaps", count)
	}
}

func TestALongRecordTakesOnNoTermForASlightGain(t *testing.T) {
	random, drift := rand.New(rand.NewPCG(2, 2)), 0.0
	model := recorded([]float64{0}, 5000, 0.02, 0.05, func(t, _ float64) float64 {
		drift = 0.99*drift + 0.0009*random.NormFloat64()
		return math.Cos(2*math.Pi*t) + drift
	})
	model.Local = true
	fit := fitted(t, model, `{"pde": "oscillator", "params": {"frequency": 1, "damping": 0}, "learn": ["frequency"], "noise": {"process": 0}}`)
	f := fit.f
	drifting := f.withDrift(fit.h, &f.kinds[0], "drift", [][]int{{0}}, 0.0064, 2)
	if gain := f.try(t.Context(), drifting, f.working) - f.try(t.Context(), fit.h, f.working); fit.h.has("drift") || gain < 2*sizePrice {
		t.Errorf("the terms are %v, and drift would gain %g", fit.h.terms, gain)
	}
}

func TestScreenSuspectsABadContactAndSparesAPulse(t *testing.T) {
	// Two sensors leap for ten rows: the first reads a wave otherwise, and the second nothing. The third has a smooth pulse.
	model := recorded([]float64{1, 0, 0.5}, 400, 1, 0.01, func(t, size float64) float64 {
		if size == 0.5 {
			return size*math.Sin(t/20) + 20*math.Exp(-(t-200)*(t-200)/25)
		} else if t >= 200 && t < 210 {
			return 5
		}
		return size * math.Sin(t/20)
	})
	model.Sensors[0].At, model.Sensors[2].At = fem.Point{}, fem.Point{}
	f, h, err := model.prepare(domainOf(t, oscillator))
	if err != nil {
		t.Fatal(err)
	}
	if aside := f.setAside(h); len(aside) != 1 || aside[0].Sensor != "S0" || aside[0].From > 200 || aside[0].To < 209 || aside[0].Count > 12 {
		t.Errorf("set aside: %+v", aside)
	}
}
