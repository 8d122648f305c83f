package kernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

type call interface{ Run() }

// routine makes random calls of one kernel, with slices no longer than they
// must be, and runs them on the chosen path.
type routine struct {
	name      string
	draw      func(*rand.Rand) call
	run       func(call)
	tolerance float64
}

func describe[C call](name string, tolerance float64, run func(C), draw func(*rand.Rand) C) routine {
	return routine{name, func(r *rand.Rand) call { return draw(r) }, func(c call) { run(c.(C)) }, tolerance}
}

var routines = []routine{
	describe("Gemm32", 1e-5, runGemm[float32], drawGemm[float32]),
	describe("Gemm64", 1e-13, runGemm[float64], drawGemm[float64]),
	describe("Axpy32", 1e-6, runAxpy[float32], drawAxpy[float32]),
	describe("Axpy64", 1e-15, runAxpy[float64], drawAxpy[float64]),
	describe("Dots32", 2e-5, runDots[float32], drawDots[float32]),
	describe("Dots64", 1e-13, runDots[float64], drawDots[float64]),
	describe("Transpose32", 0, runTranspose[float32], drawTranspose[float32]),
	describe("Transpose64", 0, runTranspose[float64], drawTranspose[float64]),
	describe("Product32", 1e-5, runProduct, drawProduct),
	describe("RowDots32", 1e-5, runRowDots, func(r *rand.Rand) *twin.RowDots {
		p := drawProduct(r)
		return &twin.RowDots{A: normals[float32](r, 40+Panel), B: p.B[:Panel], C: p.C, RowsA: p.RowsA, RowsC: p.RowsC, Bias: r.Float32()}
	}),
	describe("Spread32", 1e-6, runSpread, func(r *rand.Rand) *twin.Spread {
		s, lines := &twin.Spread{Pattern: Pattern(r.IntN(2))}, 1+r.IntN(3)
		s.Src, s.From = drawPanels(r, lines*len(s.Pattern.Matrix()[0]))
		s.Dst, s.To = drawPanels(r, lines*Slots)
		return s
	}),
	describe("Collect32", 1e-6, runCollect, func(r *rand.Rand) *twin.Collect {
		c, lines := &twin.Collect{Finish: []Finish{Store, Rectify, Gate}[r.IntN(3)]}, 1+r.IntN(3)
		c.Src, c.From = drawPanels(r, lines*Slots)
		c.Add, c.Plus = drawPanels(r, lines*Line)
		c.Dst, c.To = drawPanels(r, lines*Line)
		return c
	}),
	describe("Mark32", 1e-5, runMark, func(r *rand.Rand) *twin.Mark {
		count, stride := 1+r.IntN(9), 1+r.IntN(3)
		m := &twin.Mark{
			Values: normals[float32](r, count*Panel), Scales: normals[float32](r, (count-1)*stride+1), Stride: stride,
			Sums: normals[float32](r, 2*Panel), Marks: make([]uint32, count*MarkWords),
		}
		m.Values[r.IntN(Panel)] = 0
		return m
	}),
	describe("Lookup32", 1e-5, runLookup, func(r *rand.Rand) *twin.Lookup {
		const marks = 3 // few, so that entries are picked again
		at := NewOffsets(1+r.IntN(9), func(int) int { return r.IntN(marks) * MarkWords })
		l := &twin.Lookup{At: at.table, Finish: []Finish{Store, Gate}[r.IntN(2)], Table: normals[float32](r, TableFloats), Tally: make([]float32, TableFloats)}
		l.X, l.Sums = normals[float32](r, at.Len()*Panel), normals[float32](r, at.Len()*Panel)
		l.Out = [][]float32{l.X, l.Sums, normals[float32](r, at.Len()*Panel)}[r.IntN(3)]
		for range marks {
			l.Marks = append(l.Marks, r.Uint32(), math.Float32bits(float32(r.NormFloat64())))
		}
		return l
	}),
	describe("Widen32", 1e-6, runWiden, func(r *rand.Rand) *twin.Widen {
		g := drawGaussian(r)
		return &twin.Widen{Values: g.Values, Weights: g.Weights, Background: g.Background, Pixels: g.Pixels}
	}),
	describe("Gaussian32", 2e-6, runGaussian, drawGaussian),
	describe("Bernoulli32", 2e-6, runBernoulli, func(r *rand.Rand) *twin.Bernoulli {
		g := drawGaussian(r)
		for i := range g.Values {
			g.Values[i] *= []float32{0, 1, 1, 5, 100}[r.IntN(5)]
			g.Weights[i] = float32(min(r.IntN(5), 1))
		}
		return &twin.Bernoulli{Values: g.Values, Weights: g.Weights, Pixels: g.Pixels}
	}),
	describe("Adam32", 2e-6, runAdam, func(r *rand.Rand) *twin.Adam {
		g := drawGaussian(r)
		variance := make([]float32, len(g.Values))
		for i := range variance {
			variance[i] = 0.1 + r.Float32()
		}
		return &twin.Adam{Weights: g.Values, Gradient: g.Weights, Momentum: g.Background, Variance: variance, Scale: 0.7, Rate: 0.3, Epsilon: 0.01}
	}),
}

func normals[T Float](r *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return values
}

func drawGemm[T Float](r *rand.Rand) *twin.Gemm[T] {
	g := &twin.Gemm[T]{M: 1 + r.IntN(14), N: 1 + r.IntN([]int{20, 280}[r.IntN(2)]), K: 1 + r.IntN(4), Sign: r.IntN(3) - 1}
	g.ARow, g.ACol, g.BRow, g.CRow, g.Factor = r.IntN(9), r.IntN(9), g.N+r.IntN(3), g.N+r.IntN(3), T(g.Sign)
	g.A = normals[T](r, (g.M-1)*g.ARow+(g.K-1)*g.ACol+1)
	g.B, g.C = normals[T](r, (g.K-1)*g.BRow+g.N), normals[T](r, (g.M-1)*g.CRow+g.N)
	return g
}

func drawAxpy[T Float](r *rand.Rand) *twin.Axpy[T] {
	n := r.IntN(150)
	return &twin.Axpy[T]{X: normals[T](r, n), Y: normals[T](r, n), Alpha: T(r.NormFloat64())}
}

func drawDots[T Float](r *rand.Rand) *twin.Dots[T] {
	rows, n, stride := 1+r.IntN(4), r.IntN(150), r.IntN(200)
	return &twin.Dots[T]{A: normals[T](r, (rows-1)*stride+n), X: normals[T](r, n), Y: normals[T](r, rows), Stride: stride}
}

func drawTranspose[T Float](r *rand.Rand) *twin.Transpose[T] {
	side := twin.TransposeBlock / size[T]()
	t := &twin.Transpose[T]{Rows: side * (1 + r.IntN(4)), Cols: side * (1 + r.IntN(4))}
	t.SrcRow, t.DstRow = t.Cols+r.IntN(3), t.Rows+r.IntN(3)
	t.Src, t.Dst = normals[T](r, (t.Rows-1)*t.SrcRow+t.Cols), normals[T](r, (t.Cols-1)*t.DstRow+t.Rows)
	return t
}

func drawProduct(r *rand.Rand) *twin.Product {
	m, k := 1+r.IntN(20), 1+r.IntN(9)
	anywhere := func(int) int { return r.IntN(41) }
	order := r.Perm(m)
	rowsA, stepsA, stepsB := NewOffsets(m, anywhere), NewOffsets(k, anywhere), NewOffsets(k, anywhere)
	rowsC := NewOffsets(m, func(i int) int { return order[i] * (Panel + 3) })
	again, pitchA, pitchB, pitchC := r.IntN(3), r.IntN(50), r.IntN(50), rowsC.largest+Panel+r.IntN(3)
	return &twin.Product{
		A: normals[float32](r, again*pitchA+rowsA.largest+stepsA.largest+1), B: normals[float32](r, again*pitchB+stepsB.largest+Panel),
		C: normals[float32](r, again*pitchC+rowsC.largest+Panel), Bias: normals[float32](r, Panel*r.IntN(2)),
		Again: again, PitchA: pitchA, PitchB: pitchB, PitchC: pitchC,
		RowsA: rowsA.table, RowsC: rowsC.table, StepsA: stepsA.table, StepsB: stepsB.table, Finish: Finish(r.IntN(4)),
	}
}

func drawPanels(r *rand.Rand, count int) (values []float32, offsets []int32) {
	order := r.Perm(count)
	return normals[float32](r, count*Panel), NewOffsets(count, func(i int) int { return order[i] * Panel }).table
}

func drawGaussian(r *rand.Rand) *twin.Gaussian {
	n := Chunk * (1 + r.IntN(5))
	g := &twin.Gaussian{
		Values: normals[float32](r, n), Weights: normals[float32](r, n), Background: normals[float32](r, n),
		Pixels: make([]uint8, n), Unit: r.Float32(), Scale: r.Float32(),
	}
	for i := range g.Pixels {
		g.Pixels[i] = uint8(r.IntN(256))
	}
	return g
}

// compare runs the same random calls in two ways, and checks every number in them.
func (r routine) compare(t *testing.T, calls int, tolerance float64, tested, trusted func(call)) {
	t.Helper()
	for seed := range uint64(calls) {
		got, want := r.draw(rand.New(rand.NewPCG(seed, 1))), r.draw(rand.New(rand.NewPCG(seed, 1)))
		tested(got)
		trusted(want)
		for field, value := range reflect.ValueOf(got).Elem().Fields() {
			trustedValue := reflect.ValueOf(want).Elem().FieldByIndex(field.Index)
			if words, ok := value.Interface().([]uint32); ok && !slices.Equal(words, trustedValue.Interface().([]uint32)) {
				t.Fatalf("%s, seed %d: %s is %x, want %x", r.name, seed, field.Name, words, trustedValue)
			}
			expected := floats(trustedValue)
			for i, v := range floats(value) {
				if !(math.Abs(v-expected[i]) <= tolerance*(1+math.Abs(expected[i]))) {
					t.Fatalf("%s, seed %d: %s[%d] is %v, want %v", r.name, seed, field.Name, i, v, expected[i])
				}
			}
		}
	}
}

func floats(v reflect.Value) (all []float64) {
	if v.CanFloat() {
		return []float64{v.Float()}
	}
	for i := 0; v.Kind() == reflect.Slice && i < v.Len() && v.Index(i).CanFloat(); i++ {
		all = append(all, v.Index(i).Float())
	}
	return all
}

func use(t testing.TB, p path) {
	before := chosen
	chosen = p
	t.Cleanup(func() { chosen = before })
}

func onEveryPath(t *testing.T, test func(*testing.T)) {
	for _, p := range supported() {
		t.Run(p.String(), func(t *testing.T) {
			use(t, p)
			test(t)
		})
	}
}

// trials is enough calls to reach every instruction, unless the tests are to be short.
func (r routine) trials() int {
	switch {
	case testing.Short():
		return 8
	case strings.HasPrefix(r.name, "Gemm"):
		return 600
	case r.name == "Product32":
		return 300
	}
	return 60
}

func TestAssemblyMatchesItsTwin(t *testing.T) {
	paths := supported()
	for _, p := range paths[:len(paths)-1] {
		use(t, p)
		for _, r := range routines {
			r.compare(t, r.trials(), r.tolerance, r.run, call.Run)
		}
	}
}
