package dense

import (
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// InverseRoot overwrites w with L⁻¹, where L Lᵀ = s + diag(noise). It is Whitener for large
// matrices: it halves them until nearly all the work is in products. It reads the lower half of s, and destroys s.
func InverseRoot(w, s Matrix, noise []float64) {
	const smallest = 32
	n := s.Rows
	if n <= smallest {
		for i := range n {
			for j := range i {
				s.Set(j, i, s.At(i, j))
			}
		}
		Whitener(w, s, noise)
		return
	}
	half := (n/2 + 7) &^ 7
	first, second := w.Slice(0, half, 0, half), w.Slice(half, n, half, n)
	InverseRoot(first, s.Slice(0, half, 0, half), noise[:half])
	// The blocks above the diagonal are scratch.
	side, factor := w.Slice(0, half, half, n), s.Slice(0, half, half, n)
	side.TransposeFrom(s.Slice(half, n, 0, half))
	mulLower(Set, factor, first, side)
	GramLower(Subtract, s.Slice(half, n, half, n), factor)
	InverseRoot(second, s.Slice(half, n, half, n), noise[half:])
	carried, corner := s.Slice(half, n, 0, half), w.Slice(half, n, 0, half)
	MulT(Set, carried, factor, first)
	corner.Fill(0)
	mulLower(Subtract, corner, second, carried)
	side.Fill(0)
}

// mulLower stores l·b in c, for a lower triangular l.
func mulLower(mode kernel.Mode, c, l, b Matrix) {
	inBands(c.Rows, c.Cols*l.Cols, func(top, bottom int) {
		kernel.Gemm(mode, bottom-top, c.Cols, bottom, l.Data[top*l.Stride:], l.Stride, 1, b.Data, b.Stride, c.Data[top*c.Stride:], c.Stride)
	})
}

// GramLower adds aᵀ·a to the lower half of c, or subtracts it. It also changes some entries just above the diagonal.
func GramLower(mode kernel.Mode, c, a Matrix) {
	const depth = 192 // rows of a that stay in cache together
	for from := 0; from < a.Rows; from += depth {
		part := a.Slice(from, min(from+depth, a.Rows), 0, a.Cols)
		inBands(c.Rows, c.Cols*part.Rows, func(top, bottom int) {
			kernel.Gemm(mode, bottom-top, bottom, part.Rows, part.Data[top:], 1, part.Stride, part.Data, part.Stride, c.Data[top*c.Stride:], c.Stride)
		})
	}
}

// inBands visits the rows of a triangular job in bands, the longest first.
func inBands(rows, flopsPerRow int, visit func(top, bottom int)) {
	height := bandRows
	if rows <= 4*bandRows {
		height = narrowBand
	}
	bands := (rows + height - 1) / height
	band := func(i int) {
		top := (bands - 1 - i) * height
		visit(top, min(top+height, rows))
	}
	if rows*flopsPerRow >= sharedFlops {
		cores.Do(bands, band)
		return
	}
	for i := range bands {
		band(i)
	}
}
