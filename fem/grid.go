package fem

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Interval cuts [a, b] into equal cells. Unless it is periodic, its boundaries
// are "left" and "right".
func Interval(a, b float64, elements int, periodic bool) (*Mesh, error) {
	if elements > MaxElements {
		return nil, fault.Limit("elements", "%d elements are too many: the limit on an interval is %d", elements, MaxElements)
	}
	xs, err := axis("interval", a, b, elements, periodic)
	if err != nil {
		return nil, err
	}
	vertices := make([]Point, len(xs))
	for i, x := range xs {
		vertices[i][0] = x
	}
	m := newMesh(1, vertices, nil)
	if periodic {
		m.Periodic, m.node[elements], m.nodes = true, 0, elements
		return m, nil
	}
	m.outline = []facet{{cell: 0, side: 0}, {cell: elements - 1, side: 1}}
	m.boundaries = map[string][]facet{"left": m.outline[:1], "right": m.outline[1:]}
	return m, nil
}

// Rectangle cuts a rectangle into nx by ny boxes of two triangles each. Vertices
// run along x first, from (x0, y0). The boundaries are "left", "right", "bottom" and "top".
func Rectangle(x0, y0, x1, y1 float64, nx, ny int) (*Mesh, error) {
	m, err := grid(Point{x0, y0}, Point{x1, y1}, nx, ny, false)
	if err != nil {
		return nil, err
	}
	m.boundaries = map[string][]facet{}
	add := func(name string, f facet) {
		m.boundaries[name], m.outline = append(m.boundaries[name], f), append(m.outline, f)
	}
	for i := range nx {
		add("bottom", facet{cell: 2 * i, side: 0})
		add("top", facet{cell: 2*((ny-1)*nx+i) + 1, side: 1})
	}
	for j := range ny {
		add("left", facet{cell: 2*j*nx + 1, side: 2})
		add("right", facet{cell: 2 * (j*nx + nx - 1), side: 1})
	}
	return m, nil
}

// PeriodicRectangle is a Rectangle whose opposite sides are joined.
func PeriodicRectangle(x0, y0, x1, y1 float64, nx, ny int) (*Mesh, error) {
	m, err := grid(Point{x0, y0}, Point{x1, y1}, nx, ny, true)
	if err != nil {
		return nil, err
	}
	m.Periodic, m.nodes = true, nx*ny
	for v := range m.node {
		m.node[v] = v/(nx+1)%ny*nx + v%(nx+1)%nx
	}
	return m, nil
}

func grid(low, high Point, nx, ny int, periodic bool) (*Mesh, error) {
	if max(nx, ny) > MaxVertices || min(nx, ny) > 0 && (nx+1)*(ny+1) > MaxVertices {
		return nil, fault.Limit("elements", "%d by %d elements are too many: the limit is %d vertices", nx, ny, MaxVertices)
	}
	xs, err := axis("rectangle", low[0], high[0], nx, periodic)
	if err != nil {
		return nil, err
	}
	ys, err := axis("rectangle", low[1], high[1], ny, periodic)
	if err != nil {
		return nil, err
	}
	vertices, triangles := make([]Point, 0, len(xs)*len(ys)), make([][3]int, 0, 2*nx*ny)
	for j, y := range ys {
		for i, x := range xs {
			if v, above := len(vertices), len(vertices)+len(xs); i < nx && j < ny {
				triangles = append(triangles, [3]int{v, v + 1, above + 1}, [3]int{v, above + 1, above})
			}
			vertices = append(vertices, Point{x, y})
		}
	}
	return newMesh(2, vertices, triangles), nil
}

// axis returns the elements+1 evenly spaced coordinates from a to b.
func axis(field string, a, b float64, elements int, periodic bool) ([]float64, error) {
	switch {
	case elements < 1:
		return nil, fault.Invalid("elements", "a mesh needs 1 or more elements, not %d", elements)
	case periodic && elements < 3:
		return nil, fault.Invalid("elements", "a periodic mesh needs 3 or more elements, not %d", elements)
	case !(a < b):
		return nil, fault.Invalid(field, "the %s must run from low to high, not from %g to %g", field, a, b)
	case b-a < minExtent || b-a > maxExtent:
		return nil, fault.Invalid(field, "the %s is %g across, outside %g to %g: change the unit of length", field, b-a, minExtent, maxExtent)
	case (b-a)/float64(elements) < 1e-10*max(math.Abs(a), math.Abs(b)):
		return nil, fault.Invalid(field, "the %s is too far from zero for elements this small: move the origin", field)
	}
	coordinates := make([]float64, elements+1)
	for i := range coordinates {
		coordinates[i] = a + (b-a)*float64(i)/float64(elements)
	}
	coordinates[elements] = b
	return coordinates, nil
}
