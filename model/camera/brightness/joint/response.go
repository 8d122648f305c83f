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
	// cells is the number of straight pieces in which it is tabulated.
	cells = 1024
)

// Response turns the field into light. It rises, and goes on straight beyond Low and High.
// A response that falls needs no case of its own, since minus a solution of a linear equation is another.
type Response struct {
	Low, High float64
	// Light is its value at even steps from Low to High.
	Light []float64
}

// At returns the light and its slope, and the cell of the table with the share of it that lies below the field.
func (r *Response) At(field float64) (light, slope float64, cell int, share float64) {
	density := cells / (r.High - r.Low)
	place := (field - r.Low) * density
	cell = min(max(int(place), 0), cells-1)
	rise := r.Light[cell+1] - r.Light[cell]
	share = place - float64(cell)
	return r.Light[cell] + share*rise, rise * density, cell, share
}

// Field undoes At.
func (r *Response) Field(light float64) (field, slope float64) {
	after, _ := slices.BinarySearch(r.Light, light)
	cell := min(max(after-1, 0), cells-1)
	slope = (r.Light[cell+1] - r.Light[cell]) * cells / (r.High - r.Low)
	return r.Low + (r.High-r.Low)*float64(cell)/cells + (light-r.Light[cell])/slope, slope
}

// curve is a Response that meets the straight line at both ends. It is stated by its inverse, whose slope is a
// polynomial in the light. The fields that give one picture are then linear in the coefficients, as they are in the
// amplitudes, so the valley of the likelihood in which a bend trades against the field is straight, and quickly crossed.
type curve struct {
	Response
	// shapes has the polynomials at even steps of the light, and byBend the derivatives of each entry of Light.
	shapes, byBend dense.Matrix
	// fields is the inverse at those steps, and fieldsByBend its derivatives.
	fields       []float64
	fieldsByBend dense.Matrix
}

func newCurve(low, high float64) *curve {
	c := &curve{
		Response: Response{low, high, make([]float64, cells+1)}, shapes: dense.New(cells, bends), byBend: dense.New(cells+1, bends),
		fields: make([]float64, cells+1), fieldsByBend: dense.New(cells+1, bends),
	}
	for cell := range cells {
		legendre(c.shapes.Row(cell), 2*(float64(cell)+0.5)/cells-1)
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
	// The inverse's slope is rounded off just above zero, so that it never turns back.
	const rounding = 0.02
	for cell := range cells {
		wanted := 1 + kernel.Dot(amounts, c.shapes.Row(cell))
		root := math.Hypot(wanted, rounding)
		c.fields[cell+1] = c.fields[cell] + (wanted+root)/2
		copy(c.fieldsByBend.Row(cell+1), c.fieldsByBend.Row(cell))
		kernel.Axpy((1+wanted/root)/2, c.shapes.Row(cell), c.fieldsByBend.Row(cell+1))
	}
	total, step := c.fields[cells], (c.High-c.Low)/cells
	for i, below := 0, 0; i <= cells; i++ {
		along := float64(i) / cells
		for below+1 < cells && c.fields[below+1] < along*total {
			below++
		}
		rise := c.fields[below+1] - c.fields[below]
		share := (along*total - c.fields[below]) / rise
		c.Light[i] = c.Low + step*(float64(below)+share)
		for j, whole := range c.fieldsByBend.Row(cells) {
			own := (1-share)*c.fieldsByBend.At(below, j) + share*c.fieldsByBend.At(below+1, j)
			c.byBend.Set(i, j, step*(along*whole-own)/rise)
		}
	}
}
