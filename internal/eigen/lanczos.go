package eigen

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

const (
	// block is the number of vectors added at each step, and so the largest
	// multiplicity that is sure to be found. A square mesh has 2, and a periodic one at most 12.
	block = 12
	// tolerance bounds each pair's relative residual. Its eigenvalue is far more accurate.
	tolerance = 1e-7
	// Rows are split into a fixed number of parts, so that sums do not depend on
	// the cores, and those into tiles that stay in cache.
	parts, tile = 8, 256
)

// lanczos builds an m-orthonormal Krylov basis of (k + shift·m)⁻¹·m, whose largest
// eigenvalues are the wanted ones. Every vector is kept orthogonal to all before it.
type lanczos struct {
	m        *sparse.Matrix
	lu       *sparse.LU
	blocks   []dense.Matrix // the basis
	columns  []dense.Matrix // of the operator in that basis, down to the diagonal
	weighted dense.Matrix   // m times the block in hand
	rng      *rand.Rand
}

func lowestSparse(ctx context.Context, k, m *sparse.Matrix, count int, shift float64) (Pairs, error) {
	// Dividing by the shift puts the operator's eigenvalues between 0 and 1.
	shifted := slices.Clone(m.Values)
	kernel.Axpy(1/shift, k.Values, shifted)
	l := &lanczos{m: m, lu: sparse.Analyze(m).NewLU(), weighted: dense.New(m.Rows, block), rng: rand.New(rand.NewPCG(1, 1))}
	if err := l.lu.FactorUntil(ctx, shifted); err != nil {
		return Pairs{}, err
	}
	next, check := dense.New(m.Rows, block), 5*count/2+5*block
	for limit := min(m.Rows, 6*count+60*block); ctx.Err() == nil; {
		l.extend(next)
		next = l.step()
		size := len(l.blocks) * block
		if size < check && size+block <= limit {
			continue
		}
		ritz, err := l.ritzPairs(ctx, count)
		if err != nil {
			return Pairs{}, err
		}
		switch exhausted := size+block > limit; {
		case l.converged(ritz, next):
			for i, value := range ritz.Values {
				ritz.Values[i] = shift * (-1/value - 1)
			}
			return Pairs{ritz.Values, l.expand(ctx, ritz.Vectors)}, ctx.Err()
		case exhausted && m.Rows <= MaxDense:
			return lowestDense(ctx, k, m, count)
		case exhausted:
			return Pairs{}, errStalled
		}
		check = size + size/6
	}
	return Pairs{}, ctx.Err()
}

// step applies the operator to the newest block, records its coordinates, and returns what is new in it.
func (l *lanczos) step() dense.Matrix {
	n := len(l.blocks)
	w := dense.New(l.m.Rows, block)
	l.weigh(l.blocks[n-1])
	w.CopyFrom(l.weighted)
	l.lu.Solve(w.Data, block)
	// All but rounding lies in the last two blocks, so one full pass after them is enough.
	recent := l.removeFrom(w, l.blocks[max(n-2, 0):])
	column := l.removeFrom(w, l.blocks)
	column.Slice(column.Rows-recent.Rows, column.Rows, 0, block).AddScaled(1, recent)
	l.columns = append(l.columns, column)
	return w
}

// extend adds a block that spans w, which is orthogonal to the basis. Random
// directions make up for any that w lacks, and for all of them at the start.
func (l *lanczos) extend(w dense.Matrix) {
	for pass := range 8 {
		gram, whitener, floor := l.gram(w), dense.New(block, block), make([]float64, block)
		norm := gram.Norm()
		if !(norm > 0) {
			for i := range w.Data {
				w.Data[i] = l.rng.NormFloat64()
			}
			l.removeFrom(w, l.blocks)
			continue
		}
		gram.AddDiagonal(1e-14 * norm)
		dense.Whitener(whitener, gram, floor)
		l.weighted.CopyFrom(w)
		dense.Mul(dense.Set, w, l.weighted, whitener.Transposed())
		// Whitening magnifies rounding by the condition number, so repeat until that is small.
		if condition := whitener.Norm() * math.Sqrt(norm); condition > 1e3 {
			l.removeFrom(w, l.blocks)
		} else if pass > 0 && condition < 2 {
			break
		}
	}
	l.blocks = append(l.blocks, w)
}

func (l *lanczos) weigh(w dense.Matrix) {
	l.m.Mul(l.weighted.Data, w.Data, block)
}

func (l *lanczos) gram(w dense.Matrix) dense.Matrix { return l.coordinates(w, []dense.Matrix{w}) }

// coordinates returns blocksᵀ·m·w.
func (l *lanczos) coordinates(w dense.Matrix, blocks []dense.Matrix) dense.Matrix {
	l.weigh(w)
	var sums [parts]dense.Matrix
	for part := range sums {
		sums[part] = dense.New(len(blocks)*block, block)
	}
	l.eachTile(func(part, top, rows int) {
		for j, b := range blocks {
			kernel.Gemm(kernel.Add, block, block, rows, b.Data[top*block:], 1, block, l.weighted.Data[top*block:], block, sums[part].Data[j*block*block:], block)
		}
	})
	for _, sum := range sums[1:] {
		sums[0].AddScaled(1, sum)
	}
	return sums[0]
}

// removeFrom subtracts w's projection on the blocks, and returns its coordinates.
func (l *lanczos) removeFrom(w dense.Matrix, blocks []dense.Matrix) dense.Matrix {
	h := l.coordinates(w, blocks)
	l.eachTile(func(_, top, rows int) {
		for j, b := range blocks {
			kernel.Gemm(kernel.Subtract, rows, block, block, b.Data[top*block:], block, 1, h.Data[j*block*block:], block, w.Data[top*block:], block)
		}
	})
	return h
}

func (l *lanczos) eachTile(work func(part, top, rows int)) {
	n := l.m.Rows
	cores.Do(parts, func(part int) {
		for top, end := part*n/parts, (part+1)*n/parts; top < end; top += tile {
			work(part, top, min(tile, end-top))
		}
	})
}

// ritzPairs solves the operator in the basis, negated so that the wanted pairs come first.
func (l *lanczos) ritzPairs(ctx context.Context, count int) (Pairs, error) {
	t := dense.New(len(l.blocks)*block, len(l.blocks)*block)
	for step, column := range l.columns {
		for i := range column.Rows {
			for k, value := range column.Row(i) {
				t.Set(i, step*block+k, -value)
				t.Set(step*block+k, i, -value)
			}
		}
	}
	return symmetric(ctx, t, count)
}

// converged measures each pair's residual, which is the remainder times the pair's last coordinates.
func (l *lanczos) converged(ritz Pairs, remainder dense.Matrix) bool {
	last := ritz.Vectors.Slice(ritz.Vectors.Rows-block, ritz.Vectors.Rows, 0, ritz.Vectors.Cols)
	weighted := dense.Product(l.gram(remainder), last)
	for k, value := range ritz.Values {
		square := 0.0
		for i := range block {
			square += last.At(i, k) * weighted.At(i, k)
		}
		if !(square <= tolerance*tolerance*value*value) {
			return false
		}
	}
	return true
}

// expand turns coordinates in the basis into vectors.
func (l *lanczos) expand(ctx context.Context, coordinates dense.Matrix) dense.Matrix {
	count := coordinates.Cols
	vectors := dense.New(l.m.Rows, count)
	l.eachTile(func(_, top, rows int) {
		for j := 0; j < len(l.blocks) && ctx.Err() == nil; j++ {
			kernel.Gemm(kernel.Add, rows, count, block, l.blocks[j].Data[top*block:], block, 1, coordinates.Data[j*block*count:], count, vectors.Data[top*count:], count)
		}
	})
	return vectors
}
