package infer_test

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// correlated has a = 2 ± 1% and b = 5 ± 2%, with a correlation of 0.9.
func correlated(t *testing.T) *infer.Posterior {
	parameters := []infer.Parameter{{Name: "a", Start: 1, Log: true}, {Name: "b", Start: 1, Log: true}}
	return testbed.Must(infer.NewPosterior(parameters, []float64{2, 5}, [][]float64{{4e-4, 18e-4}, {18e-4, 100e-4}}, 0, 1e7))(t)
}

func TestDerivedAndDeviationsKeepTheCorrelation(t *testing.T) {
	p, ratio := correlated(t), func(v infer.Values) float64 { return v["b"] / v["a"] }
	want := math.Sqrt(1e-4 + 4e-4 - 2*0.9*2e-4)
	with, _ := p.Derive("ratio", ratio)
	e := with.Estimate("ratio")
	if got := math.Log(e.Upper/e.Estimate) / stats.Band90; math.Abs(got/want-1) > 1e-4 || !e.Determined || p.Has("ratio") {
		t.Errorf("b/a is %+v, want 2.5 ± %g", e, want)
	}
	// One that may have either sign is normal as it stands.
	with, _ = p.Derive("gap", func(v infer.Values) float64 { return v["b"] - 2.5*v["a"] })
	if e := with.Estimate("gap"); math.Abs(e.Upper/(5*want*stats.Band90)-1) > 0.15 || math.Abs(e.Lower+e.Upper) > 1e-9 || !e.Determined {
		t.Errorf("b - 2.5a is %+v, want 0 ± %g", e, 5*want)
	}
	var variance float64
	for _, moved := range p.Deviations([]string{"a", "b"}) {
		variance += math.Pow(math.Log(ratio(moved)/2.5), 2)
	}
	if math.Abs(math.Sqrt(variance)/want-1) > 1e-6 {
		t.Errorf("the deviations move it by %g, want %g", math.Sqrt(variance), want)
	}
}

func TestWidenedLeavesTheOriginalAlone(t *testing.T) {
	p := correlated(t)
	if wide := p.Widened(infer.Shift{"a": 0.01}); math.Abs(wide.Spread("a")-0.01*math.Sqrt2) > 1e-12 || math.Abs(p.Spread("a")-0.01) > 1e-12 {
		t.Errorf("the spreads are %g and %g", wide.Spread("a"), p.Spread("a"))
	}
}

func TestIntervalThatReachesABoundIsNotDetermined(t *testing.T) {
	for _, c := range []struct {
		infer.Parameter
		value, sd  float64
		determined bool
	}{
		{infer.Parameter{Start: 1e-19, Min: 1e-20, Max: 1, Log: true}, 1.1e-20, 2e-21, false},
		{infer.Parameter{Start: 1, Min: 0, Max: 3}, 2.9, 0.1, false},
		{infer.Parameter{Start: 1, Min: 0, Max: 3}, 0.01, 0.1, true},
	} {
		p := testbed.Must(infer.NewPosterior([]infer.Parameter{c.Parameter}, []float64{c.value}, [][]float64{{c.sd * c.sd}}, 0, 100))(t)
		if e := p.Estimates()[0]; e.Determined != c.determined {
			t.Errorf("within %g and %g: %+v", c.Min, c.Max, e)
		}
	}
}
