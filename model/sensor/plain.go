package sensor

import (
	"context"
	"math"
	"slices"
)

// Where the start and the loads are stated, the equation alone predicts every reading, and what it misses is often a small, smooth
// error of its own. A forcing or a drift stands in for that poorly. It also moves the fit's weight from the size of the
// readings to their changes from row to row, and so to a few early ones. Its own misses then tell against it.

// plainIfBetter gives up the forcing and the instrument's errors for plain least squares, if they leave lasting misses
// although the equation explains nearly all the record without them. The interval then rests on the sandwich estimate.
func (f *fitter) plainIfBetter(ctx context.Context, h hypothesis) hypothesis {
	const nearlyAll = 0.95
	if f.domain.Experiment.Initial == nil || hasSignals(h.domain) || len(f.domain.Physics.Learn) == 0 || f.domain.Physics.Noise.Process != nil {
		return h
	}
	d, err := f.diagnose(ctx, h)
	if err != nil || f.autocorrelation(d, 1) < max(0.2, 3/math.Sqrt(float64(h.posterior.Readings()))) {
		return h
	}
	plain := f.openLoop(h)
	plain.loud, plain.rig.Setting.Start = nil, f.first.rig.Setting.Start
	plain.knobs = slices.DeleteFunc(plain.knobs, func(k knob) bool { return k.role == forcingKnob || k.role == shapeKnob })
	for _, t := range h.terms {
		if !t.fixed {
			if plain, err = f.without(plain, t); err != nil {
				return h
			}
		}
	}
	if plain, err = f.climb(ctx, f.revive(plain, d), f.working, every, settleSteps); err != nil {
		return h
	}
	if share, _ := f.explained(ctx, plain, f.working); !(share > nearlyAll) {
		return h
	}
	return plain
}
