// Package twin defines each kernel twice over: as the struct that its assembly
// reads its arguments from, and as a Run method in plain Go that says what the
// assembly must do. Run serves on processors that have no assembly.
//
// Nothing here checks its arguments. Package kernel does, and is the one to call.
package twin

// Float is a number type that the kernels work in.
type Float interface{ float32 | float64 }

// Gemm computes C = A·B when Sign is zero, and C += Sign·A·B otherwise.
// M, N and K are positive.
type Gemm[T Float] struct {
	A, B, C    []T
	M, N, K    int
	ARow, ACol int
	BRow, CRow int
	Sign       int
	Factor     T // Sign again, as a number to multiply by
}

// Run does the work in plain Go.
func (g *Gemm[T]) Run() {
	for i := range g.M {
		row, factor := g.C[i*g.CRow:][:g.N], g.Factor
		if g.Sign == 0 {
			clear(row)
			factor = 1
		}
		for p := range g.K {
			axpy(factor*g.A[i*g.ARow+p*g.ACol], g.B[p*g.BRow:][:g.N], row)
		}
	}
}

// TransposeBlock is the side, in bytes, of the squares that Transpose moves.
const TransposeBlock = 16

// Transpose copies Src into Dst with rows and columns swapped. Rows and Cols
// are positive and make whole squares.
type Transpose[T Float] struct {
	Src, Dst       []T
	Rows, Cols     int
	SrcRow, DstRow int
}

// Run does the work in plain Go, for any Rows and Cols.
func (t *Transpose[T]) Run() {
	for i := range t.Rows {
		for j, v := range t.Src[i*t.SrcRow:][:t.Cols] {
			t.Dst[j*t.DstRow+i] = v
		}
	}
}

// Axpy computes Y += Alpha·X.
type Axpy[T Float] struct {
	X, Y  []T
	Alpha T
}

// Run does the work in plain Go.
func (a *Axpy[T]) Run() { axpy(a.Alpha, a.X, a.Y) }

func axpy[T Float](alpha T, x, y []T) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Dots computes Y[i] = X·A[i·Stride:], for a Y that is not empty.
type Dots[T Float] struct {
	A, X, Y []T
	Stride  int
}

// Run does the work in plain Go.
func (d *Dots[T]) Run() {
	for i := range d.Y {
		d.Y[i] = dot(d.X, d.A[i*d.Stride:])
	}
}

func dot[T Float](x, y []T) (sum T) {
	y = y[:len(x)]
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}
