package waves

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Rise overwrites dst with the difference between each pixel's two neighbours along an axis, which is what a slight shift adds to a picture.
func (g Grid) Rise(dst, picture []float64, axis int) {
	stride, length := [2]int{1, g.Width}[axis], [2]int{g.Width, g.Height}[axis]
	for pixel := range dst {
		place := pixel / stride % length
		dst[pixel] = picture[pixel+stride*min(1, length-1-place)] - picture[pixel-stride*min(1, place)]
	}
}

// Orthonormalise makes pictures, one a row, orthogonal and of unit length.
func Orthonormalise(pictures dense.Matrix) {
	for i := range pictures.Rows {
		Reject(pictures.Row(i), pictures.Slice(0, i, 0, pictures.Cols))
		floats.Scale(1/max(floats.Norm(pictures.Row(i), 2), 1e-100), pictures.Row(i))
	}
}

// Reject takes from a picture all that some orthonormal ones explain.
func Reject(picture []float64, orthonormal dense.Matrix) {
	for i := range orthonormal.Rows {
		kernel.Axpy(-kernel.Dot(orthonormal.Row(i), picture), orthonormal.Row(i), picture)
	}
}
