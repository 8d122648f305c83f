package sensor

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// A field that nothing drives never forgets its past. If a parameter changes during such a record, the forcing or an event makes up
// the difference, and a stretch that the earlier rows lead up to inherits the false state, and agrees. So each half is fitted afresh too.

// halves returns those of a free field's one run.
func (fit *Fit) halves() []interval {
	f, rows := fit.f, len(fit.f.record.times)
	if len(f.Clips) > 1 || !f.domain.Linear() || hasSignals(f.domain) || fit.h.plain || len(f.free(fit.h, false)) == 0 || len(fit.stretches()) < stretchCount {
		return nil
	}
	return []interval{{0, rows / 2}, {rows / 2, rows}}
}

// refitHalf fits some rows as a record of their own, with a first state and a forcing of their own.
func (fit *Fit) refitHalf(ctx context.Context, rows interval) (*infer.Posterior, error) {
	f, h := fit.f, fit.h.clone()
	on := stage{views: []view{f.record.view(f.steady, rows.first, rows.end, 1)}, maxRank: f.working.maxRank}
	if rows.first > 0 {
		h.rig.Setting.Start = f.first.rig.Setting.Start
		for _, k := range f.first.knobs {
			if k.term == startTerm {
				h = h.at(infer.Values{k.Name: k.Start})
			}
		}
	}
	pick := h.lively(func(k knob) bool { return k.role != errorKnob })
	steps := affordable(refitWork, f.stepWork(h, pick), 1, 3*trialSteps)
	h, err := f.maximise(ctx, h, []stage{on}, pick, infer.Search{Local: true, Steps: steps, Tolerance: refitTolerance})
	return h.posterior, err
}
