package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// role says what part of a Rig a knob turns.
type role int

const (
	learnedKnob role = iota
	noiseKnob        // of the sensors
	forcingKnob      // of the field or a boundary
	errorKnob        // of one of the instrument's errors
	shapeKnob        // of the first state or a boundary's memory, on which little depends
)

// knob is a parameter with its place in a Rig.
type knob struct {
	infer.Parameter
	role role
	term string
	set  func(rig *Rig, value float64)
}

// term is something that a hypothesis allows for beyond the plain model. Its errors, responses and knobs bear its name.
type term struct {
	name string
	// price is the log likelihood that it must gain to be kept.
	price float64
	// edges are those that it makes unknown.
	edges []string
	// fixed says that it is never taken out again.
	fixed bool
}

// hypothesis is one account of the record: a rig, the numbers in it that are fitted, and what is believed.
// Methods that change one return a copy.
type hypothesis struct {
	domain *statfem.Domain // with the rig's unknown edges
	rig    Rig
	knobs  []knob
	terms  []term
	trust
	groups []suspects // that are still set aside
	pinned string     // a knob that no climb turns for now
	// largestOffset, if positive, bounds the sizes of the sensors' own offsets and drifts.
	largestOffset float64
	// plain marks a fit by least squares.
	plain bool
	// posterior is that of the last climb, over the knobs that it turned.
	posterior *infer.Posterior
}

func (h hypothesis) clone() hypothesis {
	h.rig, h.knobs, h.terms = h.rig.clone(), slices.Clone(h.knobs), slices.Clone(h.terms)
	return h
}

func (h hypothesis) has(name string) bool {
	return slices.ContainsFunc(h.terms, func(t term) bool { return t.name == name })
}

func (h hypothesis) latestTerm() string {
	if len(h.terms) == 0 {
		return ""
	}
	return h.terms[len(h.terms)-1].name
}

func (h hypothesis) seeksSpeed() bool {
	return slices.ContainsFunc(h.knobs, func(k knob) bool { return k.ManyPeaks })
}

// height is the log likelihood at the last climb's end, less the prices of the terms and events.
func (h hypothesis) height() float64 { return h.posterior.LogLikelihood() - h.price() }

func (h hypothesis) price() (price float64) {
	for _, t := range h.terms {
		price += t.price
	}
	return price + eventPrice(len(h.loud))*float64(len(bursts(h.loud)))
}

// addLevel sets a positive hyperparameter to its guess, and makes it a knob.
func (h *hypothesis) addLevel(role role, term, name string, guess, least, most float64, set func(*Rig, float64)) {
	h.add(knob{infer.Parameter{Name: name, Start: min(max(guess, least), most), Min: least, Max: most, Log: true, Noise: true}, role, term, set})
}

func (h *hypothesis) add(k knob) {
	k.set(&h.rig, k.Start)
	h.knobs = append(h.knobs, k)
}

// at returns the hypothesis with the named knobs at these values.
func (h hypothesis) at(values infer.Values) hypothesis {
	h = h.clone()
	for i, k := range h.knobs {
		if value, given := values[k.Name]; given {
			h.knobs[i].Start = value
		}
		k.set(&h.rig, h.knobs[i].Start)
	}
	return h
}

// without returns the hypothesis with a term taken out.
func (f *fitter) without(h hypothesis, t term) (hypothesis, error) {
	h = h.clone()
	h.terms = slices.DeleteFunc(h.terms, func(other term) bool { return other.name == t.name })
	h.knobs = slices.DeleteFunc(h.knobs, func(k knob) bool { return k.term == t.name })
	h.rig.Errors = slices.DeleteFunc(h.rig.Errors, func(e Error) bool { return e.term == t.name })
	h.rig.Responses = slices.DeleteFunc(h.rig.Responses, func(r Response) bool { return r.term == t.name })
	if len(t.edges) == 0 {
		return h.at(nil), nil
	}
	return f.withUnknown(h, slices.DeleteFunc(slices.Clone(h.rig.Unknown), func(edge string) bool { return slices.Contains(t.edges, edge) }))
}

// picker chooses the knobs that a climb turns.
type picker func(knob) bool

func every(knob) bool { return true }

func unshaped(k knob) bool { return k.role != shapeKnob }

// besideTones leaves out the tones too, but for one term's. Each is fitted to its own line, which no other change moves much.
func besideTones(term string) picker {
	return func(k knob) bool { return unshaped(k) && (k.term == term || !isTone(k.term)) }
}

func roles(roles ...role) picker { return func(k knob) bool { return slices.Contains(roles, k.role) } }

// lively leaves out of a choice the hyperparameters that the last climb found to make no difference, as a forcing that has vanished.
func (h hypothesis) lively(pick picker) picker {
	const idle = 3 // a spread of a factor of twenty
	return func(k knob) bool {
		return pick(k) && (k.role <= noiseKnob || h.posterior == nil || !h.posterior.Has(k.Name) || h.posterior.Spread(k.Name) < idle)
	}
}

// evaluator filters a stage with the picked knobs at the values that it is given.
func (f *fitter) evaluator(h hypothesis, on stage, pick picker) infer.Evaluator {
	mayShare := f.mayShare(h, on)
	return func(ctx context.Context, values []float64) (innovation, variance []float64, err error) {
		rig := h.rig.clone()
		for _, k := range h.knobs {
			value := k.Start
			if pick(k) {
				value, values = values[0], values[1:]
			}
			k.set(&rig, value)
		}
		in, err := on.assemble(ctx, h.domain, rig)
		if err != nil {
			return nil, nil, err
		}
		shared := newSharer(in, mayShare)
		for _, v := range on.views {
			m, o, err := in.pass(ctx, f.record, v, h.trust)
			if err == nil {
				m, err = shared.lend(ctx, m, o)
			}
			if err != nil {
				return nil, nil, err
			}
			filtered, err := m.Filter(ctx, o)
			if err != nil {
				return nil, nil, err
			}
			o.restate(filtered.Innovation, filtered.Variance, on.scoredFrom)
			if len(on.views) == 1 {
				return filtered.Innovation, filtered.Variance, nil
			}
			innovation, variance = append(innovation, filtered.Innovation...), append(variance, filtered.Variance...)
		}
		return innovation, variance, nil
	}
}

// each visits the readings that the filter takes, with their places among its innovations.
func (o observer) each(visit func(place, reading int)) {
	place := 0
	for _, s := range o.steps {
		for k := s.first; k < s.end; k++ {
			if o.takes(k) {
				visit(place, k)
				place++
			}
		}
	}
}

// restate puts innovations back in the readings' own units, which is the Jacobian of a curved response, and blanks those before a row.
func (o observer) restate(innovation, variance []float64, fromRow int) {
	if o.curves == nil && fromRow == 0 {
		return
	}
	o.each(func(place, k int) {
		_, stretch := o.straighten(int(o.record.sensor[k]), o.record.value[k])
		innovation[place], variance[place] = innovation[place]/stretch, variance[place]/(stretch*stretch)
		if int(o.record.row[k]) < fromRow {
			innovation[place] = math.NaN()
		}
	})
}

// try returns a hypothesis's log likelihood as it stands.
func (f *fitter) try(ctx context.Context, h hypothesis, on stage) float64 {
	return infer.LogLikelihood(ctx, f.evaluator(h, on, roles()), nil)
}

// climb goes uphill from where a hypothesis stands, by at most so many steps.
func (f *fitter) climb(ctx context.Context, h hypothesis, on stage, pick picker, steps int) (hypothesis, error) {
	return f.maximise(ctx, h, []stage{on}, pick, infer.Search{Local: true, Steps: steps})
}

// scramble is a climb that only has to show which of two hypotheses is the higher, to well within the price of a term.
func (f *fitter) scramble(ctx context.Context, h hypothesis, on stage, pick picker, steps int) (hypothesis, error) {
	return f.maximise(ctx, h, []stage{on}, pick, infer.Search{Local: true, Steps: steps, Tolerance: f.price(1) / 4})
}

// maximise searches through stages, cheapest first.
func (f *fitter) maximise(ctx context.Context, h hypothesis, stages []stage, pick picker, search infer.Search) (hypothesis, error) {
	chosen := pick
	pick = func(k knob) bool { return chosen(k) && k.Name != h.pinned }
	for _, k := range h.knobs {
		if pick(k) {
			search.Parameters = append(search.Parameters, k.Parameter)
		}
	}
	for _, s := range stages {
		search.Coarse = append(search.Coarse, f.evaluator(h, s, pick))
	}
	search.Coarse, search.Evaluate = search.Coarse[:len(stages)-1], search.Coarse[len(stages)-1]
	posterior, err := infer.Maximise(ctx, search)
	if err != nil {
		return h, err
	}
	next, resolved := h.at(posterior.Values()), posterior.Parameters()
	for i, k := range h.knobs {
		if pick(k) {
			next.knobs[i].Parameter, resolved = resolved[0], resolved[1:]
		}
	}
	next.posterior = posterior
	return next, nil
}
