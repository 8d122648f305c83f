package sensor

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
)

const (
	// trialSteps are enough for a climb to show most of what a change is worth, and settleSteps far more than it needs to end.
	trialSteps, settleSteps = 4, 50
	// promising is the gain, with nothing refitted, for which a term is worth a climb. Chance gives it about one time in six.
	promising = 0.5
	// pastMending is a loss that refitting the other numbers will not make up.
	pastMending = 50
	// mostChanges ends a search that would go on adding terms to a wrong equation.
	mostChanges = 12
)

// move is a change that may raise the evidence, as some places from which to climb.
type move struct {
	name   string
	starts []hypothesis
	// sure says that it is worth a climb whatever it gains at its start, and anywhere that it may lie outside the working stage.
	sure, anywhere bool
}

// mend lets the evidence choose the terms and events, the one that gains most first, and keeps the choice of readings in step with them.
func (f *fitter) mend(ctx context.Context, h hypothesis) (hypothesis, error) {
	h, err := f.prune(ctx, h)
	// A move's gain seldom grows as others are made, so its last one says whether it could now be the best. When none could, all are tried afresh.
	gains, fresh, mended := map[string]float64{}, true, false
	var accused []int
	for change := 0; change < mostChanges && err == nil; change++ {
		var d diagnosis
		if h, d, err = f.reweigh(ctx, h, change > 0); err != nil {
			break
		}
		if fresh {
			next, culprits, err := f.findStray(ctx, h, d, accused)
			if err != nil {
				return h, err
			} else if culprits != nil {
				h, mended, accused = next, true, append(accused, culprits...)
				continue
			}
			if next, changed := f.keepGradient(ctx, h); changed {
				h, mended = next, true
				continue
			}
		}
		best, found := f.bestMove(ctx, h, d, gains)
		switch {
		case found:
			h, err = f.scramble(ctx, best, f.working, best.lively(besideTones(best.latestTerm())), 2*trialSteps)
			fresh, mended, accused = false, true, nil
		case !fresh || change == 0 && len(h.groups) > 0:
			maps.DeleteFunc(gains, func(name string, _ float64) bool { return !isTone(name) }) // a line that stays has been judged
			fresh = true
		default:
			change = mostChanges
		}
	}
	if err != nil || !mended {
		return h, cmp.Or(err, ctx.Err())
	}
	if h, err = f.prune(ctx, h); err != nil {
		return h, err
	}
	return f.pruneForMesh(ctx, h), ctx.Err()
}

// bestMove tries the moves that could be the best, and notes what each gains.
func (f *fitter) bestMove(ctx context.Context, h hypothesis, d diagnosis, gains map[string]float64) (best hypothesis, found bool) {
	hope := func(m move) float64 {
		if gain, tried := gains[m.name]; tried {
			return gain
		}
		return math.Inf(1)
	}
	moves := append(f.eventMoves(h, d), f.termMoves(ctx, h, d)...)
	slices.SortStableFunc(moves, func(p, q move) int { return cmp.Compare(hope(q), hope(p)) })
	greatest, chosen := 0.0, ""
	for _, m := range moves {
		if hope(m) <= greatest {
			break
		}
		next, gain := f.trial(ctx, h, m)
		if gains[m.name] = gain; gain > greatest {
			best, greatest, chosen = next, gain, m.name
		}
	}
	delete(gains, chosen)
	return best, greatest > 0
}

// trial climbs a little from a move's best start, and returns how much higher that leads, once the move is paid for.
func (f *fitter) trial(ctx context.Context, h hypothesis, m move) (_ hypothesis, gain float64) {
	on, start, height := f.working, m.starts[0], math.Inf(-1)
	if m.anywhere && f.overview.steps() > on.steps() {
		var err error
		if h, err = f.scramble(ctx, h, f.overview, h.lively(every), trialSteps); err != nil {
			return h, 0
		}
		on = f.overview
	}
	for _, s := range m.starts {
		if there := f.try(ctx, s, on); there > height {
			start, height = s, there
		}
	}
	if !m.sure && !(height-h.posterior.LogLikelihood() > promising) {
		return h, 0
	}
	steps := trialSteps
	if !m.sure { // its start has gained already
		steps /= 2
	}
	next, err := f.scramble(ctx, start, on, h.lively(besideTones(m.name)), steps)
	if err != nil || next.height() > h.height() && f.passesForLoad(ctx, next, m.name) {
		return h, 0
	}
	if gain = next.height() - h.height(); gain > 0 && next.bends(m.name) {
		gain -= max(f.driversAlone(ctx, next, on)-f.driversAlone(ctx, h, on), 0)
	}
	return next, gain
}

// bends reports whether a term is of gains, positions or a curve.
func (h hypothesis) bends(term string) bool {
	return slices.ContainsFunc(h.rig.Errors, func(e Error) bool { return e.term == term && (e.Kind == Gain || e.Kind == Position) }) ||
		slices.ContainsFunc(h.rig.Responses, func(r Response) bool { return r.term == term })
}

// driversAlone is the log likelihood of the sensors that drive a boundary, without the rest. A term that bends their readings can make
// an abrupt boundary look smooth, and what it gains so says nothing of the instrument.
func (f *fitter) driversAlone(ctx context.Context, h hypothesis, on stage) float64 {
	if len(h.domain.Drivers) == 0 {
		return 0
	}
	h.trust = h.without(slices.Concat(f.free(h, false), f.free(h, true))...)
	return f.try(ctx, h, on)
}

// passesForLoad reports whether a term's errors could as well be the field's. Where unknown loads drive most of the record, as
// traffic does a bridge, errors of the sensors would take up whatever in them is not white, and the field would lose it.
func (f *fitter) passesForLoad(ctx context.Context, h hypothesis, term string) bool {
	if f.domain.Mesh == nil || !slices.ContainsFunc(h.rig.Errors, func(e Error) bool { return e.term == term && e.Kind != Offset }) {
		return false
	}
	// Events and a tone's wander are random too.
	h = h.clone()
	h.loud = nil
	for i := range h.rig.Errors {
		h.rig.Errors[i].Wander = 0
	}
	share, _ := f.explained(ctx, f.openLoop(h), f.working)
	return share < most
}

// surprise is how far a kind's readings usually lie from what all the others say of them.
func (f *fitter) surprise(k *kind, d diagnosis) float64 {
	return max(k.leastNoise(), robustScale(len(d.miss), func(reading int) float64 {
		if f.kindOf[f.record.sensor[reading]].name != k.name || math.IsNaN(d.innovation[reading]) {
			return math.NaN()
		}
		return d.miss[reading]
	}))
}

// prune takes out the terms and events that no longer pay for themselves.
func (f *fitter) prune(ctx context.Context, h hypothesis) (hypothesis, error) {
	const mostEvents = 8
	drop := func(plain hypothesis) {
		loss := h.height() - (f.try(ctx, plain, f.working) - plain.price())
		if !(loss < pastMending) {
			return
		}
		if plain, err := f.scramble(ctx, plain, f.working, plain.lively(besideTones("")), trialSteps); err == nil && plain.height() > h.height() {
			h = plain
		}
	}
	for _, t := range slices.Backward(h.terms) {
		if plain, err := f.without(h, t); err == nil && !t.fixed {
			drop(plain)
		}
	}
	if events := bursts(h.loud); len(events) <= mostEvents && f.working.steps() == f.overview.steps() {
		for _, rows := range events {
			plain := h
			plain.loud = slices.Clone(h.loud)
			clear(plain.loud[rows.first:rows.end])
			drop(plain)
		}
	}
	return h, ctx.Err()
}
