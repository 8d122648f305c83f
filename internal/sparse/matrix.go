// Package sparse holds compressed-row matrices and their LU factorisation, for
// the systems that finite elements give. gonum has no sparse factorisation.
package sparse

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Matrix is in compressed-row form: row i has the columns
// Index[Start[i]:Start[i+1]], ascending, and the same span of Values.
// Matrices may share Start and Index, so nothing may change those.
type Matrix struct {
	Rows, Cols   int
	Start, Index []int
	Values       []float64
}

// Zeros returns a matrix of zeros that shares m's pattern.
func (m *Matrix) Zeros() *Matrix {
	return m.With(make([]float64, len(m.Index)))
}

// With returns the matrix of the given values that shares m's pattern.
func (m *Matrix) With(values []float64) *Matrix {
	return &Matrix{Rows: m.Rows, Cols: m.Cols, Start: m.Start, Index: m.Index, Values: values}
}

// Row returns the columns and values stored for row i, without copying them.
func (m *Matrix) Row(i int) (columns []int, values []float64) {
	from, to := m.Start[i], m.Start[i+1]
	return m.Index[from:to], m.Values[from:to]
}

// Find returns the place of entry (i, j) in Values, or -1 if it is not stored.
func (m *Matrix) Find(i, j int) int {
	if at, found := slices.BinarySearch(m.Index[m.Start[i]:m.Start[i+1]], j); found {
		return m.Start[i] + at
	}
	return -1
}

// At returns entry (i, j).
func (m *Matrix) At(i, j int) float64 {
	if at := m.Find(i, j); at >= 0 {
		return m.Values[at]
	}
	return 0
}

// Mul stores m·src in dst. Both are row-major with width columns, and must not overlap.
func (m *Matrix) Mul(dst, src []float64, width int) {
	if width == 1 {
		for i := range m.Rows {
			dst[i] = m.RowDot(i, src)
		}
		return
	}
	for i := range m.Rows {
		out := dst[i*width:][:width]
		columns, values := m.Row(i)
		if len(columns) == 0 {
			clear(out)
		}
		// Neighbouring columns are neighbouring rows of src, so each run is one product.
		for from, mode := 0, kernel.Set; from < len(columns); mode = kernel.Add {
			to := from + 1
			for to < len(columns) && columns[to] == columns[to-1]+1 {
				to++
			}
			kernel.Gemm(mode, 1, width, to-from, values[from:], 0, 1, src[columns[from]*width:], width, out, width)
			from = to
		}
	}
}

// AddMul adds factor·m·src to dst, which are laid out as in Mul. It suits a matrix with few entries.
func (m *Matrix) AddMul(dst []float64, factor float64, src []float64, width int) {
	for i := 0; i < m.Rows && m.Start[i] < len(m.Values); i++ {
		for k := m.Start[i]; k < m.Start[i+1]; k++ {
			kernel.Axpy(factor*m.Values[k], src[m.Index[k]*width:][:width], dst[i*width:][:width])
		}
	}
}

// RowDot is the inner product of row i and x.
func (m *Matrix) RowDot(i int, x []float64) (sum float64) {
	columns, values := m.Row(i)
	for k, j := range columns {
		sum += values[k] * x[j]
	}
	return sum
}

// Transposed returns the transpose of m.
func (m *Matrix) Transposed() *Matrix {
	t := &Matrix{Rows: m.Cols, Cols: m.Rows, Index: make([]int, len(m.Index)), Values: make([]float64, len(m.Index))}
	t.Start = starts(m.Cols, m.Index)
	next := slices.Clone(t.Start)
	for i := range m.Rows {
		columns, values := m.Row(i)
		for k, j := range columns {
			t.Index[next[j]], t.Values[next[j]] = i, values[k]
			next[j]++
		}
	}
	return t
}

// Select returns the square submatrix on the ascending indices keep.
func (m *Matrix) Select(keep []int) *Matrix {
	place := slices.Repeat([]int{-1}, m.Cols)
	for k, i := range keep {
		place[i] = k
	}
	s := &Matrix{Rows: len(keep), Cols: len(keep), Start: make([]int, 1, len(keep)+1)}
	for _, i := range keep {
		columns, values := m.Row(i)
		for k, j := range columns {
			if place[j] >= 0 {
				s.Index, s.Values = append(s.Index, place[j]), append(s.Values, values[k])
			}
		}
		s.Start = append(s.Start, len(s.Index))
	}
	return s
}

// Dense returns m's entries in row-major order, zeros included.
func (m *Matrix) Dense() []float64 {
	dense := make([]float64, m.Rows*m.Cols)
	for i := range m.Rows {
		columns, values := m.Row(i)
		for k, j := range columns {
			dense[i*m.Cols+j] = values[k]
		}
	}
	return dense
}

// starts returns where each of n keys would begin if keys were sorted.
func starts(n int, keys []int) []int {
	start := make([]int, n+1)
	for _, key := range keys {
		start[key+1]++
	}
	for i := range n {
		start[i+1] += start[i]
	}
	return start
}

// Stack joins side×side square matrices of one pattern, given row by row, into one. A nil one is zero, but the first must be given.
func Stack(side int, blocks []*Matrix) *Matrix {
	first := blocks[0]
	if side == 1 {
		return first
	}
	entries := side * side * len(first.Index)
	m := &Matrix{Rows: side * first.Rows, Cols: side * first.Cols, Start: make([]int, 1, side*first.Rows+1), Index: make([]int, 0, entries), Values: make([]float64, entries)}
	for row := range m.Rows {
		i := row % first.Rows
		columns, _ := first.Row(i)
		for across, block := range blocks[row/first.Rows*side:][:side] {
			if block != nil {
				copy(m.Values[len(m.Index):], block.Values[first.Start[i]:first.Start[i+1]])
			}
			for _, j := range columns {
				m.Index = append(m.Index, across*first.Cols+j)
			}
		}
		m.Start = append(m.Start, len(m.Index))
	}
	return m
}

// Repeat is the matrix with count copies of m along its diagonal, in the pattern of Stack.
func Repeat(m *Matrix, count int) *Matrix {
	blocks := make([]*Matrix, count*count)
	for i := range count {
		blocks[i*count+i] = m
	}
	return Stack(count, blocks)
}
