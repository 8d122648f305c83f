package sparse

import (
	"math"
	"slices"
)

const (
	// chainWidth is the widest graph that is ordered as a band, as 1D meshes are.
	chainWidth = 8
	// leafSize is the size at which dissection stops.
	leafSize = 6
)

// graph lists each unknown's neighbours in the symmetrised pattern.
type graph struct{ start, index []int }

func (g graph) neighbours(v int) []int { return g.index[g.start[v]:g.start[v+1]] }

func symmetrised(pattern *Matrix) graph {
	b := NewBuilder(pattern.Rows, pattern.Rows)
	b.Grow(2 * len(pattern.Index))
	for i := range pattern.Rows {
		for _, j := range pattern.Index[pattern.Start[i]:pattern.Start[i+1]] {
			if i != j {
				b.Add(i, j, 0)
				b.Add(j, i, 0)
			}
		}
	}
	m := b.Build()
	return graph{m.Start, m.Index}
}

// dissector orders a graph by nested dissection, cutting along the levels of
// breadth-first searches.
type dissector struct {
	graph
	order   []int
	removed []bool // ordered already, or set aside to be ordered later
	seen    []int  // the last search that reached each vertex
	level   []int  // its distance from that search's root
	search  int
}

// fillReducingOrder lists the unknowns in the order of their elimination.
func fillReducingOrder(g graph) []int {
	n := len(g.start) - 1
	d := &dissector{graph: g, order: make([]int, 0, n), removed: make([]bool, n), seen: make([]int, n), level: make([]int, n)}
	// An unknown coupled to most others would join every level, so it goes last.
	denseDegree := max(24, int(3*math.Sqrt(float64(n))))
	var all, dense []int
	for v := range n {
		if d.removed[v] = len(g.neighbours(v)) > denseDegree; d.removed[v] {
			dense = append(dense, v)
		} else {
			all = append(all, v)
		}
	}
	d.dissect(all, true)
	return append(d.order, dense...)
}

// dissect orders each connected part of the vertices that remain.
func (d *dissector) dissect(vertices []int, whole bool) {
	for _, root := range vertices {
		if d.removed[root] {
			continue
		}
		part, levels := d.deepestLevels(root)
		if len(part) <= leafSize || len(levels) < 4 || whole && widest(levels) <= chainWidth {
			slices.Reverse(part)
			d.remove(part)
			d.order = append(d.order, part...)
			continue
		}
		separator := d.separator(part, levels)
		d.remove(separator)
		d.dissect(part, false)
		d.order = append(d.order, separator...)
	}
}

func (d *dissector) remove(vertices []int) {
	for _, v := range vertices {
		d.removed[v] = true
	}
}

// deepestLevels searches root's part from one of its far ends. Level k is part[levels[k]:levels[k+1]].
func (d *dissector) deepestLevels(root int) (part, levels []int) {
	part, levels = d.levelsFrom(root, nil)
	for range 3 {
		depth := len(levels)
		if part, levels = d.levelsFrom(part[len(part)-1], part[:0]); len(levels) == depth {
			break
		}
	}
	return part, levels
}

func (d *dissector) levelsFrom(root int, queue []int) (part, levels []int) {
	d.search++
	d.seen[root], d.level[root] = d.search, 0
	queue = append(queue, root)
	for at := 0; at < len(queue); at++ {
		v := queue[at]
		if d.level[v] == len(levels) {
			levels = append(levels, at)
		}
		for _, w := range d.neighbours(v) {
			if !d.removed[w] && d.seen[w] != d.search {
				d.seen[w], d.level[w] = d.search, d.level[v]+1
				queue = append(queue, w)
			}
		}
	}
	return queue, append(levels, len(queue))
}

func widest(levels []int) (width int) {
	for k := 1; k < len(levels); k++ {
		width = max(width, levels[k]-levels[k-1])
	}
	return width
}

// separator picks the level that is smallest for the balance it gives, less
// its vertices that do not touch the next level.
func (d *dissector) separator(part, levels []int) (separator []int) {
	best, bestCost := 0, math.Inf(1)
	for k := 1; k < len(levels)-2; k++ {
		cost := float64(levels[k+1]-levels[k]) / float64(levels[k]) / float64(len(part)-levels[k+1])
		if cost < bestCost {
			best, bestCost = k, cost
		}
	}
	beyond := func(w int) bool { return !d.removed[w] && d.level[w] > best }
	for _, v := range part[levels[best]:levels[best+1]] {
		if slices.ContainsFunc(d.neighbours(v), beyond) {
			separator = append(separator, v)
		}
	}
	return separator
}
