package pdes

import "math"

func init() {
	Register(Equation{
		Name:      "oscillator",
		Title:     "Damped oscillator",
		Formula:   "u'' + damping u' + (2π frequency)² u = source",
		Order:     2,
		Variables: []string{"u"},
		Params: []Param{
			{Name: "frequency", Unit: "Hz", Doc: "the frequency without damping", Min: Tiny, Max: Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "damping", Unit: "1/s", Doc: "the rate at which energy is lost", Min: 0, Max: Huge},
			{Name: "source", Unit: "u/s²", Doc: "the force over the mass", Min: -Huge, Max: Huge},
		},
		Lumped: func(p Values) System {
			angular := 2 * math.Pi * p.Get("frequency")
			return System{
				Damping:   [][]float64{{p.Get("damping")}},
				Stiffness: [][]float64{{angular * angular}},
				Load:      []float64{p.Get("source")},
			}
		},
	})
}
