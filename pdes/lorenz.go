package pdes

func init() {
	Register(Equation{
		Name:      "lorenz63",
		Title:     "Lorenz's convection model",
		Formula:   "x' = sigma (y − x),  y' = x (rho − z) − y,  z' = x y − beta z",
		Order:     1,
		Variables: []string{"x", "y", "z"},
		Params: []Param{
			{Name: "sigma", Unit: "1", Doc: "the Prandtl number", Min: Tiny, Max: Huge, Required: true, Example: 10},
			{Name: "rho", Unit: "1", Doc: "the Rayleigh number over its critical value", Min: 0, Max: Huge, Required: true, Example: 28},
			{Name: "beta", Unit: "1", Doc: "set by the shape of the convection cell", Min: Tiny, Max: Huge, Required: true, Example: 8.0 / 3},
		},
		Lumped: func(p Values) System {
			sigma, rho, beta := p.Complex("sigma"), p.Complex("rho"), p.Complex("beta")
			return System{Force: func(u, f []complex128) {
				x, y, z := u[0], u[1], u[2]
				f[0] = sigma * (y - x)
				f[1] = x*(rho-z) - y
				f[2] = x*y - beta*z
			}}
		},
	})
}
