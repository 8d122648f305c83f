package sparse_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

type edge [2]int

// chain links n nodes in a line, or a ring.
func chain(n int, ring bool) (edges []edge) {
	for i := range n - 1 {
		edges = append(edges, edge{i, i + 1})
	}
	if ring {
		edges = append(edges, edge{n - 1, 0})
	}
	return edges
}

// grid links side² nodes as triangles do.
func grid(side int) (edges []edge) {
	for i := range side * side {
		right, up := i%side < side-1, i/side < side-1
		if right {
			edges = append(edges, edge{i, i + 1})
		}
		if up {
			edges = append(edges, edge{i, i + side})
		}
		if right && up {
			edges = append(edges, edge{i, i + side + 1})
		}
	}
	return edges
}

func withHub(nodes int, edges []edge) []edge {
	for i := 1; i < nodes; i++ {
		edges = append(edges, edge{0, i})
	}
	return edges
}

// system is an unsymmetric, diagonally dominant matrix with `block` unknowns a node.
func system(rng *rand.Rand, nodes, block int, edges []edge) *sparse.Matrix {
	b := sparse.NewBuilder(nodes*block, nodes*block)
	link := func(from, to int) {
		for k := range block * block {
			i, j := from+k/block*nodes, to+k%block*nodes
			b.Add(i, j, 2*rng.Float64()-1)
			b.Add(i, i, 1.1)
		}
	}
	for i := range nodes {
		link(i, i)
	}
	for _, e := range edges {
		link(e[0], e[1])
		if rng.IntN(10) > 0 {
			link(e[1], e[0])
		}
	}
	return b.Build()
}

func random(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

func TestSolveMatchesDense(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	scattered := func(nodes, links int) (edges []edge) {
		for range links {
			edges = append(edges, edge{rng.IntN(nodes), rng.IntN(nodes)})
		}
		return edges
	}
	for name, a := range map[string]*sparse.Matrix{
		"one unknown":  system(rng, 1, 1, nil),
		"diagonal":     system(rng, 9, 1, nil),
		"line":         system(rng, 33, 1, chain(33, false)),
		"ring":         system(rng, 64, 2, chain(64, true)),
		"grid":         system(rng, 400, 1, grid(20)),
		"block grid":   system(rng, 144, 2, grid(12)),
		"dense row":    system(rng, 225, 1, withHub(225, grid(15))),
		"disconnected": system(rng, 200, 1, scattered(200, 120)),
		"tangled":      system(rng, 250, 1, scattered(250, 1500)),
		"dense":        system(rng, 1, 110, nil),
	} {
		lu := sparse.Analyze(a).NewLU()
		for range 2 { // a refactorisation must forget the first
			if err := lu.Factor(a.Values); err != nil {
				t.Fatal(name, err)
			}
		}
		for _, width := range []int{1, 3, 97} {
			x := random(rng, a.Rows*width)
			var want mat.Dense
			if err := want.Solve(mat.NewDense(a.Rows, a.Rows, a.Dense()), mat.NewDense(a.Rows, width, x)); err != nil {
				t.Fatal(err)
			}
			lu.Solve(x, width)
			if !floats.EqualApprox(x, want.RawMatrix().Data, 1e-11) {
				t.Errorf("%s, %d columns: differs from the dense solution", name, width)
			}
		}
	}
}

func TestLargeSolveInvertsMul(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	const width = 45
	a := system(rng, 70*70, 1, grid(70))
	want, x := random(rng, a.Rows*width), make([]float64, a.Rows*width)
	a.Mul(x, want, width)
	lu := sparse.Analyze(a).NewLU()
	if err := lu.Factor(a.Values); err != nil {
		t.Fatal(err)
	}
	if lu.Solve(x, width); !floats.EqualApprox(x, want, 1e-11) {
		t.Error("A⁻¹(A x) is not x")
	}
}

func TestOrderKeepsFillLow(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for name, c := range map[string]struct {
		a          *sparse.Matrix
		perUnknown int // a band would take 200 on the grids, and a dense row first far more
	}{
		"ring":      {system(rng, 5000, 1, chain(5000, true)), 8},
		"grid":      {system(rng, 10000, 1, grid(100)), 85},
		"dense row": {system(rng, 10000, 1, withHub(10000, grid(100))), 87},
	} {
		if got := sparse.Analyze(c.a).Bytes() / 8 / c.a.Rows; got > c.perUnknown {
			t.Errorf("%s: %d numbers an unknown, want at most %d", name, got, c.perUnknown)
		}
	}
}

func TestFactorReportsBadPivots(t *testing.T) {
	a := sparse.Identity(3)
	lu := sparse.Analyze(a).NewLU()
	for _, bad := range []float64{0, math.NaN(), math.Inf(1)} {
		if err := lu.Factor([]float64{1, bad, 1}); !errors.Is(err, sparse.ErrSingular) {
			t.Errorf("pivot %g: got %v", bad, err)
		}
	}
	if allocations := testing.AllocsPerRun(3, func() { _ = lu.Factor(a.Values) }); allocations > 0 {
		t.Errorf("Factor allocates %g times", allocations)
	}
}

func TestBuilderSumsRepeatsAndKeepsZeros(t *testing.T) {
	b := sparse.NewBuilder(3, 4)
	b.Add(2, 3, 1)
	b.Add(0, 2, 0)
	b.Add(2, 0, 5)
	b.Add(2, 3, 2)
	m := b.Build()
	if !slices.Equal(m.Start, []int{0, 1, 1, 3}) || !slices.Equal(m.Index, []int{2, 0, 3}) || !slices.Equal(m.Values, []float64{0, 5, 3}) {
		t.Errorf("got %+v", m)
	}
	if m.At(2, 3) != 3 || m.At(1, 1) != 0 || m.Transposed().At(3, 2) != 3 {
		t.Error("At disagrees with the entries")
	}
	if got := m.Select([]int{0, 2}).Dense(); !slices.Equal(got, []float64{0, 0, 5, 0}) {
		t.Errorf("Select gave %v", got)
	}
}

func TestMulMatchesDense(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	b := sparse.NewBuilder(30, 11)
	for range 70 {
		b.Add(rng.IntN(28), rng.IntN(11), rng.NormFloat64())
	}
	a := b.Build()
	for _, width := range []int{1, 2, 37} {
		x, got := random(rng, a.Cols*width), random(rng, a.Rows*width)
		var want mat.Dense
		want.Mul(mat.NewDense(a.Rows, a.Cols, a.Dense()), mat.NewDense(a.Cols, width, x))
		if a.Mul(got, x, width); !floats.EqualApprox(got, want.RawMatrix().Data, 1e-13) {
			t.Errorf("%d columns: differs from the dense product", width)
		}
	}
}

func BenchmarkLU(b *testing.B) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, a := range []*sparse.Matrix{system(rng, 64, 2, chain(64, true)), system(rng, 100*100, 1, grid(100)), system(rng, 317*317, 1, grid(317))} {
		b.Run(fmt.Sprint(a.Rows, "/analyze"), func(b *testing.B) {
			for b.Loop() {
				sparse.Analyze(a)
			}
		})
		plan := sparse.Analyze(a)
		lu := plan.NewLU()
		b.Run(fmt.Sprint(a.Rows, "/factor"), func(b *testing.B) {
			for b.Loop() {
				if err := lu.Factor(a.Values); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(plan.Bytes())/1e6, "MB")
		})
		for _, width := range []int{1, 64} {
			b.Run(fmt.Sprint(a.Rows, "/solve", width), func(b *testing.B) {
				_ = lu.Factor(a.Values)
				rhs, x := random(rng, a.Rows*width), make([]float64, a.Rows*width)
				for b.Loop() {
					copy(x, rhs)
					lu.Solve(x, width)
				}
			})
		}
	}
}
