package infer_test

import (
	"context"
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

func TestTwoRatesAreFoundOneAfterTheOther(t *testing.T) {
	waves := func(v []float64, i int) float64 {
		return math.Sin(v[0]*float64(i)/100) + 0.5*math.Cos(v[1]*float64(i)/100)
	}
	data := noisyCurve(3, 200, 0.1, func(i int) float64 { return waves([]float64{13, 31}, i) })
	fit := calibrated(t, regression(data, waves),
		infer.Parameter{Name: "a", Start: 60, Log: true, ManyPeaks: true}, infer.Parameter{Name: "b", Start: 5, Log: true, ManyPeaks: true}, noiseLevel(1))
	if got := fit.Peak(); math.Abs(got[0]-13) > 0.1 || math.Abs(got[1]-31) > 0.1 {
		t.Errorf("found %g, want 13 and 31", got)
	}
}

// Terms are chosen after a few steps, so those must get most of the way.
func TestAFewStepsReachThePeak(t *testing.T) {
	data := noisyCurve(4, 1000, 1, func(int) float64 { return 0 })
	// Its misses stay large at the peak, so that scoring's steps are a fifth as long as they should be.
	bent := func(v []float64, i int) float64 {
		return [2]float64{v[0] + 1, 0.8*v[0]*v[0] + v[0] - 1}[i%2]
	}
	fixedNoise := func(e infer.Evaluator, sd float64) infer.Evaluator {
		return func(ctx context.Context, v []float64) ([]float64, []float64, error) {
			return e(ctx, []float64{v[0], sd})
		}
	}
	// Its peak is only a few of the first nudges wide.
	fast := func(v []float64, i int) float64 { return math.Sin(v[0] * 40 * float64(i)) }
	for name, c := range map[string]struct {
		infer.Parameter
		evaluate     infer.Evaluator
		want, within float64
	}{
		"a noise level far off": {noiseLevel(100), regression(data, func([]float64, int) float64 { return 0 }), 1, 0.1},
		"a wrong model":         {infer.Parameter{Name: "x", Start: 0.3}, fixedNoise(regression(make([]float64, 2), bent), 1e-3), 0, 0.04},
		"a narrow peak": {
			infer.Parameter{Name: "rate", Start: 1 + 1e-6, Log: true},
			fixedNoise(regression(noisyCurve(5, 1000, 0, func(i int) float64 { return fast([]float64{1}, i) }), fast), 1e-3), 1, 1e-8,
		},
	} {
		fit := testbed.Must(infer.Maximise(t.Context(), infer.Search{Parameters: []infer.Parameter{c.Parameter}, Evaluate: c.evaluate, Local: true, Steps: 3}))(t)
		if got := fit.Peak()[0]; !(math.Abs(got-c.want) < c.within) {
			t.Errorf("%s: reached %.10g, want %g", name, got, c.want)
		}
	}
}

func TestAModelThatUnderstatesItsErrorsKeepsLowerRivals(t *testing.T) {
	p, rival := correlated(t), []float64{20, 5}
	if p.WithRival(rival, 5).Rivals("a") != nil || p.Widened(infer.Shift{"a": 0.02}).WithRival(rival, 5).Rivals("a") == nil {
		t.Error("a peak 5 lower is no rival, unless the variance is five times what the model says")
	}
}
