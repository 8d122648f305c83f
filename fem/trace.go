package fem

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/eigen"
)

// BoundaryLength is the length of a named boundary of a plane, and zero on an interval.
func (m *Mesh) BoundaryLength(name string) (length float64) {
	for _, f := range m.boundaries[name] {
		if c := m.cell(f.cell); m.Dim == 2 {
			length += c.corners[(f.side+1)%3].minus(c.corners[f.side]).length()
		}
	}
	return length
}

// Trace is the smoothest patterns along a boundary.
type Trace struct {
	// Unknowns are those of the field's values on the boundary.
	Unknowns []int
	// Wavenumber2 is each pattern's k² along the boundary, ascending.
	Wavenumber2 []float64
	// Patterns has a row for each of Unknowns and a column for each pattern, whose mean square is 1.
	// Duals has the same shape, and gives the amount of each pattern in a field.
	Patterns, Duals []float64
}

// Trace returns count patterns along a named boundary, which has at least as many vertices.
func (s *Space) Trace(ctx context.Context, name string, count int) (*Trace, error) {
	t := &Trace{}
	for _, v := range s.Mesh.BoundaryVertices(name) {
		t.Unknowns = append(t.Unknowns, s.Unknown(v))
	}
	if s.Mesh.Dim == 1 {
		t.Wavenumber2, t.Patterns, t.Duals = []float64{0}, []float64{1}, []float64{1}
		return t, nil
	}
	q, mass, roughness, length := s.Boundary(name), s.Zeros(), s.Zeros(), 0.0
	for k, normal := range q.Normals {
		along := Vector{-normal.Y, normal.X}
		q.AddMatrix(mass, k, Product)
		q.AddMatrix(roughness, k, func(u, v Shape) float64 { return u.Grad.Dot(along) * v.Grad.Dot(along) })
		length += q.weights[k]
	}
	mass = mass.Select(t.Unknowns)
	pairs, err := eigen.Lowest(ctx, roughness.Select(t.Unknowns), mass, count, math.Pow(math.Pi/s.Mesh.BoundaryLength(name), 2))
	if err != nil {
		return nil, err
	}
	for _, value := range pairs.Values {
		t.Wavenumber2 = append(t.Wavenumber2, max(value, 0))
	}
	patterns, duals := pairs.Vectors.Packed(), dense.New(len(t.Unknowns), count)
	fixGauge(patterns, t.Wavenumber2)
	patterns.Scale(math.Sqrt(length))
	mass.Mul(duals.Data, patterns.Data, count)
	duals.Scale(1 / length)
	t.Patterns, t.Duals = patterns.Data, duals.Data
	return t, nil
}
