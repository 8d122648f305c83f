package sparse

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// ErrSingular is wrapped by the error for a pivot that is zero or not finite.
var ErrSingular = errors.New("the matrix is singular")

// LU holds the factors of one matrix. It does not pivot, which is safe when the
// matrix's symmetric part is positive definite, as in implicit time steps.
type LU struct {
	plan         *Plan
	panels       []float64 // upper, then lower
	upper, lower []float64
	inverse      []float64 // of each pivot
}

// NewLU makes room for one factorisation.
func (p *Plan) NewLU() *LU {
	panels := make([]float64, 2*p.entries)
	return &LU{plan: p, panels: panels, upper: panels[:p.entries], lower: panels[p.entries:], inverse: make([]float64, len(p.order))}
}

// Factor factors the matrix with these values, given in the order of the
// plan's pattern. It does not allocate.
func (f *LU) Factor(values []float64) error { return f.FactorUntil(context.Background(), values) }

// FactorUntil is Factor, and stops when ctx is done.
func (f *LU) FactorUntil(ctx context.Context, values []float64) error {
	clear(f.panels)
	for k, place := range f.plan.places {
		f.panels[place] = values[k]
	}
	for s := range f.plan.nodes {
		if node := &f.plan.nodes[s]; len(node.rows) <= smallRows {
			f.eliminateSmall(node)
		} else if ctx.Err() != nil {
			return ctx.Err()
		} else {
			f.eliminate(node)
		}
	}
	for k, inverse := range f.inverse {
		if inverse == 0 || !(math.Abs(inverse) <= math.MaxFloat64) {
			return fmt.Errorf("%w: the pivot of unknown %d is %g", ErrSingular, f.plan.order[k], 1/inverse)
		}
	}
	return nil
}

func (f *LU) eliminateSmall(node *supernode) {
	n := len(node.rows)
	upper, lower := f.upper, f.lower
	for k := range node.width {
		u, l := upper[node.offset+k*n:][:n], lower[node.offset+k*n:][:n]
		inverse := 1 / u[k]
		f.inverse[node.first+k] = inverse
		for j := k + 1; j < n; j++ {
			l[j] *= inverse
		}
		for i := k + 1; i < node.width; i++ {
			nextU, nextL := upper[node.offset+i*n:][:n], lower[node.offset+i*n:][:n]
			for j := i; j < n; j++ {
				nextU[j] -= l[i] * u[j]
				nextL[j] -= u[i] * l[j]
			}
		}
		targets, next := node.targets, 0
		for i := node.width; i < n; i++ {
			li, ui := l[i], u[i]
			for j := i; j < n; j++ {
				target := targets[next]
				next++
				upper[target] -= li * u[j]
				lower[target] -= ui * l[j]
			}
		}
	}
}

func (f *LU) eliminate(node *supernode) {
	n := len(node.rows)
	u, l := f.upper[node.offset:], f.lower[node.offset:]
	for k := range node.width {
		if k > 0 {
			kernel.Gemm(kernel.Subtract, 1, n-k, k, l[k:], 1, n, u[k:], n, u[k*n+k:], n)
			kernel.Gemm(kernel.Subtract, 1, n-k, k, u[k:], 1, n, l[k:], n, l[k*n+k:], n)
		}
		inverse := 1 / u[k*n+k]
		f.inverse[node.first+k] = inverse
		for j := k*n + k + 1; j < (k+1)*n; j++ {
			l[j] *= inverse
		}
	}
	for r, rest := range node.runs {
		// A run may span several supernodes, each with its own panels.
		for rest.length > 0 {
			target := &f.plan.nodes[f.plan.nodeOf[rest.first]]
			piece := run{rest.at, rest.first, min(rest.length, target.first+target.width-rest.first)}
			f.update(node, target, piece, rest)
			for _, later := range node.runs[r+1:] {
				f.update(node, target, piece, later)
			}
			rest = run{rest.at + piece.length, rest.first + piece.length, rest.length - piece.length}
		}
	}
}

// update subtracts node's share of the block rows × columns from target's panels.
func (f *LU) update(node, target *supernode, rows, columns run) {
	n, stride := len(node.rows), len(target.rows)
	u, l := f.upper[node.offset:], f.lower[node.offset:]
	place := f.plan.place(rows.first, columns.first)
	kernel.Gemm(kernel.Subtract, rows.length, columns.length, node.width, l[rows.at:], 1, n, u[columns.at:], n, f.upper[place:], stride)
	kernel.Gemm(kernel.Subtract, rows.length, columns.length, node.width, u[rows.at:], 1, n, l[columns.at:], n, f.lower[place:], stride)
}
