package fem_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

func valuesAt(s *fem.Space, field []float64, points []fem.Point, derivative int) []float64 {
	values := make([]float64, len(points))
	must(s.Interpolate(points, derivative)).Mul(values, field, 1)
	return values
}

// scatter returns seeded random points in the mesh.
func scatter(m *fem.Mesh, count int) (points []fem.Point) {
	rng := rand.New(rand.NewPCG(1, 2))
	for low, high := m.Bounds(); len(points) < count; {
		if p := (fem.Point{low[0] + rng.Float64()*(high[0]-low[0]), low[1] + rng.Float64()*(high[1]-low[1])}); m.Contains(p) {
			points = append(points, p)
		}
	}
	return points
}

// Each case solves u + L u = f with natural or periodic ends, where L is −∇² or
// ∂⁴ and the exact u is an eigenfunction of L.
func TestElementsConvergeAtTheirOrder(t *testing.T) {
	const k = 2 * math.Pi
	wave := func(p fem.Point) float64 { return math.Cos(k*p[0]) * math.Cos(k*p[1]) }
	shifted := func(p fem.Point) float64 { return math.Sin(k*(p[0]+p[1]) + 1) }
	const zeroOfJ1 = 3.8317059702075125
	drum := func(p fem.Point) float64 { return math.J0(zeroOfJ1 * math.Hypot(p[0], p[1])) }
	line := func(n int) *fem.Mesh { return must(fem.Interval(0, 1, n, false)) }
	ring := func(n int) *fem.Mesh { return must(fem.Interval(0, 1, n, true)) }
	for name, c := range map[string]struct {
		mesh              func(n int) *fem.Mesh
		element           fem.Element
		derivatives       int
		exact             func(fem.Point) float64
		eigenvalue, order float64
	}{
		"segment":          {line, fem.Linear, 1, wave, k * k, 2},
		"periodic segment": {ring, fem.Linear, 1, shifted, k * k, 2},
		"hermite":          {line, fem.Hermite, 1, wave, k * k, 4},
		"hermite bending":  {ring, fem.Hermite, 2, shifted, k * k * k * k, 4},
		"triangle":         {func(n int) *fem.Mesh { return must(fem.Rectangle(0, 0, 1, 0.5, n, n)) }, fem.Linear, 1, wave, 2 * k * k, 2},
		"torus":            {func(n int) *fem.Mesh { return must(fem.PeriodicRectangle(0, 0, 1, 1, n, n)) }, fem.Linear, 1, shifted, 2 * k * k, 2},
		"disk":             {func(n int) *fem.Mesh { return disks(1, n/2) }, fem.Linear, 1, drum, zeroOfJ1 * zeroOfJ1, 2},
	} {
		points := scatter(c.mesh(24), 2000)
		failure := func(n int) float64 {
			s := fem.NewSpace(c.mesh(n), c.element)
			a, u, q := s.Roughness(c.derivatives), make([]float64, s.Size()), s.Interior()
			floats.Add(a.Values, s.Mass().Values)
			for k, p := range q.Points {
				q.AddVector(u, k, func(v fem.Shape) float64 { return (1 + c.eigenvalue) * c.exact(p) * v.Value })
			}
			lu := sparse.Analyze(a).NewLU()
			if err := lu.Factor(a.Values); err != nil {
				t.Fatal(err)
			}
			lu.Solve(u, 1)
			misses := valuesAt(s, u, points, 0)
			for i, p := range points {
				misses[i] -= c.exact(p)
			}
			return floats.Norm(misses, 2)
		}
		if slope := math.Log2(failure(24) / failure(48)); !(math.Abs(slope-c.order) < 0.15) {
			t.Errorf("%s converges at order %.2f, want %g", name, slope, c.order)
		}
	}
}

func TestHermiteHoldsACubicBetweenItsNodes(t *testing.T) {
	for _, length := range []float64{1e-6, 1, 1e3} {
		s := fem.NewSpace(must(fem.Interval(length, 2*length, 3, false)), fem.Hermite)
		field := s.Project(func(p fem.Point) float64 {
			if !s.Mesh.Contains(p) {
				t.Errorf("Project asked for %v", p)
			}
			return p[0] * p[0] * p[0]
		})
		points := scatter(s.Mesh, 20)
		for derivative, factor := range []float64{1, 3, 6} {
			for i, got := range valuesAt(s, field, points, derivative) {
				if want := factor * math.Pow(points[i][0], float64(3-derivative)); math.Abs(got/want-1) > 1e-5 {
					t.Fatalf("length %g, derivative %d: %g, want %g", length, derivative, got, want)
				}
			}
		}
	}
}

func TestInterpolationAllowsRoundingAtTheEdgeOnly(t *testing.T) {
	s := fem.NewSpace(disks(2, 20), fem.Linear)
	plane := func(p fem.Point) float64 { return 1 + 2*p[0] - 3*p[1] }
	points := scatter(s.Mesh, 500)
	for _, p := range s.Mesh.Vertices {
		points = append(points, fem.Point{float64(float32(p[0])), float64(float32(p[1]))})
	}
	for i, got := range valuesAt(s, s.Project(plane), points, 0) {
		if math.Abs(got-plane(points[i])) > 1e-6 {
			t.Fatalf("%g at %v, want %g", got, points[i], plane(points[i]))
		}
	}
	for _, p := range []fem.Point{{1.5, 0}, {1.001, 0}, {0.9, 0.9}, {math.NaN(), 0}, {math.Inf(1), 0}} {
		if _, err := s.Interpolate([]fem.Point{p}, 0); err == nil || !strings.Contains(err.Error(), "outside") {
			t.Errorf("%v: got %v", p, err)
		}
	}
	if _, err := s.Interpolate(points, 2); err == nil {
		t.Error("linear elements gave a curvature")
	}
}

func TestNonlinearMatchesTheMatrixOfALinearTerm(t *testing.T) {
	term := func(u, ux, uy complex128) (f, fx, fy complex128) {
		return u + 2*ux + 3*uy, 4*u + 5*ux + 6*uy, 7*u + 8*ux + 9*uy
	}
	form := func(u, v fem.Shape) float64 {
		f, fx, fy := term(complex(u.Value, 0), complex(u.Grad.X, 0), complex(u.Grad.Y, 0))
		return real(f)*v.Value + real(fx)*v.Grad.X + real(fy)*v.Grad.Y
	}
	ring := must(fem.Interval(0, 1, 5, true))
	for _, s := range []*fem.Space{fem.NewSpace(ring, fem.Linear), fem.NewSpace(ring, fem.Hermite), fem.NewSpace(disks(1, 2), fem.Linear)} {
		a, u := s.Matrix(form), s.Project(func(p fem.Point) float64 { return math.Sin(3*p[0] + p[1]) })
		want, got, jacobian, terms := make([]float64, s.Size()), make([]float64, s.Size()), s.Zeros().Values, []fem.Term{term}
		a.Mul(want, u, 1)
		allocations := testing.AllocsPerRun(2, func() { s.Interior().Nonlinear(terms, u, got, jacobian) })
		if !floats.EqualApprox(got, want, 1e-12) || !floats.EqualApprox(jacobian, a.Values, 1e-12) || allocations > 0 {
			t.Errorf("%s in %dD: wrong, or made %g allocations", s.Element, s.Mesh.Dim, allocations)
		}
	}
}

func BenchmarkInterpolate(b *testing.B) {
	s := fem.NewSpace(must(fem.Rectangle(0, 0, 1, 1, 316, 316)), fem.Linear)
	points := scatter(s.Mesh, 100_000)
	for b.Loop() {
		must(s.Interpolate(points, 0))
	}
}
