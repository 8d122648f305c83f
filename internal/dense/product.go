package dense

import (
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// The ways to store a product.
const (
	Set      = kernel.Set
	Add      = kernel.Add
	Subtract = kernel.Subtract
)

const (
	// sharedFlops is the size of product from which other cores repay their call.
	sharedFlops = 8 << 20
	bandRows    = 48
	// narrowBand follows the diagonal of a small triangle more closely. It is a whole number of the kernels' tiles each way.
	narrowBand = 24
)

// Mul stores a·b in c.
func Mul(mode kernel.Mode, c, a, b Matrix) { gemm(mode, c, a.Data, a.Stride, 1, b) }

// MulT stores aᵀ·b in c.
func MulT(mode kernel.Mode, c, a, b Matrix) { gemm(mode, c, a.Data, 1, a.Stride, b) }

// Product returns a·b as a new matrix.
func Product(a, b Matrix) Matrix {
	c := New(a.Rows, b.Cols)
	Mul(Set, c, a, b)
	return c
}

// MulVec overwrites dst with a·x.
func MulVec(dst []float64, a Matrix, x []float64) {
	kernel.Dots(dst[:a.Rows], a.Data, a.Stride, x[:a.Cols])
}

// MulVecT stores aᵀ·x in dst.
func MulVecT(mode kernel.Mode, dst []float64, a Matrix, x []float64) {
	Mul(mode, From(1, a.Cols, dst), From(1, a.Rows, x), a)
}

func gemm(mode kernel.Mode, c Matrix, a []float64, aRow, aCol int, b Matrix) {
	switch {
	case c.Rows == 0 || c.Cols == 0:
	case b.Rows == 0:
		if mode == Set {
			c.Fill(0)
		}
	case 2*c.Rows*c.Cols*b.Rows < sharedFlops:
		kernel.Gemm(mode, c.Rows, c.Cols, b.Rows, a, aRow, aCol, b.Data, b.Stride, c.Data, c.Stride)
	default:
		gemmInBands(mode, c, a, aRow, aCol, b)
	}
}

func gemmInBands(mode kernel.Mode, c Matrix, a []float64, aRow, aCol int, b Matrix) {
	cores.Do((c.Rows+bandRows-1)/bandRows, func(band int) {
		top := band * bandRows
		kernel.Gemm(mode, min(bandRows, c.Rows-top), c.Cols, b.Rows, a[top*aRow:], aRow, aCol, b.Data, b.Stride, c.Data[top*c.Stride:], c.Stride)
	})
}
