package fem

import (
	"maps"
	"math"
	"slices"
	"sync"
)

// The limits on a mesh.
const (
	MaxElements = 100_000 // on an interval
	MaxVertices = 500_000 // in two dimensions
)

// Powers of a mesh's size, up to the fourth, must stay far from overflow.
const minExtent, maxExtent = 1e-15, 1e15

// Point is a position. In one dimension its second coordinate is zero.
type Point [2]float64

// Vector is a gradient, a normal or a velocity.
type Vector struct{ X, Y float64 }

// Dot is the inner product.
func (a Vector) Dot(b Vector) float64 { return a.X*b.X + a.Y*b.Y }

func (p Point) minus(q Point) Vector { return Vector{p[0] - q[0], p[1] - q[1]} }

func (a Vector) cross(b Vector) float64 { return a.X*b.Y - a.Y*b.X }

func (a Vector) length() float64 { return math.Sqrt(a.Dot(a)) }

// Mesh is an interval cut into cells, or a set of triangles.
// It must not be changed, and goroutines may share it.
type Mesh struct {
	Dim int
	// Vertices ascend on an interval. A periodic mesh lists both copies of
	// those on its seam, and they share their unknowns.
	Vertices []Point
	// Triangles are anticlockwise. An interval has none.
	Triangles [][3]int
	Periodic  bool
	Geometry  Geometry
	// Graded marks an interval or a rectangle whose cells grow along x.
	Graded bool

	node       []int // each vertex's place among the distinct vertices
	nodes      int
	bounds     box
	outline    []facet // the whole boundary, named or not
	boundaries map[string][]facet
	tree       func() *boxTree
}

// facet is the end of a 1D cell at its vertex side, or a triangle's edge from that vertex to the next.
type facet struct {
	cell, side int
	inner      bool // it has a cell on each side
}

// cell is a segment or a triangle. Only the first Dim+1 entries are used.
type cell struct {
	vertices [3]int
	corners  [3]Point
}

// blend is a place in a cell, as the weight of each corner.
type blend [3]float64

func (c *cell) point(at blend) (p Point) {
	// Offsets from a corner keep points of an edge along an axis exactly on it.
	for axis := range p {
		origin := c.corners[0][axis]
		p[axis] = origin + at[1]*(c.corners[1][axis]-origin) + at[2]*(c.corners[2][axis]-origin)
	}
	return p
}

func newMesh(dim int, vertices []Point, triangles [][3]int) *Mesh {
	m := &Mesh{Dim: dim, Vertices: vertices, Triangles: triangles, nodes: len(vertices), node: make([]int, len(vertices))}
	for v := range m.node {
		m.node[v] = v
	}
	m.bounds = boxAround(vertices)
	m.tree = sync.OnceValue(m.newBoxTree)
	return m
}

// Cells counts the segments or triangles.
func (m *Mesh) Cells() int {
	if m.Dim == 1 {
		return len(m.Vertices) - 1
	}
	return len(m.Triangles)
}

// Bounds returns the corners of the smallest box around the mesh.
func (m *Mesh) Bounds() (low, high Point) { return m.bounds.low, m.bounds.high }

// Extent is the length of the longest side of that box.
func (m *Mesh) Extent() float64 {
	size := m.bounds.high.minus(m.bounds.low)
	return max(size.X, size.Y)
}

// BoundaryNames lists the named boundaries, sorted. A periodic mesh has none.
func (m *Mesh) BoundaryNames() []string { return slices.Sorted(maps.Keys(m.boundaries)) }

// BoundaryVertices lists the vertices of a named boundary, ascending.
func (m *Mesh) BoundaryVertices(name string) (vertices []int) {
	for _, f := range m.boundaries[name] {
		c := m.cell(f.cell)
		for k := range m.Dim {
			vertices = append(vertices, c.vertices[(f.side+k)%3])
		}
	}
	slices.Sort(vertices)
	return slices.Compact(vertices)
}

// Inner reports whether any of a named boundary runs through the mesh, as the
// line between two materials does.
func (m *Mesh) Inner(name string) bool {
	return slices.ContainsFunc(m.boundaries[name], func(f facet) bool { return f.inner })
}

func (m *Mesh) cell(index int) (c cell) {
	c.vertices = [3]int{index, index + 1, index}
	if m.Dim == 2 {
		c.vertices = m.Triangles[index]
	}
	for k, v := range c.vertices {
		c.corners[k] = m.Vertices[v]
	}
	return c
}

// measure is a cell's length or area.
func (m *Mesh) measure(c *cell) float64 {
	side := c.corners[1].minus(c.corners[0])
	if m.Dim == 1 {
		return side.X
	}
	return side.cross(c.corners[2].minus(c.corners[0])) / 2
}
