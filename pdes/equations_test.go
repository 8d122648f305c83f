package pdes_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
	"github.com/fieldtwin/fieldtwin/pdes/pdestest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// problemOf reads a problem as a job spec writes it.
func problemOf(mesh *fem.Mesh, text string) (*pdes.Problem, error) {
	var spec struct {
		PDE      string
		Equation *pdes.Formulas
		Params   map[string]pdes.Value
		Boundary map[string]pdes.Boundary
	}
	if err := json.Unmarshal([]byte("{"+text+"}"), &spec); err != nil {
		return nil, err
	}
	e, err := pdes.Resolve(spec.PDE, spec.Equation)
	if err != nil {
		return nil, err
	}
	return pdes.NewProblem(e, mesh, spec.Params, spec.Boundary)
}

func line(elements int) *fem.Mesh   { return must(fem.Interval(0, 1, elements, false)) }
func square(elements int) *fem.Mesh { return must(fem.Rectangle(0, 0, 1, 1, elements, elements)) }

// steady solves A u = B with the held unknowns at their values, and reads u at the points.
func steady(p *pdes.Problem, numbers map[string]float64, points ...fem.Point) []float64 {
	o := must(p.Assemble(numbers))
	for _, h := range p.Held {
		_, row := o.A.Row(h.Unknown)
		clear(row)
		o.A.Values[o.A.Find(h.Unknown, h.Unknown)], o.B[h.Unknown] = 1, h.Value
	}
	lu := sparse.Analyze(o.A).NewLU()
	if err := lu.Factor(o.A.Values); err != nil {
		panic(err)
	}
	lu.Solve(o.B, 1)
	values := make([]float64, len(points))
	must(p.Space.Interpolate(points, 0)).Mul(values, o.B, 1)
	return values
}

func TestEveryEquationConforms(t *testing.T) {
	for _, e := range pdes.All() {
		t.Run(e.Name, func(t *testing.T) { pdestest.Run(t, e.Name) })
	}
}

func TestSteadyStates(t *testing.T) {
	for name, c := range map[string]struct {
		mesh            *fem.Mesh
		spec            string
		at              fem.Point
		want, tolerance float64
	}{
		"flux flows in at the right": {line(4), `"pde":"heat","params":{"diffusivity":2},"boundary":{"left":{"value":1},"right":{"flux":3}}`, fem.Point{1}, 2.5, 1e-12},
		"flux flows in at the left":  {line(4), `"pde":"wave","params":{"speed":2},"boundary":{"left":{"flux":3},"right":{"value":0}}`, fem.Point{0}, 0.75, 1e-12},
		"flux along an edge":         {square(5), `"pde":"heat","params":{"diffusivity":2},"boundary":{"bottom":{"value":0},"top":{"flux":3}}`, fem.Point{0.3, 0.5}, 0.75, 1e-12},
		"a cooling fin":              {line(200), `"pde":"heat","params":{"diffusivity":1,"loss":4,"ambient":20},"boundary":{"left":{"value":30}}`, fem.Point{1}, 20 + 10/math.Cosh(2), 1e-4},
		"two materials": {square(8), `"pde":"heat","params":{"diffusivity":"x < 0.5 ? soft : hard","soft":1e-8,"hard":3e-8},"boundary":{"left":{"value":0},"right":{"value":1}}`,
			fem.Point{0.5, 0.4}, 0.75, 1e-12},
		"a flow carries its inflow":  {line(9), `"pde":"advection-diffusion","params":{"velocity":-2,"diffusivity":0.1},"boundary":{"left":{"open":true},"right":{"flux":3}}`, fem.Point{0.1}, 1.5, 1e-12},
		"a loaded span":              {line(4), `"pde":"beam","params":{"stiffness":1e8,"load":384e8},"boundary":{"left":{"support":"pinned"},"right":{"value":0}}`, fem.Point{0.5}, 5, 1e-10},
		"a force on a cantilever":    {line(3), `"pde":"beam","params":{"stiffness":2},"boundary":{"left":{"support":"clamped","value":1},"right":{"support":"free","flux":12}}`, fem.Point{0.5}, 1.625, 1e-10},
		"a corner takes the average": {square(2), `"pde":"heat","params":{"diffusivity":1},"boundary":{"left":{"value":1},"top":{"value":3},"bottom":{"sensor":"T"}}`, fem.Point{0, 1}, 2, 0},
		"a value overrides a sensor": {square(2), `"pde":"heat","params":{"diffusivity":1},"boundary":{"left":{"value":1},"top":{"sensor":"S"},"bottom":{"sensor":"T"}}`, fem.Point{0, 1}, 1, 0},
	} {
		if got := steady(must(problemOf(c.mesh, c.spec)), nil, c.at)[0]; !(math.Abs(got-c.want) <= c.tolerance) {
			t.Errorf("%s: %g, want %g", name, got, c.want)
		}
	}
}

func TestBeamFrequencies(t *testing.T) {
	// The roots βL of cos·cosh = ±1, tan = tanh and sin = 0. The angular frequency is β²√stiffness.
	for supports, roots := range map[[2]string][]float64{
		{"clamped", "free"}:    {1.87510407, 4.69409113, 7.85475744},
		{"clamped", "clamped"}: {4.73004074, 7.85320462, 10.99560784},
		{"free", "free"}:       {4.73004074, 7.85320462, 10.99560784},
		{"pinned", "clamped"}:  {3.92660231, 7.06858275, 10.21017612},
		{"pinned", "pinned"}:   {math.Pi, 2 * math.Pi, 3 * math.Pi},
	} {
		for length, stiffness := range map[float64]float64{2e-4: 1e-8, 40: 1e8} {
			spec := fmt.Sprintf(`"pde":"beam","params":{"stiffness":%g},"boundary":{"left":{"support":%q},"right":{"support":%q}}`, stiffness, supports[0], supports[1])
			p := must(problemOf(must(fem.Interval(0, length, 24, false)), spec))
			var found []float64
			for _, rate := range pdestest.Rates(p, must(p.Assemble(nil))) {
				if root := length * math.Sqrt(imag(rate)/math.Sqrt(stiffness)); root > 0.5 {
					found = append(found, root)
				}
			}
			if slices.Sort(found); !floats.EqualApprox(found[:3], roots, 2e-5) {
				t.Errorf("%v, length %g: %v, want %v", supports, length, found[:3], roots)
			}
		}
	}
}

// Whatever the ends and the signs, the linear part must not gain energy: A + Aᵀ ≥ 0.
func TestTransportOnAnIntervalLetsNoEnergyIn(t *testing.T) {
	for _, physics := range []string{
		`"pde":"kdv","params":{"nonlinearity":1,"dispersion":0.01,"speed":%g}`,
		`"pde":"kdv","params":{"nonlinearity":1,"dispersion":-0.01,"speed":%g}`,
		`"pde":"advection-diffusion","params":{"diffusivity":0,"velocity":%g}`,
	} {
		for _, ends := range []string{``, `"left":{"value":0}`, `"left":{"open":true},"right":{"sensor":"a"}`, `"left":{"value":0},"right":{"value":0}`} {
			for _, speed := range []float64{-1, 1} {
				p := must(problemOf(line(12), fmt.Sprintf(physics, speed)+`,"boundary":{`+ends+`}`))
				o := must(p.Assemble(nil))
				floats.Add(o.A.Values, o.A.Transposed().Values)
				for _, rate := range pdestest.Rates(p, o) {
					if !(real(rate) < 1e-9) {
						t.Errorf("%s, speed %g, ends {%s}: energy grows at %g", physics, speed, ends, real(rate))
					}
				}
			}
		}
	}
}

func TestFormulaConstantsCanBeLearned(t *testing.T) {
	p := must(problemOf(line(8), `"pde":"wave","params":{"speed":"x < 0.5 ? slow : 2*half","slow":1,"half":1},"boundary":{"left":{"value":0},"right":{"value":1}}`))
	if got := steady(p, map[string]float64{"slow": 6}, fem.Point{0.5})[0]; math.Abs(got-0.1) > 1e-12 {
		t.Errorf("the middle is at %g, want 0.1", got)
	}
	slow, _ := p.Bounds("slow")
	half, _ := p.Bounds("half")
	if _, learnable := p.Bounds("speed"); learnable || slow.Min != pdes.Tiny || slow.Unit != "m/s" || half.Min <= 0 || !half.Oscillatory {
		t.Errorf("speed learnable: %v, slow: %+v, half: %+v", learnable, slow, half)
	}
	for _, numbers := range []map[string]float64{{"half": -1}, {"slow": math.NaN()}, {"speed": 1}} {
		if _, err := p.Assemble(numbers); err == nil {
			t.Errorf("%v was accepted", numbers)
		}
	}
	if got := string(must(json.Marshal(p.Params))); got != `{"damping":0,"half":1,"slow":1,"source":0,"speed":"x \u003c 0.5 ? slow : 2*half"}` {
		t.Errorf("the resolved parameters are %s", got)
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, c := range []struct {
		name string
		mesh *fem.Mesh
		spec string
	}{
		{"kdv", must(fem.Interval(0, 2, 64, true)), `"pde":"kdv","params":{"nonlinearity":1,"dispersion":0.004}`},
		{"heat", line(64), `"pde":"heat","params":{"diffusivity":1}`},
		{"formula", line(64), `"pde":"heat","params":{"diffusivity":"1+x"}`},
		{"fisher2D", square(316), `"pde":"fisher-kpp","params":{"diffusivity":1,"growth":1,"capacity":1}`},
	} {
		p := must(problemOf(c.mesh, c.spec))
		b.Run(c.name+"/assemble", func(b *testing.B) {
			for b.Loop() {
				must(p.Assemble(nil))
			}
		})
		if o := must(p.Assemble(nil)); o.Nonlinear != nil {
			u, term, jacobian := slices.Repeat([]float64{0.5}, p.Size), make([]float64, p.Size), p.Pattern().Values
			b.Run(c.name+"/jacobian", func(b *testing.B) {
				for b.Loop() {
					o.Nonlinear.Eval(u, term, jacobian)
				}
			})
			b.Run(c.name+"/term", func(b *testing.B) {
				for b.Loop() {
					o.Nonlinear.Eval(u, term, nil)
				}
			})
		}
	}
}
