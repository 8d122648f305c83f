package eigen

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

func TestSymmetricMatchesLAPACK(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 17, 110} {
		for name, entry := range map[string]func(i, j int) float64{
			"random":   func(_, _ int) float64 { return rng.NormFloat64() },
			"zero":     func(_, _ int) float64 { return 0 },
			"rank one": func(_, _ int) float64 { return 1 },
			"graded":   func(i, j int) float64 { return rng.NormFloat64() * math.Pow(0.7, float64(i+j)) },
		} {
			a := dense.New(n, n)
			for k := range a.Data {
				a.Data[k] = entry(k/n, k%n)
			}
			a.Symmetrize()
			var want mat.EigenSym
			want.Factorize(mat.NewSymDense(n, a.Data), false)
			got, err := symmetric(t.Context(), a.Clone(), n)
			if err != nil || !floats.EqualApprox(got.Values, want.Values(nil), 1e-12) {
				t.Fatalf("%s, size %d: error %v, values %v", name, n, err, got.Values)
			}
			rebuilt := dense.Product(dense.Product(got.Vectors, dense.Diagonal(got.Values)), got.Vectors.Transposed())
			if !floats.EqualApprox(rebuilt.Data, a.Data, 1e-12) {
				t.Errorf("%s, size %d: V Λ Vᵀ is not the matrix", name, n)
			}
		}
	}
}

// With few distinct eigenvalues, the Krylov space closes after a few steps.
func TestLanczosGoesOnPastAClosedSpace(t *testing.T) {
	m := sparse.Identity(600)
	k := m.Zeros()
	for i := range k.Values {
		k.Values[i] = float64(min(i/5, 3))
	}
	pairs, err := lowestSparse(t.Context(), k, m, 20, 1)
	if err != nil || !floats.EqualApprox(pairs.Values, k.Values[:20], 1e-10) {
		t.Fatalf("error %v, values %v", err, pairs.Values)
	}
	gram := dense.Product(pairs.Vectors.Transposed(), pairs.Vectors)
	if gram.AddDiagonal(-1); !(gram.Norm() < 1e-10) {
		t.Errorf("the vectors are %g from orthonormal", gram.Norm())
	}
}

func TestTooManyPairsAreRefused(t *testing.T) {
	m := sparse.Identity(MaxDense + 1)
	if _, err := Lowest(t.Context(), m, m, MaxCount+1, 1); err == nil {
		t.Error("accepted")
	}
}
