package pdes

import (
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Shape makes a parameter that was given as a number vary from place to place.
type Shape struct {
	// Values has one for each vertex of the mesh, and is linear between them. It is added to the number.
	Values []float64 `json:"values"`
	// Log multiplies the number by e to the power of the values instead.
	Log bool `json:"log,omitempty"`
}

// Apply gives the parameter where the shape has this value.
func (s Shape) Apply(number, value float64) float64 {
	if s.Log {
		return number * math.Exp(value)
	}
	return number + value
}

// shaping is the shapes of some scalars.
type shaping struct {
	space   *fem.Space
	scalars []int
	shapes  []Shape
}

// Shaped returns the problem with these shapes in place of any that it had. A refusal's field is the parameter's name.
func (p *Problem) Shaped(shapes map[string]Shape) (*Problem, error) {
	shaped, c := *p, *p.coefficients
	shaped.coefficients, c.shaping = &c, shaping{}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		shape, scalar := shapes[name], c.scalarIndex(name)
		switch {
		case p.Space == nil:
			return nil, fault.Invalid(name, "%s has no mesh over which a parameter could vary", p.Equation.Name)
		case scalar < 0:
			return nil, fault.Invalid(name, "%.80q is not a parameter that was given as a number", name)
		case len(shape.Values) != len(p.Space.Mesh.Vertices):
			return nil, fault.Invalid(name, "has %d values, and the mesh has %d vertices", len(shape.Values), len(p.Space.Mesh.Vertices))
		}
		c.shaping, c.varies = shaping{p.Space, append(c.shaping.scalars, c.firstScalar()+scalar), append(c.shaping.shapes, shape)}, true
	}
	return &shaped, nil
}

// at returns the inputs as they are at a point.
func (s shaping) at(inputs []float64, point fem.Point) []float64 {
	if s.space == nil {
		return inputs
	}
	inputs = slices.Clone(inputs)
	for i, scalar := range s.scalars {
		inputs[scalar] = s.shapes[i].Apply(inputs[scalar], s.space.Blend(s.shapes[i].Values, point))
	}
	return inputs
}
