package fem

// segment is the linear element in one dimension.
var segment = basis{
	perVertex: 1,
	degree:    1,
	rule:      gauss(2),
	shapes: func(c *cell, at blend) [maxShapes]Shape {
		h := c.corners[1][0] - c.corners[0][0]
		return [maxShapes]Shape{
			{Value: at[0], Grad: Vector{X: -1 / h}},
			{Value: at[1], Grad: Vector{X: 1 / h}},
		}
	},
}
