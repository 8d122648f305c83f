package sensor

import (
	"math"
	"slices"
)

// Response is a curve that some sensors share. It leaves the readings Low and High as they are, and is straight beyond them.
// Between them, the logarithm of the field's change for each unit read is a sum of Chebyshev polynomials, so it always rises.
type Response struct {
	Sensors   []int
	Low, High float64
	// Bend has the weights of the polynomials, from the first degree up.
	Bend [4]float64

	term string
}

// curveCells are enough for the table's error to be under a millionth of the range.
const curveCells = 256

// curve is a Response as a table, at evenly spaced readings. Its slope is linear between them.
type curve struct {
	low, spacing    float64
	values, stretch [curveCells + 1]float64
}

func newCurve(r Response) *curve {
	c := &curve{low: r.Low, spacing: (r.High - r.Low) / curveCells}
	for i := range c.stretch {
		s := 2*float64(i)/curveCells - 1
		sum, last, polynomial := 0.0, 1.0, s
		for _, weight := range r.Bend {
			sum, last, polynomial = sum+weight*polynomial, polynomial, 2*s*polynomial-last
		}
		if c.stretch[i] = math.Exp(sum); i > 0 {
			c.values[i] = c.values[i-1] + (c.stretch[i-1]+c.stretch[i])/2
		}
	}
	scale := curveCells / c.values[curveCells]
	for i := range c.values {
		c.values[i], c.stretch[i] = r.Low+c.values[i]*scale*c.spacing, c.stretch[i]*scale
	}
	return c
}

func (c *curve) straighten(reading float64) (value, stretch float64) {
	place := (reading - c.low) / c.spacing
	inside := min(max(place, 0), curveCells)
	cell := min(int(inside), curveCells-1)
	part := inside - float64(cell)
	stretch = c.stretch[cell] + part*(c.stretch[cell+1]-c.stretch[cell])
	return c.values[cell] + c.spacing*(part*(c.stretch[cell]+stretch)/2+(place-inside)*stretch), stretch
}

// bend is the inverse of straighten, by a step of Newton's from the nearest entry.
func (c *curve) bend(value float64) (reading, slope float64) {
	entry, _ := slices.BinarySearch(c.values[:curveCells], value)
	reading = c.low + float64(entry)*c.spacing + (value-c.values[entry])/c.stretch[entry]
	reached, stretch := c.straighten(reading)
	return reading + (value-reached)/stretch, 1 / stretch
}
