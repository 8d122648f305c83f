package pdes

import (
	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// CheckFlux refuses an equation whose flux is not a linear form in its fields and their gradients.
func (p *Problem) CheckFlux() error {
	if p.Space == nil || p.Space.Element != fem.Linear {
		return fault.Invalid("", "%s has no flux to read", p.Equation.Name)
	}
	variables, err := p.coefficients.inputs(nil)
	if err != nil {
		return err
	}
	all, count := p.Equation.forms(p.coefficients.at(variables, p.Space.Mesh.Vertices[0])), len(p.Equation.FieldNames())
	factors := func(slope complex128) []fem.Jet {
		at, f := make([]fem.Jet, count), make([]fem.Jet, count)
		for i := range at {
			at[i] = fem.Jet{Value: 0.5, X: slope}
		}
		if term := all.blocks[0].Nonlinear; term != nil {
			f[0].Value, f[0].X, _ = term(at[0].Value, slope, 0)
		} else if all.nonlinear != nil {
			all.nonlinear(at, f)
		}
		return f
	}
	level := factors(0)
	for i, f := range factors(1) {
		if f.X != 0 || f.Value != level[i].Value {
			return fault.Invalid("", "the flux of %s is not linear in the field: write it out with u and strain, which is u_x", p.Equation.Name)
		}
	}
	return nil
}

// Flux returns the flux of a field along x at a point, given one of the fields that it depends on: what spreads, and what the flow carries.
// The function is for one goroutine at a time.
func (p *Problem) Flux(v Variables, field int, point fem.Point) func(other int, u fem.Shape) float64 {
	blocks, along := p.Equation.forms(p.coefficients.at(v.values, point)).blocks, fem.Shape{Grad: fem.Vector{X: 1}}
	return func(other int, u fem.Shape) float64 {
		stiffness := blocks[field*len(p.Equation.FieldNames())+other].Stiffness
		if stiffness == nil {
			return 0
		}
		return stiffness(along, fem.Shape{Value: 1})*u.Value - stiffness(u, along)
	}
}
