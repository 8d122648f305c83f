package fem

import (
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// NewMesh makes a mesh of triangles, with boundaries that name sets of their
// edges. All indices are into points. Points that no triangle uses are dropped
// and the rest keep their order; triangles are turned anticlockwise, and
// repeats are dropped. Flat or folded triangles are refused.
func NewMesh[P ~[2]float64](points []P, triangles [][3]int, boundaries map[string][][2]int) (*Mesh, error) {
	if len(triangles) == 0 {
		return nil, fault.Invalid("", "the mesh has no triangles")
	}
	if len(points) > MaxVertices || len(triangles) > 4*MaxVertices {
		return nil, fault.Limit("", "the mesh has %d vertices and %d triangles, and the limits are %d and %d", len(points), len(triangles), MaxVertices, 4*MaxVertices)
	}
	vertexOf, err := numberUsed(len(points), triangles)
	if err != nil {
		return nil, err
	}
	var vertices []Point
	for i, p := range points {
		if vertexOf[i] >= 0 {
			vertices = append(vertices, Point(p))
		}
	}
	m := newMesh(2, vertices, make([][3]int, 0, len(triangles)))
	if extent := m.Extent(); !(extent >= minExtent && extent <= maxExtent) {
		return nil, fault.Invalid("", "the mesh is %g across, outside %g to %g: check its coordinates and their unit", extent, minExtent, maxExtent)
	}
	edges := newEdgeTable(len(vertices), triangles, vertexOf)
	for _, t := range triangles {
		if err := m.addTriangle([3]int{vertexOf[t[0]], vertexOf[t[1]], vertexOf[t[2]]}, edges); err != nil {
			return nil, err
		}
	}
	for index, t := range m.Triangles {
		for side := range t {
			if _, shared := edges.find(t[(side+1)%3], t[side]); !shared {
				m.outline = append(m.outline, facet{cell: index, side: side})
			}
		}
	}
	if err := m.nameBoundaries(boundaries, vertexOf, edges); err != nil {
		return nil, err
	}
	return m, nil
}

// numberUsed numbers the points that triangles use, and gives the others -1.
func numberUsed(points int, triangles [][3]int) ([]int, error) {
	vertexOf := slices.Repeat([]int{-1}, points)
	for index, t := range triangles {
		for _, i := range t {
			if i < 0 || i >= points {
				return nil, fault.Invalid("", "triangle %d uses point %d, and the mesh has %d points", index, i, points)
			}
			vertexOf[i] = 0
		}
	}
	used := 0
	for i, mark := range vertexOf {
		if mark == 0 {
			vertexOf[i] = used
			used++
		}
	}
	return vertexOf, nil
}

func (m *Mesh) addTriangle(t [3]int, edges *edgeTable) error {
	a, b, c := m.Vertices[t[0]], m.Vertices[t[1]], m.Vertices[t[2]]
	area, longest := b.minus(a).cross(c.minus(a)), max(b.minus(a).length(), c.minus(b).length(), a.minus(c).length())
	if area < 0 {
		t[1], t[2], area = t[2], t[1], -area
	}
	if area <= 1e-10*longest*longest || longest < 1e-12*m.Extent() {
		return fault.Invalid("", "the triangle at %g, %g, %g has no area", a, b, c)
	}
	for side := range t {
		from, to := t[side], t[(side+1)%3]
		if other, taken := edges.find(from, to); taken {
			if m.Triangles[other.cell][(other.side+2)%3] == t[(side+2)%3] {
				return nil
			}
			return fault.Invalid("", "two triangles overlap along the edge from %g to %g", m.Vertices[from], m.Vertices[to])
		}
		edges.add(from, to, facet{cell: len(m.Triangles), side: side})
	}
	m.Triangles = append(m.Triangles, t)
	return nil
}

func (m *Mesh) nameBoundaries(boundaries map[string][][2]int, vertexOf []int, edges *edgeTable) error {
	m.boundaries = map[string][]facet{}
	for _, name := range slices.Sorted(maps.Keys(boundaries)) {
		listed := map[facet]bool{}
		for _, edge := range boundaries[name] {
			from, to := min(edge[0], edge[1]), max(edge[0], edge[1])
			if from < 0 || to >= len(vertexOf) {
				return fault.Invalid("", "boundary %q uses points %d and %d, and the mesh has %d points", name, from, to, len(vertexOf))
			}
			f, forward := edges.find(vertexOf[from], vertexOf[to])
			other, backward := edges.find(vertexOf[to], vertexOf[from])
			if !forward && !backward {
				return fault.Invalid("", "boundary %q has a line that is no edge of any triangle", name)
			} else if !forward {
				f = other
			}
			if f.inner = forward && backward; !listed[f] {
				listed[f] = true
				m.boundaries[name] = append(m.boundaries[name], f)
			}
		}
	}
	return nil
}
