// Package eigen finds the lowest eigenpairs of symmetric finite element
// matrices: densely when they are small, and by block Lanczos when they are large.
// Unlike gonum's solver it runs on the matrix kernels, and stops when cancelled.
package eigen

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

const (
	// MaxDense is the largest size at which every pair can be had.
	MaxDense = 2048
	// MaxCount is the most pairs that a larger problem can give.
	MaxCount = 1024
	// MaxEntries limits size × count. Lanczos works in about four times as many numbers.
	MaxEntries = 1 << 27
)

// Pairs holds ascending eigenvalues, and their vectors as columns.
type Pairs struct {
	Values  []float64
	Vectors dense.Matrix
}

// Lowest solves k·x = λ·m·x for the count lowest pairs, with m-orthonormal
// vectors. k is positive semidefinite and m positive definite, in one pattern.
// shift is about the size of the first eigenvalues that are not zero.
func Lowest(ctx context.Context, k, m *sparse.Matrix, count int, shift float64) (Pairs, error) {
	switch n := k.Rows; {
	case count == 0:
		return Pairs{Vectors: dense.New(n, 0)}, nil
	case n <= MaxDense && n <= 4*count+160:
		return lowestDense(ctx, k, m, count)
	case count > min(MaxCount, n/4, MaxEntries/n):
		return Pairs{}, fault.Limit("", "%d modes of %d unknowns are too many: the limit is %d", count, n, min(MaxCount, n/4, MaxEntries/n))
	}
	return lowestSparse(ctx, k, m, count, shift)
}

// lowestDense solves w·k·wᵀ, where w whitens m.
func lowestDense(ctx context.Context, k, m *sparse.Matrix, count int) (Pairs, error) {
	n := k.Rows
	// Unit diagonals keep any choice of units far from underflow.
	mass, stiffness := m.At(0, 0), 0.0
	for i := range n {
		stiffness = max(stiffness, k.At(i, i))
	}
	w, reduced := dense.New(n, n), dense.From(n, n, m.Dense())
	reduced.Scale(1 / mass)
	dense.Whitener(w, reduced, make([]float64, n))
	dense.FlushTiny(w.Data)
	product := dense.New(n, n)
	reduced.TransposeFrom(w)
	k.Mul(product.Data, reduced.Data, n)
	product.Scale(1 / stiffness)
	if err := multiply(ctx, reduced, w, product); err != nil {
		return Pairs{}, err
	}
	reduced.Symmetrize()
	pairs, err := symmetric(ctx, reduced, count)
	if err != nil {
		return Pairs{}, err
	}
	for i := range pairs.Values {
		pairs.Values[i] *= stiffness / mass
	}
	vectors := dense.New(n, count)
	product.TransposeFrom(w)
	err = multiply(ctx, vectors, product, pairs.Vectors)
	vectors.Scale(1 / math.Sqrt(mass))
	return Pairs{pairs.Values, vectors}, err
}

// multiply stores a·b in c, in bands so that a cancel is noticed.
func multiply(ctx context.Context, c, a, b dense.Matrix) error {
	const band = 192
	for top := 0; top < c.Rows && ctx.Err() == nil; top += band {
		bottom := min(top+band, c.Rows)
		dense.Mul(dense.Set, c.Slice(top, bottom, 0, c.Cols), a.Slice(top, bottom, 0, a.Cols), b)
	}
	return ctx.Err()
}
