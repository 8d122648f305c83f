package pdes

import (
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
)

func init() {
	Register(Equation{
		Name:       "elasticity",
		Title:      "An elastic plate, loaded in its plane",
		Formula:    "d_tt + damping d_t = div(stress) + load, for the displacement d = (u, v) in plane stress",
		Order:      2,
		Dimensions: []int{2},
		Fields:     []string{"u", "v"},
		Flat:       true,
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "modulus", Unit: "m²/s²", Doc: "Young's modulus over the density", Min: Tiny, Max: Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "poisson", Unit: "1", Doc: "Poisson's ratio", Min: -0.99, Max: 0.99, Required: true, Example: 0.3},
			{Name: "damping", Unit: "1/s", Doc: "the rate at which energy is lost", Min: 0, Max: Huge},
			{Name: "load", Unit: "m/s²", Doc: "the force along x, over the mass", Min: -Huge, Max: Huge},
			{Name: "load_y", Unit: "m/s²", Doc: "the force along y, over the mass", Min: -Huge, Max: Huge},
		},
		Coupled: func(p Values) CoupledForm {
			poisson, damping, load := p.Get("poisson"), p.Get("damping"), fem.Vector{X: p.Get("load"), Y: p.Get("load_y")}
			stretch, shear := p.Get("modulus")/(1-poisson*poisson), p.Get("modulus")/(2+2*poisson)
			vector := func(d []fem.Shape) fem.Vector { return fem.Vector{X: d[0].Value, Y: d[1].Value} }
			strain := func(d []fem.Shape) (xx, yy, xy float64) { return d[0].Grad.X, d[1].Grad.Y, d[0].Grad.Y + d[1].Grad.X }
			return CoupledForm{
				Damping: func(u, v []fem.Shape) float64 { return damping * vector(u).Dot(vector(v)) },
				Stiffness: func(u, v []fem.Shape) float64 {
					xx, yy, xy := strain(u)
					testXX, testYY, testXY := strain(v)
					return stretch*((xx+poisson*yy)*testXX+(yy+poisson*xx)*testYY) + shear*xy*testXY
				},
				Load: func(v []fem.Shape) float64 { return load.Dot(vector(v)) },
				// Pressure and shear waves that meet the edge head on leave at their own speeds.
				Open: func(u, v []fem.Shape, normal fem.Vector) float64 {
					across := vector(u).Dot(normal) * vector(v).Dot(normal)
					return math.Sqrt(stretch)*across + math.Sqrt(shear)*(vector(u).Dot(vector(v))-across)
				},
			}
		},
	})
}
