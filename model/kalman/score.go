package kalman

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Adjoint is what a row and all later ones say of the step into that row. It is valid only during the call that is given it.
//
// By Fisher's identity it holds the log likelihood's gradient in that step. With u the smoothed mean of the row before,
// the gradient in F is Slope·uᵀ − Weight·F·Cov, and that in Q is (Slope·Slopeᵀ − Weight)/2.
type Adjoint struct {
	Row int
	Transition
	// Cov is the filtered covariance of the row before.
	Cov Matrix
	// Slope is the log likelihood's gradient in the predicted mean, and Weight its curvature, negated.
	Slope  []float64
	Weight Matrix
}

// Regress runs the filter with count further unknowns, on which the steps depend. For each row after a step, push adds to
// effects, which has a column for each unknown, how far they move the uncertain entries during that step.
//
// visit is given each row's whitened innovations, and in explained how much each unknown lowers them. Over the rows,
// explainedᵀ·whitened sums to the gradient of −χ²/2, and explainedᵀ·explained to the information on the unknowns.
func (m Model) Regress(ctx context.Context, observer Observer, count int, push func(row int, effects Matrix), visit func(row int, whitened []float64, explained Matrix)) error {
	f, err := newFilter(&m, observer, true)
	if err != nil {
		return err
	}
	rank := m.Prior.Cov.Rows
	effects, moved := dense.New(rank, count), dense.New(rank, count)
	var own gain
	var explained Matrix
	for row := range m.Times {
		g, err := f.advance(ctx, row, &own)
		if err != nil {
			return err
		}
		if g.gap > 0 {
			for first, block := range g.transition.F.All {
				dense.Mul(dense.Set, moved.Slice(first, first+block.Rows, 0, count), block, effects.Slice(first, first+block.Rows, 0, count))
			}
			effects, moved = moved, effects
			push(row, effects)
		}
		if len(g.seen) > 0 {
			explained.Resize(len(g.seen), count)
			dense.Mul(dense.Set, explained, g.look, effects)
			dense.MulT(dense.Subtract, effects, g.pull, explained)
			visit(row, f.whitened, explained)
		}
	}
	return nil
}
