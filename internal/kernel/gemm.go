package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// Mode says how a product meets what its destination already holds.
type Mode uint8

// The ways to store a product.
const (
	Set Mode = iota
	Add
	Subtract
)

// A large product goes through B in blocks that stay in the L2 cache, and whose
// rows lie on few enough pages to stay in the TLB.
const (
	blockDepth = 64
	blockWidth = 512
	blockArea  = blockDepth * blockWidth
	// Assembly cannot be preempted, so no call of it may last more than a millisecond or so.
	blockHeight = 100 * Band
)

// Gemm stores the m×n product A·B in c. A(i,p) is a[i*aRow+p*aCol], so a
// transposed A costs nothing; B and C are row-major with strides ldb and ldc.
// Strides are not negative, and C overlaps neither A nor B.
func Gemm[T Float](mode Mode, m, n, k int, a []T, aRow, aCol int, b []T, ldb int, c []T, ldc int) {
	if m <= 0 || n <= 0 {
		return
	}
	if k <= 0 {
		for i := 0; mode == Set && i < m; i++ {
			clear(c[i*ldc:][:n])
		}
		return
	}
	if aRow|aCol|ldb|ldc < 0 {
		panic("kernel: negative stride")
	}
	_, _, _ = a[(m-1)*aRow+(k-1)*aCol], b[(k-1)*ldb+n-1], c[(m-1)*ldc+n-1]
	if n == 1 && aCol == 1 && ldb == 1 && k >= 16 {
		timesVector(mode, m, a, aRow, b[:k], c, ldc)
		return
	}
	for ; m > blockHeight; m, a, c = m-blockHeight, a[blockHeight*aRow:], c[blockHeight*ldc:] {
		Gemm(mode, blockHeight, n, k, a, aRow, aCol, b, ldb, c, ldc)
	}
	var call twin.Gemm[T]
	call.M, call.ARow, call.ACol, call.BRow, call.CRow = m, aRow, aCol, ldb, ldc
	depth := k
	if k*ldb > blockArea {
		depth = max(blockDepth, blockArea/ldb)
	}
	for j := 0; j < n; j += blockWidth {
		call.N, call.C, call.Sign = min(blockWidth, n-j), c[j:], mode.sign()
		for p := 0; p < k; p += depth {
			call.K, call.A, call.B, call.Factor = min(depth, k-p), a[p*aCol:], b[p*ldb+j:], T(call.Sign)
			runGemm(&call)
			if mode == Set {
				call.Sign = Add.sign()
			}
		}
	}
}

func (m Mode) sign() int {
	if m == Subtract {
		return -1
	}
	return int(m)
}

// timesVector is Gemm for a single column, which would leave most lanes idle.
func timesVector[T Float](mode Mode, m int, a []T, aRow int, x, c []T, ldc int) {
	for i := range m {
		sum := Dot(x, a[i*aRow:])
		if mode != Set {
			sum = c[i*ldc] + T(mode.sign())*sum
		}
		c[i*ldc] = sum
	}
}
