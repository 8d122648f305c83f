package sensor

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// A field that nothing drives never forgets its past. If a parameter changes during such a record, the forcing or an event makes up
// the difference, and a stretch that the earlier rows lead up to inherits the false state, and agrees. So each half is fitted afresh too.

// halve returns the halves of a free field's one run.
func (fit *Fit) halve(ctx context.Context) []interval {
	f := fit.f
	if len(f.Clips) > 1 || !f.domain.Linear() || hasSignals(f.domain) || fit.h.plain || len(f.free(fit.h, false)) == 0 || len(fit.stretches()) < stretchCount {
		return nil
	}
	return f.cut(f.ringing(ctx, fit.h), 2)
}

// ringing leaves out the rest before a structure is struck, and after it has died away, since a half of noise alone gives any frequency.
// Each end loses the rows in which the fitted field gains less likelihood, over a constant, than noise can.
func (f *fitter) ringing(ctx context.Context, h hypothesis) interval {
	r, whole := f.record, interval{0, len(f.record.times)}
	if f.domain.Order() != 2 {
		return whole
	}
	field := unknowns(len(r.value))
	if err := f.smoothed(ctx, h, f.overview, func(k int) bool { return h.takes(r, k) }, func(in *Instrument, k int, mean []float64) {
		sensor := int(r.sensor[k])
		_, slope := in.Expect(sensor, mean)
		field[k] = slope * (in.straight(sensor, mean) - in.lasting(sensor, mean, Tone, Drift, Jump)) / h.rig.Noise[sensor]
	}); err != nil {
		return whole
	}
	firstHeard := func(readings iter.Seq2[int, float64]) int {
		rest, gain := unknowns(len(f.Sensors)), 0.0
		for k, v := range readings {
			if sensor := r.sensor[k]; math.IsNaN(rest[sensor]) {
				rest[sensor] = v
			} else if !math.IsNaN(v) {
				gain += (v - rest[sensor]) * (v - rest[sensor]) / 2
			}
			if gain > eventPrice(whole.end) {
				return int(r.row[k])
			}
		}
		return -1
	}
	if heard := (interval{firstHeard(slices.All(field)), firstHeard(slices.Backward(field)) + 1}); heard.first >= 0 && heard.end-heard.first >= 2*fewestReadings {
		return heard
	}
	return whole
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
