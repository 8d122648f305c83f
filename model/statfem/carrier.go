package statfem

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// carrier moves the mean alone, exactly, where it has many more modes than the covariance. It keeps the flows
// across powers of two, and takes a gap bit by bit, so that a gap of its own costs no product of matrices.
type carrier struct {
	generator    affine // with no noise
	speed, usual float64
	flows        cache[affine]
}

func newCarrier(generator affine, usual float64) *carrier {
	c := &carrier{generator: generator, speed: fastestRate(generator.move), usual: usual}
	c.flows.most = mostFlows
	return c
}

func (c *carrier) over(ctx context.Context, gap float64) (affine, error) {
	return c.flows.get(gap, func() (affine, error) {
		if gap == c.usual || 4*c.speed*gap <= 1 {
			return c.generator.exact(ctx, gap, c.speed), ctx.Err()
		}
		half, err := c.over(ctx, gap/2)
		if err != nil {
			return half, err
		}
		return half.then(half), nil
	})
}

// carry moves a state across a rounded gap. factors, unless it is empty, has the amplitudes and their derivatives at the start, and is left with those at the end.
func (c *carrier) carry(ctx context.Context, state []float64, factors dense.Matrix, gap float64, scratch []float64) error {
	for gap == c.usual && gap > 0 || 4*c.speed*gap > 1 {
		part := gap
		if gap != c.usual {
			part = math.Ldexp(1, math.Ilogb(gap))
		}
		flow, err := c.over(ctx, part)
		if err != nil {
			return err
		}
		copy(scratch, state)
		dense.MulVec(state, flow.move, scratch)
		if kernel.Axpy(1, flow.shift, state); factors.Cols > 0 {
			dense.MulVec(scratch, flow.drive, factors.Data)
			kernel.Axpy(1, scratch[:len(state)], state)
		}
		advance(factors, part)
		gap -= part
	}
	if gap == 0 {
		return nil
	}
	// What is left is so short that Taylor's series converges at once: each term is under a quarter of the last, over its order.
	const terms = 11
	g, term, next := c.generator, append([]float64(nil), state...), scratch[:len(state)]
	for k, weight := 0, gap; k < terms; k++ {
		if dense.MulVec(next, g.move, term); k == 0 {
			kernel.Axpy(1, g.shift, next)
		}
		if k < powers && factors.Cols > 0 {
			dense.MulVec(term, g.drive, factors.Row(k))
			kernel.Axpy(1, term, next)
		}
		copy(term, next)
		kernel.Axpy(weight, term, state)
		weight *= gap / float64(k+2)
	}
	advance(factors, gap)
	return nil
}

// advance moves the origin of polynomials, which have a row for each derivative, on by a time.
func advance(factors dense.Matrix, time float64) {
	var terms [powers]float64
	taylorTerms(terms[:], time)
	for k := range factors.Rows {
		for j := k + 1; j < factors.Rows; j++ {
			kernel.Axpy(terms[j-k], factors.Row(j), factors.Row(k))
		}
	}
}
