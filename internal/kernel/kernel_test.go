package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestGemmMatchesGonum(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, shape := range [][3]int{{1, 1, 1}, {7, 1, 40}, {13, 33, 5}, {3, 601, 131}, {20, 20, 20}, {1201, 3, 2}} {
			m, n, k := shape[0], shape[1], shape[2]
			a, b := mat.NewDense(m, k, normals[float64](r, m*k)), mat.NewDense(k, n, normals[float64](r, k*n))
			flipped := mat.DenseCopyOf(a.T()).RawMatrix().Data
			var product mat.Dense
			product.Mul(a, b)
			for mode, factors := range map[Mode][2]float64{Set: {0, 1}, Add: {1, 1}, Subtract: {1, -1}} {
				old := normals[float64](r, m*n)
				plain, transposed := slices.Clone(old), slices.Clone(old)
				Gemm(mode, m, n, k, a.RawMatrix().Data, k, 1, b.RawMatrix().Data, n, plain, n)
				Gemm(mode, m, n, k, flipped, 1, m, b.RawMatrix().Data, n, transposed, n)
				for i, p := range product.RawMatrix().Data {
					if want := factors[0]*old[i] + factors[1]*p; !(math.Abs(plain[i]-want)+math.Abs(transposed[i]-want) < 1e-11) {
						t.Fatalf("%v, mode %d: entry %d is %v and %v, want %v", shape, mode, i, plain[i], transposed[i], want)
					}
				}
			}
		}
	})
}

func TestSetIgnoresWhatWasThere(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for k, want := range []float64{0, 6} {
			c := []float64{math.NaN()}
			if Gemm(Set, 1, 1, k, []float64{2}, 1, 1, []float64{3}, 1, c, 1); c[0] != want {
				t.Errorf("depth %d: got %v, want %v", k, c[0], want)
			}
		}
	})
}

func TestTransposeOnOddShapes(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 4))
		for range 40 {
			rows, cols := 1+r.IntN(70), 1+r.IntN(70)
			src, dst := normals[float32](r, rows*(cols+1)), make([]float32, cols*(rows+2))
			Transpose(rows, cols, src, cols+1, dst, rows+2)
			for at, got := range dst {
				var want float32
				if j, i := at/(rows+2), at%(rows+2); i < rows {
					want = src[i*(cols+1)+j]
				}
				if got != want {
					t.Fatalf("%d×%d: entry %d is %v, want %v", rows, cols, at, got, want)
				}
			}
		}
	})
}

func TestShapesPastTheirSlicesPanic(t *testing.T) {
	roomy := make([]float32, 64)
	short, one, far := roomy[:15], NewOffsets(1, func(int) int { return 0 }), NewOffsets(1, func(int) int { return 33 })
	wide, at := make([]float32, TableFloats), func(count, offset int) Panels {
		return Panels{roomy, NewOffsets(count, func(int) int { return offset })}
	}
	for name, misuse := range map[string]func(){
		"Gemm A":    func() { Gemm(Set, 4, 4, 4, short, 4, 1, roomy, 4, roomy, 4) },
		"Gemm B":    func() { Gemm(Set, 4, 4, 4, roomy, 4, 1, short, 4, roomy, 4) },
		"Gemm C":    func() { Gemm(Set, 4, 4, 4, roomy, 4, 1, roomy, 4, short, 4) },
		"stride":    func() { Gemm(Set, 2, 2, 2, roomy, -1, 2, roomy, 2, roomy, 2) },
		"Transpose": func() { Transpose(4, 4, roomy, 4, short, 4) },
		"Axpy":      func() { Axpy(1, roomy, short) },
		"Dot":       func() { Dot(roomy, short) },
		"Product":   (&Product{A: roomy, B: roomy, C: roomy, RowsA: one, RowsC: far, StepsA: one, StepsB: one}).Run,
		"RowDots":   func() { RowDots(roomy, far, roomy, 0, roomy, one) },
		"Dots":      func() { Dots(make([]float32, 2), roomy, 50, short) },
		"Spread":    func() { Spread(Inputs, at(Slots, 0), at(Slots, 33)) },
		"Collect":   func() { Collect(at(Slots, 0), at(Line, 33), Store, at(Line, 0)) },
		"Mark":      func() { Mark(make([]uint32, 3*MarkWords), roomy, roomy, 1, roomy) },
		"Lookup":    (&Lookup{Marks: make([]uint32, MarkWords), At: one, X: roomy, Sums: roomy, Out: roomy, Table: wide, Tally: wide[1:], Finish: Store}).Run,
		"Chunk":     func() { Bernoulli(short, make([]uint8, 64), roomy) },
		"path":      func() { choose("sse") },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
			}()
			misuse()
		}()
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() {
		var a, b, c [25]float64
		Gemm(Add, 5, 5, 5, a[:], 5, 1, b[:], 5, c[:], 5)
		Transpose(5, 5, c[:], 5, a[:], 5)
		Axpy(Dot(a[:], b[:]), a[:], c[:])
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAdamFollowsThePaperAndNeverGoesDenormal(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		var weights, gradient, momentum, variance [Chunk]float32
		var w, m, v float64
		for step := 1; step <= 1200; step++ {
			g := 0.0
			if step <= 50 {
				g = math.Sin(float64(step)) + 0.5
			}
			gradient[0] = float32(4 * g)
			NewAdam(step, 0.01, 0.25).Ascend(weights[:], gradient[:], momentum[:], variance[:])
			m, v = 0.9*m+0.1*g, 0.999*v+0.001*g*g
			w += 0.01 * m / (1 - math.Pow(0.9, float64(step))) / (math.Sqrt(v/(1-math.Pow(0.999, float64(step)))) + 1e-8)
			if tiny := math.Abs(float64(momentum[0])); (tiny > 0 && tiny < 1e-35) || variance[1] < 1e-35 {
				t.Fatalf("step %d: moments %v and %v", step, momentum[0], variance[1])
			}
		}
		if !(math.Abs(float64(weights[0])-w) < 1e-5) || weights[1] != 0 {
			t.Errorf("weights %v, want %v and 0", weights[:2], w)
		}
	})
}

func BenchmarkGemm64(b *testing.B) {
	for _, s := range [][3]int{{2, 2, 2}, {1, 65, 65}, {65, 65, 1}, {65, 65, 8}, {33, 33, 33}, {64, 64, 64}, {130, 130, 130}, {256, 256, 256}, {500, 500, 500}, {512, 512, 512}} {
		m, n, k := s[0], s[1], s[2]
		b.Run(fmt.Sprintf("%dx%dx%d", m, n, k), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 1))
			x, y, z := normals[float64](r, m*k), normals[float64](r, k*n), make([]float64, m*n)
			for b.Loop() {
				Gemm(Add, m, n, k, x, k, 1, y, n, z, n)
			}
			b.ReportMetric(2*float64(m*n*k)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}

func BenchmarkVectors64(b *testing.B) {
	for _, n := range []int{8, 31, 200} {
		x, y := make([]float64, n), make([]float64, n)
		b.Run(fmt.Sprint("Axpy/", n), func(b *testing.B) {
			for b.Loop() {
				Axpy(2, x, y)
			}
		})
		b.Run(fmt.Sprint("Dot/", n), func(b *testing.B) {
			for b.Loop() {
				Dot(x, y)
			}
		})
	}
}

// BenchmarkProduct stays in the L1 cache, so it shows one core's arithmetic limit.
func BenchmarkProduct(b *testing.B) {
	for _, k := range []int{32, 128} {
		b.Run(fmt.Sprint("depth", k), func(b *testing.B) {
			const m = 48
			r := rand.New(rand.NewPCG(1, 1))
			panels := NewOffsets(128, func(i int) int { return i * Panel })
			p := Product{
				A: normals[float32](r, 256*Panel), B: normals[float32](r, 128*Panel), C: make([]float32, 128*Panel),
				RowsA: panels.Slice(0, m), RowsC: panels, StepsA: NewOffsets(k, func(i int) int { return i }), StepsB: panels,
			}
			for b.Loop() {
				p.Run()
			}
			b.ReportMetric(2*float64(m*Panel*k)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}
