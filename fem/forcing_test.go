package fem_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func heldOn(s *fem.Space, names ...string) (held []int) {
	for _, name := range names {
		for _, v := range s.Mesh.BoundaryVertices(name) {
			held = append(held, s.Unknown(v))
		}
	}
	return held
}

// checkDiagonal checks that the modes are mass-orthonormal and make the roughness diagonal.
func checkDiagonal(t *testing.T, s *fem.Space, modes *fem.Modes, derivatives int) {
	t.Helper()
	count := len(modes.Wavenumber2)
	vectors, product := dense.From(s.Size(), count, modes.Vectors), dense.New(s.Size(), count)
	s.Mass().Mul(product.Data, vectors.Data, count)
	mass := dense.Product(vectors.Transposed(), product)
	s.Roughness(derivatives).Mul(product.Data, vectors.Data, count)
	roughness := dense.Product(vectors.Transposed(), product)
	top := math.Pow(modes.Wavenumber2[count-1], float64(derivatives))
	for k, wavenumber2 := range modes.Wavenumber2 {
		roughness.Row(k)[k] -= math.Pow(wavenumber2, float64(derivatives))
	}
	if mass.AddDiagonal(-1); !(mass.Norm() < 1e-10) || !(roughness.Norm() < 1e-6*top) {
		t.Errorf("off by %g in the mass and %g in the roughness", mass.Norm(), roughness.Norm()/top)
	}
}

func TestModesOfAnIntervalInAnyUnits(t *testing.T) {
	for _, length := range []float64{1e-6, 1, 1e3} {
		for _, c := range []struct {
			element                      fem.Element
			derivatives, elements, count int
			tolerance                    float64
		}{
			{fem.Linear, 1, 100, 1000, 3e-3},
			{fem.Hermite, 1, 40, 1000, 1e-6},
			{fem.Hermite, 2, 40, 1000, 1e-4},
			{fem.Linear, 1, 3000, 30, 1e-5},
			{fem.Hermite, 2, 400, 60, 1e-5},
		} {
			t.Run(fmt.Sprint(length, c), func(t *testing.T) {
				if testing.Short() && length != 1 {
					t.Skip("one unit is enough for a short run")
				}
				s := fem.NewSpace(must(fem.Interval(0, length, c.elements, false)), c.element)
				modes := must(s.Modes(t.Context(), heldOn(s, "left", "right"), c.derivatives, c.count))
				if want := min(c.count, s.Size()-2); len(modes.Wavenumber2) != want {
					t.Fatalf("%d modes, want %d", len(modes.Wavenumber2), want)
				}
				for k, got := range modes.Wavenumber2[:5] {
					if want := math.Pow(float64(k+1)*math.Pi/length, 2); math.Abs(got/want-1) > c.tolerance {
						t.Errorf("mode %d: k² = %g, want %g", k, got, want)
					}
				}
				checkDiagonal(t, s, modes, c.derivatives)
			})
		}
	}
}

func TestFewModesAreTheLowestOfAll(t *testing.T) {
	if testing.Short() {
		t.Skip("solves large eigenproblems")
	}
	for name, s := range map[string]*fem.Space{
		"square":    fem.NewSpace(must(fem.Rectangle(0, 0, 1, 1, 20, 20)), fem.Linear),
		"torus":     fem.NewSpace(must(fem.PeriodicRectangle(0, 0, 1, 1, 21, 21)), fem.Linear),
		"ring":      fem.NewSpace(must(fem.Interval(0, 2, 200, true)), fem.Hermite),
		"two disks": fem.NewSpace(disks(2, 5), fem.Linear),
	} {
		t.Run(name, func(t *testing.T) {
			all, few := must(s.Modes(t.Context(), nil, 1, s.Size())), must(s.Modes(t.Context(), nil, 1, 30))
			if !floats.EqualApprox(few.Wavenumber2, all.Wavenumber2[:30], 1e-8) {
				t.Errorf("Lanczos gives %v, and the dense solver %v", few.Wavenumber2, all.Wavenumber2[:30])
			}
			checkDiagonal(t, s, all, 1)
			checkDiagonal(t, s, few, 1)
		})
	}
}

func TestModesStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := fem.NewSpace(must(fem.Interval(0, 1, 400, false)), fem.Linear)
	for _, count := range []int{10, 400} {
		if _, err := s.Modes(ctx, nil, 1, count); !errors.Is(err, context.Canceled) {
			t.Errorf("%d modes: got %v", count, err)
		}
	}
}

// The smooth covariance must be the kernel plus its mirror images: wrapped on a
// ring, added at a free end and subtracted at a held one.
func TestSmoothForcingIsTheKernelWithItsImages(t *testing.T) {
	if testing.Short() {
		t.Skip("solves large eigenproblems")
	}
	const length = 0.12
	kernel := func(d float64) float64 { return math.Exp(-d * d / (2 * length * length)) }
	ring := fem.NewSpace(must(fem.Interval(0, 1, 32, true)), fem.Hermite)
	rod := fem.NewSpace(must(fem.Interval(0, 1, 200, false)), fem.Linear)
	plate := fem.NewSpace(must(fem.Rectangle(0, 0, 1, 1, 50, 50)), fem.Linear)
	for name, c := range map[string]struct {
		space *fem.Space
		held  []int
		p, q  fem.Point
		want  float64
	}{
		"across the seam": {ring, nil, fem.Point{0.05}, fem.Point{0.9}, kernel(0.15)},
		"held end":        {rod, heldOn(rod, "left"), fem.Point{0.05}, fem.Point{0.1}, kernel(0.05) - kernel(0.15)},
		"free end":        {rod, heldOn(rod, "left"), fem.Point{0.95}, fem.Point{0.9}, kernel(0.05) + kernel(0.15)},
		"plate":           {plate, nil, fem.Point{0.5, 0.5}, fem.Point{0.56, 0.42}, kernel(0.1)},
	} {
		modes := must(c.space.Modes(t.Context(), c.held, 1, 100))
		count := len(modes.Wavenumber2)
		at := dense.New(2, count)
		must(c.space.Interpolate([]fem.Point{c.p, c.q}, 0)).Mul(at.Data, modes.Vectors, count)
		got := 0.0
		for k, variance := range modes.Smooth(length) {
			got += variance * at.At(0, k) * at.At(1, k)
		}
		if math.Abs(got-c.want) > 0.005 {
			t.Errorf("%s: covariance %g, want %g", name, got, c.want)
		}
	}
}

func BenchmarkModes(b *testing.B) {
	for _, c := range [][2]int{{24, 625}, {34, 1225}, {99, 200}, {316, 200}} {
		b.Run(fmt.Sprint(c[1], "of", (c[0]+1)*(c[0]+1)), func(b *testing.B) {
			for b.Loop() {
				must(fem.NewSpace(must(fem.Rectangle(0, 0, 1, 1, c[0], c[0])), fem.Linear).Modes(b.Context(), nil, 1, c[1]))
			}
		})
	}
}
