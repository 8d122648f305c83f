package sensor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

func (f *fitter) findings(ctx context.Context, h hypothesis) observe.Findings {
	found := observe.Findings{SetAside: f.setAside(h), Notes: f.notes(h)}
	for _, edge := range f.domain.Unlisted() {
		if found.Edges == nil {
			found.Edges = map[string]observe.Edge{}
		}
		if found.Edges[edge] = observe.NoFlux; slices.Contains(h.rig.Unknown, edge) {
			found.Edges[edge] = observe.Unknown
		}
	}
	if len(found.SetAside) > 0 {
		found.Checks = append(found.Checks, f.checkBelieved(h))
	}
	if !f.domain.Linear() && len(h.knobs) > 0 {
		found.Checks = append(found.Checks, f.checkFollowed(ctx, h))
	} else if len(f.domain.Physics.Learn) > 0 && f.fadesFreely(h) {
		found.Checks = append(found.Checks, f.checkSeen(ctx, h))
	}
	found.Checks = append(found.Checks, f.checkCycles(ctx, h)...)
	return found
}

// setAside has an entry for each sensor, clip and reason. Sensors that are many and alike share theirs.
func (f *fitter) setAside(h hypothesis) (all []observe.SetAside) {
	r, places := f.record, map[[3]string]int{}
	for k, why := range h.doubts {
		if !why.disbelieved() {
			continue
		}
		sensor, row := r.sensor[k], int(r.row[k])
		entry := observe.SetAside{Sensor: f.Sensors[sensor].Name, Clip: r.clipOf(row), From: r.times[row]}
		if f.Sensors[sensor].Site || len(f.kindOf[sensor].sensors) > mostOwn {
			entry.Sensor = "several"
		}
		switch why {
		case spike:
			entry.Reason = "spikes: far from what the other readings say"
		case absurd:
			entry.Reason = "an overload or error code"
		case stuck:
			entry.Reason = "stuck at one value, which the other readings do not bear out"
		case piled:
			entry.Reason = fmt.Sprintf("clipped, or an error code: it reads exactly %g", r.value[k])
		default:
			entry.Reason = "it does not follow the field that the other sensors agree on, as if it had come loose"
		}
		key := [3]string{entry.Sensor, fmt.Sprint(entry.Clip), entry.Reason}
		if _, known := places[key]; !known {
			places[key], all = len(all), append(all, entry)
		}
		all[places[key]].Count++
		all[places[key]].To = r.times[row]
	}
	return all
}

// checkBelieved fails a fit that has kept its model by throwing the data away.
func (f *fitter) checkBelieved(h hypothesis) infer.Check {
	const mostSpikes, mostAside = 0.2, 0.75
	var spikes, aside float64
	for _, why := range h.doubts {
		if why == spike {
			spikes++
		}
		if why.disbelieved() {
			aside++
		}
	}
	total := float64(len(h.doubts))
	c := infer.Check{Name: "believed", Passed: spikes <= mostSpikes*total && aside <= mostAside*total, Detail: fmt.Sprintf("%.2g%% of the readings are set aside", 100*aside/total)}
	if !c.Passed {
		c.Detail += ", which is too many to trust the rest; look at set_aside, and mend the sensors or choose a window"
	}
	return c
}

func (f *fitter) notes(h hypothesis) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	for _, t := range h.terms {
		i := slices.IndexFunc(h.rig.Errors, func(e Error) bool { return e.term == t.name })
		switch {
		case len(t.edges) > 0:
			note("the readings do not agree with no flux at %s, so what happens there is inferred", strings.Join(t.edges, ", "))
		case slices.ContainsFunc(h.rig.Responses, func(r Response) bool { return r.term == t.name }):
			note("the fit allows for a %s; the field is in units that agree with the least and greatest readings", t.name)
		case i < 0:
		case h.rig.Errors[i].Kind == Tone:
			note("the readings hold a tone of frequency %.5g that the equation lacks, such as hum or another mode", h.rig.Errors[i].Frequency)
		case h.rig.Errors[i].Kind == Jump:
			note("the fit allows for a %s, of about %.2g, as when it is knocked or zeroed", t.name, h.rig.Errors[i].jump.sd)
		case h.rig.Errors[i].Kind == Drift:
			note("the fit allows for %s of about %.2g, which lasts a time of about %.2g", t.name, h.rig.Errors[i].SD, 1/h.rig.Errors[i].Decay)
		case h.rig.Errors[i].Kind != Offset:
			note("the fit allows for errors of about %.2g in the sensors' %s", h.rig.Errors[i].SD, t.name)
		}
	}
	for _, k := range h.knobs {
		if name, own := strings.CutPrefix(k.Name, ownNoiseKnob); own {
			note("sensor %q has a noise level of its own, %.3g", name, k.Start)
		}
	}
	if h.largestOffset > 0 {
		note("the readings hold a steady gradient that the stated boundaries do not sustain; it is kept in the field, and not put down to offsets")
	}
	const mostListed = 5
	var events []string
	for i, rows := range bursts(f.shown(h.trust).loud) {
		if i == mostListed {
			events = append(events, "and later")
			break
		}
		if events = append(events, fmt.Sprintf("t = %.6g", f.record.times[max(rows.first-1, 0)])); rows.end > rows.first+1 {
			events[i] += fmt.Sprintf(" to %.6g", f.record.times[rows.end-1])
		}
	}
	if events != nil {
		note("something outside the equation acts on the system, as a hold or a strike does, at %s", strings.Join(events, "; "))
	}
	return notes
}

// checkFollowed fails where the extended filter has lost a nonlinear field, knowingly or not. Its likelihood then means little.
func (f *fitter) checkFollowed(ctx context.Context, h hypothesis) infer.Check {
	// linearisable is the field's standard deviation, over the size of its variation, past which a tangent no longer stands for the equation.
	const linearisable = 0.25
	if doubt := f.fieldDoubt(ctx, h); doubt <= linearisable && (len(f.domain.Physics.Learn) == 0 || !f.missesBetweenSensors(ctx, h)) {
		return infer.Check{Name: "followed", Passed: true, Detail: fmt.Sprintf("the field is known to %.2g%% of its variation, so the nonlinear equation can be followed", 100*doubt)}
	}
	return infer.Check{Name: "followed", Detail: "the sensors leave the field too uncertain for a nonlinear equation to be followed; more of them are needed"}
}

// fadesFreely reports whether sensors read the value of one field that spreads from an unknown first state, with nothing to drive it.
func (f *fitter) fadesFreely(h hypothesis) bool {
	d, k := h.domain, f.kinds[0]
	return d.Mesh != nil && d.Order() == 1 && len(d.Fields()) == 1 && !hasSignals(d) && !startsKnown(d, f.Clips[0]) &&
		k.Direct && f.Sensors[k.sensors[0]].Formula == "" && !f.Sensors[k.sensors[0]].Site
}

// checkSeen fails a fit that rests on a field far larger than any reading. A first state that is rough and huge between
// the sensors, and spreads too slowly to be seen, can mimic any smooth record, as that of a wrong boundary.
func (f *fitter) checkSeen(ctx context.Context, h hypothesis) infer.Check {
	// A field that is like the readings has this doubt only where nothing at all is known of it.
	const unlikeTheReadings = 1
	doubt := f.fieldDoubt(ctx, h)
	c := infer.Check{Name: "seen", Passed: doubt < unlikeTheReadings, Detail: fmt.Sprintf("the field's standard deviation is %.2g times the readings' whole variation", doubt)}
	if !c.Passed {
		c.Detail += ", so the fit rests on what no sensor shows; try other boundaries, more sensors, or a stated first state"
	}
	return c
}

// fieldDoubt is the field's median standard deviation, over the size of its variation.
func (f *fitter) fieldDoubt(ctx context.Context, h hypothesis) float64 {
	const sampled = 64
	in, err := f.working.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return math.Inf(1)
	}
	v := f.working.views[0]
	vertices, failure := in.System.Vertices()
	m, o, err := in.pass(ctx, f.record, v, h.trust)
	if err != nil || failure != nil {
		return math.Inf(1)
	}
	stride := len(v.steps)/sampled + 1
	variances := kalman.NewMatrix((len(v.steps)+stride-1)/stride, vertices.C.Rows)
	if _, err = m.Smooth(ctx, o, kalman.Want{Brief: true, Cov: true, Visit: func(s kalman.Smoothed) {
		if s.Row%stride == 0 {
			vertices.Variance(variances.Row(s.Row/stride), s.Cov, s.Scratch)
		}
	}}); err != nil {
		return math.Inf(1)
	}
	k := f.kinds[0]
	return math.Sqrt(median(variances.Data)) * k.unit / k.size(k.mean)
}

// missesBetweenSensors reports whether most sensors, each left out, are missed by a good part of their own spread.
// A filter that has settled on a false field is sure of it, so only such a test can show it.
func (f *fitter) missesBetweenSensors(ctx context.Context, h hypothesis) bool {
	const tried, poor = 3, 0.3
	free := slices.DeleteFunc(f.free(h, false), func(sensor int) bool { return f.surveys[sensor].count < fewestReadings })
	failed := 0
	for i := 0; i < tried && len(free) >= tried; i++ {
		sensor := free[(2*i+1)*len(free)/(2*tried)]
		miss, _, err := f.predictSensor(ctx, h, sensor, false)
		// The mean miss is the sensor's offset, and its own noise cannot be predicted.
		if err != nil || momentsOf(f.columns[sensor], func(k int) float64 { return miss[k] }).sd() > poor*f.surveys[sensor].swing()+h.rig.Noise[sensor] {
			failed++
		}
	}
	return 2*failed > tried
}

// checkCycles fails a free structure's frequency if the record hardly repeats, and is not matched sharply either.
// One pull by a hand passes for a slow cycle then.
func (f *fitter) checkCycles(ctx context.Context, h hypothesis) []infer.Check {
	const fewest, sharp = 3, 0.1
	k, found := f.pitch(h)
	if !found || !swingsFreely(f.domain) || !h.posterior.Has(k.Name) || h.posterior.Spread(k.Name) < sharp {
		return nil
	}
	r, cycles, lowest := f.record, 0.0, append(f.modes(ctx, h), 0)[0]
	for clip := range r.clips {
		cycles += lowest * (r.times[r.first[clip+1]-1] - r.times[r.first[clip]])
	}
	c := infer.Check{Name: "cycles", Passed: cycles >= fewest, Detail: fmt.Sprintf("the record holds %.2g cycles of the fitted frequency", cycles)}
	if !c.Passed {
		c.Detail += ", which one pull could pass for; record more swings, or fit a window in which it swings freely"
	}
	return []infer.Check{c}
}
