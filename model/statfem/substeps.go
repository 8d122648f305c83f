package statfem

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// advanceAdaptively sizes each substep from the last one's error. Short of a failure, the sizes are
// continuous in the state and the parameters, and so is the likelihood, which calibration differentiates.
func (w *stepper) advanceAdaptively(ctx context.Context, y []float64, gap float64, commit func(h float64)) error {
	share := 1.0 // of the gap, for the next substep
	if err := w.attempt(ctx, y, gap, 2); err == nil || errors.Is(err, errNewton) {
		if w.timed != nil && (err == nil || w.norm(w.correction, gap) < w.scale(y)/4) {
			w.timed.least = w.scale(y)
		}
		if share = w.resize(y, 1, gap); share >= 1 && err == nil {
			commit(gap)
			return nil
		}
	}
	for done, count := 0.0, 0; done < 1; count++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		share = min(share, 1-done)
		if w.Linear() { // halvings of the gap let factors be used again
			for share = math.Exp2(math.Floor(math.Log2(share))); math.Mod(done, share) != 0; {
				share /= 2
			}
		}
		next := share / 4
		cause := w.attempt(ctx, y, share*gap, newtonIterations)
		if _, refused := errors.AsType[*fault.Error](cause); refused {
			return cause
		}
		if cause == nil {
			if next = w.resize(y, share, gap); next > share/3 {
				commit(share * gap)
				if share == 1-done {
					return nil
				}
				done, share = done+share, min(next, 2*share)
				continue
			}
			cause = errors.New("the solution changes too fast to follow")
		}
		if share = max(next, share/1024); share < shortestSubstep || count > mostSubsteps {
			return fmt.Errorf("%w, %.3g into the gap, even in steps of %.3g: it may blow up there", cause, done*gap, share*gap)
		}
	}
	return nil
}

// simulating reports whether the start is certain. A simulation is judged on its own;
// a filter is corrected at every row, and its covariance is dear.
func (w *stepper) simulating() bool { return w.Setting.Start.SD == 0 }

// resize returns the share of the gap at which the last attempt, over this share, would have met the tolerance.
func (w *stepper) resize(y []float64, share, gap float64) float64 {
	tolerance, floor, order := 1e-4, 1.0/64, 3.0
	if w.simulating() {
		tolerance, floor = 4e-6, 1.0/1024
	}
	if w.theta != 0.5 {
		tolerance, order = 10*tolerance, 2
	}
	whole, lasting := w.localError(y, share*gap)
	if !(whole+lasting < math.MaxFloat64) {
		return share / 4
	}
	meets := func(tolerance, size float64) float64 { return share * math.Pow(tolerance/size, 1/order) }
	// Faint ripples at the mesh's scale can ask for endless substeps. So only a large error counts where it does not add up, and below the floor.
	return min(meets(100*tolerance, whole), max(meets(tolerance, lasting), floor))
}

// localError estimates the last attempt's error against the field's size. The step's own
// matrix filters the estimate, so that modes too stiff to matter do not swamp it.
//
// In a nonlinear simulation by Crank-Nicolson, whose steps are dear, lasting leaves out the modes that are too fast for the step.
// Those keep their size and lose only their phase, so their errors do not add up from step to step.
func (w *stepper) localError(y []float64, h float64) (whole, lasting float64) {
	var trend, bend []float64
	if w.timed != nil {
		trend, bend = w.timed.trend, w.timed.bend
	}
	differentiate := func(dst, src, inTime []float64, weight float64) {
		w.nodal.linearForce(column(dst), column(src), w.jacobian, w.scratch)
		kernel.Axpy(1, inTime, dst)
		column(dst).Scale(weight * h)
		w.solvers[0].solve(column(dst), w.scratch)
	}
	estimate := w.pushed
	differentiate(estimate, w.change, trend, 0.5) // h² y″ / 2
	if w.theta == 0.5 {
		estimate = w.correction
		differentiate(estimate, w.pushed, bend, 1.0/6) // h³ y‴ / 12, as far as the Jacobian accounts for it
	}
	kernel.Axpy(-1, w.change, w.firstChange) // what Newton added measures the curvature that it does not
	curvature := w.norm(w.firstChange, h) / 3
	if whole = w.norm(estimate, h) + curvature; whole == 0 {
		return 0, 0
	}
	if lasting = whole; w.theta == 0.5 && w.simulating() && !w.Linear() {
		w.nodal.inertia(w.pushed, estimate)
		w.solvers[0].solve(column(w.pushed), w.scratch)
		lasting = w.norm(w.pushed, h) + curvature
	}
	scale := w.scale(y)
	return whole / scale, lasting / scale
}
