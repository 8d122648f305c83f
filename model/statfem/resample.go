package statfem

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Resampler returns the function that turns values measured at these points, in any order, into
// the space's unknowns. For an equation with no mesh the values are its variables, and only the number of points counts.
// The function is for one goroutine at a time.
func (d *Domain) Resampler(points []fem.Point) (func(values []float64) []float64, error) {
	if d.Mesh == nil {
		if len(points) != d.Problem.Size {
			return nil, fault.Invalid("", "%s has %d variables, not %d", d.Problem.Equation.Name, d.Problem.Size, len(points))
		}
		return slices.Clone[[]float64], nil
	}
	low, high := d.Mesh.Bounds()
	for axis := range d.Mesh.Dim {
		from, to := math.Inf(1), math.Inf(-1)
		for _, p := range points {
			from, to = min(from, p[axis]), max(to, p[axis])
		}
		if span := high[axis] - low[axis]; from > low[axis]+span/4 || to < high[axis]-span/4 {
			return nil, fault.Invalid("", "the first state is given from %c = %g to %g, which does not span the mesh, %g to %g",
				"xy"[axis], from, to, low[axis], high[axis])
		}
	}
	if d.Mesh.Dim == 1 {
		return d.lineResampler(points), nil
	}
	return d.planeResampler(points), nil
}

// lineResampler interpolates with Akima's spline, which follows a smooth peak and does not ring at a step.
func (d *Domain) lineResampler(points []fem.Point) func([]float64) []float64 {
	type knot struct {
		x      float64
		source int
	}
	var knots []knot
	for i, p := range points {
		knots = append(knots, knot{p[0], i})
		if d.Physics.Mesh.Periodic {
			knots = append(knots, knot{p[0] - d.Extent(), i}, knot{p[0] + d.Extent(), i})
		}
	}
	slices.SortStableFunc(knots, func(a, b knot) int { return cmp.Compare(a.x, b.x) })
	knots = slices.CompactFunc(knots, func(a, b knot) bool { return math.Abs(a.x-b.x) < 1e-6*d.Extent() })
	xs, ys := make([]float64, len(knots)), make([]float64, len(knots))
	return func(values []float64) []float64 {
		for i, k := range knots {
			xs[i], ys[i] = k.x, values[k.source]
		}
		var curve interp.FittablePredictor = &interp.AkimaSpline{}
		if len(knots) < 3 {
			curve = &interp.PiecewiseLinear{}
		}
		_ = curve.Fit(xs, ys) // neither fit can fail on increasing knots
		return d.Problem.Space.Project(func(p fem.Point) float64 { return curve.Predict(p[0]) })
	}
}

// planeResampler fits a quadratic to the nearest points about each node, with weights that make it pass through any that coincides.
func (d *Domain) planeResampler(points []fem.Point) func([]float64) []float64 {
	const neighbours, terms = 12, 6
	source, cloud := map[fem.Point]int{}, kdtree.Points{}
	for i, p := range points {
		source[p], cloud = i, append(cloud, kdtree.Point{p[0], p[1]})
	}
	tree := kdtree.New(cloud, false)
	type stencil struct {
		sources []int
		weights []float64
	}
	fit := func(at fem.Point) (s stencil) {
		nearest := kdtree.NewNKeeper(neighbours)
		tree.NearestSet(nearest, kdtree.Point{at[0], at[1]})
		radius := math.Sqrt(nearest.Heap[len(nearest.Heap)-1].Dist)
		design, weighted := dense.New(len(nearest.Heap), terms), dense.New(len(nearest.Heap), terms)
		for i, found := range nearest.Heap {
			p := found.Comparable.(kdtree.Point)
			x, y := (p[0]-at[0])/radius, (p[1]-at[1])/radius
			copy(design.Row(i), []float64{1, x, y, x * x, x * y, y * y})
			kernel.Axpy(math.Pow(x*x+y*y+1e-4, -2), design.Row(i), weighted.Row(i))
			s.sources = append(s.sources, source[fem.Point{p[0], p[1]}])
		}
		normal, whitener := dense.New(terms, terms), dense.New(terms, terms)
		dense.MulT(dense.Set, normal, design, weighted)
		// A slight pull towards flat settles the slopes that too few or collinear points leave open.
		dense.Whitener(whitener, normal, []float64{1e-12, 1e-4, 1e-4, 1e-2, 1e-2, 1e-2})
		constant := make([]float64, terms)
		dense.MulVecT(dense.Set, constant, whitener, whitener.Transposed().Row(0))
		s.weights = make([]float64, design.Rows)
		dense.MulVec(s.weights, weighted, constant)
		return s
	}
	stencils := map[fem.Point]stencil{}
	return func(values []float64) []float64 {
		return d.Problem.Space.Project(func(at fem.Point) (value float64) {
			s, known := stencils[at]
			if !known {
				s = fit(at)
				stencils[at] = s
			}
			for i, source := range s.sources {
				value += s.weights[i] * values[source]
			}
			return value
		})
	}
}
