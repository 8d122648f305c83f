package dense

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Shape says which entries of a square factor may differ from zero. The others must be zeros.
type Shape uint8

// The shapes.
const (
	Full Shape = iota
	Lower
	Upper
)

// MulHalf stores the lower half of a·b in c, and skips the zeros that their shapes promise. It also changes some entries just above the diagonal.
func MulHalf(mode kernel.Mode, c, a Matrix, aShape Shape, b Matrix, bShape Shape) {
	inBands(c.Rows, c.Cols*b.Rows, func(top, bottom int) {
		width := bottom
		if bShape != Full {
			width = bandRows
		}
		for left := 0; left < bottom; left += width {
			right := min(left+width, bottom)
			from := max([...]int{Upper: top}[aShape], [...]int{Lower: left, Upper: 0}[bShape])
			to := min([...]int{b.Rows, bottom, b.Rows}[aShape], [...]int{b.Rows, b.Rows, right}[bShape])
			kernel.Gemm(mode, bottom-top, right-left, to-from, a.Data[top*a.Stride+from:], a.Stride, 1, b.Data[from*b.Stride+left:], b.Stride, c.Data[top*c.Stride+left:], c.Stride)
		}
	})
}

// Mirror overwrites the upper half of m with the lower.
func (m Matrix) Mirror() {
	const band = 16
	for top := 0; top < m.Rows; top += band {
		bottom := min(top+band, m.Rows)
		m.Slice(0, top, top, bottom).TransposeFrom(m.Slice(top, bottom, 0, top))
		for i := top; i < bottom; i++ {
			for j, v := range m.Row(i)[top:i] {
				m.Data[(top+j)*m.Stride+i] = v
			}
		}
	}
}

// LowerRoot overwrites a positive semidefinite p with the lower triangular L for which Lᵀ L = p. It reads the lower half.
func LowerRoot(p Matrix) {
	const (
		band = 24
		// rounding of each variance is added to it. That is over the error of a sum of a thousand products, so a singular p has a root too.
		rounding = 1e-13
		// tiny variances are dropped, before their products become denormal.
		tiny = 1e-140
	)
	floors := make([]float64, p.Rows)
	for i := range floors {
		floors[i] = rounding * p.At(i, i)
	}
	for bottom := p.Rows; bottom > 0; bottom -= band {
		top := max(bottom-band, 0)
		done := p.Slice(bottom, p.Rows, 0, bottom)
		MulT(Subtract, p.Slice(top, bottom, 0, bottom), done.Slice(0, done.Rows, top, bottom), done)
		for i := bottom - 1; i >= top; i-- {
			row := p.Row(i)
			if below := p.Slice(i+1, bottom, 0, i+1); below.Rows > 0 {
				kernel.Gemm(Subtract, 1, i+1, below.Rows, below.Data[i:], 1, p.Stride, below.Data, p.Stride, row, p.Stride)
			}
			if row[i] += floors[i]; row[i] < max(floors[i]/2, tiny) {
				clear(row)
				continue
			}
			From(1, i+1, row).Scale(1 / math.Sqrt(row[i]))
			clear(row[i+1:])
		}
	}
}
