package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "fisher-kpp",
		Title:      "Fisher-KPP growth and spread",
		Formula:    "u_t = div(diffusivity grad u) + growth u (1 − u / capacity)",
		Order:      1,
		Dimensions: []int{1, 2},
		Params: []Param{
			{Name: "diffusivity", Unit: "m²/s", Doc: "how fast the population spreads", Min: Tiny, Max: Huge, Required: true, Example: 0.002},
			{Name: "growth", Unit: "1/s", Doc: "the growth rate of a sparse population", Min: 0, Max: Huge, Required: true, Example: 2},
			{Name: "capacity", Unit: "u", Doc: "the density at which growth stops", Min: Tiny, Max: Huge, Required: true, Example: 1},
		},
		Weak: func(p Values) Form {
			diffusivity, growth, crowding := p.Get("diffusivity"), p.Complex("growth"), 1/p.Complex("capacity")
			return Form{
				Stiffness: func(u, v fem.Shape) float64 { return diffusivity * u.Grad.Dot(v.Grad) },
				Nonlinear: func(u, _, _ complex128) (f, fx, fy complex128) { return -growth * u * (1 - crowding*u), 0, 0 },
			}
		},
	})
}
