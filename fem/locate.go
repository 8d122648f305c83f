package fem

import (
	"cmp"
	"math"
	"slices"
)

// edgeTolerance is how far outside a point may lie, as a share of the mesh's
// extent. It allows for coordinates that were stored in single precision.
const edgeTolerance = 1e-5

const cellsPerLeaf = 4

type box struct{ low, high Point }

func boxAround(points []Point) box {
	b := box{Point{math.Inf(1), math.Inf(1)}, Point{math.Inf(-1), math.Inf(-1)}}
	for _, p := range points {
		b = b.join(box{p, p})
	}
	return b
}

func (b box) join(c box) box {
	return box{Point{min(b.low[0], c.low[0]), min(b.low[1], c.low[1])}, Point{max(b.high[0], c.high[0]), max(b.high[1], c.high[1])}}
}

func (b box) near(p Point, reach float64) bool {
	return p[0] >= b.low[0]-reach && p[0] <= b.high[0]+reach && p[1] >= b.low[1]-reach && p[1] <= b.high[1]+reach
}

// boxTree is a binary tree of boxes over the cells, in heap order. Unlike a
// grid of buckets, it stays fast on strongly graded meshes.
type boxTree struct {
	cells []int // along a Z-shaped curve, so that each leaf's are close together
	boxes []box // 1 is the root, and the second half are the leaves
}

func (m *Mesh) newBoxTree() *boxTree {
	t := &boxTree{cells: make([]int, m.Cells())}
	keys, scale := make([]uint64, m.Cells()), (1<<30)/m.Extent()
	for index := range t.cells {
		c := m.cell(index)
		offset := c.point(blend{1. / 3, 1. / 3, 1. / 3}).minus(m.bounds.low)
		x, y := uint64(offset.X*scale), uint64(offset.Y*scale)
		for bit := range 31 {
			keys[index] |= (x>>bit&1 | y>>bit&1<<1) << (2 * bit)
		}
		t.cells[index] = index
	}
	slices.SortFunc(t.cells, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	leaves := 1
	for leaves*cellsPerLeaf < len(t.cells) {
		leaves *= 2
	}
	t.boxes = slices.Repeat([]box{boxAround(nil)}, 2*leaves)
	for k, index := range t.cells {
		c, leaf := m.cell(index), leaves+k/cellsPerLeaf
		t.boxes[leaf] = t.boxes[leaf].join(boxAround(c.corners[:]))
	}
	for k := leaves - 1; k > 0; k-- {
		t.boxes[k] = t.boxes[2*k].join(t.boxes[2*k+1])
	}
	return t
}

func (t *boxTree) leaf(leaf int) []int {
	return t.cells[leaf*cellsPerLeaf : min((leaf+1)*cellsPerLeaf, len(t.cells))]
}

// location is the nearest place in the mesh found so far.
type location struct {
	cell     int
	at       blend
	distance float64
}

// Contains reports whether p is in the mesh, or within rounding of its edge.
func (m *Mesh) Contains(p Point) bool { return m.locate(p).cell >= 0 }

// locate returns cell -1 for a point outside the mesh.
func (m *Mesh) locate(p Point) location {
	best := location{cell: -1, distance: edgeTolerance * m.Extent()}
	m.search(m.tree(), 1, p, &best)
	return best
}

func (m *Mesh) search(t *boxTree, node int, p Point, best *location) {
	if best.distance == 0 || !t.boxes[node].near(p, best.distance) {
		return
	}
	leaf := node - len(t.boxes)/2
	if leaf < 0 {
		m.search(t, 2*node, p, best)
		m.search(t, 2*node+1, p, best)
		return
	}
	for _, index := range t.leaf(leaf) {
		c := m.cell(index)
		if at, distance := m.nearest(&c, p); distance < best.distance {
			*best = location{index, at, distance}
		}
	}
}

// nearest returns the place in a cell that is closest to p.
func (m *Mesh) nearest(c *cell, p Point) (at blend, distance float64) {
	if m.Dim == 1 {
		return c.nearestOnSide(0, p)
	}
	for k := range at {
		at[k] = c.corners[(k+1)%3].minus(p).cross(c.corners[(k+2)%3].minus(p))
	}
	if min(at[0], at[1], at[2]) >= 0 {
		total := at[0] + at[1] + at[2]
		return blend{at[0] / total, at[1] / total, at[2] / total}, 0
	}
	distance = math.Inf(1)
	for side := range 3 {
		if there, gap := c.nearestOnSide(side, p); gap < distance {
			at, distance = there, gap
		}
	}
	return at, distance
}

func (c *cell) nearestOnSide(side int, p Point) (at blend, distance float64) {
	next := (side + 1) % 3
	along, offset := c.corners[next].minus(c.corners[side]), p.minus(c.corners[side])
	share := min(max(offset.Dot(along)/along.Dot(along), 0), 1)
	at[side], at[next] = 1-share, share
	return at, Vector{offset.X - share*along.X, offset.Y - share*along.Y}.length()
}
