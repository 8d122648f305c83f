package statfem

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// affine is a linear stochastic law. As a generator, ds = (move·s + shift + drive·a) dt + N(0, noise dt), for amplitudes a.
// Over a gap, s ← move·s + shift + drive·c + N(0, noise), where c is a at the gap's start, and then each of its derivatives there.
// The noise is empty where only the mean is wanted.
type affine struct {
	move, noise, drive dense.Matrix
	shift              []float64
	gap                float64
}

// power views the columns of a flow's drive that go with one derivative.
func (a affine) power(k int) dense.Matrix {
	count := a.drive.Cols / powers
	return a.drive.Slice(0, a.drive.Rows, k*count, (k+1)*count)
}

// then returns the flow of a followed by next.
func (a affine) then(next affine) affine {
	n := a.move.Rows
	both := affine{move: dense.Product(next.move, a.move), shift: make([]float64, n), gap: a.gap + next.gap}
	if a.noise.Rows > 0 {
		both.noise = dense.New(n, n)
		dense.OneBlock(next.move).Sandwich(both.noise, a.noise, dense.New(n, n), false)
		both.noise.AddScaled(1, next.noise)
	}
	dense.MulVec(both.shift, next.move, a.shift)
	kernel.Axpy(1, next.shift, both.shift)
	dense.FlushTiny(both.move.Data)
	if a.drive.Cols > 0 {
		var terms [powers]float64
		taylorTerms(terms[:], a.gap)
		both.drive = dense.Product(next.move, a.drive)
		for k := range powers {
			for j := range k + 1 {
				both.power(k).AddScaled(terms[k-j], next.power(j))
			}
		}
	}
	return both
}

// times returns the flow of a, count times over. It means nothing once ctx is done.
func (a affine) times(ctx context.Context, count int) affine {
	if count == 1 {
		return a
	}
	half := a.times(ctx, count/2)
	if ctx.Err() != nil {
		return half
	} else if count%2 == 1 {
		return half.then(half).then(a)
	}
	return half.then(half)
}

// exact integrates a generator over a gap: by Taylor series over a part so short
// that they converge at once, then by doubling, which stiffness cannot overflow.
// speed is the generator's fastestRate. The result means nothing once ctx is done.
func (a affine) exact(ctx context.Context, gap, speed float64) affine {
	n := a.move.Rows
	if n == 1 {
		return a.exactScalar(gap)
	}
	doublings := int(max(0, math.Ceil(math.Log2(4*speed*gap))))
	h := math.Ldexp(gap, -doublings)
	step := a.move.Clone()
	step.Scale(h)
	term := affine{move: step.Clone(), noise: a.noise.Clone(), shift: make([]float64, n), drive: a.drive.Clone()}
	term.noise.Scale(h)
	term.drive.Scale(h)
	kernel.Axpy(h, a.shift, term.shift)
	sum := affine{move: term.move.Clone(), noise: term.noise.Clone(), shift: slices.Clone(term.shift), drive: dense.New(n, powers*a.drive.Cols), gap: h}
	sum.move.AddDiagonal(1)
	addDrive := func(order int) {
		for k, weight := 0, 1.0; k < powers && a.drive.Cols > 0; k++ {
			sum.power(k).AddScaled(weight, term.drive)
			weight *= h / float64(order+k+1)
		}
	}
	addDrive(1)
	next := dense.New(n, n)
	// Chains of integrators, such as a driver's rate and value, add a few terms that speed does not foresee.
	const chain = 4
	for k, size := 2, 1.0; size > 1e-14 && ctx.Err() == nil; k++ {
		if k > chain {
			size *= 2 * speed * h / float64(k-chain+1)
		}
		weight := 1 / float64(k)
		dense.Mul(dense.Set, next, step, term.move)
		term.move, next = next, term.move
		term.move.Scale(weight)
		if a.noise.Rows > 0 {
			dense.Mul(dense.Set, next, step, term.noise)
			term.noise.TransposeFrom(next)
			term.noise.AddScaled(1, next)
			term.noise.Scale(weight)
		}
		dense.MulVec(next.Data, step, term.shift)
		for i := range n {
			term.shift[i] = weight * next.Data[i]
		}
		sum.move.AddScaled(1, term.move)
		sum.noise.AddScaled(1, term.noise)
		kernel.Axpy(1, term.shift, sum.shift)
		if a.drive.Cols > 0 {
			term.drive = dense.Product(step, term.drive)
			term.drive.Scale(weight)
			addDrive(k)
		}
	}
	for ; doublings > 0 && ctx.Err() == nil; doublings-- {
		sum = sum.then(sum)
	}
	return sum
}

func (a affine) exactScalar(gap float64) affine {
	rate, count := a.move.Data[0], a.drive.Cols
	values := make([]float64, 3+powers*count)
	values[0], values[1], values[2] = math.Exp(rate*gap), a.noise.Data[0]*integralOfExp(2*rate, gap), a.shift[0]*integralOfExp(rate, gap)
	dense.FlushTiny(values[:1])
	for k := 0; k < powers && count > 0; k++ {
		kernel.Axpy(answerToPower(k, rate, gap), a.drive.Row(0), values[3+k*count:][:count])
	}
	return affine{move: dense.From(1, 1, values), noise: dense.From(1, 1, values[1:]), shift: values[2:3], drive: dense.From(1, powers*count, values[3:]), gap: gap}
}

// answerToPower is ∫ exp(rate·(gap − t)) tᵏ/k! dt from 0 to gap.
func answerToPower(k int, rate, gap float64) (answer float64) {
	var terms [powers + 1]float64
	taylorTerms(terms[:], gap)
	if math.Abs(rate*gap) > 0.5 { // below which the recurrence would cancel
		answer = integralOfExp(rate, gap)
		for _, term := range terms[1 : k+1] {
			answer = (answer - term) / rate
		}
		return answer
	}
	for order, term := k+2, terms[k+1]; answer+term != answer; order++ {
		answer, term = answer+term, term*rate*gap/float64(order)
	}
	return answer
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
	step := affine{move: dense.Product(solve, a.move), noise: dense.New(n, n), shift: make([]float64, n), gap: h}
	step.move.Scale(h)
	step.move.AddDiagonal(1)
	dense.OneBlock(solve).Sandwich(step.noise, a.noise, left, false)
	step.noise.Scale(h)
	dense.MulVec(step.shift, solve, a.shift)
	column(step.shift).Scale(h)
	step.drive = dense.New(n, powers*a.drive.Cols)
	var terms [powers]float64
	taylorTerms(terms[:], theta*h)
	for k := 0; k < powers && a.drive.Cols > 0; k++ {
		step.power(k).AddScaled(h*terms[k], dense.Product(solve, a.drive))
	}
	return step, nil
}
