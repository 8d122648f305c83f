package fem

import (
	"fmt"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Interpolate returns the len(points)×Size matrix that gives a field's value at
// the points, or with derivative 1 or 2 that derivative in x.
func (s *Space) Interpolate(points []Point, derivative int) (*sparse.Matrix, error) {
	if derivative < 0 || derivative > min(s.basis.degree, 2) {
		return nil, fault.Invalid("", "%s elements have no derivative of order %d", s.Element, derivative)
	}
	b := sparse.NewBuilder(len(points), s.Size())
	b.Grow(len(points) * s.perCell)
	for row, p := range points {
		found := s.Mesh.locate(p)
		if found.cell < 0 {
			return nil, s.Mesh.outside(p)
		}
		c := s.Mesh.cell(found.cell)
		unknowns, shapes := s.unknowns(&c), s.basis.shapes(&c, found.at)
		for k, shape := range shapes[:s.perCell] {
			if weight := [...]float64{shape.Value, shape.Grad.X, shape.XX}[derivative]; weight != 0 {
				b.Add(row, int(unknowns[k]), weight)
			}
		}
	}
	return b.Build(), nil
}

func (m *Mesh) format(p Point) string {
	if m.Dim == 1 && p[1] == 0 {
		return fmt.Sprintf("%g", p[0])
	}
	return fmt.Sprintf("(%g, %g)", p[0], p[1])
}

// Project returns the field that equals f at the vertices. It calls f only
// inside the mesh. On a periodic seam, the first copy of a vertex counts.
func (s *Space) Project(f func(Point) float64) []float64 {
	field := make([]float64, s.Size())
	for v := len(s.Mesh.Vertices) - 1; v >= 0; v-- {
		field[s.Unknown(v)] = f(s.Mesh.Vertices[v])
	}
	if s.basis.perVertex == 2 {
		s.projectSlopes(f, field)
	}
	return field
}

// projectSlopes averages one-sided differences from the cells that meet at each vertex.
func (s *Space) projectSlopes(f func(Point) float64, field []float64) {
	const step = 1.0 / 1024 // of a cell
	for index := range s.Mesh.Cells() {
		c := s.Mesh.cell(index)
		along := func(share float64) float64 { return f(c.point(blend{1 - share, share})) }
		for end, inward := range [...]float64{step, -step} {
			from, v := float64(end), c.vertices[end]
			rise := (4*along(from+inward) - along(from+2*inward) - 3*f(c.corners[end])) / (2 * inward)
			if s.Mesh.Periodic || v > 0 && v < s.Mesh.Cells() {
				rise /= 2
			}
			field[s.Unknown(v)+1] += rise
		}
	}
}

// Blend interpolates values at the vertices, linearly in each cell. It is zero outside the mesh, and quickest at the points of Interior.
func (s *Space) Blend(values []float64, p Point) (value float64) {
	found, known := s.corners()[p]
	if !known {
		found = s.Mesh.cornersOf(p)
	}
	for k, vertex := range found.vertices {
		value += found.at[k] * values[vertex]
	}
	return value
}

// corners is a point as a blend of its cell's vertices.
type corners struct {
	vertices [3]int
	at       blend
}

func (m *Mesh) cornersOf(p Point) corners {
	found := m.locate(p)
	if found.cell < 0 {
		return corners{}
	}
	return corners{m.cell(found.cell).vertices, found.at}
}

func (s *Space) newCorners() map[Point]corners {
	known := map[Point]corners{}
	for _, p := range s.Interior().Points {
		known[p] = s.Mesh.cornersOf(p)
	}
	return known
}
