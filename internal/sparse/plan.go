package sparse

import (
	"slices"
	"sync"
)

const (
	// maxWidth caps a supernode, so that its own triangle stays a small part of the work.
	maxWidth = 48
	// smallRows is the most rows for which plain loops beat calls to the kernels.
	smallRows = 14
)

// supernode is a span of consecutive pivots whose rows of U have one pattern.
// Those rows are stored as a dense width×len(rows) panel, and the same columns
// of L, transposed, as another.
type supernode struct {
	first, width int
	offset       int     // of the panels
	rows         []int32 // the pivots themselves, then those they update, ascending
	runs         []run   // rows[width:] as spans of consecutive pivots
	targets      []int32 // when small: where each product of rows i ≤ j past width lands
}

// run is rows[at:at+length], which are the pivots from first on.
type run struct{ at, first, length int }

// Plan is the elimination order and the shape of the factors for one pattern.
// It does not change, and goroutines may share it.
type Plan struct {
	order   []int // the unknown at each pivot
	nodes   []supernode
	nodeOf  []int32 // the supernode of each pivot
	entries int     // in each factor's panels
	places  []int   // of each value of the pattern: in U, or past entries in L
	scratch sync.Pool
}

// Analyze plans the factorisation of square matrices with the given pattern.
func Analyze(pattern *Matrix) *Plan {
	g := symmetrised(pattern)
	p := &Plan{order: fillReducingOrder(g), nodeOf: make([]int32, pattern.Rows)}
	p.scratch.New = func() any { return new([]float64) }
	pivot := make([]int, len(p.order))
	for k, v := range p.order {
		pivot[v] = k
	}
	p.findSupernodes(g, pivot)
	for s := range p.nodes {
		p.nodes[s].offset = p.entries
		p.entries += p.nodes[s].width * len(p.nodes[s].rows)
	}
	for s := range p.nodes {
		p.planUpdates(&p.nodes[s])
	}
	p.places = make([]int, 0, len(pattern.Index))
	for i := range pattern.Rows {
		for _, j := range pattern.Index[pattern.Start[i]:pattern.Start[i+1]] {
			if pivot[i] <= pivot[j] {
				p.places = append(p.places, p.place(pivot[i], pivot[j]))
			} else {
				p.places = append(p.places, p.entries+p.place(pivot[j], pivot[i]))
			}
		}
	}
	return p
}

// Bytes is the memory that one LU of this plan takes.
func (p *Plan) Bytes() int { return 8 * (2*p.entries + len(p.order)) }

// findSupernodes eliminates symbolically. A pivot's pattern is its own
// neighbours and the patterns of the supernodes whose first update it takes.
func (p *Plan) findSupernodes(g graph, pivot []int) {
	children := make([][]int32, len(pivot))
	marked := slices.Repeat([]int{-1}, len(pivot)) // the last supernode that has each row
	var reach []int32
	for k, v := range p.order {
		reach = append(reach[:0], int32(k))
		for _, w := range g.neighbours(v) {
			if pivot[w] > k {
				reach = append(reach, int32(pivot[w]))
			}
		}
		for _, child := range children[k] {
			reach = append(reach, p.nodes[child].rows[p.nodes[child].width:]...)
		}
		if last := len(p.nodes) - 1; last >= 0 {
			node := &p.nodes[last]
			if node.width < maxWidth && !slices.ContainsFunc(reach, func(r int32) bool { return marked[r] != last }) {
				node.width++
				p.nodeOf[k] = int32(last)
				continue
			}
			if below := node.rows[node.width:]; len(below) > 0 && int(below[0]) == k {
				reach = append(reach, below...)
			} else if len(below) > 0 {
				children[below[0]] = append(children[below[0]], int32(last))
			}
		}
		slices.Sort(reach)
		rows := slices.Clone(slices.Compact(reach))
		for _, r := range rows {
			marked[r] = len(p.nodes)
		}
		p.nodeOf[k] = int32(len(p.nodes))
		p.nodes = append(p.nodes, supernode{first: k, width: 1, rows: rows})
	}
}

func (p *Plan) planUpdates(node *supernode) {
	for at := node.width; at < len(node.rows); at++ {
		row := int(node.rows[at])
		if at > node.width && row == int(node.rows[at-1])+1 {
			node.runs[len(node.runs)-1].length++
		} else {
			node.runs = append(node.runs, run{at, row, 1})
		}
		if len(node.rows) <= smallRows {
			for _, column := range node.rows[at:] {
				node.targets = append(node.targets, int32(p.place(row, int(column))))
			}
		}
	}
}

// place is where entry (i, j), i ≤ j, lies in U's panels, and (j, i) in L's.
func (p *Plan) place(i, j int) int {
	node := &p.nodes[p.nodeOf[i]]
	at, _ := slices.BinarySearch(node.rows, int32(j))
	return node.offset + (i-node.first)*len(node.rows) + at
}
