package eigen

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

var errStalled = errors.New("the eigenvalue iteration did not converge")

// symmetric returns the count lowest pairs of a symmetric matrix, which it destroys.
func symmetric(ctx context.Context, a dense.Matrix, count int) (Pairs, error) {
	t, err := tridiagonalise(ctx, a)
	if err != nil {
		return Pairs{}, err
	}
	if err := t.diagonalise(ctx); err != nil {
		return Pairs{}, err
	}
	order := make([]int, a.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.diagonal[i], t.diagonal[j]) })
	pairs := Pairs{make([]float64, count), dense.New(a.Rows, count)}
	for k, i := range order[:count] {
		pairs.Values[k] = t.diagonal[i]
		for j, v := range t.basis.Row(i) {
			pairs.Vectors.Set(j, k, v)
		}
	}
	return pairs, nil
}

// tridiagonal is a matrix in the orthonormal rows of basis. beside[i] joins i and i+1.
type tridiagonal struct {
	diagonal, beside []float64
	basis            dense.Matrix
	pending          []rotation // not yet applied to basis
}

// rotation turns rows row and row+1.
type rotation struct {
	row    int
	matrix [4]float64
}

// tridiagonalise applies Householder reflections I − v·vᵀ, keeping each v in the row of a that it cleared.
func tridiagonalise(ctx context.Context, a dense.Matrix) (*tridiagonal, error) {
	n := a.Rows
	t := &tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), basis: a}
	scratch := make([]float64, 3*n) // v, w and v again, so that one product gives v·wᵀ + w·vᵀ
	for k := 0; k < n-1 && ctx.Err() == nil; k++ {
		v, rest := a.Row(k)[k+1:], a.Slice(k+1, n, k+1, n)
		t.diagonal[k], t.beside[k] = a.At(k, k), reflector(v)
		w := scratch[n:][:len(v)]
		dense.MulVecT(dense.Set, w, rest, v)
		kernel.Axpy(-kernel.Dot(v, w)/2, v, w)
		copy(scratch, v)
		copy(scratch[2*n:], v)
		kernel.Gemm(kernel.Subtract, len(v), len(v), 2, scratch, 1, n, scratch[n:], n, rest.Data, rest.Stride)
	}
	t.diagonal[n-1] = a.At(n-1, n-1)
	q := dense.Identity(n)
	for k := n - 2; k >= 0 && ctx.Err() == nil; k-- {
		v, rest := a.Row(k)[k+1:], q.Slice(k+1, n, k+1, n)
		dense.MulVecT(dense.Set, scratch[:len(v)], rest, v)
		kernel.Gemm(kernel.Subtract, len(v), len(v), 1, v, 1, 1, scratch, n, rest.Data, rest.Stride)
	}
	t.basis.TransposeFrom(q)
	return t, ctx.Err()
}

// reflector turns x into the v for which (I − v·vᵀ)·x is zero past its first entry, and returns that entry.
func reflector(x []float64) float64 {
	norm := math.Copysign(floats.Norm(x, 2), x[0])
	if math.Abs(norm) < 1e-150 {
		clear(x)
		return 0
	}
	x[0] += norm
	floats.Scale(1/math.Sqrt(norm*x[0]), x)
	return -norm
}

// diagonalise runs the QL iteration with Wilkinson's shift.
func (t *tridiagonal) diagonalise(ctx context.Context) error {
	const maxSweeps, batch = 60, 32
	n := len(t.diagonal)
	negligible := 0x1p-54 * (floats.Norm(t.diagonal, math.Inf(1)) + floats.Norm(t.beside, math.Inf(1)))
	for first := range n {
		for sweeps := 0; ; sweeps++ {
			last := first
			for last < n-1 && !(math.Abs(t.beside[last]) <= negligible) {
				last++
			}
			if last == first {
				break
			} else if sweeps == maxSweeps {
				return errStalled
			}
			t.sweep(first, last)
		}
		if len(t.pending) > batch*n || first == n-1 {
			if t.rotate(); ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

// sweep chases one bulge from the last row of an unreduced block up to its first.
func (t *tridiagonal) sweep(first, last int) {
	d, e := t.diagonal, t.beside
	half := (d[first+1] - d[first]) / (2 * e[first])
	shift := d[first] - e[first]/(half+math.Copysign(math.Hypot(half, 1), half))
	keep, bulge := d[last]-shift, e[last-1]
	for i := last - 1; i >= first; i-- {
		cos, sin, radius := 1.0, 0.0, math.Hypot(keep, bulge)
		if radius > 0 {
			cos, sin = keep/radius, bulge/radius
		}
		if i < last-1 {
			e[i+1] = radius
		}
		mixed := sin*(d[i]-d[i+1]) + 2*cos*e[i]
		d[i], d[i+1], e[i] = d[i]-sin*mixed, d[i+1]+sin*mixed, cos*mixed-e[i]
		if i > first {
			keep, bulge = e[i], sin*e[i-1]
			e[i-1] *= cos
		}
		t.pending = append(t.pending, rotation{i, [4]float64{cos, -sin, sin, cos}})
	}
}

// rotate applies the pending rotations, a strip of columns at a time so that it stays in cache.
func (t *tridiagonal) rotate() {
	const strip = 96
	b := t.basis
	cores.Do((b.Cols+strip-1)/strip, func(k int) {
		width, old := min(strip, b.Cols-k*strip), make([]float64, 2*strip)
		for i := range t.pending {
			r := &t.pending[i]
			rows := b.Data[r.row*b.Stride+k*strip:]
			copy(old[:width], rows)
			copy(old[strip:][:width], rows[b.Stride:])
			kernel.Gemm(kernel.Set, 2, width, 2, r.matrix[:], 2, 1, old, strip, rows, b.Stride)
		}
	})
	t.pending = t.pending[:0]
}
