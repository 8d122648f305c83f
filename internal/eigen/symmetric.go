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

// strip is the number of columns that one core rotates at a time.
const strip = 96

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
	order := upTo(a.Rows)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.diagonal[i], t.diagonal[j]) })
	pairs := Pairs{make([]float64, count), dense.New(a.Rows, count)}
	for k, i := range order[:count] {
		pairs.Values[k] = t.diagonal[i]
		for j := range a.Rows {
			pairs.Vectors.Set(j, k, t.basis[j/strip].At(t.slot[i], j%strip))
		}
	}
	return pairs, nil
}

// tridiagonal is a matrix in the orthonormal rows of basis. beside[i] joins i and i+1.
type tridiagonal struct {
	diagonal, beside []float64
	basis            []dense.Matrix // in strips of columns
	// Rotations write to two spare rows, which saves copying, so row i is at slot[i].
	slot    []int
	spare   [2]int
	pending []rotation // not yet applied to basis
}

// rotation mixes two rows of a basis into two others. Each pair ascends.
type rotation struct {
	from, to [2]int
	matrix   [4]float64
}

// tridiagonalise applies Householder reflections I − v·vᵀ, keeping each v in the row of a that it cleared.
func tridiagonalise(ctx context.Context, a dense.Matrix) (*tridiagonal, error) {
	n := a.Rows
	t := &tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), slot: upTo(n), spare: [2]int{n, n + 1}}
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
	for top := 0; top < n; top += strip {
		rows, columns := q.Slice(top, min(top+strip, n), 0, n), dense.New(n+2, strip)
		columns.Slice(0, n, 0, rows.Rows).TransposeFrom(rows)
		t.basis = append(t.basis, columns)
	}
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
		t.record(i, cos, sin)
	}
}

// record queues the rotation of rows i and i+1.
func (t *tridiagonal) record(i int, cos, sin float64) {
	r := rotation{[2]int{t.slot[i], t.slot[i+1]}, t.spare, [4]float64{cos, -sin, sin, cos}}
	if r.from[0] > r.from[1] {
		r.from, r.matrix = [2]int{r.from[1], r.from[0]}, [4]float64{-sin, cos, cos, sin}
	}
	t.slot[i], t.slot[i+1], t.spare = r.to[0], r.to[1], r.from
	t.pending = append(t.pending, r)
}

// rotate applies the pending rotations.
func (t *tridiagonal) rotate() {
	cores.Do(len(t.basis), func(k int) {
		rows := t.basis[k].Data
		for i := range t.pending {
			r := &t.pending[i]
			kernel.Gemm(kernel.Set, 2, strip, 2, r.matrix[:], 2, 1, rows[r.from[0]*strip:], (r.from[1]-r.from[0])*strip, rows[r.to[0]*strip:], (r.to[1]-r.to[0])*strip)
		}
	})
	t.pending = t.pending[:0]
}

func upTo(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
