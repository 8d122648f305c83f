package fem

// hermite is the cubic element in one dimension. Its second unknown at a vertex
// is the slope times the cell's length, so that all unknowns have the field's
// unit and size, whatever the unit of length. Cells must therefore be equal.
// The rule is exact for u·u'·v, which keeps KdV's invariants.
var hermite = basis{
	perVertex: 2,
	degree:    3,
	rule:      gauss(5),
	shapes: func(c *cell, at blend) [maxShapes]Shape {
		h, r, s := c.corners[1][0]-c.corners[0][0], at[0], at[1]
		shape := func(value, first, second float64) Shape {
			return Shape{Value: value, Grad: Vector{X: first / h}, XX: second / (h * h)}
		}
		return [maxShapes]Shape{
			shape(r*r*(1+2*s), -6*r*s, 6*(s-r)),
			shape(r*r*s, r*(r-2*s), 2*s-4*r),
			shape(s*s*(1+2*r), 6*r*s, 6*(r-s)),
			shape(-s*s*r, s*(s-2*r), 4*s-2*r),
		}
	},
}
