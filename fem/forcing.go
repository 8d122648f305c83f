package fem

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/eigen"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// White is the covariance of the load from unit white forcing: the mass matrix,
// lumped onto its diagonal where every unknown is a value.
func (s *Space) White() *sparse.Matrix {
	m := s.Mass()
	if s.basis.perVertex > 1 {
		return m
	}
	lumped := s.Zeros()
	for i := range m.Rows {
		_, values := m.Row(i)
		for _, v := range values {
			lumped.Values[lumped.Find(i, i)] += v
		}
	}
	return lumped
}

// Modes are a space's smoothest standing waves.
type Modes struct {
	// Wavenumber2 is each mode's k², ascending.
	Wavenumber2 []float64
	// Vectors has a row for each unknown and a column for each mode.
	// The columns are orthonormal in the mass matrix.
	Vectors []float64

	dim int
}

// Modes returns the lowest count eigenpairs of Roughness(derivatives) over Mass,
// among the fields that are zero at the held unknowns. If there are fewer, it returns all.
func (s *Space) Modes(ctx context.Context, held []int, derivatives, count int) (*Modes, error) {
	free := s.without(held)
	count = min(count, len(free))
	// The mesh's second wavenumber, roughly: enough to lift the modes that cost nothing.
	shift := math.Pow(2*math.Pi/s.Mesh.Extent(), float64(2*derivatives))
	pairs, err := eigen.Lowest(ctx, s.Roughness(derivatives).Select(free), s.mass().Select(free), count, shift)
	if err != nil {
		return nil, err
	}
	m := &Modes{Wavenumber2: pairs.Values, Vectors: make([]float64, s.Size()*count), dim: s.Mesh.Dim}
	for k, value := range pairs.Values {
		m.Wavenumber2[k] = math.Pow(max(value, 0), 1/float64(derivatives))
	}
	for row, unknown := range free {
		copy(m.Vectors[unknown*count:], pairs.Vectors.Row(row))
	}
	fixGauge(dense.From(s.Size(), count, m.Vectors), m.Wavenumber2)
	return m, nil
}

// without lists the unknowns that are not held.
func (s *Space) without(held []int) []int {
	free := make([]int, s.Size())
	for i := range free {
		free[i] = i
	}
	for _, i := range held {
		free[i] = -1
	}
	return slices.DeleteFunc(free, func(i int) bool { return i < 0 })
}

// Smooth is each mode's variance in a random field with the covariance
// exp(−d²/(2·length²)), wrapped or mirrored to obey the boundary conditions.
func (m *Modes) Smooth(length float64) []float64 {
	variances := make([]float64, len(m.Wavenumber2))
	scale := math.Pow(math.Sqrt(2*math.Pi)*length, float64(m.dim))
	for k, wavenumber2 := range m.Wavenumber2 {
		variances[k] = scale * math.Exp(-length*length*wavenumber2/2)
	}
	return variances
}

// fixGauge settles what an eigensolver leaves open, the sign of each mode and the rotation
// among modes of one wavenumber, so that a stored state means the same field on every machine.
func fixGauge(vectors dense.Matrix, wavenumber2 []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	probes := dense.New(4, vectors.Rows)
	for i := range probes.Data {
		probes.Data[i] = float64(random.Uint64()>>40)/(1<<23) - 1
	}
	seen := dense.Product(probes, vectors)
	for first, end := 0, 0; first < vectors.Cols; first = end {
		for end = first + 1; end < min(vectors.Cols, first+probes.Rows) && wavenumber2[first] > 0 && wavenumber2[end] < (1+1e-9)*wavenumber2[first]; end++ {
		}
		turn := seen.Slice(0, end-first, first, end).Clone()
		for i := range turn.Rows {
			for j := range i {
				kernel.Axpy(-kernel.Dot(turn.Row(i), turn.Row(j)), turn.Row(j), turn.Row(i))
			}
			turn.Slice(i, i+1, 0, turn.Cols).Scale(1 / math.Sqrt(kernel.Dot(turn.Row(i), turn.Row(i))))
		}
		cluster := vectors.Slice(0, vectors.Rows, first, end)
		cluster.CopyFrom(dense.Product(cluster, turn.Transposed()))
	}
}
