package statfem

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// nudge is the step, in a shape's units, by which assemblies are differenced. Its error is half of itself,
// and a smaller one would lose more than that to rounding in a beam's matrices.
const nudge = 1e-4

// Sensitivity is how a System's equation depends on its shapes, at every vertex. It is safe for concurrent use.
//
// Vertices that reach no unknown in common are nudged together, so that about nine assemblies
// on a plane, and three on a line, give the derivative in all of them, whatever the weak form.
type Sensitivity struct {
	system  *System
	nudges  []nudged
	shapes  int
	speed   float64      // the fastestRate of the System's rates
	expand  dense.Matrix // transposed: a row for each coordinate
	project dense.Matrix // takes forces on the unknowns to the rates of the uncertain coordinates

	lock    sync.Mutex
	weights map[float64]*rampWeights
}

// nudged is the equation with one shape raised at the vertices of one colour.
type nudged struct {
	*System // with only its equation on the mesh
	shape   int
	step    float64
	// cause is, for each unknown, the raised vertex that reaches it, or -1.
	cause []int
}

// Sensitivity differentiates in the named shapes, which the Domain must have. units holds a typical change of each.
func (s *System) Sensitivity(ctx context.Context, names []string, units []float64) (*Sensitivity, error) {
	d := s.Domain
	v := &Sensitivity{system: s, shapes: len(names), expand: s.expand().Transposed(), weights: map[float64]*rampWeights{}}
	v.speed = fastestRate(s.rates)
	colours, causes := d.colourVertices()
	for shape := range names {
		for _, cause := range causes {
			v.nudges = append(v.nudges, nudged{shape: shape, step: nudge * units[shape], cause: cause})
		}
	}
	err := cores.Each(len(v.nudges), func(i int) error {
		n, shapes := &v.nudges[i], maps.Clone(d.Physics.Shapes)
		raised := shapes[names[n.shape]]
		raised.Values = slices.Clone(raised.Values)
		for vertex, colour := range colours {
			if colour == i%len(causes) {
				raised.Values[vertex] += n.step
			}
		}
		shapes[names[n.shape]] = raised
		moved, err := d.Shaped(shapes)
		if err == nil {
			n.System = &System{Domain: moved, Setting: s.Setting, onNodes: true}
			n.nodal, n.course, err = moved.assemble(ctx, s.Setting)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	v.project, err = s.projection(ctx)
	return v, err
}

// projection returns reduce·E⁻¹ for forces on the free unknowns, with a row for each uncertain coordinate. The mass is symmetric.
func (s *System) projection(ctx context.Context) (dense.Matrix, error) {
	d, offsets, n := s.Domain, len(s.Setting.Offsets), s.Domain.Problem.Size
	mass := s.nodal.newImplicit()
	if err := mass.factor(ctx, 0, s.nodal.A); err != nil {
		return dense.Matrix{}, err
	}
	columns := dense.New(n, s.rank)
	columns.Slice(0, n, offsets, s.rank).TransposeFrom(s.reduce().Slice(0, s.rank-offsets, (d.order-1)*n, d.order*n))
	for _, held := range d.held {
		clear(columns.Row(held.index))
	}
	mass.lu.Solve(columns.Data, s.rank)
	return columns.Transposed(), nil
}

// colourVertices gives vertices that reach one unknown different colours. For each colour, causes names the vertex that reaches each unknown.
func (d *Domain) colourVertices() (colours []int, causes [][]int) {
	linear := fem.NewSpace(d.Mesh, fem.Linear)
	neighbours := linear.Zeros()
	byNode := colourApart(neighbours)
	vertexOf := make([]int, linear.Size())
	colours = make([]int, len(d.Mesh.Vertices))
	for vertex := range colours {
		colours[vertex], vertexOf[linear.Unknown(vertex)] = byNode[linear.Unknown(vertex)], vertex
	}
	for range slices.Max(byNode) + 1 {
		causes = append(causes, slices.Repeat([]int{-1}, d.Problem.Size))
	}
	perField := d.Problem.Space.Size()
	for unknown := range d.Problem.Size {
		nodes, _ := neighbours.Row(unknown % perField / (perField / linear.Size()))
		for _, node := range nodes {
			causes[byNode[node]][unknown] = vertexOf[node]
		}
	}
	return colours, causes
}

// colourApart colours a graph greedily, so that no two nodes of one colour share a neighbour.
func colourApart(neighbours *sparse.Matrix) []int {
	colours := slices.Repeat([]int{-1}, neighbours.Rows)
	var taken []int
	for node := range colours {
		taken = taken[:0]
		near, _ := neighbours.Row(node)
		for _, between := range near {
			far, _ := neighbours.Row(between)
			for _, other := range far {
				taken = append(taken, colours[other])
			}
		}
		for colours[node] = 0; slices.Contains(taken, colours[node]); {
			colours[node]++
		}
	}
	return colours
}

// imbalance is the scratch space in which the derivatives of the forces are found at one state.
type imbalance struct {
	// slopes has a row for each nudge: the derivative of each unknown's force, less its inertia.
	slopes dense.Matrix
	// steppers has the System's, and then one for each nudge.
	steppers []*stepper
}

func (v *Sensitivity) newImbalance() *imbalance {
	s := v.system
	w := &imbalance{slopes: dense.New(len(v.nudges), s.Domain.Problem.Size)}
	w.steppers = append(w.steppers, newStepper(&System{Domain: s.Domain, Setting: s.Setting, onNodes: true, nodal: s.nodal, course: s.course}))
	for _, n := range v.nudges {
		w.steppers = append(w.steppers, newStepper(n.System))
	}
	return w
}

// differentiate fills in the slopes at a nodal state y, which is changing at a rate.
func (v *Sensitivity) differentiate(ctx context.Context, w *imbalance, y, rate []float64, time float64) error {
	var base []float64
	for i, own := range w.steppers {
		if own.timed != nil {
			if err := own.setTime(ctx, time); err != nil {
				return err
			}
		}
		own.force(own.change, y, false)
		own.nodal.inertia(own.pushed, rate)
		kernel.Axpy(-1, own.pushed, own.change)
		_, top, _ := own.Domain.split(column(own.change))
		if i == 0 {
			base = top.Data
			continue
		}
		for k, slopes := 0, w.slopes.Row(i-1); k < len(slopes); k++ {
			slopes[k] = (top.Data[k] - base[k]) / v.nudges[i-1].step
		}
	}
	return nil
}

// NewGradient returns zeros: a row for each shape, and a column for each vertex.
func (v *Sensitivity) NewGradient() dense.Matrix {
	return dense.New(v.shapes, len(v.system.Domain.Mesh.Vertices))
}

// addCovariance adds the gradient of tr(pullᵀ·generator), in which only the equation's linear part has a share.
func (v *Sensitivity) addCovariance(gradient, pull dense.Matrix) {
	s, offsets := v.system, len(v.system.Setting.Offsets)
	fields := dense.New(v.expand.Cols, s.rank)
	dense.MulT(dense.Set, fields, v.expand.Slice(0, s.rank-offsets, 0, v.expand.Cols), pull.Slice(0, s.rank, offsets, s.rank).Transposed())
	forces, scratch, tests := fields.Clone(), make([]float64, len(fields.Data)), v.project.Transposed()
	work := func(n *nodal) []float64 {
		n.linearForce(forces, fields, n.A, scratch)
		_, top, _ := s.Domain.split(forces)
		done := make([]float64, top.Rows)
		for k := range done {
			done[k] = kernel.Dot(tests.Row(k), top.Row(k))
		}
		return done
	}
	base := work(s.nodal)
	for _, n := range v.nudges {
		for k, done := range work(n.nodal) {
			if n.cause[k] >= 0 {
				gradient.Row(n.shape)[n.cause[k]] += (done - base[k]) / n.step
			}
		}
	}
}
