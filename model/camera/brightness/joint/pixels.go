package joint

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// small is a matrix over one pixel's own terms.
type small [ownCount][ownCount]float64

// owned is the number of each pixel's own terms in a block.
func (b *block) owned() int { return b.coupling.Rows / max(len(b.own), 1) }

// eliminatePixels whitens the coupling, and takes what the pixels' own terms can explain out of the information.
func (b *block) eliminatePixels(precision []float64) {
	owned, pixels := b.owned(), len(b.own)
	b.pixelRoots = make([]small, pixels)
	information, root, prior := dense.New(owned, owned), dense.New(owned, owned), make([]float64, owned)
	for pixel, own := range b.own {
		for k := range owned {
			copy(information.Row(k), own[k][:])
			prior[k] = precision[k*pixels+pixel]
		}
		dense.Whitener(root, information, prior)
		for k := owned - 1; k >= 0; k-- {
			copy(b.pixelRoots[pixel][k][:], root.Row(k))
			row := b.coupling.Row(k*pixels + pixel)
			floats.Scale(root.At(k, k), row)
			for j := range k {
				kernel.Axpy(root.At(k, j), b.coupling.Row(j*pixels+pixel), row)
			}
		}
	}
	dense.GramLower(dense.Subtract, b.information, b.coupling)
}

// whiten multiplies the entries for each pixel's own terms by its root, or by the transpose of that.
func (b *block) whiten(values []float64, transposed bool) {
	owned, pixels := b.owned(), len(b.own)
	for pixel, root := range b.pixelRoots {
		var product [ownCount]float64
		for k := range owned {
			for j := range k + 1 {
				if transposed {
					product[j] += root[k][j] * values[k*pixels+pixel]
				} else {
					product[k] += root[k][j] * values[j*pixels+pixel]
				}
			}
		}
		for k, v := range product[:owned] {
			values[k*pixels+pixel] = v
		}
	}
}

// pixelVariances works out what the other unknowns add at a sample of the pixels, each of which stands for those that follow it.
func (b *block) pixelVariances(dst []float64, sharedRoot dense.Matrix) {
	const sample = 61
	owned, pixels, local := b.owned(), len(b.own), b.root.Rows
	stride := pixels/sample + 1
	picked := dense.New(owned*((pixels+stride-1)/stride), b.coupling.Cols)
	for i := range picked.Rows {
		pixel, j := i/owned*stride, i%owned
		for k := j; k < owned; k++ {
			kernel.Axpy(b.pixelRoots[pixel][k][j], b.coupling.Row(k*pixels+pixel), picked.Row(i))
		}
	}
	picked = picked.Transposed()
	whitened, rest := dense.Product(b.root, picked.Slice(0, local, 0, picked.Cols)), picked.Slice(local, picked.Rows, 0, picked.Cols)
	dense.MulT(dense.Subtract, rest, b.reach, whitened)
	added := make([]float64, picked.Cols)
	addColumnSquares(added, whitened)
	addColumnSquares(added, dense.Product(sharedRoot, rest))
	for pixel, root := range b.pixelRoots {
		for j := range owned {
			dst[j*pixels+pixel] = added[pixel/stride*owned+j]
			for k := j; k < owned; k++ {
				dst[j*pixels+pixel] += root[k][j] * root[k][j]
			}
		}
	}
}
