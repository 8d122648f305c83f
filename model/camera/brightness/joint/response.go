package joint

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

const (
	// bends is the number of ways in which the response may curve.
	bends = 8
	// cells is the number of pieces in which it is tabulated.
	cells = 1024
)

// Response turns the field into light. It rises, and goes on straight beyond Low and High.
// A response that falls needs no case of its own, since minus a solution of a linear equation is another.
type Response struct {
	Low, High float64
	// Light and Slope are its values and its derivatives, at even steps from Low to High.
	Light, Slope []float64
}

// At returns the light and its slope, and the cell of the table with the share of it that lies below the field.
func (r *Response) At(field float64) (light, slope float64, cell int, share float64) {
	place := (field - r.Low) * (cells / (r.High - r.Low))
	cell = min(max(int(place), 0), cells-1)
	share = place - float64(cell)
	lights, slopes := r.Light[cell:cell+2], r.Slope[cell:cell+2]
	if place < 0 || place > cells {
		end := min(max(int(share), 0), 1)
		return lights[end] + (share-float64(end))*(r.High-r.Low)/cells*slopes[end], slopes[end], cell, share
	}
	return lights[0] + share*(lights[1]-lights[0]), slopes[0] + share*(slopes[1]-slopes[0]), cell, share
}

// Field undoes At.
func (r *Response) Field(light float64) (field, slope float64) {
	after, _ := slices.BinarySearch(r.Light, light)
	cell := min(max(after-1, 0), cells-1)
	slope = (r.Light[cell+1] - r.Light[cell]) * cells / (r.High - r.Low)
	return r.Low + (r.High-r.Low)*float64(cell)/cells + (light-r.Light[cell])/slope, slope
}

// lightRange is the light that some footage shows.
type lightRange struct {
	dark, bright float64
	// The field equals the light at from and to, between which lie most pixels. That fixes its scale, which the priors would otherwise shrink.
	from, to float64
}

// usualBend makes the largest of the sizeSteps the first coefficient under a gamma of 2.2, whose inverse's slope is the light to the power 1.2.
// So little can bend a camera's response over a faint change. Lights are measured from black.
func (r lightRange) usualBend() float64 {
	const power, most = 1.2, 0.7
	if r.dark <= 0 {
		return most
	}
	return min(power/2*math.Log(r.bright/r.dark)/slices.Max(sizeSteps), most)
}

// curve is a Response that is stated by its inverse, whose slope is a polynomial in the light. The fields that give one picture are then linear in the
// coefficients, as they are in the amplitudes, so the valley of the likelihood in which a bend trades against the field is straight, and quickly crossed.
type curve struct {
	Response
	lightRange
	// byBend has the derivatives of each entry of Light.
	byBend dense.Matrix
	// shapes has the polynomials at even steps of the light, fields the inverse there, steepness its slope, and fieldsByBend its derivatives.
	shapes, fieldsByBend dense.Matrix
	fields, steepness    []float64
	// anchor is the step at which the field is the light.
	anchor int
}

func newCurve(lights lightRange) *curve {
	table, list := func() dense.Matrix { return dense.New(cells+1, bends) }, func() []float64 { return make([]float64, cells+1) }
	c := &curve{Response: Response{Light: list(), Slope: list()}, lightRange: lights, byBend: table(), shapes: table(), fieldsByBend: table(), fields: list(), steepness: list()}
	step := func(light float64) int { return int(cells * (light - lights.dark) / (lights.bright - lights.dark)) }
	c.anchor = step(lights.from)
	mean, end := make([]float64, bends), step(lights.to)
	for i := range cells + 1 {
		if legendre(c.shapes.Row(i), 2*float64(i)/cells-1); c.anchor <= i && i <= end {
			kernel.Axpy(1/float64(end-c.anchor+1), c.shapes.Row(i), mean)
		}
	}
	for i := range cells + 1 {
		kernel.Axpy(-1, mean, c.shapes.Row(i))
	}
	return c
}

// legendre overwrites dst with Legendre's polynomials from the first degree on.
func legendre(dst []float64, x float64) {
	before, now := 1.0, x
	for j := range dst {
		n := float64(j + 1)
		dst[j], before, now = now, now, ((2*n+1)*x*now-n*before)/(n+1)
	}
}

func (c *curve) bend(amounts []float64) {
	c.integrate(amounts)
	c.Low, c.High = c.fields[0], c.fields[cells]
	for i, below := 0, 0; i <= cells; i++ {
		field := c.Low + (c.High-c.Low)*float64(i)/cells
		for below+1 < cells && c.fields[below+1] < field {
			below++
		}
		share := (field - c.fields[below]) / (c.fields[below+1] - c.fields[below])
		c.Light[i] = c.dark + (c.bright-c.dark)*(float64(below)+share)/cells
		c.Slope[i] = 1 / ((1-share)*c.steepness[below] + share*c.steepness[below+1])
		lower, upper, by := c.fieldsByBend.Row(below), c.fieldsByBend.Row(below+1), c.byBend.Row(i)
		for j := range by {
			by[j] = -c.Slope[i] * ((1-share)*lower[j] + share*upper[j])
		}
	}
}

// integrate tabulates the inverse by the trapezoidal rule.
func (c *curve) integrate(amounts []float64) {
	// The inverse's slope is rounded off just above zero, so that it never turns back.
	const rounding = 0.05
	step := (c.bright - c.dark) / cells
	var last [bends]float64
	for i := range cells + 1 {
		shapes, by := c.shapes.Row(i), c.fieldsByBend.Row(i)
		wanted := 1 - rounding*rounding/4 + kernel.Dot(amounts, shapes)
		root := math.Sqrt(wanted*wanted + rounding*rounding)
		c.steepness[i] = (wanted + root) / 2
		for j, shape := range shapes {
			now := shape * c.steepness[i] / root
			if by[j] = 0; i > 0 {
				by[j] = c.fieldsByBend.At(i-1, j) + step*(last[j]+now)/2
			}
			last[j] = now
		}
		if c.fields[i] = 0; i > 0 {
			c.fields[i] = c.fields[i-1] + step*(c.steepness[i-1]+c.steepness[i])/2
		}
	}
	shift, byShift := c.dark+step*float64(c.anchor)-c.fields[c.anchor], slices.Clone(c.fieldsByBend.Row(c.anchor))
	for i := range c.fields {
		c.fields[i] += shift
		kernel.Axpy(-1, byShift, c.fieldsByBend.Row(i))
	}
}
