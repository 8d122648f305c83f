package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "two-region",
		Title:      "Transport through water that flows and water that stands",
		Formula:    "mobile c_t + velocity · grad c = div(diffusivity grad c) − exchange (c − s),  (1 − mobile) s_t = exchange (c − s)",
		Order:      1,
		Dimensions: []int{1, 2},
		Fields:     []string{"c", "s"},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "velocity", Unit: "m/s", Doc: "the flow along x, averaged over all the water", Min: -Huge, Max: Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "diffusivity", Unit: "m²/s", Doc: "the dispersion, averaged over all the water", Min: Tiny, Max: Huge, Required: true, Example: 0.02},
			{Name: "mobile", Unit: "1", Doc: "the share of the water that flows", Min: 1e-4, Max: 1 - 1e-4, Required: true, Example: 0.7},
			{Name: "exchange", Unit: "1/s", Doc: "the rate of exchange between the two", Min: Tiny, Max: Huge, Required: true, Example: 1},
			{Name: "velocity_y", Unit: "m/s", Doc: "the flow along y", Min: -Huge, Max: Huge, Planar: true, Oscillatory: true},
		},
		Coupled: func(p Values) CoupledForm {
			const c, s = 0, 1
			velocity, diffusivity := fem.Vector{X: p.Get("velocity"), Y: p.Get("velocity_y")}, p.Get("diffusivity")
			mobile, exchange, inflow := p.Get("mobile"), p.Get("exchange"), Inflow(velocity)
			return CoupledForm{
				Mass: func(u, v []fem.Shape) float64 {
					return mobile*u[c].Value*v[c].Value + (1-mobile)*u[s].Value*v[s].Value
				},
				Stiffness: func(u, v []fem.Shape) float64 {
					return velocity.Dot(u[c].Grad)*v[c].Value + diffusivity*u[c].Grad.Dot(v[c].Grad) +
						exchange*(u[c].Value-u[s].Value)*(v[c].Value-v[s].Value)
				},
				Edge: func(u, v []fem.Shape, normal fem.Vector) float64 { return inflow(u[c], v[c], normal) },
			}
		},
	})
}
