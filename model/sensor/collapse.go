package sensor

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// Before a sensor's fault has a term, the likeliest fit may be one in which the field hardly spreads or travels, and the forcing draws each
// sensor's readings on its own. Terms that are chosen there only dig it deeper. With no forcing there is no such peak.

// tryUnforced chooses the terms afresh at the value that the equation gives with no forcing, if that is far from the fit's.
// It keeps the likelier of the two. If that is not the new one, which stays far off, each kind of fit has its own peak, and they are tied.
func (f *fitter) tryUnforced(ctx context.Context, h hypothesis) (_ hypothesis, tied []infer.Values) {
	const far = math.Ln2
	if len(f.domain.Physics.Learn) == 0 || f.Local || !f.allowsEvents() {
		return h, nil
	}
	search := infer.Search{Local: true, Steps: 3 * trialSteps, Tolerance: f.price(1) / 4}
	if f.domain.Order() == 2 {
		// A free structure has its lines tried instead. A driven wave needs a whole scan, which a fit that explains nearly all is spared.
		if len(f.domain.Drivers) == 0 || f.unexplained(ctx, h, f.working) < 1-nearlyAll {
			return h, nil
		}
		search = infer.Search{}
	}
	start := f.openLoop(f.first)
	start.doubts = h.doubts
	rough, err := f.maximise(ctx, start, []stage{f.working}, unshaped, search)
	if err != nil {
		return h, nil
	}
	furthest, distance := "", far
	for _, name := range f.domain.Physics.Learn {
		if shift, spread := h.posterior.Distance(rough.posterior, name); math.Abs(shift) > max(distance, 3*spread) {
			furthest, distance = name, math.Abs(shift)
		}
	}
	if furthest == "" {
		return h, nil
	}
	// The search from the guess may itself have stopped short of a higher peak, beside the fit.
	beside, err := f.scramble(ctx, start.at(learnedAt(h, [][]float64{h.posterior.Peak()})[0]), f.working, unshaped, 3*trialSteps)
	if err == nil && f.lead(ctx, beside, rough) > 0 {
		if shift, _ := h.posterior.Distance(beside.posterior, furthest); math.Abs(shift) < far {
			return h, nil
		}
	}
	other, err := f.fitAt(ctx, furthest, rough.posterior.Values()[furthest])
	if err != nil || !other.posterior.Has(furthest) {
		return h, nil
	}
	if f.lead(ctx, other, h) > 0 {
		return other, nil
	}
	if shift, _ := h.posterior.Distance(other.posterior, furthest); math.Abs(shift) > far {
		tied = learnedAt(other, [][]float64{other.posterior.Peak()})
	}
	return h, tied
}
