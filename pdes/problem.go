package pdes

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

const (
	// MaxBendingElements limits equations with four derivatives, whose rounding
	// error grows as the fourth power of the number of elements.
	MaxBendingElements = 1024
	// MaxFormulaWork limits the terms of a problem's formulas times its cells.
	MaxFormulaWork = 50_000_000
)

// Problem is an equation with its mesh, parameters and boundary conditions, all
// checked. It must not be changed, and goroutines may share it.
type Problem struct {
	Equation *Equation
	// Space is nil for an equation with no mesh.
	Space *fem.Space
	// Size counts the unknowns, held ones too. Those of each field follow those of the one before.
	Size int
	// Params has the defaults filled in.
	Params map[string]Value
	// Held ascends by unknown.
	Held []Held
	// Edges are the unknown ones.
	Edges []Edge

	// Driven lists the boundaries that follow a sensor.
	Driven []Driven
	Timing Timing
	// Straight says that the Timing is Scaled, with amplitudes that are linear in time between the inputs' own times.
	Straight bool

	coefficients *coefficients
	outline      func() *fem.Quadrature
	followed     []bool // for each input, whether it is used
	sides        []side
	boundary     map[string]Boundary
	outside      func() (*Outside, error)
}

// Setup is what lies around a problem.
type Setup struct {
	Inputs []Input
	// Start is the first time at which the formulas are used.
	Start float64
	// Elsewhere names the parameters that the caller's own formulas use.
	Elsewhere []string
	// Mapped names the parameters that may be given shapes.
	Mapped []string
	// Checked lets pass the parameters that nothing uses, as in physics that was accepted before, with formulas that are now left out.
	Checked bool
}

// NewProblem checks a user's choices. The mesh is nil for an equation that has none.
// Refusals name a field under "params", "boundary", "mesh" or "equation".
func NewProblem(e *Equation, mesh *fem.Mesh, params map[string]Value, boundary map[string]Boundary) (*Problem, error) {
	return Setup{}.NewProblem(e, mesh, params, boundary)
}

// NewProblem is the package's, within this Setup.
func (s Setup) NewProblem(e *Equation, mesh *fem.Mesh, params map[string]Value, boundary map[string]Boundary) (*Problem, error) {
	if err := checkMesh(e, mesh, len(boundary) > 0); err != nil {
		return nil, err
	}
	p, dim := &Problem{Equation: e, Size: len(e.Variables)}, 0
	if mesh != nil {
		p.Space, dim = fem.NewSpace(mesh, e.Element), mesh.Dim
		p.Size = len(e.FieldNames()) * p.Space.Size()
	}
	if err := p.setParams(params, dim, s); err != nil {
		return nil, err
	}
	if mesh != nil {
		if err := p.setBoundary(boundary); err != nil {
			return nil, err
		}
		p.outline = sync.OnceValue(p.Space.Outline)
	}
	c := p.coefficients
	if err := c.checkUsed(s); err != nil {
		return nil, err
	}
	if mesh != nil && c.terms()*mesh.Cells() > MaxFormulaWork {
		return nil, fault.Limit("params", "formulas of %d terms on %d cells pass the limit of %d in all: shorten them or use fewer elements", c.terms(), mesh.Cells(), MaxFormulaWork)
	}
	variables, err := c.inputs(nil)
	if err == nil {
		err = p.checkValues(variables)
	}
	if err != nil {
		return nil, err
	}
	held := make([]float64, len(p.Held))
	p.heldValues(held, variables)
	for i, value := range held {
		p.Held[i].Value = value
	}
	p.Timing = p.findTiming()
	p.Straight = p.Timing == Scaled && !slices.ContainsFunc(c.parts, func(part stated) bool { return !part.Affine(c.moving()...) })
	for _, in := range s.Inputs {
		p.followed = append(p.followed, p.Uses(in.Name))
	}
	return p, p.findEdges(variables)
}

// checkValues holds the parameters and the boundaries to their bounds, wherever they are used.
func (p *Problem) checkValues(variables []float64) error {
	c := p.coefficients
	if !c.varies {
		return cmp.Or(c.check(c.at(variables, fem.Point{})), p.checkSides(variables))
	}
	for point := range p.Space.Points {
		if err := c.check(c.at(variables, point)); err != nil {
			return err
		}
	}
	return p.checkSides(variables)
}

func checkMesh(e *Equation, mesh *fem.Mesh, hasBoundary bool) error {
	switch {
	case e.Meshless() && mesh != nil:
		return fault.Invalid("mesh", "%s has no mesh: leave it out", e.Name)
	case e.Meshless() && hasBoundary:
		return fault.Invalid("boundary", "%s has no mesh, and so no boundary", e.Name)
	case e.Meshless():
		return nil
	case mesh == nil:
		return fault.Invalid("mesh", "%s needs a mesh", e.Name)
	case !slices.Contains(e.Dimensions, mesh.Dim):
		return fault.Invalid("mesh", "%s needs a %dD mesh, and this one is %dD", e.Name, e.Dimensions[0], mesh.Dim)
	case e.Element == fem.Hermite && mesh.Graded:
		return fault.Invalid("mesh.spacing", "%s needs equal cells", e.Name)
	case (e.Flat || e.Element == fem.Hermite) && mesh.Geometry != fem.Cartesian:
		return fault.Invalid("mesh.geometry", "%s has no %s form", e.Name, mesh.Geometry)
	case e.Derivatives == 2 && mesh.Cells() > MaxBendingElements:
		return fault.Limit("mesh.elements", "%s takes at most %d elements: with more, rounding outweighs what they gain", e.Name, MaxBendingElements)
	}
	return nil
}

func (p *Problem) setParams(params map[string]Value, dim int, setup Setup) (err error) {
	e := p.Equation
	if len(params) > MaxParams {
		return fault.Limit("params", "there are %d parameters, and the limit is %d", len(params), MaxParams)
	}
	if p.Params, err = withDefaults(e, params, setup.Inputs); err != nil {
		return err
	}
	if p.coefficients, err = newCoefficients(e, dim, p.Params, setup); err != nil || e.Formulas == nil {
		return err
	}
	return e.custom.bind(p.coefficients, dim)
}

// Bounds describes a parameter that is a number and so can be learned: one of
// the equation's own, or a constant in a formula.
func (p *Problem) Bounds(name string) (Param, bool) {
	if i := p.coefficients.scalarIndex(name); i >= 0 {
		return p.coefficients.scalars[i], true
	}
	return Param{}, false
}

// Pattern returns a zero matrix in the pattern that the operators share.
func (p *Problem) Pattern() *sparse.Matrix {
	if p.Space != nil {
		return sparse.Repeat(p.Space.Zeros(), len(p.Equation.FieldNames()))
	}
	b := sparse.NewBuilder(p.Size, p.Size)
	for k := range p.Size * p.Size {
		b.Add(k/p.Size, k%p.Size, 0)
	}
	return b.Build()
}

// Uniform reports whether the parameters are the same at every place.
func (p *Problem) Uniform() bool { return !p.coefficients.varies }
