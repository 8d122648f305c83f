package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Evaluator filters the data under the given values of the parameters. It returns
// every scalar reading's innovation and its variance, in order of time, in
// slices that it does not use again. A missing reading's innovation is NaN.
// It is called concurrently. An error makes those values very unlikely.
type Evaluator func(ctx context.Context, values []float64) (innovation, variance []float64, err error)

// Search describes a search for the peak of a posterior.
type Search struct {
	Parameters []Parameter
	Evaluate   Evaluator
	// Coarse lists cheaper versions of Evaluate, cheapest first: a part of the
	// record, or fewer modes. The scan for peaks runs on the first.
	Coarse []Evaluator
	// Local climbs from the guess without looking for other peaks.
	Local bool
	// Also lists more values, in the order of Parameters, to climb from.
	Also [][]float64
	// Steps limits the last climb. Zero lets it settle.
	Steps int
	// Tolerance is a gain in log likelihood at which a climb may end, where its exact top is not wanted.
	Tolerance float64
	// Progress, if set, is told the fraction done.
	Progress func(fraction float64)
}

// LogLikelihood runs an evaluator once. It is -Inf where that fails.
func LogLikelihood(ctx context.Context, evaluate Evaluator, values []float64) float64 {
	return newTrial(ctx, evaluate, values).logLikelihood
}

// settleSteps is far more than a climb needs; it stops one that crawls along a ridge.
const settleSteps = 50

// Maximise maximises the marginal likelihood, times the priors, over the
// parameters. Its result does not depend on how many cores are free.
func Maximise(ctx context.Context, search Search) (*Posterior, error) {
	report := search.Progress
	if report == nil {
		report = func(float64) {}
	}
	levels := append(slices.Clone(search.Coarse), search.Evaluate)
	axes, err := newSearchAxes(search.Parameters, func(start []float64, index int, p Parameter) float64 {
		return noticeableSize(ctx, levels[0], start, index, p)
	})
	if err != nil {
		return nil, err
	}
	land := &landscape{axes, levels[0], max(search.Tolerance, settledGain)}
	start := make([]float64, len(axes))
	for i, a := range axes {
		start[i] = a.position(a.Start)
	}
	peaks := []*climber{land.climberAt(ctx, start)}
	if !search.Local {
		peaks = land.explore(ctx, peaks[0], func(done float64) { report(0.6 * done) })
	}
	for _, values := range search.Also {
		peaks = append(peaks, land.climberAt(ctx, positions(axes, values)))
	}
	for level, evaluate := range levels {
		if level > 0 {
			land = &landscape{axes, evaluate, land.tolerance}
			peaks = land.adopt(ctx, peaks)
		}
		steps := settleSteps
		if search.Steps > 0 && level == len(levels)-1 {
			steps = search.Steps
		}
		peaks = land.settle(ctx, peaks, steps)
		report(0.6 + 0.4*float64(level+1)/float64(len(levels)))
	}
	best := peaks[0]
	if best.err == nil && best.slope == nil {
		best.slope = land.slopeAt(ctx, best)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if best.err != nil {
		return nil, fmt.Errorf("the model fails at the guess and at every value tried near it: %w", best.err)
	}
	return land.summarise(best, peaks[1:]), nil
}

var errNoLikelihood = errors.New("the likelihood is not a finite number")
