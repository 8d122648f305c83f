package fem

import "gonum.org/v1/gonum/integrate/quad"

// Element names a family of shape functions.
type Element string

// The families of elements.
const (
	// Linear elements are segments or triangles, with the field's value at each vertex.
	Linear Element = "linear"
	// Hermite elements are cubic segments whose slope is continuous too.
	Hermite Element = "hermite"
)

// bases holds each family's shape functions, by dimension.
var bases = map[Element]map[int]*basis{
	Linear:  {1: &segment, 2: &triangle},
	Hermite: {1: &hermite},
}

// Supports reports whether the family has an element in dim dimensions.
func (e Element) Supports(dim int) bool { return bases[e][dim] != nil }

// maxShapes is the most unknowns that a cell has.
const maxShapes = 4

// Shape is a shape function at one point.
type Shape struct {
	Value float64
	Grad  Vector
	XX    float64 // the second derivative in x
}

// basis is the shape functions of one kind of cell, vertex by vertex.
type basis struct {
	perVertex int // unknowns: the value, then the slope if there are two
	degree    int
	rule      []sample
	shapes    func(c *cell, at blend) [maxShapes]Shape
}

// sample is a quadrature point, with its share of the cell or edge.
type sample struct {
	at    blend
	share float64
}

// gauss is the n-point rule on a segment, exact to degree 2n−1.
func gauss(n int) []sample {
	positions, shares, rule := make([]float64, n), make([]float64, n), make([]sample, n)
	quad.Legendre{}.FixedLocations(positions, shares, 0, 1)
	for k, s := range positions {
		rule[k] = sample{blend{1 - s, s}, shares[k]}
	}
	return rule
}
