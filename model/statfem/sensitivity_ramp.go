package statfem

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// rampWeights say how far a force that changes linearly over a gap has moved the state at its end:
// by first times its first value, and last times its last. Unlike the trapezoid's, they hold for modes that settle within the gap.
type rampWeights struct{ first, last dense.Matrix }

// over returns the weights of a gap, rounded to a part in 256 so that a logger's jitter does not make each one new.
func (v *Sensitivity) over(gap float64) *rampWeights {
	const dropped = 52 - 8
	gap = math.Float64frombits((math.Float64bits(gap) + 1<<(dropped-1)) >> dropped << dropped)
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.weights[gap] == nil {
		if 16*len(v.system.rates.Data)*len(v.weights) > flowCacheBytes/2 {
			clear(v.weights)
		}
		v.weights[gap] = newRampWeights(v.system.rates, v.speed, gap)
	}
	return v.weights[gap]
}

// newRampWeights sums Taylor series over a short part of the gap, and then doubles it, as affine.exact does.
func newRampWeights(rates dense.Matrix, speed, gap float64) *rampWeights {
	const terms = 9 // each is under a quarter of the last, over its index
	n, doublings := rates.Rows, int(max(0, math.Ceil(math.Log2(4*speed*gap))))
	h := math.Ldexp(gap, -doublings)
	// With F(s) = exp(s·rates): move is F(h), steady is ∫F(h−s) ds, and ramp is ∫F(h−s) s ds.
	term, move, steady, ramp := dense.Identity(n), dense.New(n, n), dense.New(n, n), dense.New(n, n)
	for k := 1.0; k <= terms; k++ {
		move.AddScaled(1, term)
		steady.AddScaled(h/k, term)
		ramp.AddScaled(h*h/(k*(k+1)), term)
		term = dense.Product(rates, term)
		term.Scale(h / k)
	}
	for range doublings {
		ramp.AddScaled(1, dense.Product(move, ramp))
		ramp.AddScaled(h, steady)
		steady.AddScaled(1, dense.Product(move, steady))
		move, h = dense.Product(move, move), 2*h
		dense.FlushTiny(move.Data)
	}
	ramp.Scale(1 / gap)
	steady.AddScaled(-1, ramp)
	return &rampWeights{first: steady, last: ramp}
}
