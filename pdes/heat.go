package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "heat",
		Title:      "Heat conduction",
		Formula:    "u_t = div(diffusivity grad u) − loss (u − ambient) + source",
		Order:      1,
		Dimensions: []int{1, 2},
		Params: []Param{
			{Name: "diffusivity", Unit: "m²/s", Doc: "how fast the field spreads", Min: Tiny, Max: Huge, Required: true, Example: 0.01},
			{Name: "loss", Unit: "1/s", Doc: "the rate of exchange with the surroundings", Min: 0, Max: Huge},
			{Name: "ambient", Unit: "u", Doc: "the field's value in the surroundings", Min: -Huge, Max: Huge},
			{Name: "source", Unit: "u/s", Doc: "the rate of heating", Min: -Huge, Max: Huge},
		},
		Weak: func(p Values) Form {
			diffusivity, loss := p.Get("diffusivity"), p.Get("loss")
			supply := loss*p.Get("ambient") + p.Get("source")
			return Form{
				Stiffness: func(u, v fem.Shape) float64 { return diffusivity*u.Grad.Dot(v.Grad) + loss*u.Value*v.Value },
				Load:      func(v fem.Shape) float64 { return supply * v.Value },
			}
		},
	})
}
