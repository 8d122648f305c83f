package sensor

import (
	"context"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// BendPrefix starts the names of the numbers that shape a Response.
const BendPrefix = "bend "

// withResponse gives the sensors of a kind a curve, as a term. It starts with these weights for its lowest degrees.
func withResponse(h hypothesis, k *kind, t term, start ...float64) hypothesis {
	h = h.clone()
	h.terms = append(h.terms, t)
	h.rig.Responses = append(h.rig.Responses, Response{Sensors: k.sensors, Low: k.low, High: k.high, term: t.name})
	for degree := range len(Response{}.Bend) {
		p := infer.Parameter{Name: fmt.Sprintf("%s%d of the %s", BendPrefix, degree+1, t.name), Min: -3, Max: 3, Scale: 1, Noise: true, PriorSD: 1}
		if degree < len(start) {
			p.Start = start[degree]
		}
		h.add(knob{p, errorKnob, t.name, func(rig *Rig, v float64) {
			rig.Responses[slices.IndexFunc(rig.Responses, func(r Response) bool { return r.term == t.name })].Bend[degree] = v
		}})
	}
	return h
}

// curveSites gives Curved sites their response, whatever it gains: one that the readings leave open then widens the parameters.
// A true response makes the equation hold better. A curve that makes it hold clearly worse has only evened out the noise, and is dropped.
func (f *fitter) curveSites(ctx context.Context, straight hypothesis) (hypothesis, error) {
	const clearly = 1.5
	h := straight
	for i := range f.kinds {
		if k := &f.kinds[i]; f.Curved && f.Sensors[k.sensors[0]].Site && k.high > k.low {
			h = withResponse(h, k, term{name: f.termName("curved response", k), fixed: true})
		}
	}
	h, err := f.climb(ctx, h, f.working, straight.lively(every), settleSteps)
	if err == nil && f.unexplained(ctx, h, f.working) > clearly*f.unexplained(ctx, straight, f.working) {
		return straight, ctx.Err()
	}
	return h, err
}

// StateSpace applies the instrument to any clip, as Rig.StateSpace does.
func (in *Instrument) StateSpace(ctx context.Context, clip Clip, ahead []float64) (observe.StateSpace, error) {
	whole, err := newRecord([]Clip{clip}, len(in.Rig.Sensors))
	if err != nil {
		return observe.StateSpace{}, err
	}
	return in.stateSpace(ctx, whole, 0, trust{}, ahead)
}

// Straighten returns a reading without its sensor's response.
func (in *Instrument) Straighten(sensor int, reading float64) float64 {
	value, _ := in.straighten(sensor, reading)
	return value
}
