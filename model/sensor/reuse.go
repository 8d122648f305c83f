package sensor

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Row yields the sensor and value of each reading in a row.
func (c Clip) Row(row int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		end := len(c.value)
		if row+1 < len(c.starts) {
			end = c.starts[row+1]
		}
		for k := c.starts[row]; k < end && yield(int(c.sensor[k]), c.value[k]); {
			k++
		}
	}
}

// Price is the log likelihood that the fit owes for its terms and events, and for the readings that it set aside.
// Each of those is taken to be uniform over the range of its kind, so that fits which believe different readings can be compared.
func (fit *Fit) Price() float64 {
	f, price, spikes := fit.f, fit.h.price(), 0.0
	for k, why := range fit.h.doubts {
		if sensor := f.record.sensor[k]; why == held { // it is a constant and the noise
			price += math.Log(2*math.Pi*math.E)/2 + math.Log(fit.h.rig.Noise[sensor])
		} else if kind := f.kindOf[sensor]; why != believed && why != absurd {
			price += math.Log(max(kind.high-kind.low, kind.size(kind.mean)))
		}
		if why == spike {
			spikes++
		}
	}
	// Saying which readings are spikes has a cost too.
	return price + spikes*math.Log(float64(len(f.record.value))/max(spikes, 1))
}

// Plain returns the fit without the terms that can stand in for a material that is not uniform: errors of gain and position,
// tones and curves. It reports whether it had any, or had set a whole sensor aside as stray.
func (fit *Fit) Plain() (plain *Fit, had bool, err error) {
	h := fit.h
	for _, t := range fit.h.terms {
		if slices.ContainsFunc(h.rig.Errors, func(e Error) bool { return e.term == t.name && e.Kind != Offset && e.Kind != Drift && e.Kind != Jump }) ||
			slices.ContainsFunc(h.rig.Responses, func(r Response) bool { return r.term == t.name }) {
			if h, err = fit.f.without(h, t); err != nil {
				return nil, false, err
			}
		}
	}
	return &Fit{f: fit.f, h: h}, len(h.terms) < len(fit.h.terms) || slices.Contains(h.doubts, stray), nil
}

// Moved is the fit's Instrument on another domain, which has the fit's unknown edges, with at most so many uncertain states.
func (fit *Fit) Moved(ctx context.Context, d *statfem.Domain, values infer.Values, maxRank int, openLoop bool) (*Instrument, error) {
	h := fit.resolved(values)
	if openLoop {
		h = fit.f.openLoop(h)
	}
	return stage{maxRank: maxRank}.assemble(ctx, d, h.rig)
}

// resolved leaves out the modes that swing too fast for the rows. They fit noise, at aliases that the least change in a map moves far.
func (fit *Fit) resolved(values infer.Values) hypothesis {
	h := fit.h.at(values)
	h.rig.Setting.Sampling = fit.f.gap
	return h
}

// Retuned moves the fit likewise, and climbs a little in its noise levels alone. It also returns the log likelihood that this gains.
func (fit *Fit) Retuned(ctx context.Context, d *statfem.Domain, values infer.Values, maxRank int) (_ *Fit, gain float64, err error) {
	f, h := fit.f, fit.resolved(values)
	h.domain = d
	on := stage{views: f.working.views, maxRank: maxRank}
	before := f.try(ctx, h, on)
	if h, err = f.climb(ctx, h, on, h.lively(roles(noiseKnob, forcingKnob, errorKnob, shapeKnob)), trialSteps); err != nil {
		return nil, 0, err
	}
	return &Fit{f: f, h: h}, h.posterior.LogLikelihood() - before, nil
}

// Straightener returns the function that undoes each sensor's response.
func Straightener(r Rig) func(sensor int, reading float64) float64 {
	in := &Instrument{curves: make([]*curve, len(r.Sensors))}
	for _, response := range r.Responses {
		c := newCurve(response)
		for _, sensor := range response.Sensors {
			in.curves[sensor] = c
		}
	}
	return func(sensor int, reading float64) float64 {
		value, _ := in.straighten(sensor, reading)
		return value
	}
}
