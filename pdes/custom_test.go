package pdes_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
	"github.com/fieldtwin/fieldtwin/pdes/pdestest"
)

// residual returns A u + N(u) − B at a fixed field, followed by its Jacobian.
func residual(p *pdes.Problem) []float64 {
	o := must(p.Assemble(nil))
	u := p.Space.Project(func(p fem.Point) float64 { return 0.5 + 0.3*math.Sin(5*p[0]+3*p[1]) })
	result, term, jacobian := make([]float64, p.Size), make([]float64, p.Size), p.Pattern().Values
	if o.Nonlinear != nil {
		o.Nonlinear.Eval(u, term, jacobian)
	}
	o.A.Mul(result, u, 1)
	floats.Add(result, term)
	floats.Sub(result, o.B)
	floats.Add(jacobian, o.A.Values)
	return append(append(result, jacobian...), o.M.Values...)
}

func TestFormulasEqualThePlugins(t *testing.T) {
	const boundary = `,"boundary":{"left":{"flux":0.4},"right":{"value":1}}`
	for _, c := range []struct {
		mesh           *fem.Mesh
		plugin, custom string
	}{
		{line(7), `"pde":"heat","params":{"diffusivity":0.3,"loss":2,"ambient":5,"source":"sin(x)"}`,
			`"equation":{"diffusion":"k","reaction":"-h*(u - 5)","source":"sin(x)"},"params":{"k":0.3,"h":2}`},
		{square(4), `"pde":"heat","params":{"diffusivity":"1 + x*y"}`, `"equation":{"diffusion":"k"},"params":{"k":"1 + x*y"}`},
		{square(4), `"pde":"advection-diffusion","params":{"velocity":"y","velocity_y":"-x","diffusivity":0.1}`,
			`"equation":{"diffusion":"0.1","advection":"y","advection_y":"-x"}`},
		{line(7), `"pde":"burgers","params":{"viscosity":0.1}`, `"equation":{"diffusion":"0.1","advection":"u"}`},
		{square(4), `"pde":"fisher-kpp","params":{"diffusivity":0.1,"growth":"2+y","capacity":3}`,
			`"equation":{"diffusion":"0.1","reaction":"(2+y)*u*(1 - u/K)"},"params":{"K":3}`},
	} {
		plugin, custom := must(problemOf(c.mesh, c.plugin+boundary)), must(problemOf(c.mesh, `"pde":"custom",`+c.custom+boundary))
		if custom.Equation.Linear() != plugin.Equation.Linear() {
			t.Errorf("%s: linear is %v", c.custom, custom.Equation.Linear())
		}
		if !floats.EqualApprox(residual(custom), residual(plugin), 1e-13) {
			t.Errorf("%s differs from %s", c.custom, c.plugin)
		}
	}
}

func TestSeveralFieldsConform(t *testing.T) {
	e := must(pdes.Custom(pdes.Formulas{Fields: []pdes.FieldFormulas{
		{Name: "a", Diffusion: "k*(1 + b^2)", Advection: "b", Reaction: "-rate*a*b"},
		{Name: "b", Diffusion: "k", AdvectionY: "a*x", Reaction: "a - b", Source: "sin(a)"},
	}}))
	for _, err := range pdestest.Check(e, 2) {
		t.Error(err)
	}
}

func TestFormulasMayAllDependOnTheField(t *testing.T) {
	e := must(pdes.Custom(pdes.Formulas{Diffusion: "k*u^1.5", Advection: "sqrt(u) + x", AdvectionY: "u > 0 ? u*y : 0", Reaction: "exp(-heat/u)", Source: "log(u)"}))
	for _, err := range pdestest.Check(e, 2) {
		t.Error(err)
	}
}
