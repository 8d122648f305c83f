package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "wave",
		Title:      "Waves on a string or membrane",
		Formula:    "u_tt + damping u_t = div(speed² grad u) + source",
		Order:      2,
		Dimensions: []int{1, 2},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "speed", Unit: "m/s", Doc: "the speed of the waves", Min: Tiny, Max: Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "damping", Unit: "1/s", Doc: "the rate at which energy is lost", Min: 0, Max: Huge},
			{Name: "source", Unit: "u/s²", Doc: "the force over the mass", Min: -Huge, Max: Huge},
		},
		Weak: func(p Values) Form {
			speed, damping, source := p.Get("speed"), p.Get("damping"), p.Get("source")
			return Form{
				Damping:   func(u, v fem.Shape) float64 { return damping * u.Value * v.Value },
				Stiffness: func(u, v fem.Shape) float64 { return speed * speed * u.Grad.Dot(v.Grad) },
				Load:      func(v fem.Shape) float64 { return source * v.Value },
				// A wave that leaves head on has u_t + speed ∂u/∂n = 0.
				Open: func(u, v fem.Shape, _ fem.Vector) float64 { return speed * u.Value * v.Value },
			}
		},
	})
}
