package statfem

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// worthKeeping is the gain in log likelihood for which the model takes on one more
	// noise level. Chance gives that much about once in two hundred records.
	worthKeeping = 4
	// pastMending is a loss that refitting the other numbers will not make up.
	pastMending = 100
	testSteps   = 8
	// climbWork is the budget of a climb on the whole record, which always gets a few steps.
	climbWork = 3e11
)

// fitted is a tuning at the peak that a fit of it found. Its fit is nil where no interval will be wanted of it.
type fitted struct {
	tuning
	fit *Fit
}

// calibrate finds the best peak and lets the evidence choose what the sensors are like,
// both on cheaper versions of the problem if there are any, and then climbs the whole.
func (a *assimilation) calibrate(ctx context.Context, t tuning) (fitted, error) {
	var err error
	if a.work, err = a.measureWork(ctx, t.rig); err != nil {
		return fitted{}, err
	}
	a.steady = a.steadied()
	stages := append(a.coarseStages(), wholeStage(a.steady))
	cheap := stages[:max(len(stages)-1, 1)]
	first, err := a.findPeak(ctx, t, cheap)
	if err == nil && len(cheap) < len(stages) && slices.ContainsFunc(first.fit.rivals, func(r []float64) bool { return r != nil }) {
		first, err = a.findPeak(ctx, t, stages) // only the whole can choose between the peaks
	}
	best, working := first, cheap[len(cheap)-1]
	if err == nil && len(best.rig.Setting.Offsets) > 0 && a.options.Offsets == nil {
		best, err = a.testOffsets(ctx, best, working)
	}
	a.report("calibrating", 0.42)
	if err == nil && a.domain.Physics.Noise.Observation == nil {
		best, err = a.testOwnNoise(ctx, best, working)
	}
	if err != nil {
		return fitted{}, err
	}
	a.report("calibrating", 0.45)
	last := best.only(learnedKnob, noiseKnob, offsetKnob)
	if working.parts[0].Times[0] > a.steady.Times[0] { // what was fitted was the state at another time
		last.rig.Setting.Start = t.rig.Setting.Start
	}
	if len(a.domain.Physics.Learn) == 0 && a.domain.large() && a.domain.Linear() {
		return fitted{tuning: last}, nil // the modes have settled the noise, and the mesh would cost far more
	}
	if best, err = a.refit(ctx, last, wholeStage(a.steady), affordable(climbWork, a.stepWork(last), 3, settleSteps)); err != nil {
		return fitted{}, err
	}
	for j := range a.domain.Physics.Learn {
		for _, rival := range first.fit.rivals[j] {
			best.fit.admitRival(j, rival)
		}
	}
	return best, nil
}

// stepWork is the cost of one step of a climb on the whole record.
func (a *assimilation) stepWork(t tuning) float64 {
	return float64(len(t.knobs)+2) * a.work.pass(len(a.Times))
}

func (a *assimilation) findPeak(ctx context.Context, t tuning, stages []stage) (fitted, error) {
	search := Search{Local: len(a.domain.Physics.Learn) == 0, Progress: func(done float64) { a.report("calibrating", 0.4*done) }}
	stages = append(a.softened(t, stages[0]), stages...)
	for _, s := range stages[:len(stages)-1] {
		search.Coarse = append(search.Coarse, s.evaluator(a.domain, t))
	}
	return a.fit(ctx, t, stages[len(stages)-1], search)
}

// try filters with a tuning as it stands.
func (a *assimilation) try(ctx context.Context, t tuning, on stage) trial {
	return newTrial(ctx, on.evaluator(a.domain, t.only()), nil)
}

// refit climbs from where a tuning starts.
func (a *assimilation) refit(ctx context.Context, t tuning, on stage, steps int) (fitted, error) {
	return a.fit(ctx, t, on, Search{Local: true, Steps: steps})
}

func (a *assimilation) fit(ctx context.Context, t tuning, on stage, search Search) (fitted, error) {
	search.Unknowns, search.Evaluate = t.unknowns(), on.evaluator(a.domain, t)
	fit, err := Calibrate(ctx, search)
	if err != nil {
		return fitted{}, err
	}
	return fitted{t.after(fit), fit}, nil
}

// testOffsets keeps the sensors' offsets only if the fit is clearly worse without them.
func (a *assimilation) testOffsets(ctx context.Context, with fitted, on stage) (fitted, error) {
	plain := with.withoutOffsets()
	height := a.try(ctx, with.tuning, on).logLikelihood
	switch loss := height - a.try(ctx, plain, on).logLikelihood; {
	case loss < worthKeeping:
		return fitted{tuning: plain}, nil
	case !(loss < pastMending):
		return with, ctx.Err()
	}
	without, err := a.refit(ctx, plain, on, testSteps)
	if err != nil || height-without.fit.LogLikelihood > worthKeeping {
		return with, ctx.Err()
	}
	return without, nil
}

// testOwnNoise gives a noise level of their own to the sensors whose misses are much larger or smaller than the others'.
func (a *assimilation) testOwnNoise(ctx context.Context, shared fitted, on stage) (fitted, error) {
	const mostOdd = 4
	if len(a.used) < 2 {
		return shared, nil
	}
	base := a.try(ctx, shared.tuning, on)
	if base.err != nil {
		return fitted{}, base.err
	}
	misses := residualsBySensor(base.innovation, base.variance, on.parts...)
	if pooledAutocorrelation(misses) > 0.5 { // such misses are the equation's, not the sensors'
		return shared, nil
	}
	oddness := func(sensor int) float64 {
		misfit := misses[sensor].misfit()
		if misfit > 0.6 && misfit < 1.6 {
			return 0
		}
		return float64(misses[sensor].count) * (misfit - 1 - math.Log(misfit)) / 2
	}
	odd := slices.DeleteFunc(slices.Clone(a.used), func(sensor int) bool { return !(oddness(sensor) > 2*worthKeeping) })
	slices.SortStableFunc(odd, func(i, j int) int { return cmp.Compare(oddness(j), oddness(i)) })
	if odd = odd[:min(len(odd), mostOdd, len(a.used)-1)]; len(odd) == 0 {
		return shared, nil
	}
	t := shared.only(learnedKnob, noiseKnob, offsetKnob)
	for _, i := range odd {
		noise := t.rig.Noise[i]
		least := min(a.surveys[i].leastNoise(), noise)
		t.add(noiseKnob, "own noise of "+a.Sensors[i].Name, noise*math.Sqrt(misses[i].misfit()), max(least, noise/30), 1e4*noise,
			func(rig *Rig, v float64) { rig.Noise[i] = v })
	}
	own, err := a.refit(ctx, t, on, testSteps)
	if err != nil || own.fit.LogLikelihood-base.logLikelihood < 2*worthKeeping*float64(len(odd)) {
		return shared, ctx.Err()
	}
	for _, i := range odd {
		a.note("sensor %q has a noise level of its own, %.3g", a.Sensors[i].Name, own.rig.Noise[i])
	}
	return own, nil
}
