package sparse

import (
	"fmt"
	"slices"
)

// Builder collects entries in any order.
type Builder struct {
	rows, cols int
	i, j       []int
	values     []float64
}

// NewBuilder starts an empty rows×cols matrix.
func NewBuilder(rows, cols int) *Builder { return &Builder{rows: rows, cols: cols} }

// Grow makes room for n more entries.
func (b *Builder) Grow(n int) {
	b.i, b.j, b.values = slices.Grow(b.i, n), slices.Grow(b.j, n), slices.Grow(b.values, n)
}

// Add adds v to entry (i, j). A zero still takes a place in the pattern.
func (b *Builder) Add(i, j int, v float64) {
	if i < 0 || i >= b.rows || j < 0 || j >= b.cols {
		panic(fmt.Sprintf("sparse: entry (%d, %d) is outside a %d×%d matrix", i, j, b.rows, b.cols))
	}
	b.i, b.j, b.values = append(b.i, i), append(b.j, j), append(b.values, v)
}

// Build returns the matrix. Repeated entries are summed in the order they were added.
func (b *Builder) Build() *Matrix {
	// Bucketing by column and then transposing sorts each row in linear time.
	t := &Matrix{Rows: b.cols, Cols: b.rows, Start: starts(b.cols, b.j), Index: make([]int, len(b.i)), Values: make([]float64, len(b.i))}
	next := slices.Clone(t.Start)
	for k, j := range b.j {
		t.Index[next[j]], t.Values[next[j]] = b.i[k], b.values[k]
		next[j]++
	}
	m := t.Transposed()
	kept := 0
	for i := range m.Rows {
		columns, values := m.Row(i)
		m.Start[i] = kept
		for k, j := range columns {
			if kept > m.Start[i] && m.Index[kept-1] == j {
				m.Values[kept-1] += values[k]
				continue
			}
			m.Index[kept], m.Values[kept] = j, values[k]
			kept++
		}
	}
	m.Start[m.Rows] = kept
	m.Index, m.Values = slices.Clone(m.Index[:kept]), slices.Clone(m.Values[:kept])
	return m
}

// Identity returns the n×n identity.
func Identity(n int) *Matrix {
	b := NewBuilder(n, n)
	for i := range n {
		b.Add(i, i, 1)
	}
	return b.Build()
}
