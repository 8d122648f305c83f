package statfem

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// affine is a linear stochastic law. Over a gap, s ← move·s + shift + N(0, noise); as a
// generator, ds = (move·s + shift) dt + N(0, noise dt).
type affine struct {
	move, noise dense.Matrix
	shift       []float64
}

// then returns the flow of a followed by next.
func (a affine) then(next affine) affine {
	n := a.move.Rows
	both := affine{move: dense.Product(next.move, a.move), noise: dense.New(n, n), shift: make([]float64, n)}
	dense.OneBlock(next.move).Sandwich(both.noise, a.noise, dense.New(n, n), false)
	both.noise.AddScaled(1, next.noise)
	dense.MulVec(both.shift, next.move, a.shift)
	kernel.Axpy(1, next.shift, both.shift)
	dense.FlushTiny(both.move.Data)
	return both
}

// times returns the flow of a, count times over.
func (a affine) times(count int) affine {
	if count == 1 {
		return a
	}
	half := a.times(count / 2)
	if count%2 == 1 {
		return half.then(half).then(a)
	}
	return half.then(half)
}

// exact integrates a generator over a gap: by Taylor series over a part so short
// that they converge at once, then by doubling, which stiffness cannot overflow.
// speed is the generator's fastestRate.
func (a affine) exact(gap, speed float64) affine {
	n := a.move.Rows
	if n == 1 {
		rate := a.move.Data[0]
		values := []float64{math.Exp(rate * gap), a.noise.Data[0] * integralOfExp(2*rate, gap), a.shift[0] * integralOfExp(rate, gap)}
		dense.FlushTiny(values[:1])
		return affine{move: dense.From(1, 1, values), noise: dense.From(1, 1, values[1:]), shift: values[2:]}
	}
	doublings := int(max(0, math.Ceil(math.Log2(4*speed*gap))))
	h := math.Ldexp(gap, -doublings)
	step := a.move.Clone()
	step.Scale(h)
	term := affine{move: step.Clone(), noise: a.noise.Clone(), shift: make([]float64, n)}
	term.noise.Scale(h)
	kernel.Axpy(h, a.shift, term.shift)
	sum := affine{move: term.move.Clone(), noise: term.noise.Clone(), shift: slices.Clone(term.shift)}
	sum.move.AddDiagonal(1)
	next := dense.New(n, n)
	// Chains of integrators, such as a driver's rate and value, add a few terms that speed does not foresee.
	const chain = 4
	for k, size := 2, 1.0; size > 1e-14; k++ {
		if k > chain {
			size *= 2 * speed * h / float64(k-chain+1)
		}
		weight := 1 / float64(k)
		dense.Mul(dense.Set, next, step, term.move)
		term.move, next = next, term.move
		term.move.Scale(weight)
		dense.Mul(dense.Set, next, step, term.noise)
		term.noise.TransposeFrom(next)
		term.noise.AddScaled(1, next)
		term.noise.Scale(weight)
		dense.MulVec(next.Data, step, term.shift)
		for i := range n {
			term.shift[i] = weight * next.Data[i]
		}
		sum.move.AddScaled(1, term.move)
		sum.noise.AddScaled(1, term.noise)
		kernel.Axpy(1, term.shift, sum.shift)
	}
	for range doublings {
		sum = sum.then(sum)
	}
	return sum
}

// integralOfExp is ∫ exp(rate·t) dt from 0 to gap.
func integralOfExp(rate, gap float64) float64 {
	if rate*gap == 0 {
		return gap
	}
	return math.Expm1(rate*gap) / rate
}

// fastestRate estimates the spectral radius of |move|. Unlike a norm, it does not depend on the units of the coordinates.
func fastestRate(move dense.Matrix) float64 {
	const rounds = 12
	magnitudes, v, next := move.Clone(), dense.New(move.Rows, 1), dense.New(move.Rows, 1)
	for i, entry := range magnitudes.Data {
		magnitudes.Data[i] = math.Abs(entry)
	}
	v.Fill(1)
	logGrowth := 0.0
	for round := range 2 * rounds {
		dense.MulVec(next.Data, magnitudes, v.Data)
		growth := next.Norm()
		if growth == 0 {
			return 0
		}
		next.Scale(1 / growth)
		v, next = next, v
		if round >= rounds {
			logGrowth += math.Log(growth) / rounds
		}
	}
	return math.Exp(logGrowth)
}

// thetaStep is one step of the θ scheme for a generator.
func (a affine) thetaStep(theta, h float64) (affine, error) {
	n := a.move.Rows
	left := dense.Identity(n)
	left.AddScaled(-theta*h, a.move)
	solve, err := dense.Inverse(left)
	if err != nil {
		return affine{}, fmt.Errorf("an implicit step of %g: %w", h, err)
	}
	step := affine{move: dense.Product(solve, a.move), noise: dense.New(n, n), shift: make([]float64, n)}
	step.move.Scale(h)
	step.move.AddDiagonal(1)
	dense.OneBlock(solve).Sandwich(step.noise, a.noise, left, false)
	step.noise.Scale(h)
	dense.MulVec(step.shift, solve, a.shift)
	column(step.shift).Scale(h)
	return step, nil
}
