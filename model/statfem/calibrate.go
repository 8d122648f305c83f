package statfem

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Unknown is a number to be found by marginal likelihood.
type Unknown struct {
	Name string
	// Start is the guess, which may be several times off.
	Start float64
	// Min and Max bound the search. When both are zero there are no bounds.
	Min, Max float64
	// Log searches a positive number by ratios. Other numbers may be zero or
	// negative, and are searched by differences up to Scale and by ratios beyond.
	Log bool
	// Scale is the typical size of a number that is not Log. Zero stands for
	// |Start| or, if that is zero too, for a size found by trying the likelihood.
	Scale float64
	// ManyPeaks asks for a fine scan, as speeds and frequencies need.
	ManyPeaks bool
	// Noise marks a noise level or length, which is refitted at every guess of the others.
	Noise bool
	// PriorMean and PriorSD give a normal prior, unless PriorSD is zero.
	PriorMean, PriorSD float64
}

// Evaluator filters the data under the given values of the unknowns. It returns
// every scalar reading's innovation and its variance, in order of time, in
// slices that it does not use again. A missing reading's innovation is NaN.
// It is called concurrently. An error makes those values very unlikely.
type Evaluator func(ctx context.Context, values []float64) (innovation, variance []float64, err error)

// Search describes a calibration.
type Search struct {
	Unknowns []Unknown
	Evaluate Evaluator
	// Coarse lists cheaper versions of Evaluate, cheapest first: a part of the
	// record, or fewer modes. The scan for peaks runs on the first.
	Coarse []Evaluator
	// Local climbs from the guess without looking for other peaks.
	Local bool
	// Steps limits the last climb. Zero lets it settle.
	Steps int
	// Progress, if set, is told the fraction done.
	Progress func(fraction float64)
}

// Estimate is a fitted number with its 90% interval.
type Estimate struct {
	Estimate float64 `json:"estimate"`
	Lower    float64 `json:"lower"`
	Upper    float64 `json:"upper"`
	// Determined is false when the data leave the number open; Note says how.
	Determined bool   `json:"determined"`
	Note       string `json:"note,omitempty"`
}

// Fit is the best peak of the likelihood. Its slices follow Search.Unknowns.
type Fit struct {
	Values    []float64
	Estimates []Estimate
	// Cov is the covariance of Values, which allows for autocorrelated innovations.
	Cov           [][]float64
	LogLikelihood float64
	// Readings counts the scalar readings behind the fit.
	Readings int

	axes []searchAxis
	// Along the axes: the model's own standard deviations, and the half-widths of the intervals.
	spread, reach []float64
	rivals        [][]float64 // each unknown's values at other peaks that fit about as well
}

// Restart returns the unknowns with the fitted values as their guesses, for a
// Local search on data that have changed a little.
func (f *Fit) Restart() []Unknown {
	unknowns := make([]Unknown, len(f.axes))
	for i, a := range f.axes {
		unknowns[i] = a.Unknown
		unknowns[i].Start = f.Values[i]
	}
	return unknowns
}

// settleSteps is far more than a climb needs; it stops one that crawls along a ridge.
const settleSteps = 50

// Calibrate maximises the marginal likelihood, times the priors, over the
// unknowns. Its result does not depend on how many cores are free.
func Calibrate(ctx context.Context, search Search) (*Fit, error) {
	report := search.Progress
	if report == nil {
		report = func(float64) {}
	}
	levels := append(slices.Clone(search.Coarse), search.Evaluate)
	axes, err := newSearchAxes(ctx, search.Unknowns, levels[0])
	if err != nil {
		return nil, err
	}
	land := &landscape{axes: axes, evaluate: levels[0]}
	start := make([]float64, len(axes))
	for i, a := range axes {
		start[i] = a.position(a.Start)
	}
	peaks := []*climber{land.climberAt(ctx, start)}
	if !search.Local {
		peaks = land.explore(ctx, peaks[0], func(done float64) { report(0.6 * done) })
	}
	for level, evaluate := range levels {
		if level > 0 {
			land = &landscape{axes: axes, evaluate: evaluate}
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
