package fem

import "github.com/fieldtwin/fieldtwin/internal/sparse"

// Bilinear is the integrand of a matrix, in the field u and the test function v.
type Bilinear func(u, v Shape) float64

// Load is the integrand of a vector.
type Load func(v Shape) float64

// Product is the integrand of the mass matrix.
func Product(u, v Shape) float64 { return u.Value * v.Value }

// Quadrature is the points at which integrals over the mesh, or over a boundary,
// are summed. Adding a different form at each point gives coefficients that vary.
type Quadrature struct {
	Points []Point
	// Normals point out of the mesh. Only a boundary has them.
	Normals []Vector

	space    *Space
	weights  []float64
	shapes   [][maxShapes]Shape
	patches  []patch
	perPatch int // points
}

// patch is a cell, or the cell behind a facet: where its integrals are added.
type patch struct {
	unknowns [maxShapes]int32
	places   [maxShapes][maxShapes]int32 // in the values of the space's matrices
}

// Interior is the quadrature over the cells.
func (s *Space) Interior() *Quadrature { return s.interior() }

// Boundary is the quadrature over a named boundary.
func (s *Space) Boundary(name string) *Quadrature { return s.overFacets(s.Mesh.boundaries[name]) }

// Outline is the quadrature over the whole boundary, named or not.
func (s *Space) Outline() *Quadrature { return s.overFacets(s.Mesh.outline) }

func (s *Space) newQuadrature(patches, perPatch int) *Quadrature {
	n := patches * perPatch
	return &Quadrature{
		space: s, perPatch: perPatch, patches: make([]patch, 0, patches),
		Points: make([]Point, 0, n), weights: make([]float64, 0, n), shapes: make([][maxShapes]Shape, 0, n),
	}
}

func (s *Space) newInterior() *Quadrature {
	q := s.newQuadrature(s.Mesh.Cells(), len(s.basis.rule))
	for index := range s.Mesh.Cells() {
		c := s.Mesh.cell(index)
		q.addPatch(&c, s.basis.rule, s.Mesh.measure(&c))
	}
	return q
}

func (s *Space) overFacets(facets []facet) *Quadrature {
	edgeRule := []sample{{blend{1}, 1}}
	if s.Mesh.Dim == 2 {
		edgeRule = gauss(s.basis.degree + 1)
	}
	q, rule := s.newQuadrature(len(facets), len(edgeRule)), make([]sample, len(edgeRule))
	for _, f := range facets {
		c, next := s.Mesh.cell(f.cell), (f.side+1)%3
		measure, normal := 1.0, Vector{X: float64(2*f.side - 1)}
		if s.Mesh.Dim == 2 {
			along := c.corners[next].minus(c.corners[f.side])
			measure = along.length()
			normal = Vector{along.Y / measure, -along.X / measure}
		}
		for k, point := range edgeRule {
			rule[k] = sample{share: point.share}
			rule[k].at[f.side], rule[k].at[next] = point.at[0], point.at[1]
			q.Normals = append(q.Normals, normal)
		}
		q.addPatch(&c, rule, measure)
	}
	return q
}

func (q *Quadrature) addPatch(c *cell, rule []sample, measure float64) {
	s := q.space
	p, pattern := patch{unknowns: s.unknowns(c)}, s.pattern()
	for i := range s.perCell {
		for j := range s.perCell {
			p.places[i][j] = int32(pattern.Find(int(p.unknowns[i]), int(p.unknowns[j])))
		}
	}
	q.patches = append(q.patches, p)
	for _, point := range rule {
		at := c.point(point.at)
		q.Points = append(q.Points, at)
		q.weights = append(q.weights, point.share*measure*s.Mesh.girth(at))
		q.shapes = append(q.shapes, s.basis.shapes(c, point.at))
	}
}

// AddMatrix adds point k's share of a form's integral to one of the space's matrices.
func (q *Quadrature) AddMatrix(m *sparse.Matrix, k int, form Bilinear) {
	shapes, places := q.shapes[k][:q.space.perCell], &q.patches[k/q.perPatch].places
	for i, v := range shapes {
		for j, u := range shapes {
			m.Values[places[i][j]] += q.weights[k] * form(u, v)
		}
	}
}

// AddVector adds point k's share of a form's integral to a vector.
func (q *Quadrature) AddVector(b []float64, k int, form Load) {
	unknowns := &q.patches[k/q.perPatch].unknowns
	for i, v := range q.shapes[k][:q.space.perCell] {
		b[unknowns[i]] += q.weights[k] * form(v)
	}
}

// Points yields those of the Interior quadrature, without making its tables.
func (s *Space) Points(yield func(Point) bool) {
	for index := range s.Mesh.Cells() {
		c := s.Mesh.cell(index)
		for _, point := range s.basis.rule {
			if !yield(c.point(point.at)) {
				return
			}
		}
	}
}
