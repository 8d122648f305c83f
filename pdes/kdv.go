package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "kdv",
		Title:      "Korteweg-de Vries shallow-water waves",
		Formula:    "u_t + speed u_x + nonlinearity u u_x + dispersion u_xxx = 0",
		Order:      1,
		Dimensions: []int{1},
		Element:    fem.Hermite,
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "nonlinearity", Unit: "m/(s u)", Doc: "how much faster a taller wave runs", Min: -Huge, Max: Huge, Required: true, Example: 1},
			{Name: "dispersion", Unit: "m³/s", Doc: "how much a shorter wave lags", Min: -Huge, Max: Huge, Required: true, Example: 0.001},
			{Name: "speed", Unit: "m/s", Doc: "the speed of long, low waves", Min: -Huge, Max: Huge, Oscillatory: true},
		},
		Weak: func(p Values) Form {
			speed, dispersion, nonlinearity := p.Get("speed"), p.Get("dispersion"), p.Complex("nonlinearity")
			inflow := Inflow(fem.Vector{X: speed})
			return Form{
				Stiffness: func(u, v fem.Shape) float64 { return speed*u.Grad.X*v.Value - dispersion*u.XX*v.Grad.X },
				Nonlinear: func(u, ux, _ complex128) (f, fx, fy complex128) { return nonlinearity * u * ux, 0, 0 },
				// Three derivatives need a third condition. Short waves run against the sign of
				// the dispersion, and u_x = 0 at the end they come from lets no energy in.
				Edge: func(u, v fem.Shape, normal fem.Vector) float64 {
					return inflow(u, v, normal) + max(dispersion*normal.X, 0)*u.Grad.X*v.Grad.X
				},
			}
		},
	})
}
