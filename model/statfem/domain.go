package statfem

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
)

const (
	// DenseLimit is the most states for which every mode is kept and the exact scheme is offered.
	DenseLimit = 800
	// RankLimit is the most states that the covariance covers.
	RankLimit = 256
	// MaxSubsteps is the most steps that may be asked for between two rows.
	MaxSubsteps = 10_000
	// MaxLearned is the most parameters that one fit may learn.
	MaxLearned = 16

	defaultElements = 32
	// explicitLimit keeps the check of explicit Euler's stability quick.
	explicitLimit = 20_000
)

// Domain is a Physics that has been checked, with what does not depend on its
// parameters. It is safe for concurrent use.
type Domain struct {
	// Physics has every default filled in.
	Physics Physics
	Problem *pdes.Problem
	// Mesh is nil for an equation that has none.
	Mesh *fem.Mesh
	// Drivers names the sensors that drive a boundary, in order.
	Drivers []string

	order      int
	held       []heldUnknown
	denseLimit int
	rankLimit  int
	plan       func() *sparse.Plan
	mass       func() *sparse.Matrix

	basisLock sync.Mutex
	basis     *basis
}

type heldUnknown struct {
	index  int
	value  float64
	driver int // into Drivers, or -1 where the value is fixed
}

// NewDomain checks a Physics. uploaded is the mesh that its mesh.dataset names, if it names one.
// A refusal's field is relative to the Physics.
func NewDomain(physics Physics, uploaded *fem.Mesh) (*Domain, error) {
	return newDomain(physics, uploaded, DenseLimit, RankLimit)
}

func newDomain(physics Physics, uploaded *fem.Mesh, denseLimit, rankLimit int) (*Domain, error) {
	d := &Domain{Physics: physics, denseLimit: denseLimit, rankLimit: rankLimit}
	equation, err := pdes.Resolve(physics.PDE, physics.Equation)
	if err != nil {
		return nil, err
	}
	if physics.Mesh != nil {
		spec := *physics.Mesh
		if d.Mesh, err = spec.build(uploaded); err != nil {
			return nil, fault.Within("mesh", err)
		}
		d.Physics.Mesh = &spec
	}
	if d.Problem, err = pdes.NewProblem(equation, d.Mesh, physics.Params, physics.Boundary); err != nil {
		return nil, err
	}
	d.Physics.Params, d.order = d.Problem.Params, equation.Order
	for _, held := range d.Problem.Held {
		if held.Sensor != "" && !slices.Contains(d.Drivers, held.Sensor) {
			d.Drivers = append(d.Drivers, held.Sensor)
		}
	}
	slices.Sort(d.Drivers)
	for _, held := range d.Problem.Held {
		d.held = append(d.held, heldUnknown{held.Unknown, held.Value, slices.Index(d.Drivers, held.Sensor)})
	}
	if len(d.held) == d.Problem.Size {
		return nil, fault.Invalid("mesh.elements", "the boundaries hold every node, so nothing is left to solve; use more elements")
	}
	d.mass = sync.OnceValue(func() *sparse.Matrix {
		if d.Mesh == nil {
			return sparse.Identity(d.Problem.Size)
		}
		return d.Problem.Space.Mass()
	})
	d.plan = sync.OnceValue(func() *sparse.Plan { return sparse.Analyze(d.Problem.Pattern()) })
	return d, cmp.Or(d.checkLearn(), d.Physics.Noise.check(), d.resolveScheme())
}

// build fills in the number of elements and makes the mesh.
func (m *MeshSpec) build(uploaded *fem.Mesh) (*fem.Mesh, error) {
	kinds := 0
	for _, given := range []bool{m.Interval != nil, m.Rectangle != nil, m.Dataset != ""} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return nil, fault.Invalid("", "give exactly one of interval, rectangle and dataset")
	case m.Periodic && m.Dataset != "":
		return nil, fault.Invalid("periodic", "an uploaded mesh cannot be periodic")
	case m.Dataset != "" && m.Elements != 0:
		return nil, fault.Invalid("elements", "an uploaded mesh has its own elements")
	case m.Dataset != "" && uploaded == nil:
		return nil, fault.Invalid("dataset", "the mesh %q was not supplied", m.Dataset)
	case m.Dataset != "":
		return uploaded, nil
	case m.Interval != nil && len(m.Interval) != 2:
		return nil, fault.Invalid("interval", "needs two numbers, [left, right], not %d", len(m.Interval))
	case m.Rectangle != nil && len(m.Rectangle) != 4:
		return nil, fault.Invalid("rectangle", "needs four numbers, [x0, y0, x1, y1], not %d", len(m.Rectangle))
	}
	m.Elements = cmp.Or(m.Elements, defaultElements)
	if m.Interval != nil {
		return fem.Interval(m.Interval[0], m.Interval[1], m.Elements, m.Periodic)
	}
	rectangle := fem.Rectangle
	if m.Periodic {
		rectangle = fem.PeriodicRectangle
	}
	return rectangle(m.Rectangle[0], m.Rectangle[1], m.Rectangle[2], m.Rectangle[3], m.Elements, m.Elements)
}

func (n Noise) check() error {
	switch {
	case n.Process != nil && !(*n.Process >= 0 && *n.Process < 1e100):
		return fault.Invalid("noise.process", "must be from 0 to 1e100, not %g", *n.Process)
	case n.Length != nil && !(*n.Length >= 0 && *n.Length < 1e100):
		return fault.Invalid("noise.length", "must be from 0 to 1e100, not %g", *n.Length)
	case n.Observation != nil && !(*n.Observation > 1e-100 && *n.Observation < 1e100):
		return fault.Invalid("noise.observation", "must be positive, from 1e-100 to 1e100, not %g", *n.Observation)
	}
	return nil
}

func (d *Domain) resolveScheme() error {
	p := &d.Physics
	if p.Substeps < 0 || p.Substeps > MaxSubsteps {
		return fault.Invalid("substeps", "must be from 1 to %d, not %d", MaxSubsteps, p.Substeps)
	}
	if p.Scheme == "" {
		p.Scheme = Exact
		if d.stepsNodes() || p.Substeps > 0 {
			p.Scheme = CrankNicolson
		}
	}
	switch p.Scheme {
	case Exact:
		if !d.Linear() {
			return fault.Invalid("scheme", "exact is for linear equations, and %s is not; use crank-nicolson", p.PDE)
		}
		if d.large() {
			return fault.Invalid("scheme", "exact is for up to %d states, and this mesh gives %d; use crank-nicolson", d.denseLimit, d.states())
		}
		if p.Substeps > 0 {
			return fault.Invalid("substeps", "the exact scheme takes none")
		}
	case CrankNicolson, ImplicitEuler, ExplicitEuler:
		if p.Scheme == ExplicitEuler && d.states() > explicitLimit {
			return fault.Limit("scheme", "explicit-euler is for up to %d states, and this mesh gives %d; "+
				"it would be stable only in tiny steps, each as dear as an implicit one", explicitLimit, d.states())
		}
		if p.Substeps == 0 && (!d.stepsNodes() || p.Scheme == ExplicitEuler) {
			p.Substeps = 1
		}
	default:
		return fault.Invalid("scheme", "%q is not one of %s, %s, %s and %s", p.Scheme, Exact, CrankNicolson, ImplicitEuler, ExplicitEuler)
	}
	return nil
}

// Linear reports whether the equation is linear in the field.
func (d *Domain) Linear() bool { return d.Problem.Equation.Linear() }

// Order is the equation's order in time, 1 or 2.
func (d *Domain) Order() int { return d.order }

// Extent is the longest side of the mesh's bounding box, or 1 without a mesh.
func (d *Domain) Extent() float64 {
	if d.Mesh == nil {
		return 1
	}
	return d.Mesh.Extent()
}

// DefaultLength is a correlation length for a field of which nothing is known yet.
func (d *Domain) DefaultLength() float64 { return d.Extent() / 14 }

// Outputs is the number of values in a row of the field: the mesh's vertices, or the variables of an equation with none.
func (d *Domain) Outputs() int {
	if d.Mesh == nil {
		return d.Problem.Size
	}
	return len(d.Mesh.Vertices)
}

// Bytes estimates the memory of one System with its filter, without the readings and results.
// With uncertain false it is that of a plain simulation.
func (d *Domain) Bytes(uncertain bool) int64 {
	nodal, states := int64(d.order*d.Problem.Size), int64(min(d.states(), d.denseLimit))
	factors := int64(d.Problem.Size) * int64(100*math.Log2(float64(d.Problem.Size)+1)) * factorsKept
	flows := min(flowCacheBytes, 2*mostFlows*16*states*states)
	switch {
	case !d.large():
		return 8*24*states*states + flows + factors
	case uncertain:
		return 8*8*nodal*int64(d.rankLimit) + flows + factors
	}
	return 8*64*nodal + factors
}

// RowSeconds estimates, to within a few times, what one core needs to filter one row.
func (d *Domain) RowSeconds(uncertain bool) float64 {
	const flopsPerSecond, substeps, perUnknown = 2e10, 8, 4e-7
	seconds, rank := 0.0, float64(min(d.states(), d.rankLimit))
	if uncertain {
		seconds = (4*rank + 2*float64(d.Outputs())) * rank * rank / flopsPerSecond
	}
	if !d.Linear() {
		seconds *= substeps
	}
	if d.stepsNodes() {
		seconds += float64(cmp.Or(d.Physics.Substeps, substeps)*d.states()) * perUnknown
	}
	return seconds
}

func (d *Domain) states() int { return d.order * (d.Problem.Size - len(d.held)) }
func (d *Domain) large() bool { return d.states() > d.denseLimit }

// stepsNodes reports whether the mean is stepped on the mesh by sparse solves, and not in the modes.
func (d *Domain) stepsNodes() bool { return d.large() || !d.Linear() }
