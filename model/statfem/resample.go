package statfem

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Resampler returns the function that turns values measured at these points, in any order, into
// the problem's unknowns, where any field after the first is zero. For an equation with no mesh the values are its variables, and only the number of points counts.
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
	resampler := d.planeResampler
	if d.Mesh.Dim == 1 {
		resampler = d.lineResampler
	}
	first := resampler(points)
	return func(values []float64) []float64 {
		return append(first(values), make([]float64, d.Problem.Size-d.fieldSize())...)
	}, nil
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
	const neighbours = 12
	source, cloud := map[fem.Point]int{}, kdtree.Points{}
	for i, p := range points {
		source[p], cloud = i, append(cloud, kdtree.Point{p[0], p[1]})
	}
	tree := kdtree.New(cloud, false)
	type stencil struct {
		sources []int
		shapes  []fem.Shape
	}
	fit := func(at fem.Point) (s stencil) {
		nearest := kdtree.NewNKeeper(neighbours)
		tree.NearestSet(nearest, kdtree.Point{at[0], at[1]})
		radius := math.Sqrt(nearest.Heap[len(nearest.Heap)-1].Dist)
		var offsets []fem.Vector
		for _, found := range nearest.Heap {
			p := found.Comparable.(kdtree.Point)
			offsets = append(offsets, fem.Vector{X: (p[0] - at[0]) / radius, Y: (p[1] - at[1]) / radius})
			s.sources = append(s.sources, source[fem.Point{p[0], p[1]}])
		}
		trust := func(o fem.Vector) float64 { return math.Pow(o.Dot(o)+1e-4, -2) }
		s.shapes = fem.FitShapes(offsets, trust, []float64{1e-12, 1e-4, 1e-4, 1e-2, 1e-2, 1e-2})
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
				value += s.shapes[i].Value * values[source]
			}
			return value
		})
	}
}
