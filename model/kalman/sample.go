package kalman

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Sample draws one path of the state from the prior and the dynamics, and hands
// it to visit row by row. The slice is valid only during the call.
func Sample(ctx context.Context, m Model, random *rand.Rand, visit func(row int, state []float64)) error {
	state := slices.Clone(m.Prior.Mean)
	perturb := func(root Matrix) {
		draws := make([]float64, root.Rows)
		for i := range draws {
			draws[i] = random.NormFloat64()
		}
		dense.MulVecT(dense.Add, state, root, draws)
	}
	perturb(dense.Root(m.Prior.Cov))
	var noise dense.Blocks
	var root Matrix
	for row := range m.Times {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.gap(row) > 0 {
			transition, err := m.Dynamics.Step(ctx, state, m.Times[row-1], m.Times[row])
			if err != nil {
				return stepError(m.Times, row, err)
			}
			if !slices.Equal(noise.Data, transition.Q.Data) {
				noise, root = transition.Q, dense.Root(transition.Q.Full())
			}
			perturb(root)
		}
		visit(row, state)
	}
	return nil
}
