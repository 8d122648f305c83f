package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	firstNudge = 1e-4 // the finite-difference step, until the information suggests a smaller one
	longStride = 2.0  // the longest step along an axis
	// settledGain ends a climb within about a fifth of a standard deviation of the peak, and mostly far closer.
	settledGain = 0.03
)

// climber ascends one peak by damped Fisher scoring.
type climber struct {
	trial
	at      []float64
	height  float64
	gain    float64 // of the last step
	slope   *slope  // at or just below the present place; nil if unknown
	nudge   []float64
	stride  float64
	damping float64
	settled bool
}

func (l *landscape) climberAt(ctx context.Context, at []float64) *climber {
	c := &climber{at: slices.Clone(at), stride: longStride, nudge: slices.Repeat([]float64{firstNudge}, len(at))}
	c.trial, c.height = l.try(ctx, at)
	c.settled = c.err != nil || len(at) == 0
	return c
}

// climb takes up to the given number of steps.
func (l *landscape) climb(ctx context.Context, c *climber, steps int) {
	for ; steps > 0 && !c.settled; steps-- {
		c.slope = l.slopeAt(ctx, c)
		before := c.height
		l.stepUp(ctx, c)
		c.gain = c.height - before
		c.settled = c.gain < l.tolerance
	}
}

// stepUp moves uphill if it can, shortening the step until the likelihood rises.
func (l *landscape) stepUp(ctx context.Context, c *climber) {
	for range 8 {
		step := l.propose(c)
		rise := floats.Dot(step, c.slope.gradient)
		if !(rise > l.tolerance/4) {
			return
		}
		from, before := c.at, c.height
		if !l.moveIfHigher(ctx, c, from, step, 1) {
			c.stride = floats.Norm(step, math.Inf(1)) / 3
			c.damping = max(4*c.damping, 1e-3)
			continue
		}
		// The information is not the curvature when the model is wrong. A
		// parabola along the step mends that for the price of one run.
		share := (c.height - before) / rise
		if length := 0.5 / max(1-share, 0.125); (length > 1.6 || length < 0.65) && c.height-before > l.tolerance {
			l.moveIfHigher(ctx, c, from, step, min(length, 2*longStride/floats.Norm(step, math.Inf(1))))
		}
		if share > 0.25 {
			c.stride, c.damping = min(2*c.stride, longStride), c.damping/8
		}
		return
	}
}

func (l *landscape) moveIfHigher(ctx context.Context, c *climber, from, step []float64, length float64) bool {
	at := make([]float64, len(from))
	for j, a := range l.axes {
		at[j] = a.clamp(from[j] + length*step[j])
	}
	t, height := l.try(ctx, at)
	if !(height > c.height) || t.count != c.count {
		return false
	}
	c.trial, c.height, c.at = t, height, at
	return true
}

// propose returns the scoring step within the climber's stride and the bounds.
// A parameter whose step would cross a bound stops there, and the rest are solved again.
func (l *landscape) propose(c *climber) []float64 {
	step := make([]float64, len(l.axes))
	var free []int
	for j, a := range l.axes {
		g := c.slope.gradient[j]
		pressed := (c.at[j] <= a.low && g < 0) || (c.at[j] >= a.high && g > 0)
		if !pressed {
			free = append(free, j)
		}
	}
	for len(free) > 0 {
		c.solveStep(step, free)
		count := len(free)
		free = slices.DeleteFunc(free, func(j int) bool {
			wanted := c.at[j] + step[j]
			reached := l.axes[j].clamp(wanted)
			step[j] = reached - c.at[j]
			return reached != wanted
		})
		if len(free) == count {
			break
		}
	}
	return step
}

// solveStep fills in the free entries of step, given the others. It raises a
// ridge until they fit the stride, which holds back only what the data say little about.
func (c *climber) solveStep(step []float64, free []int) {
	n := len(free)
	for _, j := range free {
		step[j] = 0
	}
	pull := mat.NewVecDense(n, nil)
	for a, j := range free {
		g := c.slope.gradient[j]
		for k, taken := range step {
			g -= c.slope.curvature.At(j, k) * taken
		}
		pull.SetVec(a, g)
	}
	var system mat.SymDense
	var factor mat.Cholesky
	var solution mat.VecDense
	for ridge := 1e-4; ridge < 1e40; ridge *= 2 {
		system.SubsetSym(c.slope.curvature, free)
		for a := range n {
			system.SetSym(a, a, system.At(a, a)*(1+c.damping)+ridge)
		}
		if factor.Factorize(&system) && factor.SolveVecTo(&solution, pull) == nil && solution.Norm(math.Inf(1)) <= c.stride {
			for a, j := range free {
				step[j] = solution.AtVec(a)
			}
			return
		}
	}
}
