package fem

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Sample is the shape functions of some unknowns at a point, with its weight in a sum.
type Sample struct {
	Point    Point
	Weight   float64
	Unknowns []int
	Shapes   []Shape
}

// Recover returns samples of linear elements, whose sum gives a gradient or a flux at a point that converges as fast
// as the field, even at a boundary.
func (s *Space) Recover(p Point) ([]Sample, error) {
	found := s.Mesh.locate(p)
	if found.cell < 0 {
		return nil, s.Mesh.outside(p)
	} else if s.Mesh.Dim == 1 {
		return s.recoverOnLine(p, found.cell), nil
	}
	return []Sample{s.recoverOnPlane(p, found.cell)}, nil
}

// recoverOnLine passes a parabola through the middles of three cells. That holds for a flux even where the material changes.
func (s *Space) recoverOnLine(p Point, home int) (samples []Sample) {
	first := max(0, min(home-1, s.Mesh.Cells()-3))
	for index := first; index < min(first+3, s.Mesh.Cells()); index++ {
		c, middle := s.Mesh.cell(index), blend{0.5, 0.5}
		shapes := s.basis.shapes(&c, middle)
		samples = append(samples, Sample{c.point(middle), 1, []int{s.Unknown(index), s.Unknown(index + 1)}, shapes[:2]})
	}
	for i := range samples {
		for j, other := range samples {
			if j != i {
				samples[i].Weight *= (p[0] - other.Point[0]) / (samples[i].Point[0] - other.Point[0])
			}
		}
	}
	return samples
}

// recoverOnPlane fits a cubic to the vertices within about three cells.
func (s *Space) recoverOnPlane(p Point, home int) Sample {
	const reach = 2.5
	m, c := s.Mesh, s.Mesh.cell(home)
	own := boxAround(c.corners[:])
	size := own.high.minus(own.low)
	var vertices []int
	for _, index := range m.overlapping(nil, 1, box{Point{p[0] - reach*size.X, p[1] - reach*size.Y}, Point{p[0] + reach*size.X, p[1] + reach*size.Y}}) {
		vertices = append(vertices, m.Triangles[index][:]...)
	}
	slices.Sort(vertices)
	sample := Sample{Point: p, Weight: 1}
	var offsets []Vector
	for _, v := range slices.Compact(vertices) {
		offset := m.Vertices[v].minus(p)
		sample.Unknowns, offsets = append(sample.Unknowns, s.Unknown(v)), append(offsets, Vector{offset.X / size.X, offset.Y / size.Y})
	}
	trust := func(o Vector) float64 { return math.Pow(1+o.Dot(o), -2) }
	sample.Shapes = FitShapes(offsets, trust, []float64{1e-14, 1e-14, 1e-14, 1e-9, 1e-9, 1e-9, 1e-6, 1e-6, 1e-6, 1e-6})
	for i, shape := range sample.Shapes {
		sample.Shapes[i].Grad = Vector{shape.Grad.X / size.X, shape.Grad.Y / size.Y}
	}
	return sample
}

// FitShapes returns what a value at each offset adds, at zero, to the polynomial that fits them all best, where each counts as trust says.
// ridge has an entry for each term, 1, x, y, x², xy, y², x³ and so on, which pulls it towards zero and so settles it if the offsets do not.
func FitShapes(offsets []Vector, trust func(Vector) float64, ridge []float64) []Shape {
	terms := len(ridge)
	design, weighted := dense.New(len(offsets), terms), dense.New(len(offsets), terms)
	for i, o := range offsets {
		x, y := o.X, o.Y
		copy(design.Row(i), []float64{1, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y})
		kernel.Axpy(trust(o), design.Row(i), weighted.Row(i))
	}
	normal, whitener := dense.New(terms, terms), dense.New(terms, terms)
	dense.MulT(dense.Set, normal, design, weighted)
	dense.Whitener(whitener, normal, ridge)
	dense.MulT(dense.Set, normal, whitener, whitener)
	weights, shapes := dense.Product(weighted, normal), make([]Shape, len(offsets))
	for i := range shapes {
		shapes[i] = Shape{Value: weights.At(i, 0), Grad: Vector{weights.At(i, 1), weights.At(i, 2)}}
	}
	return shapes
}

func (b box) overlaps(c box) bool {
	return math.Max(b.low[0], c.low[0]) < math.Min(b.high[0], c.high[0]) && math.Max(b.low[1], c.low[1]) < math.Min(b.high[1], c.high[1])
}

// overlapping appends the triangles, under a node of the tree, whose own boxes overlap a box.
func (m *Mesh) overlapping(cells []int, node int, b box) []int {
	t := m.tree()
	leaf := node - len(t.boxes)/2
	if !t.boxes[node].overlaps(b) {
		return cells
	} else if leaf < 0 {
		return m.overlapping(m.overlapping(cells, 2*node, b), 2*node+1, b)
	}
	for _, index := range t.leaf(leaf) {
		if c := m.cell(index); boxAround(c.corners[:]).overlaps(b) {
			cells = append(cells, index)
		}
	}
	return cells
}

func (m *Mesh) outside(p Point) error {
	return fault.Invalid("", "the point %s is outside the mesh, which lies between %s and %s", m.format(p), m.format(m.bounds.low), m.format(m.bounds.high))
}
