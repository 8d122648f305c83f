package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:        "beam",
		Title:       "Euler-Bernoulli beam",
		Formula:     "u_tt + damping u_t + stiffness u_xxxx = load",
		Order:       2,
		Dimensions:  []int{1},
		Element:     fem.Hermite,
		Derivatives: 2,
		Boundaries:  []BoundaryKind{BySupport, ByValue, ByFlux, BySensor},
		Params: []Param{
			{Name: "stiffness", Unit: "m⁴/s²", Doc: "the bending stiffness EI over the mass per length", Min: Tiny, Max: Huge, Required: true, Example: 0.1, Oscillatory: true},
			{Name: "damping", Unit: "1/s", Doc: "the rate at which energy is lost", Min: 0, Max: Huge},
			{Name: "load", Unit: "u/s²", Doc: "the force per length over the mass per length", Min: -Huge, Max: Huge},
		},
		Weak: func(p Values) Form {
			stiffness, damping, load := p.Get("stiffness"), p.Get("damping"), p.Get("load")
			return Form{
				Damping:   func(u, v fem.Shape) float64 { return damping * u.Value * v.Value },
				Stiffness: func(u, v fem.Shape) float64 { return stiffness * u.XX * v.XX },
				Load:      func(v fem.Shape) float64 { return load * v.Value },
			}
		},
	})
}
