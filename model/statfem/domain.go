package statfem

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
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
	Physics    Physics
	Experiment Experiment
	Problem    *pdes.Problem
	// Mesh is nil for an equation that has none.
	Mesh *fem.Mesh
	// Drivers names the sensors that drive a boundary, in order.
	Drivers []string
	// Edges names the unknown edges, in order.
	Edges []string
	// Derived has those of the Physics, in order.
	Derived []Derived

	stated     Physics // as it was given
	uploaded   *fem.Mesh
	cycles     []int // the driver of each that the state has room for
	order      int
	held       []heldUnknown
	denseLimit int
	rankLimit  int
	checkFlux  func() error
	plan       func() *sparse.Plan
	mass       func() *sparse.Matrix
	bases      *bases
}

type heldUnknown struct {
	index  int
	value  float64
	driver int // into Drivers, or -1 where the value is fixed
}

// NewDomain checks a Physics, for an experiment that starts at time zero with no inputs. uploaded is the mesh that its mesh.dataset names, if it names one.
// A refusal's field is relative to the Physics.
func NewDomain(physics Physics, uploaded *fem.Mesh) (*Domain, error) {
	return newDomain(physics, uploaded, Experiment{}, DenseLimit, RankLimit)
}

func newDomain(physics Physics, uploaded *fem.Mesh, experiment Experiment, denseLimit, rankLimit int) (*Domain, error) {
	d := &Domain{Physics: physics, Experiment: experiment, stated: physics, bases: &bases{}, denseLimit: denseLimit, rankLimit: rankLimit}
	equation, err := pdes.Resolve(physics.PDE, physics.Equation)
	if err != nil {
		return nil, err
	}
	if physics.Mesh != nil {
		spec := *physics.Mesh
		if d.Mesh, err = spec.build(uploaded); err != nil {
			return nil, fault.Within("mesh", err)
		}
		if d.Physics.Mesh = &spec; spec.Dataset != "" {
			d.uploaded = uploaded
		}
		d.stated.Mesh = new(*physics.Mesh)
	}
	setup, err := experiment.setup()
	if err != nil {
		return nil, err
	}
	for _, text := range physics.Derived {
		names, _ := formula.Names(text) // parseDerived reports a mistake
		setup.Elsewhere = append(setup.Elsewhere, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(physics.Learn, name) })...)
	}
	setup.Mapped = slices.AppendSeq(slices.Clone(physics.Maps), maps.Keys(physics.Shapes))
	if d.Problem, err = setup.NewProblem(equation, d.Mesh, physics.Params, physics.Boundary); err != nil {
		return nil, err
	}
	d.Physics.Params, d.order = d.Problem.Params, equation.Order
	for _, held := range d.Problem.Held {
		if held.Sensor != "" && !slices.Contains(d.Drivers, held.Sensor) {
			d.Drivers = append(d.Drivers, held.Sensor)
		}
	}
	slices.Sort(d.Drivers)
	for _, edge := range d.Problem.Edges {
		d.Edges = append(d.Edges, edge.Name)
	}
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
		return sparse.Repeat(d.Problem.Space.Mass(), len(d.Fields()))
	})
	d.checkFlux = sync.OnceValue(d.Problem.CheckFlux)
	d.plan = sync.OnceValue(func() *sparse.Plan { return sparse.Analyze(d.Problem.Pattern()) })
	return d, cmp.Or(d.checkLearn(), d.parseDerived(), d.setShapes(), d.Physics.Noise.check(), d.resolveScheme())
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
			return fault.Invalid("scheme", "exact is for linear equations whose coefficients do not change with time, and this %s is not one; use crank-nicolson", p.PDE)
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

// Linear reports whether the equation is linear in the field, with coefficients that do not change with time.
func (d *Domain) Linear() bool {
	return d.Problem.Equation.Linear() && d.Problem.Timing != pdes.Changing
}

// Order is the equation's order in time, 1 or 2.
func (d *Domain) Order() int { return d.order }

// Dim is the mesh's dimension, or zero without a mesh.
func (d *Domain) Dim() int {
	if d.Mesh == nil {
		return 0
	}
	return d.Mesh.Dim
}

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

func (d *Domain) states() int { return d.order * (d.Problem.Size - len(d.held)) }
func (d *Domain) large() bool { return d.states() > d.denseLimit }

// stepsNodes reports whether the mean is stepped on the mesh by sparse solves, and not in the modes.
func (d *Domain) stepsNodes() bool { return d.large() || !d.Linear() }
