package fem

// triangle is the linear element in two dimensions. Its rule is exact to degree
// 2, and lies inside the cell, so a material that changes along an edge is exact.
var triangle = basis{
	perVertex: 1,
	degree:    1,
	rule: []sample{
		{blend{2. / 3, 1. / 6, 1. / 6}, 1. / 3},
		{blend{1. / 6, 2. / 3, 1. / 6}, 1. / 3},
		{blend{1. / 6, 1. / 6, 2. / 3}, 1. / 3},
	},
	shapes: func(c *cell, at blend) (shapes [maxShapes]Shape) {
		twiceArea := c.corners[1].minus(c.corners[0]).cross(c.corners[2].minus(c.corners[0]))
		for k := range 3 {
			opposite := c.corners[(k+2)%3].minus(c.corners[(k+1)%3])
			shapes[k] = Shape{Value: at[k], Grad: Vector{-opposite.Y / twiceArea, opposite.X / twiceArea}}
		}
		return shapes
	},
}
