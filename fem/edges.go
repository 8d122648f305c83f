package fem

// edgeTable finds the side of a triangle that runs from one vertex to another. Each edge is
// listed at whichever end has fewer triangles, so the lists are short even in a fan.
type edgeTable struct {
	// For each vertex: its triangles, and its latest entry.
	degree, latest []int32
	// entries starts with a blank, which ends every list.
	entries []edgeEntry
}

type edgeEntry struct{ from, to, cell, side, earlier int32 }

func newEdgeTable(vertices int, triangles [][3]int, vertexOf []int) *edgeTable {
	e := &edgeTable{make([]int32, vertices), make([]int32, vertices), make([]edgeEntry, 1, 1+3*len(triangles))}
	for _, t := range triangles {
		for _, point := range t {
			e.degree[vertexOf[point]]++
		}
	}
	return e
}

func (e *edgeTable) list(from, to int) *int32 {
	if e.degree[to] < e.degree[from] {
		return &e.latest[to]
	}
	return &e.latest[from]
}

func (e *edgeTable) add(from, to int, f facet) {
	latest := e.list(from, to)
	e.entries = append(e.entries, edgeEntry{int32(from), int32(to), int32(f.cell), int32(f.side), *latest})
	*latest = int32(len(e.entries) - 1)
}

// find takes -1 for a point that no triangle uses.
func (e *edgeTable) find(from, to int) (facet, bool) {
	if min(from, to) < 0 {
		return facet{}, false
	}
	for at := *e.list(from, to); at > 0; at = e.entries[at].earlier {
		if entry := e.entries[at]; int(entry.from) == from && int(entry.to) == to {
			return facet{cell: int(entry.cell), side: int(entry.side)}, true
		}
	}
	return facet{}, false
}
