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
	// climbWork is the budget of a climb on the whole record, which always gets a few steps.
	climbWork = 3e11
)

// fitted is a tuning at the peak that a fit of it found.
type fitted struct {
	tuning
	fit *Fit
}

// calibrate finds the best peak, and then lets the evidence choose what the sensors are like.
func (a *assimilation) calibrate(ctx context.Context, t tuning) (fitted, error) {
	var err error
	if a.work, err = a.measureWork(ctx, t.rig); err != nil {
		return fitted{}, err
	}
	search := a.search(t, a.Record, a.coarseStages())
	search.Local, search.Steps = len(a.domain.Physics.Learn) == 0, a.climbSteps(t)
	search.Progress = func(done float64) { a.report("calibrating", 0.45*done) }
	first, err := Calibrate(ctx, search)
	if err != nil {
		return fitted{}, err
	}
	best := fitted{t.after(first), first}
	if len(best.rig.Setting.Offsets) > 0 && a.options.Offsets == nil {
		if best, err = a.testOffsets(ctx, best); err != nil {
			return fitted{}, err
		}
	}
	a.report("calibrating", 0.5)
	if a.domain.Physics.Noise.Observation == nil {
		if best, err = a.testOwnNoise(ctx, best); err != nil {
			return fitted{}, err
		}
	}
	for j := range a.domain.Physics.Learn {
		for _, rival := range first.rivals[j] {
			best.fit.admitRival(j, rival)
		}
	}
	return best, nil
}

func (a *assimilation) climbSteps(t tuning) int {
	return affordable(climbWork, float64(len(t.knobs)+1)*a.work.pass(len(a.Times)), 3, settleSteps)
}

// refit climbs from where a tuning starts.
func (a *assimilation) refit(ctx context.Context, t tuning, record Record, steps int) (fitted, error) {
	search := a.search(t, record, nil)
	search.Local, search.Steps = true, steps
	fit, err := Calibrate(ctx, search)
	if err != nil {
		return fitted{}, err
	}
	return fitted{t.after(fit), fit}, nil
}

// testOffsets keeps the sensors' offsets only if the fit is clearly worse without them.
func (a *assimilation) testOffsets(ctx context.Context, with fitted) (fitted, error) {
	plain := with.withoutOffsets()
	without, err := a.refit(ctx, plain, a.Record, min(8, a.climbSteps(plain)))
	if err != nil || with.fit.LogLikelihood-without.fit.LogLikelihood > worthKeeping {
		return with, ctx.Err()
	}
	return without, nil
}

// testOwnNoise gives a noise level of their own to the sensors whose misses are much larger or smaller than the others'.
func (a *assimilation) testOwnNoise(ctx context.Context, shared fitted) (fitted, error) {
	const mostOdd = 4
	if len(a.used) < 2 {
		return shared, nil
	}
	innovation, variance, err := stage{parts: []Record{a.Record}}.evaluator(a.domain, shared.tuning)(ctx, shared.fit.Values)
	if err != nil {
		return fitted{}, err
	}
	misses := residualsBySensor(a.Record, innovation, variance)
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
	t := tuning{shared.rig.clone(), slices.Clone(shared.knobs)}
	for _, i := range odd {
		noise := t.rig.Noise[i]
		least := min(a.surveys[i].leastNoise(), noise)
		t.add(noiseKnob, "own noise of "+a.Sensors[i].Name, noise*math.Sqrt(misses[i].misfit()), max(least, noise/30), 1e4*noise,
			func(rig *Rig, v float64) { rig.Noise[i] = v })
	}
	own, err := a.refit(ctx, t, a.Record, a.climbSteps(t))
	if err != nil || own.fit.LogLikelihood-shared.fit.LogLikelihood < 2*worthKeeping*float64(len(odd)) {
		return shared, ctx.Err()
	}
	for _, i := range odd {
		a.note("sensor %q has a noise level of its own, %.3g", a.Sensors[i].Name, own.rig.Noise[i])
	}
	return own, nil
}
