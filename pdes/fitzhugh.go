package pdes

import "github.com/fieldtwin/fieldtwin/fem"

func init() {
	Register(Equation{
		Name:       "fitzhugh-nagumo",
		Title:      "Pulses and spirals in an excitable medium",
		Formula:    "u_t = div(diffusivity grad u) + excitation (u (1 − u) (u − threshold) − w) + stimulus,  w_t = recovery (u − decay w)",
		Order:      1,
		Dimensions: []int{1, 2},
		Fields:     []string{"u", "w"},
		Params: []Param{
			{Name: "diffusivity", Unit: "m²/s", Doc: "how fast the excitation spreads", Min: Tiny, Max: Huge, Required: true, Example: 0.002},
			{Name: "excitation", Unit: "1/s", Doc: "how fast the medium fires", Min: Tiny, Max: Huge, Required: true, Example: 50},
			{Name: "threshold", Unit: "1", Doc: "the u above which it fires, where 0 is rest and 1 is fully excited", Min: -1, Max: 1, Required: true, Example: 0.1},
			{Name: "recovery", Unit: "1/s", Doc: "how fast the inhibitor w builds up", Min: Tiny, Max: Huge, Required: true, Example: 0.25},
			{Name: "decay", Unit: "1", Doc: "how fast w decays, over recovery", Min: 0, Max: Huge, Required: true, Example: 2},
			{Name: "stimulus", Unit: "1/s", Doc: "the current that is applied", Min: -Huge, Max: Huge},
		},
		Coupled: func(p Values) CoupledForm {
			const fast, slow = 0, 1
			diffusivity, excitation, recovery, decay := p.Get("diffusivity"), p.Get("excitation"), p.Get("recovery"), p.Get("decay")
			rate, threshold, stimulus := p.Complex("excitation"), p.Complex("threshold"), p.Get("stimulus")
			return CoupledForm{
				Stiffness: func(u, v []fem.Shape) float64 {
					return diffusivity*u[fast].Grad.Dot(v[fast].Grad) + excitation*u[slow].Value*v[fast].Value -
						recovery*(u[fast].Value-decay*u[slow].Value)*v[slow].Value
				},
				Nonlinear: func(u, f []fem.Jet) {
					f[fast].Value = -rate * u[fast].Value * (1 - u[fast].Value) * (u[fast].Value - threshold)
				},
				Load: func(v []fem.Shape) float64 { return stimulus * v[fast].Value },
			}
		},
	})
}
