package sensor

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// Where the start and the loads are stated, the equation alone predicts every reading, and what it misses is mostly a small, smooth
// error of its own. A forcing or a drift would stand in for that, and so move the fit's weight from the size of the readings
// to their changes from row to row: to the first seconds of a pumping test, or to the noise in a logged power.
// Such a record is therefore fitted by least squares. The sandwich estimate and the checks allow for its lasting misses.

// plain returns the fit with no forcing and no errors of the instrument's, and whether it explains nearly all of the record.
func (f *fitter) plain(ctx context.Context, h hypothesis) (_ hypothesis, suffices bool) {
	const enough = 0.95
	// A rig between logged boundaries, whose sensors read stated formulas, forgets its start and is as fully stated.
	e := f.domain.Experiment
	known, driven := e.Initial != nil && !hasSignals(h.domain), len(e.Reads) > 0 && len(h.domain.Drivers) > 0 && len(h.domain.Edges) == 0
	if !known && !driven || len(f.domain.Physics.Learn) == 0 || f.domain.Physics.Noise.Process != nil {
		return h, false
	}
	var err error
	plain := f.openLoop(h)
	for _, t := range h.terms {
		if err == nil && !t.fixed {
			plain, err = f.without(plain, t)
		}
	}
	if err != nil {
		return h, false
	}
	if plain.rig.Setting.Process = 0; known && f.stated() {
		// Thousands of readings would overrule any slack in the first state, and use it as they would a forcing.
		plain.rig.Setting.Start.SD = 1e-6 * f.first.rig.Setting.Start.SD
		plain.rig.Setting.Covered = min(plain.rig.Setting.Covered, 1)
	}
	plain.knobs = slices.DeleteFunc(plain.knobs, func(k knob) bool {
		return k.Name == lengthKnob || known && (k.role == forcingKnob || k.role == shapeKnob && f.stated())
	})
	if plain, err = f.climb(ctx, plain, f.working, every, settleSteps); err != nil {
		return h, false
	}
	if share, _ := f.explained(ctx, plain, f.working); !(share > enough) {
		return h, false
	}
	plain.plain = true
	return plain, true
}

// stated reports whether the whole first state is given.
func (f *fitter) stated() bool {
	e := f.domain.Experiment
	return !slices.ContainsFunc(f.domain.Problem.Equation.FieldNames(), func(field string) bool {
		return !e.Initial.Covers(field) || f.domain.Order() == 2 && !e.InitialRate.Covers(field)
	})
}

// finishPlain chooses the mesh for a plain fit, sets its wild readings aside, and makes the last climb.
func (f *fitter) finishPlain(ctx context.Context, h hypothesis, others []infer.Values) (hypothesis, error) {
	h, err := f.refine(ctx, h)
	if err == nil {
		h, _, err = f.reweigh(ctx, h, true)
	}
	if err != nil {
		return h, err
	}
	f.report("calibrating", 0.9)
	return f.settle(ctx, h, others, nil)
}

// withoutRows leaves a stretch out. A plain fit is checked so, as one stretch alone can seldom tell its parameters apart.
func (f *fitter) withoutRows(t trust, rows interval) trust {
	doubts := make([]doubt, len(f.record.value))
	copy(doubts, t.doubts)
	for k := f.record.starts[rows.first]; k < f.record.starts[rows.end]; k++ {
		doubts[k] = stray
	}
	t.doubts = doubts
	return t
}
