// Package kernel holds the matrix kernels under the networks and the filter.
package kernel

// Float is a number type that the kernels work in.
type Float interface{ float32 | float64 }

// Mode says how a product meets what its destination already holds.
type Mode uint8

// The ways to store a product.
const (
	Set Mode = iota
	Add
	Subtract
)

// Gemm stores the m×n product A·B in c. A(i,p) is a[i*aRow+p*aCol], so a
// transposed A costs nothing; B and C are row-major with strides ldb and ldc.
// It runs on the calling goroutine and does not allocate.
func Gemm[T Float](mode Mode, m, n, k int, a []T, aRow, aCol int, b []T, ldb int, c []T, ldc int) {
	for i := range m {
		row := c[i*ldc:][:n]
		if mode == Set {
			clear(row)
		}
		for p := range k {
			scale := a[i*aRow+p*aCol]
			if mode == Subtract {
				scale = -scale
			}
			for j, v := range b[p*ldb:][:n] {
				row[j] += scale * v
			}
		}
	}
}

// Transpose writes the transpose of the rows×cols matrix src into dst.
func Transpose[T Float](rows, cols int, src []T, lds int, dst []T, ldd int) {
	for i := range rows {
		for j, v := range src[i*lds:][:cols] {
			dst[j*ldd+i] = v
		}
	}
}

// Axpy adds alpha·x to the first len(x) values of y.
func Axpy[T Float](alpha T, x, y []T) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Dot is the inner product of x and the first len(x) values of y.
func Dot[T Float](x, y []T) (sum T) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}
