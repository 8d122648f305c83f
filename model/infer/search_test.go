package infer_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// regression rates a curve against data; the last value is the noise level.
func regression(data []float64, curve func(values []float64, i int) float64) infer.Evaluator {
	return func(_ context.Context, values []float64) (innovation, variance []float64, err error) {
		for i, y := range data {
			innovation = append(innovation, y-curve(values, i))
			variance = append(variance, math.Pow(values[len(values)-1], 2))
		}
		return innovation, variance, nil
	}
}

func noisyCurve(seed uint64, n int, sd float64, curve func(i int) float64) []float64 {
	rng := rand.New(rand.NewPCG(seed, 1))
	data := make([]float64, n)
	for i := range data {
		data[i] = curve(i) + sd*rng.NormFloat64()
	}
	return data
}

func noiseLevel(start float64) infer.Parameter {
	return infer.Parameter{Name: "noise", Start: start, Log: true, Noise: true}
}

func calibrated(t *testing.T, evaluate infer.Evaluator, parameters ...infer.Parameter) *infer.Posterior {
	t.Helper()
	fit, err := infer.Maximise(t.Context(), infer.Search{Parameters: parameters, Evaluate: evaluate})
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func constantCurve(values []float64, _ int) float64 { return values[0] }

func TestMaximiseMatchesTheSampleMeanInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1e-8, 1, 1e8} {
		for _, start := range []float64{0, 7 * unit} {
			data := noisyCurve(1, 400, unit, func(int) float64 { return -3 * unit })
			mean, sd := stat.PopMeanStdDev(data, nil)
			data = append(data, math.NaN())
			fit := calibrated(t, regression(data, constantCurve), infer.Parameter{Name: "mean", Start: start}, noiseLevel(300*unit))
			got, half := fit.Estimates()[0], 1.645*sd/20
			if math.Abs(got.Estimate-mean) > half/10 || math.Abs(fit.Peak()[1]/sd-1) > 0.01 || !got.Determined {
				t.Errorf("from %g: %+v and noise %g, want %g and %g", start, got, fit.Peak()[1], mean, sd)
			}
			if ratio := (got.Upper - got.Lower) / (2 * half); ratio < 0.98 || ratio > 1.3 {
				t.Errorf("from %g: the interval is %g times the textbook's", start, ratio)
			}
		}
	}
}

func TestMaximiseFindsTheBestOfManyPeaks(t *testing.T) {
	wave := func(values []float64, i int) float64 { return math.Sin(values[0] * float64(i) / 100) }
	data := noisyCurve(2, 300, 0.3, func(i int) float64 { return wave([]float64{-13}, i) })
	for _, start := range []float64{-70, -3, 5} {
		fit := calibrated(t, regression(data, wave), infer.Parameter{Name: "rate", Start: start, ManyPeaks: true}, noiseLevel(0.01))
		if got := fit.Peak()[0]; math.Abs(got+13) > 0.1 {
			t.Errorf("from %g: found %g, want -13", start, got)
		}
	}
}

func TestMaximiseSaysWhatTheDataLeaveOpen(t *testing.T) {
	data := noisyCurve(3, 200, 0.1, func(int) float64 { return 6 })
	product := func(values []float64, _ int) float64 { return values[0] * values[1] }
	fit := calibrated(t, regression(data, product),
		infer.Parameter{Name: "a", Start: 1, Log: true}, infer.Parameter{Name: "b", Start: 1, Log: true},
		infer.Parameter{Name: "unused", Start: 2, PriorMean: 3, PriorSD: 0.1}, noiseLevel(1))
	for i, e := range fit.Estimates()[:3] {
		if e.Determined || e.Note == "" || math.IsInf(e.Upper, 0) {
			t.Errorf("unknown %d: %+v", i, e)
		}
	}
	if e := fit.Estimates()[2]; math.Abs(e.Estimate-3) > 0.02 || math.Abs(e.Upper-e.Lower-0.33) > 0.02 {
		t.Errorf("the prior should come back, got %+v", e)
	}
	if !fit.Estimates()[3].Determined {
		t.Errorf("the noise is determined, got %+v", fit.Estimates()[3])
	}

	square := func(values []float64, _ int) float64 { return values[0] * values[0] }
	e := calibrated(t, regression(data, square), infer.Parameter{Name: "root", Start: 1, ManyPeaks: true}, noiseLevel(1)).Estimates()[0]
	if e.Determined || e.Lower > -2.4 || e.Upper < 2.4 {
		t.Errorf("both roots fit, got %+v", e)
	}
}

func TestMaximiseKeepsToBoundsAndAvoidsFailures(t *testing.T) {
	data := noisyCurve(4, 100, 0.1, func(int) float64 { return 5 })
	plain := regression(data, constantCurve)
	e := calibrated(t, plain, infer.Parameter{Name: "mean", Start: 1, Min: 0, Max: 4}, noiseLevel(1)).Estimates()[0]
	if e.Estimate != 4 || e.Upper != 4 || !strings.Contains(e.Note, "bound") {
		t.Errorf("got %+v", e)
	}

	unstable := errors.New("unstable")
	failingAbove := func(limit float64) infer.Evaluator {
		return func(ctx context.Context, values []float64) ([]float64, []float64, error) {
			if values[0] > limit {
				return nil, nil, unstable
			}
			return plain(ctx, values)
		}
	}
	parameters := []infer.Parameter{{Name: "mean", Start: 20, Log: true}, noiseLevel(1)}
	if got := calibrated(t, failingAbove(6), parameters...).Peak()[0]; math.Abs(got-5) > 0.05 {
		t.Errorf("from a guess that fails: %g, want 5", got)
	}
	if _, err := infer.Maximise(t.Context(), infer.Search{Parameters: parameters, Evaluate: failingAbove(0)}); !errors.Is(err, unstable) {
		t.Errorf("a model that always fails gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := infer.Maximise(ctx, infer.Search{Parameters: parameters, Evaluate: plain}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gave %v", err)
	}
}

func TestMaximiseWidensForAutocorrelation(t *testing.T) {
	const n, memory = 6400, 0.9
	data := noisyCurve(5, n, 1, func(int) float64 { return 0 })
	for i := 1; i < n; i++ {
		data[i] += memory * data[i-1]
	}
	fit := calibrated(t, regression(data, constantCurve), infer.Parameter{Name: "mean", Start: 1}, noiseLevel(1))
	exact := 1 / (1 - memory) / math.Sqrt(n)
	if ratio := math.Sqrt(fit.Cov()[0][0]) / exact; ratio < 0.7 || ratio > 1.3 {
		t.Errorf("the standard error is %g times the exact one; ignoring the memory gives 0.23", ratio)
	}
}
