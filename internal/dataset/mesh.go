package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

const (
	maxElements = 4 * MaxNodes
	maxGroups   = 10_000
)

// meshBuilder gathers nodes and elements into a Mesh.
type meshBuilder struct {
	nodes [][3]float64
	// index maps a node's tag to its place in nodes.
	index     map[int]int
	triangles [][3]int
	// edges holds the lines of each physical group.
	edges           map[int][][2]int
	elements, quads int
	curved          bool
}

func newMeshBuilder() meshBuilder {
	return meshBuilder{index: map[int]int{}, edges: map[int][][2]int{}}
}

func (b *meshBuilder) addNode(tag int, at [3]float64) bool {
	_, listed := b.index[tag]
	b.index[tag], b.nodes = len(b.nodes), append(b.nodes, at)
	return !listed
}

// area is twice a triangle's signed area in the plane of x and y.
func (b *meshBuilder) area(i, j, k int) float64 {
	p, q, r := b.nodes[i], b.nodes[j], b.nodes[k]
	return (q[0]-p[0])*(r[1]-p[1]) - (q[1]-p[1])*(r[0]-p[0])
}

func (b *meshBuilder) distance(i, j int) float64 {
	return math.Hypot(b.nodes[i][0]-b.nodes[j][0], b.nodes[i][1]-b.nodes[j][1])
}

// addElement reports false for an element that is degenerate.
func (b *meshBuilder) addElement(c []int, groups []int) bool {
	b.elements++
	switch len(c) {
	case 2:
		for _, group := range groups {
			b.edges[group] = append(b.edges[group], [2]int{c[0], c[1]})
		}
		b.elements += max(0, len(groups)-1)
	case 3:
		b.triangles = append(b.triangles, [3]int(c))
	case 4:
		// Cut along the shorter diagonal, of those that lie inside.
		inside := func(i int) bool {
			return cmp.Compare(b.area(c[i], c[i+1], c[i+2]), 0)*cmp.Compare(b.area(c[i], c[i+2], c[(i+3)%4]), 0) > 0
		}
		i := 0
		if !inside(0) || inside(1) && b.distance(c[1], c[3]) < b.distance(c[0], c[2]) {
			i = 1
		}
		b.triangles = append(b.triangles, [3]int{c[i], c[i+1], c[i+2]}, [3]int{c[i], c[i+2], c[(i+3)%4]})
		b.quads++
		return inside(i)
	}
	return true
}

// orient turns every triangle anticlockwise, and removes the copies that format 2 makes for each physical group.
func (b *meshBuilder) orient() error {
	seen, kept := make(map[[3]int]bool, len(b.triangles)), b.triangles[:0]
	for _, t := range b.triangles {
		area := b.area(t[0], t[1], t[2])
		if area == 0 {
			return refuse("the triangle at (%g, %g) has no area", b.nodes[t[0]][0], b.nodes[t[0]][1])
		}
		if area < 0 {
			t[1], t[2] = t[2], t[1]
		}
		key := t
		if slices.Sort(key[:]); !seen[key] {
			seen[key], kept = true, append(kept, t)
		}
	}
	b.triangles = kept
	return nil
}

// usedPoints returns the nodes that triangles use, and each node's place among them or -1.
func (b *meshBuilder) usedPoints() (points [][2]float64, places []int, err error) {
	places = slices.Repeat([]int{-1}, len(b.nodes))
	for _, t := range b.triangles {
		places[t[0]], places[t[1]], places[t[2]] = 0, 0, 0
	}
	low, high := math.Inf(1), math.Inf(-1)
	for i, node := range b.nodes {
		if places[i] == 0 {
			places[i], points = len(points), append(points, [2]float64{node[0], node[1]})
			low, high = min(low, node[2]), max(high, node[2])
		}
	}
	if box := extent(points); high-low > 1e-6*max(box[2]-box[0], box[3]-box[1]) {
		return nil, nil, refuse("the mesh must lie in the plane of x and y, but z runs from %g to %g", low, high)
	}
	return points, places, nil
}

func (b *meshBuilder) build(u *upload, names map[int]string) (*Dataset, error) {
	if b.triangles == nil {
		return nil, refuse("the mesh has no triangles or quadrangles: mesh it in 2D, and put the surface in a physical group so that Gmsh saves it")
	}
	points, places, err := b.usedPoints()
	if err = cmp.Or(err, b.orient()); err != nil {
		return nil, err
	}
	mesh := &Mesh{Points: points, Triangles: b.triangles, Boundaries: map[string][][2]int{}}
	for i, t := range mesh.Triangles {
		mesh.Triangles[i] = [3]int{places[t[0]], places[t[1]], places[t[2]]}
	}
	summary := &MeshSummary{Points: len(points), Triangles: len(mesh.Triangles), Boundaries: map[string]int{}, Extent: extent(points)}
	bytes := 16*len(points) + 24*len(mesh.Triangles)
	for _, group := range slices.Sorted(maps.Keys(b.edges)) {
		name := cmp.Or(names[group], strconv.Itoa(group))
		for _, edge := range b.edges[group] {
			if places[edge[0]] < 0 || places[edge[1]] < 0 {
				return nil, refuse("boundary %.60q has a line that touches no triangle", name)
			}
			mesh.Boundaries[name] = append(mesh.Boundaries[name], [2]int{places[edge[0]], places[edge[1]]})
			summary.Boundaries[name]++
			bytes += 16
		}
	}
	if b.quads > 0 {
		u.note("%d quadrangles were each split into two triangles", b.quads)
	}
	if b.curved {
		u.note("elements of a higher order were reduced to their corners")
	} else if unused := len(b.nodes) - len(points); unused > 0 {
		u.note("%d nodes belong to no triangle, and were left out", unused)
	}
	return &Dataset{Mesh: mesh, Summary: Summary{Mesh: summary, Bytes: int64(bytes)}}, nil
}
