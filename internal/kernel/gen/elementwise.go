package main

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

// everyVector runs body along the named slice, whose length is a whole number of vectors.
func (c *coder) everyVector(name string, body func()) {
	c.loadWord(scratch0, c.length(name))
	again := c.here("vector")
	body()
	c.addConstant(position, c.lanes())
	c.loop(scratch0, -c.lanes(), again)
}

// applyConstant computes dst = left op value, by way of scratch.
func (c *coder) applyConstant(op operator, dst, left vec, value float32, scratch vec) {
	c.constant(scratch, value)
	c.apply(op, dst, left, scratch)
}

// everyPixel is everyVector over Values, with Pixels/255 loaded into y.
func (c *coder) everyPixel(y, scratch vec, body func()) {
	const pixels = scratch1
	c.loadWord(pixels, c.field("Pixels"))
	c.everyVector("Values", func() {
		c.loadBytes(y, at(pixels, 0))
		c.addConstant(pixels, c.lanes())
		c.applyConstant(times, y, y, twin.PixelUnit, scratch)
		body()
	})
}

// applyLoaded computes v = v op (what is at an address), by way of scratch.
func (c *coder) applyLoaded(op operator, v vec, from address, scratch vec) {
	c.load(scratch, from)
	c.apply(op, v, v, scratch)
}

func widen(c *coder) {
	const y, t vec = 0, 1
	places := c.slices("Values", "Weights", "Background")
	c.everyPixel(y, t, func() {
		c.applyLoaded(minus, y, places[2], t)
		c.applyLoaded(times, y, places[1], t)
		c.store(places[0], y)
	})
}

func gaussian(c *coder) {
	const y, t, unit, scale, sum vec = 0, 1, 2, 3, 4
	places := c.slices("Values", "Weights", "Background")
	c.broadcast(unit, c.field("Unit"))
	c.broadcast(scale, c.field("Scale"))
	c.zero(sum)
	c.everyPixel(y, t, func() {
		c.applyLoaded(minus, y, places[2], t)
		c.load(t, places[0])
		c.apply(times, t, t, unit)
		c.apply(minus, y, y, t)
		c.applyLoaded(times, y, places[1], t)
		c.multiplyAdd(sum, y, y)
		c.apply(times, y, y, scale)
		c.store(places[0], y)
	})
	c.total(sum, t)
	c.storeFirst(c.field("Sum"), sum)
}

// polynomial evaluates coefficients, highest power first, at x. It returns
// whichever of a and b ends up with the result.
func (c *coder) polynomial(x, a, b vec, coefficients ...float32) vec {
	c.constant(a, coefficients[0])
	for _, coefficient := range coefficients[1:] {
		c.constant(b, coefficient)
		c.multiplyAdd(b, a, x)
		a, b = b, a
	}
	return a
}

// exp replaces x, between −80 and 80, with its exponential: 2ⁿ·exp(r) for the
// whole n that makes r smallest. It uses three registers from scratch on.
func (c *coder) exp(x, scratch vec) {
	// Adding this rounds to a whole number and leaves 2ⁿ's biased exponent in the low bits.
	const rounder = 3<<22 + 127
	power, a, b := scratch, scratch+1, scratch+2
	c.constant(power, rounder)
	c.constant(a, math.Log2E)
	c.multiplyAdd(power, x, a)
	c.applyConstant(minus, a, power, rounder, b)
	c.constant(b, -math.Ln2)
	c.multiplyAdd(x, a, b)
	c.toExponent(power)
	c.apply(times, x, power, c.polynomial(x, a, b, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1))
}

// log1p sets dst to log(1+x) for x from 0 to 1, as 2·atanh(x/(2+x)). It uses
// three registers from scratch on.
func (c *coder) log1p(dst, x, scratch vec) {
	square, a, b := scratch, scratch+1, scratch+2
	c.applyConstant(plus, a, x, 2, b)
	c.apply(over, dst, x, a)
	c.apply(times, square, dst, dst)
	c.apply(times, dst, dst, c.polynomial(square, a, b, 2./13, 2./11, 2./9, 2./7, 2./5, 2./3, 2))
}

func bernoulli(c *coder) {
	const y, z, e, term, weight, zeros, one, sum, t, u vec = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	places := c.slices("Values", "Weights")
	c.zero(zeros)
	c.zero(sum)
	c.constant(one, 1)
	c.everyPixel(y, t, func() {
		c.load(z, places[0])
		c.load(weight, places[1])
		// e = exp(−|z|)
		c.apply(minus, t, zeros, z)
		c.apply(larger, t, t, z)
		c.apply(minus, e, zeros, t)
		c.applyConstant(larger, e, e, -twin.LogitLimit, t)
		c.exp(e, t)
		// term = y·z − max(z, 0) − log(1+e)
		c.log1p(term, e, t)
		c.apply(times, t, y, z)
		c.apply(larger, u, zeros, z)
		c.apply(minus, t, t, u)
		c.apply(minus, term, t, term)
		c.multiplyAdd(sum, weight, term)
		// The chance of a lit pixel is q = e/(1+e), plus 1 − 2q where z is positive.
		c.apply(plus, t, e, one)
		c.apply(over, e, e, t)
		c.apply(plus, t, e, e)
		c.apply(minus, t, one, t)
		c.gate(t, z, zeros)
		c.apply(minus, y, y, t)
		c.apply(minus, y, y, e)
		c.apply(times, y, y, weight)
		c.store(places[0], y)
	})
	c.total(sum, t)
	c.storeFirst(c.field("Sum"), sum)
}

func adam(c *coder) {
	const g, m, v, w, t, u, zeros, floor, scale, rate, epsilon vec = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	places := c.slices("Weights", "Gradient", "Momentum", "Variance")
	c.zero(zeros)
	c.constant(floor, twin.MomentFloor)
	c.broadcast(scale, c.field("Scale"))
	c.broadcast(rate, c.field("Rate"))
	c.broadcast(epsilon, c.field("Epsilon"))
	blend := func(moment vec, from address, decay, rest float32) {
		c.load(moment, from)
		c.applyConstant(times, moment, moment, decay, t)
		c.constant(t, rest)
		c.multiplyAdd(moment, t, g)
	}
	c.everyVector("Weights", func() {
		c.load(g, places[1])
		c.apply(times, g, g, scale)
		blend(m, places[2], twin.MomentumDecay, 1-twin.MomentumDecay)
		c.apply(times, g, g, g)
		blend(v, places[3], twin.VarianceDecay, 1-twin.VarianceDecay)
		c.apply(larger, v, floor, v)
		c.apply(minus, u, zeros, m)
		c.apply(larger, u, u, m)
		c.gate(m, u, floor)
		c.store(places[2], m)
		c.store(places[3], v)
		c.root(v, v)
		c.apply(plus, v, v, epsilon)
		c.apply(over, m, m, v)
		c.load(w, places[0])
		c.multiplyAdd(w, rate, m)
		c.store(places[0], w)
	})
}
