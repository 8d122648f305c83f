package dense

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Whitener overwrites w with L⁻¹, where L Lᵀ = s + diag(noise), for a positive
// semidefinite s, which it destroys. No pivot can truly be smaller than its
// noise, so one that rounding has pushed below is raised back to it.
func Whitener(w, s Matrix, noise []float64) {
	// Row i of s becomes row i of Lᵀ, so that every inner loop runs along rows.
	for i := range s.Rows {
		row := s.Row(i)[i:]
		inverse := w.Row(i)
		clear(inverse)
		inverse[i] = 1
		if i > 0 {
			column := s.Data[i:]
			kernel.Gemm(Subtract, 1, len(row), i, column, 1, s.Stride, column, s.Stride, row, s.Stride)
			kernel.Gemm(Subtract, 1, i, i, column, 1, s.Stride, w.Data, w.Stride, inverse, w.Stride)
		}
		scale := 1 / math.Sqrt(max(row[0], 0)+noise[i])
		for j := range row {
			row[j] *= scale
		}
		for j := range inverse[:i+1] {
			inverse[j] *= scale
		}
	}
}

// Root returns r with rᵀ r = p, for a positive semidefinite p of any rank.
func Root(p Matrix) Matrix {
	rest, root := p.Clone(), New(p.Rows, p.Rows)
	for rank := range p.Rows {
		// Pivots are compared by the share of their own variance left, which ignores units.
		pivot, share := -1, 1e-12
		for i := range p.Rows {
			if left := rest.At(i, i) / p.At(i, i); p.At(i, i) > 0 && left > share {
				pivot, share = i, left
			}
		}
		if pivot < 0 {
			return root.Slice(0, rank, 0, p.Rows)
		}
		row := root.Slice(rank, rank+1, 0, p.Rows)
		kernel.Axpy(1/math.Sqrt(rest.At(pivot, pivot)), rest.Row(pivot), row.Data)
		MulT(Subtract, rest, row, row)
	}
	return root
}

// Inverse returns a⁻¹.
func Inverse(a Matrix) (Matrix, error) {
	factors, pivots, inverse := a.Clone().General(), make([]int, a.Rows), Identity(a.Rows)
	if !lapack64.Getrf(factors, pivots) {
		return Matrix{}, errors.New("the matrix is singular")
	}
	lapack64.Getrs(blas.NoTrans, factors, inverse.General(), pivots)
	return inverse, nil
}

// General views m as gonum's raw matrix.
func (m Matrix) General() blas64.General {
	return blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data}
}
