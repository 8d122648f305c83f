// Package dense is the float64 matrix algebra of the filter, on the fast kernels, which gonum's cannot use.
// Matrices are small values that share their data, like slices.
package dense

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Matrix is a row-major matrix, or a view of part of one.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return From(rows, cols, make([]float64, rows*cols)) }

// From views the first rows×cols values of data as a matrix.
func From(rows, cols int, data []float64) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Identity returns the n×n identity.
func Identity(n int) Matrix {
	m := New(n, n)
	m.AddDiagonal(1)
	return m
}

// Diagonal returns the matrix with these values on its diagonal.
func Diagonal(values []float64) Matrix {
	m := New(len(values), len(values))
	for i, v := range values {
		m.Set(i, i, v)
	}
	return m
}

// At returns one entry.
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set changes one entry.
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.Stride+j] = v }

// Row views one row.
func (m Matrix) Row(i int) []float64 {
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride : i*m.Stride+m.Cols]
}

// Slice views rows [top, bottom) of columns [left, right).
func (m Matrix) Slice(top, bottom, left, right int) Matrix {
	view := Matrix{Rows: bottom - top, Cols: right - left, Stride: m.Stride}
	if view.Rows > 0 && view.Cols > 0 {
		view.Data = m.Data[top*m.Stride+left : (bottom-1)*m.Stride+right]
	}
	return view
}

// Resize reshapes m, keeping its storage where that is large enough. The entries are left undefined.
func (m *Matrix) Resize(rows, cols int) {
	if cap(m.Data) < rows*cols {
		m.Data = make([]float64, rows*cols)
	}
	*m = From(rows, cols, m.Data[:rows*cols])
}

// Clone returns a copy with storage of its own.
func (m Matrix) Clone() Matrix {
	clone := New(m.Rows, m.Cols)
	clone.CopyFrom(m)
	return clone
}

// Packed returns m if its rows lie end to end in Data, and otherwise a copy whose rows do.
func (m Matrix) Packed() Matrix {
	if m.packed() {
		return m
	}
	return m.Clone()
}

// CopyFrom overwrites m with src, which has the same shape.
func (m Matrix) CopyFrom(src Matrix) {
	if m.packed() && src.packed() {
		copy(m.Data, src.Data)
		return
	}
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Fill sets every entry to v.
func (m Matrix) Fill(v float64) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = v
		}
	}
}

// Scale multiplies every entry by factor.
func (m Matrix) Scale(factor float64) {
	if m.packed() {
		m = From(1, m.Rows*m.Cols, m.Data)
	}
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] *= factor
		}
	}
}

// AddScaled adds factor·other to m.
func (m Matrix) AddScaled(factor float64, other Matrix) {
	if m.packed() && other.packed() {
		kernel.Axpy(factor, other.Data, m.Data)
		return
	}
	for i := range m.Rows {
		kernel.Axpy(factor, other.Row(i), m.Row(i))
	}
}

// AddDiagonal adds v to each diagonal entry.
func (m Matrix) AddDiagonal(v float64) {
	for i := range m.Rows {
		m.Data[i*m.Stride+i] += v
	}
}

// Symmetrize replaces m by the mean of itself and its transpose.
func (m Matrix) Symmetrize() {
	for i := range m.Rows {
		row := m.Row(i)[:i]
		for j, v := range row {
			row[j] = (v + m.Data[j*m.Stride+i]) / 2
			m.Data[j*m.Stride+i] = row[j]
		}
	}
}

// TransposeFrom overwrites m with the transpose of src.
func (m Matrix) TransposeFrom(src Matrix) {
	if src.Rows > 0 && src.Cols > 0 {
		kernel.Transpose(src.Rows, src.Cols, src.Data, src.Stride, m.Data, m.Stride)
	}
}

// Transposed returns the transpose as a new matrix.
func (m Matrix) Transposed() Matrix {
	flipped := New(m.Cols, m.Rows)
	flipped.TransposeFrom(m)
	return flipped
}

// Norm is the largest sum of magnitudes along a row. It is NaN if any entry is.
func (m Matrix) Norm() (norm float64) {
	for i := range m.Rows {
		sum := 0.0
		for _, v := range m.Row(i) {
			sum += math.Abs(v)
		}
		norm = max(norm, sum)
	}
	return norm
}

func (m Matrix) packed() bool { return m.Stride == m.Cols }

// Finite reports whether no value is NaN or infinite.
func Finite(values []float64) bool {
	for _, v := range values {
		if math.IsNaN(v - v) {
			return false
		}
	}
	return true
}

// FlushTiny zeroes the values that would soon become denormal, on which many processors crawl.
func FlushTiny(values []float64) {
	for i, v := range values {
		if v < 1e-140 && v > -1e-140 {
			values[i] = 0
		}
	}
}
