package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// Axpy adds alpha·x to the first len(x) values of y.
func Axpy[T Float](alpha T, x, y []T) {
	var call twin.Axpy[T]
	call.X, call.Y, call.Alpha = x, prefix(y, len(x)), alpha
	runAxpy(&call)
}

// Dots sets each y[i] to the inner product of x and the values from a[i*stride] on. y overlaps neither.
func Dots[T Float](y, a []T, stride int, x []T) {
	if stride < 0 {
		panic("kernel: negative stride")
	}
	if len(y) == 0 || len(x) == 0 {
		clear(y)
		return
	}
	var call twin.Dots[T]
	call.A, call.X, call.Y, call.Stride = prefix(a, (len(y)-1)*stride+len(x)), x, y, stride
	runDots(&call)
}

// Dot is the inner product of x and the first len(x) values of y.
func Dot[T Float](x, y []T) T {
	var sum [1]T
	Dots(sum[:], y, 0, x)
	return sum[0]
}

// prefix is s[:n], but held to the length of s and not to its capacity.
func prefix[T any](s []T, n int) []T { return s[:len(s):len(s)][:n] }
