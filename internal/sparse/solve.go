package sparse

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

const (
	// sweepWidth is the most right-hand sides that one sweep over the factors carries.
	sweepWidth = 96
	// sharedWork is the number of products past which sweeps go to several cores.
	sharedWork = 1 << 22
)

// Solve overwrites b, row-major with width columns, with A⁻¹b. It only reads
// the factors, so several goroutines may solve at once.
func (f *LU) Solve(b []float64, width int) {
	if len(f.inverse) == 0 || width == 0 {
		return
	}
	if width < 8 || f.plan.entries*width < sharedWork {
		for from := 0; from < width; from += sweepWidth {
			f.sweep(b[from:], min(sweepWidth, width-from), width)
		}
		return
	}
	// The split depends on the sizes alone, so that results do not depend on the cores.
	sweeps := 2 * ((width-1)/(2*sweepWidth) + 1)
	step := ((width-1)/sweeps/4 + 1) * 4
	cores.Do((width-1)/step+1, func(k int) {
		f.sweep(b[k*step:], min(step, width-k*step), width)
	})
}

// sweep solves for the first width columns of b, whose rows are stride apart.
func (f *LU) sweep(b []float64, width, stride int) {
	scratch := f.plan.scratch.Get().(*[]float64)
	defer f.plan.scratch.Put(scratch)
	size := len(f.inverse) * width
	*scratch = slices.Grow((*scratch)[:0], size)[:size]
	x := *scratch
	if width == 1 {
		for k, unknown := range f.plan.order {
			x[k] = b[unknown*stride]
		}
		f.solveVector(x)
		for k, unknown := range f.plan.order {
			b[unknown*stride] = x[k]
		}
		return
	}
	for k, unknown := range f.plan.order {
		copy(x[k*width:][:width], b[unknown*stride:])
	}
	f.forward(x, width)
	f.backward(x, width, b, stride)
}

func (f *LU) solveVector(x []float64) {
	for s := range f.plan.nodes {
		node := &f.plan.nodes[s]
		rows := node.rows
		for k := range node.width {
			l, solved := f.lower[node.offset+k*len(rows):][:len(rows)], x[node.first+k]
			for j := k + 1; j < len(rows); j++ {
				x[rows[j]] -= l[j] * solved
			}
		}
	}
	for s := len(f.plan.nodes) - 1; s >= 0; s-- {
		node := &f.plan.nodes[s]
		rows := node.rows
		for k := node.width - 1; k >= 0; k-- {
			u, sum := f.upper[node.offset+k*len(rows):][:len(rows)], x[node.first+k]
			for j := len(rows) - 1; j > k; j-- {
				sum -= u[j] * x[rows[j]]
			}
			x[node.first+k] = sum * f.inverse[node.first+k]
		}
	}
}

func (f *LU) forward(x []float64, width int) {
	for s := range f.plan.nodes {
		node := &f.plan.nodes[s]
		n, l, own := len(node.rows), f.lower[node.offset:], x[node.first*width:]
		for k := 1; k < node.width; k++ {
			kernel.Gemm(kernel.Subtract, 1, width, k, l[k:], 1, n, own, width, own[k*width:], width)
		}
		for _, r := range node.runs {
			kernel.Gemm(kernel.Subtract, r.length, width, node.width, l[r.at:], 1, n, own, width, x[r.first*width:], width)
		}
	}
}

// backward finishes the solve in x, and writes each finished row to its place in b.
func (f *LU) backward(x []float64, width int, b []float64, stride int) {
	for s := len(f.plan.nodes) - 1; s >= 0; s-- {
		node := &f.plan.nodes[s]
		n, u, own := len(node.rows), f.upper[node.offset:], x[node.first*width:]
		for _, r := range node.runs {
			kernel.Gemm(kernel.Subtract, node.width, width, r.length, u[r.at:], n, 1, x[r.first*width:], width, own, width)
		}
		for k := node.width - 1; k >= 0; k-- {
			row, out := own[k*width:][:width], b[f.plan.order[node.first+k]*stride:][:width]
			if later := node.width - k - 1; later > 0 {
				kernel.Gemm(kernel.Subtract, 1, width, later, u[k*n+k+1:], n, 1, own[(k+1)*width:], width, row, width)
			}
			kernel.Gemm(kernel.Set, 1, width, 1, f.inverse[node.first+k:], 1, 1, row, width, out, width)
			copy(row, out)
		}
	}
}
