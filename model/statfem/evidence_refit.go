package statfem

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/stats"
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

// freeSensors are those that are fitted and drive no boundary.
func (a *assimilation) freeSensors() []int {
	return slices.DeleteFunc(slices.Clone(a.used), func(i int) bool { return slices.Contains(a.domain.Drivers, a.Sensors[i].Name) })
}

// leaveOut refits without each sensor in turn, and widens the intervals to hold every estimate so found.
func (a *assimilation) leaveOut(ctx context.Context, best fitted) ([]Refit, error) {
	learned := len(a.domain.Physics.Learn)
	free := a.freeSensors()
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

// MeshRefit is the fit on another mesh.
type MeshRefit struct {
	Elements   int                `json:"elements"`
	Parameters map[string]float64 `json:"parameters"`
}

// refinedStates is the most states for which a finer mesh is tried. Past it a coarser one costs far less.
const refinedStates = 400

// changeMesh refits on twice or half the elements, and widens the intervals by the error that this shows
// the mesh to have. A wave's speed can be so well determined that this error is all that is left.
func (a *assimilation) changeMesh(ctx context.Context, best fitted) (*MeshRefit, error) {
	d := a.domain
	if d.Mesh == nil || d.Physics.Mesh.Dataset != "" {
		return nil, nil
	}
	// The error falls at least as the square of the elements' size.
	elements, errorPerShift := 2*d.Physics.Mesh.Elements, 4.0/3
	if d.states()<<d.Mesh.Dim > refinedStates {
		elements, errorPerShift = d.Physics.Mesh.Elements/2, 1.0/3
	}
	other, on, t := *a, wholeStage(a.steady), best.only(learnedKnob)
	var err error
	if other.domain, err = d.Remeshed(elements); err != nil {
		return nil, nil // such as a formula that leaves its bounds between this mesh's points
	}
	on.maxRank = max(int(a.work.rank), d.states())
	moved, err := other.refit(ctx, t, on, affordable(refitWork/fewestFolds, a.stepWork(t), 1, 8))
	if err != nil {
		return nil, ctx.Err()
	}
	refit := &MeshRefit{elements, map[string]float64{}}
	for j, value := range moved.fit.Values {
		axis := best.fit.axes[j]
		refit.Parameters[axis.Name] = value
		bias := errorPerShift * math.Abs(axis.position(value)-axis.position(best.fit.Values[j]))
		if bias > best.fit.reach[j] {
			a.note("the mesh limits how well %s is known; more elements would narrow its interval", axis.Name)
		}
		best.fit.widen(j, math.Hypot(best.fit.reach[j], stats.Band90*bias))
	}
	return refit, nil
}
