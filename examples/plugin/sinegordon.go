package main

import (
	"math/cmplx"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func init() {
	pdes.Register(pdes.Equation{
		Name:       "sine-gordon",
		Title:      "A chain of pendulums",
		Formula:    "u_tt = div(speed² grad u) − gravity sin u",
		Order:      2,
		Dimensions: []int{1, 2},
		Params: []pdes.Param{
			{Name: "speed", Unit: "m/s", Doc: "the speed of short waves", Min: pdes.Tiny, Max: pdes.Huge, Required: true, Example: 1, Oscillatory: true},
			{Name: "gravity", Unit: "1/s²", Doc: "g over a pendulum's length", Min: 0, Max: pdes.Huge, Default: 1, Example: 1},
		},
		Weak: func(p pdes.Values) pdes.Form {
			speed, gravity := p.Get("speed"), p.Complex("gravity")
			return pdes.Form{
				Stiffness: func(u, v fem.Shape) float64 { return speed * speed * u.Grad.Dot(v.Grad) },
				Nonlinear: func(u, _, _ complex128) (f, fx, fy complex128) { return gravity * cmplx.Sin(u), 0, 0 },
			}
		},
	})
}
