package pdes

import (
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
	// Size counts the unknowns, held ones too.
	Size int
	// Params has the defaults filled in.
	Params map[string]Value
	// Held ascends by unknown.
	Held []Held
	// Edges are the unknown ones.
	Edges []Edge

	coefficients *coefficients
	outline      func() *fem.Quadrature
	crossings    []crossing
	boundary     map[string]Boundary
	outside      func() (*Outside, error)
}

// NewProblem checks a user's choices. The mesh is nil for an equation that has none.
// Refusals name a field under "params", "boundary", "mesh" or "equation".
func NewProblem(e *Equation, mesh *fem.Mesh, params map[string]Value, boundary map[string]Boundary) (*Problem, error) {
	if err := checkMesh(e, mesh, len(boundary) > 0); err != nil {
		return nil, err
	}
	p, dim := &Problem{Equation: e, Size: len(e.Variables)}, 0
	if mesh != nil {
		p.Space, dim = fem.NewSpace(mesh, e.Element), mesh.Dim
		p.Size = p.Space.Size()
	}
	if err := p.setParams(params, dim); err != nil {
		return nil, err
	}
	if mesh != nil {
		if err := p.setBoundary(boundary); err != nil {
			return nil, err
		}
		p.outline = sync.OnceValue(p.Space.Outline)
	}
	if err := p.checkValues(); err != nil {
		return nil, err
	}
	return p, nil
}

// checkValues holds the parameters to their bounds. Only those that vary with
// position need the mesh's tables, which are large, and an assembly to visit every point.
func (p *Problem) checkValues() error {
	c := p.coefficients
	inputs, err := c.inputs(nil)
	if err != nil {
		return err
	}
	if p.Space != nil && c.terms()*p.Space.Mesh.Cells() > MaxFormulaWork {
		return fault.Limit("params", "formulas of %d terms on %d cells pass the limit of %d in all: shorten them or use fewer elements", c.terms(), p.Space.Mesh.Cells(), MaxFormulaWork)
	}
	if !c.varies {
		return c.check(c.at(inputs, fem.Point{}))
	}
	_, err = p.Assemble(nil)
	return err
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
	case e.Element == fem.Hermite && mesh.Geometry != fem.Cartesian:
		return fault.Invalid("mesh.geometry", "%s has no %s form", e.Name, mesh.Geometry)
	case e.Derivatives == 2 && mesh.Cells() > MaxBendingElements:
		return fault.Limit("mesh.elements", "%s takes at most %d elements: with more, rounding outweighs what they gain", e.Name, MaxBendingElements)
	}
	return nil
}

func (p *Problem) setParams(params map[string]Value, dim int) (err error) {
	e := p.Equation
	if len(params) > MaxParams {
		return fault.Limit("params", "there are %d parameters, and the limit is %d", len(params), MaxParams)
	}
	if e.Formulas != nil {
		if err := e.custom.checkNames(params, dim); err != nil {
			return err
		}
	}
	if p.Params, err = withDefaults(e, params); err != nil {
		return err
	}
	if p.coefficients, err = newCoefficients(e, dim, p.Params); err != nil {
		return err
	}
	if e.custom != nil && (e.custom.uses("x") || e.custom.uses("y")) {
		p.coefficients.varies = true
	}
	return nil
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
		return p.Space.Zeros()
	}
	b := sparse.NewBuilder(p.Size, p.Size)
	for k := range p.Size * p.Size {
		b.Add(k/p.Size, k%p.Size, 0)
	}
	return b.Build()
}
