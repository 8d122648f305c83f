package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "burgers",
		Title:      "Viscous Burgers flow",
		Formula:    "u_t + u u_x = viscosity u_xx",
		Order:      1,
		Dimensions: []int{1},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "viscosity", Unit: "m²/s", Doc: "the kinematic viscosity, which sets a shock's width", Min: Tiny, Max: Huge, Required: true, Example: 0.02},
		},
		Weak: func(p Values) Form {
			viscosity := p.Get("viscosity")
			return Form{
				Stiffness: func(u, v fem.Shape) float64 { return viscosity * u.Grad.X * v.Grad.X },
				Nonlinear: func(u, ux, _ complex128) (f, fx, fy complex128) { return u * ux, 0, 0 },
			}
		},
	})
}
