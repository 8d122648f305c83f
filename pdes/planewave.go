package pdes

import (
	"math/cmplx"

	"github.com/fieldtwin/fieldtwin/fem"
)

// Dispersion says how the plane wave exp(i k·x) grows and turns, far from any boundary: as exp(rate·t).
// An equation of the first order has one rate, which it gives twice. The rate that lasts longer comes first.
type Dispersion func(k fem.Vector) [2]complex128

// Dispersion is that of the weak form, with numbers in place of the given values of those parameters.
// It is nil unless the equation is for one field on a flat mesh, is linear, is the same at every place and
// time, and lets a uniform field rest.
func (p *Problem) Dispersion(numbers map[string]float64) (Dispersion, error) {
	form, uniform, err := p.uniformForm(numbers)
	if !uniform || err != nil {
		return nil, err
	}
	mass, one := orProduct(form.Mass), fem.Shape{Value: 1}
	if form.Load != nil && form.Load(one) != 0 && symbol(form.Stiffness, fem.Vector{}) == 0 {
		return nil, nil
	}
	return func(k fem.Vector) [2]complex128 {
		inertia := symbol(mass, k)
		stiffness := symbol(form.Stiffness, k) / inertia
		if p.Equation.Order == 1 {
			return [2]complex128{-stiffness, -stiffness}
		}
		damping := symbol(form.Damping, k) / (2 * inertia)
		root := cmplx.Sqrt(damping*damping - stiffness)
		return [2]complex128{-damping + root, -damping - root}
	}, nil
}

// symbol is a form's integrand with the plane wave for u and its conjugate for v.
func symbol(form fem.Bilinear, k fem.Vector) complex128 {
	if form == nil {
		return 0
	}
	cosine, sine := fem.Shape{Value: 1, XX: -k.X * k.X}, fem.Shape{Grad: k}
	return complex(form(cosine, cosine)+form(sine, sine), form(sine, cosine)-form(cosine, sine))
}

func (p *Problem) uniformForm(numbers map[string]float64) (form Form, uniform bool, err error) {
	if p.Space == nil || !p.Equation.Linear() || p.coefficients.varies || p.Timing != Steady || len(p.Equation.Fields) > 1 || p.Space.Mesh.Geometry != fem.Cartesian {
		return form, false, nil
	}
	inputs, err := p.coefficients.inputs(numbers)
	if err != nil {
		return form, false, err
	}
	values := p.coefficients.at(inputs, fem.Point{})
	return p.Equation.Weak(values), true, p.coefficients.check(values)
}
