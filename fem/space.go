package fem

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Space is the fields that one element can represent on one mesh. A field is a
// slice of Size unknowns. Goroutines may share a space.
type Space struct {
	Mesh    *Mesh
	Element Element

	basis    *basis
	perCell  int
	pattern  func() *sparse.Matrix
	interior func() *Quadrature
	corners  func() map[Point]corners
	mass     func() *sparse.Matrix
}

// NewSpace puts an element on a mesh. It panics unless the element supports the mesh's dimension.
func NewSpace(mesh *Mesh, element Element) *Space {
	if !element.Supports(mesh.Dim) {
		panic(fmt.Sprintf("fem: no %q element in %d dimensions", element, mesh.Dim))
	}
	s := &Space{Mesh: mesh, Element: element, basis: bases[element][mesh.Dim]}
	s.perCell = (mesh.Dim + 1) * s.basis.perVertex
	s.pattern = sync.OnceValue(s.newPattern)
	s.interior = sync.OnceValue(s.newInterior)
	s.corners = sync.OnceValue(s.newCorners)
	s.mass = sync.OnceValue(func() *sparse.Matrix { return s.Matrix(Product) })
	return s
}

// Size counts the unknowns.
func (s *Space) Size() int { return s.Mesh.nodes * s.basis.perVertex }

// Unknown is the index of the field's value at a vertex. With Hermite elements,
// the next unknown is the slope there times the length of a cell.
func (s *Space) Unknown(vertex int) int { return s.Mesh.node[vertex] * s.basis.perVertex }

func (s *Space) unknowns(c *cell) (unknowns [maxShapes]int32) {
	for k := range s.perCell {
		unknowns[k] = int32(s.Unknown(c.vertices[k/s.basis.perVertex]) + k%s.basis.perVertex)
	}
	return unknowns
}

func (s *Space) newPattern() *sparse.Matrix {
	b := sparse.NewBuilder(s.Size(), s.Size())
	b.Grow(s.Mesh.Cells() * s.perCell * s.perCell)
	for index := range s.Mesh.Cells() {
		c := s.Mesh.cell(index)
		unknowns := s.unknowns(&c)
		for _, i := range unknowns[:s.perCell] {
			for _, j := range unknowns[:s.perCell] {
				b.Add(int(i), int(j), 0)
			}
		}
	}
	return b.Build()
}

// Zeros returns a zero matrix with the pattern that all of the space's matrices share.
func (s *Space) Zeros() *sparse.Matrix { return s.pattern().Zeros() }

// Matrix integrates a form over the mesh. Row i is for the test function v = φᵢ.
func (s *Space) Matrix(form Bilinear) *sparse.Matrix {
	m, q := s.Zeros(), s.Interior()
	for k := range q.Points {
		q.AddMatrix(m, k, form)
	}
	return m
}

// Mass is the matrix of ∫uv.
func (s *Space) Mass() *sparse.Matrix {
	m := s.mass()
	return m.With(slices.Clone(m.Values))
}

// Roughness is the matrix of ∫∇u·∇v, or for two derivatives ∫u_xx v_xx.
func (s *Space) Roughness(derivatives int) *sparse.Matrix {
	if derivatives == 2 {
		return s.Matrix(func(u, v Shape) float64 { return u.XX * v.XX })
	}
	return s.Matrix(func(u, v Shape) float64 { return u.Grad.Dot(v.Grad) })
}
