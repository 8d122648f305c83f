package statfem

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// tangent is the scratch space in which a nonlinear step is linearised.
type tangent struct {
	expand, moved                dense.Matrix
	scratch                      []float64
	step, intake, gained, square dense.Matrix
}

// crossWithTangent moves y across a gap, and returns the product of its substeps' Jacobians, with the noise that they gather.
func (w *stepper) crossWithTangent(ctx context.Context, y []float64, from, to float64) (kalman.Transition, error) {
	if w.rank == 0 {
		return kalman.Transition{}, w.cross(ctx, y, from, to, nil)
	}
	if w.tangent == nil {
		expand := w.expand().Packed()
		w.tangent = &tangent{
			expand: expand, moved: expand.Clone(), scratch: make([]float64, len(expand.Data)),
			step: dense.New(w.rank, w.rank), intake: dense.New(w.rank, w.rank),
			gained: dense.New(w.rank, w.rank), square: dense.New(w.rank, w.rank),
		}
	}
	t, offsets := w.tangent, len(w.Setting.Offsets)
	move, noise := dense.New(w.rank, w.rank), dense.New(w.rank, w.rank)
	first := true
	err := w.cross(ctx, y, from, to, func(h float64) {
		// With X = (E + θh𝒜)⁻¹ (−h𝒜), a substep moves a perturbation by I + X and takes in noise through I + θX.
		w.nodal.linearForce(t.moved, t.expand, w.jacobian, t.scratch)
		w.solvers[0].solve(t.moved, t.scratch)
		clear(t.step.Data)
		dense.Mul(dense.Set, t.step.Slice(offsets, w.rank, offsets, w.rank), w.reduce(), t.moved)
		t.step.Scale(h)
		clear(t.intake.Data)
		t.intake.AddScaled(w.theta, t.step)
		t.intake.AddDiagonal(1)
		dense.OneBlock(t.intake).Sandwich(t.gained, w.noise, t.square, false)
		t.step.AddDiagonal(1)
		if first {
			move.CopyFrom(t.step)
		} else {
			t.square.CopyFrom(move)
			dense.Mul(dense.Set, move, t.step, t.square)
			dense.OneBlock(t.step).Sandwich(noise, noise, t.square, false)
		}
		noise.AddScaled(h, t.gained)
		first = false
	})
	return kalman.Transition{F: dense.OneBlock(move), Q: dense.OneBlock(noise)}, err
}
