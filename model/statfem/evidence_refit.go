package statfem

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

// Refit is the fit without some sensors.
type Refit struct {
	// Without names one sensor, or several where a refit for each would cost too much.
	Without []string `json:"without"`
	// Parameters leaves out those that the other sensors do not determine.
	Parameters map[string]float64 `json:"parameters"`
}

const (
	refitWork   = 4e11 // for all refits together, which always get one step each
	fewestFolds = 8
	// parallelCells is the largest record of which several copies are filtered at once.
	parallelCells = 1 << 20
)

// leaveOut refits without each sensor in turn, and widens the intervals to hold every estimate so found.
func (a *assimilation) leaveOut(ctx context.Context, best fitted) ([]Refit, error) {
	learned := len(a.domain.Physics.Learn)
	free := slices.DeleteFunc(slices.Clone(a.used), func(i int) bool { return slices.Contains(a.domain.Drivers, a.Sensors[i].Name) })
	if learned == 0 {
		return nil, nil
	}
	if len(free) < 2 {
		a.note("too few sensors to leave one out, so the intervals rest on the model being right")
		return nil, nil
	}
	t := best.only(learnedKnob, noiseKnob)
	if 2*float64(len(free))*a.stepWork(t) > refitWork {
		t = best.only(learnedKnob)
	}
	step := a.stepWork(t)
	folds := make([][]int, affordable(refitWork, 2*step, min(fewestFolds, len(free)), len(free)))
	for k, sensor := range free {
		folds[k%len(folds)] = append(folds[k%len(folds)], sensor)
	}
	steps := affordable(refitWork, float64(len(folds))*step, 1, 8)
	fits, done := make([]fitted, len(folds)), atomic.Int64{}
	lanes := len(folds)
	if len(a.Times)*len(a.Sensors) > parallelCells {
		lanes = 1
	}
	cores.Do(lanes, func(lane int) {
		for k := lane; k < len(folds); k += lanes {
			fits[k], _ = a.refit(ctx, t, wholeStage(a.steady.without(folds[k])), steps) // one that fails determines nothing
			a.report("leaving out each sensor", 0.55+0.35*float64(done.Add(1))/float64(len(folds)))
		}
	})
	refits := make([]Refit, len(folds))
	for k, other := range fits {
		refits[k].Parameters = map[string]float64{}
		for _, sensor := range folds[k] {
			refits[k].Without = append(refits[k].Without, a.Sensors[sensor].Name)
		}
		for j := 0; j < learned && other.fit != nil; j++ {
			if axis, e := best.fit.axes[j], other.fit.Estimates[j]; e.Determined {
				refits[k].Parameters[axis.Name] = e.Estimate
				best.fit.widen(j, math.Abs(axis.position(e.Estimate)-axis.position(best.fit.Values[j])))
			}
		}
	}
	return refits, ctx.Err()
}
