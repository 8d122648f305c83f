package fem

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Geometry says what body a mesh is a section of. In all but Cartesian, x is the radius.
type Geometry string

// The geometries.
const (
	Cartesian Geometry = ""
	// Radial is an interval along the radius of a long cylinder, or of a disc.
	Radial Geometry = "radial"
	// Spherical is an interval along the radius of a ball.
	Spherical Geometry = "spherical"
	// Axisymmetric is a plane turned about its y axis.
	Axisymmetric Geometry = "axisymmetric"
)

// Revolved returns the mesh as a section of a round body: every integral over it is then weighted by the radius or its square.
func (m *Mesh) Revolved(geometry Geometry) (*Mesh, error) {
	dim, known := map[Geometry]int{Radial: 1, Spherical: 1, Axisymmetric: 2}[geometry]
	switch {
	case geometry == Cartesian:
		return m, nil
	case !known:
		return nil, fault.Invalid("geometry", "%.40q is not one of %s, %s and %s", geometry, Radial, Spherical, Axisymmetric)
	case dim != m.Dim:
		return nil, fault.Invalid("geometry", "an interval is %s or %s, and a plane is %s", Radial, Spherical, Axisymmetric)
	case m.Periodic:
		return nil, fault.Invalid("geometry", "a radius cannot be periodic")
	case m.bounds.low[0] < -edgeTolerance*m.Extent()*float64(m.Dim-1):
		return nil, fault.Invalid("geometry", "x is the radius, so the mesh cannot start at x = %g", m.bounds.low[0])
	}
	round := *m
	round.Geometry = geometry
	return &round, nil
}

// girth is the weight of an integrand at a point. It averages 1 across the mesh, so that
// a field of unit size has much the same norm in every geometry.
func (m *Mesh) girth(p Point) float64 {
	a, b := m.bounds.low[0], m.bounds.high[0]
	switch m.Geometry {
	case Cartesian:
		return 1
	case Spherical:
		return 3 * p[0] * p[0] / (a*a + a*b + b*b)
	}
	return 2 * max(p[0], 0) / (a + b)
}

// OnAxis reports whether a named boundary lies at radius zero, where it has no area.
func (m *Mesh) OnAxis(name string) bool {
	reach := edgeTolerance * m.Extent() * float64(m.Dim-1)
	if m.Graded {
		reach = 0
	}
	return m.Geometry != Cartesian && !slices.ContainsFunc(m.BoundaryVertices(name), func(v int) bool { return m.Vertices[v][0] > reach })
}

// Geometric returns an interval or a rectangle with its vertices moved along x, so that its cells grow in proportion to x.
func (m *Mesh) Geometric() (*Mesh, error) {
	const widest = 1e7 // past this ratio, rounding in the smallest cells swamps the slowest modes
	a, b := m.bounds.low[0], m.bounds.high[0]
	switch {
	case m.Periodic:
		return nil, fault.Invalid("spacing", "a periodic mesh has equal cells")
	case !(a > 0):
		return nil, fault.Invalid("spacing", "cells that grow in proportion to x must start above zero, not at x = %g: start at the radius of the well or wire", a)
	case b > widest*a:
		return nil, fault.Limit("spacing", "the mesh may end at most %g times as far out as it starts, not %.3g times", widest, b/a)
	}
	vertices := slices.Clone(m.Vertices)
	for i, p := range vertices {
		if p[0] < b {
			vertices[i][0] = a * math.Pow(b/a, (p[0]-a)/(b-a))
		}
	}
	graded := newMesh(m.Dim, vertices, m.Triangles)
	graded.Graded, graded.Geometry, graded.outline, graded.boundaries = true, m.Geometry, m.outline, m.boundaries
	return graded, nil
}

// Subdivided cuts each triangle into four. The vertices keep their numbers, and the new ones follow.
func (m *Mesh) Subdivided() (*Mesh, error) {
	if most := MaxVertices / 4; len(m.Vertices) > most {
		return nil, fault.Limit("", "a mesh of more than %d vertices cannot be subdivided", most)
	}
	points, middles := slices.Clone(m.Vertices), map[[2]int]int{}
	middle := func(a, b int) int {
		edge := [2]int{min(a, b), max(a, b)}
		if _, known := middles[edge]; !known {
			middles[edge] = len(points)
			points = append(points, Point{(points[a][0] + points[b][0]) / 2, (points[a][1] + points[b][1]) / 2})
		}
		return middles[edge]
	}
	triangles := make([][3]int, 0, 4*len(m.Triangles))
	for _, t := range m.Triangles {
		ab, bc, ca := middle(t[0], t[1]), middle(t[1], t[2]), middle(t[2], t[0])
		triangles = append(triangles, [3]int{t[0], ab, ca}, [3]int{ab, t[1], bc}, [3]int{ca, bc, t[2]}, [3]int{ab, bc, ca})
	}
	boundaries := map[string][][2]int{}
	for name, facets := range m.boundaries {
		for _, f := range facets {
			a, b := m.Triangles[f.cell][f.side], m.Triangles[f.cell][(f.side+1)%3]
			boundaries[name] = append(boundaries[name], [2]int{a, middle(a, b)}, [2]int{middle(a, b), b})
		}
	}
	fine, err := NewMesh(points, triangles, boundaries)
	if err != nil {
		return nil, err
	}
	return fine.Revolved(m.Geometry)
}
