package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "advection-diffusion",
		Title:      "Transport by a flow",
		Formula:    "u_t + velocity · grad u = div(diffusivity grad u)",
		Order:      1,
		Dimensions: []int{1, 2},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Params: []Param{
			{Name: "velocity", Unit: "m/s", Doc: "the flow along x", Min: -Huge, Max: Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "diffusivity", Unit: "m²/s", Doc: "how fast the field spreads", Min: 0, Max: Huge, Required: true, Example: 0.01},
			{Name: "velocity_y", Unit: "m/s", Doc: "the flow along y", Min: -Huge, Max: Huge, Planar: true, Oscillatory: true},
		},
		Weak: func(p Values) Form {
			velocity, diffusivity := fem.Vector{X: p.Get("velocity"), Y: p.Get("velocity_y")}, p.Get("diffusivity")
			return Form{
				Stiffness: func(u, v fem.Shape) float64 { return velocity.Dot(u.Grad)*v.Value + diffusivity*u.Grad.Dot(v.Grad) },
				Edge:      Inflow(velocity),
			}
		},
	})
}

// Inflow is the edge form that goes with the term (velocity·∇u) v. Where the flow
// enters, it brings in only the boundary's flux, which keeps the problem well
// posed with no diffusion. Where it leaves, it carries the field out.
func Inflow(velocity fem.Vector) EdgeForm {
	return func(u, v fem.Shape, normal fem.Vector) float64 {
		return max(-velocity.Dot(normal), 0) * u.Value * v.Value
	}
}
