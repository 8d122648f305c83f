package pdes_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestRefusalsNameTheFieldAndCause(t *testing.T) {
	const heat, beam = `"pde":"heat","params":{"diffusivity":1}`, `"pde":"beam","params":{"stiffness":1}`
	const pair = `"pde":"custom","equation":{"fields":[{"name":"a","diffusion":"1"},{"name":"b","reaction":"a"}]}`
	rod, ring := line(4), must(fem.Interval(0, 1, 4, true))
	halves := must(fem.NewMesh([]fem.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}}, [][3]int{{0, 1, 2}, {0, 2, 3}}, map[string][][2]int{"seam": {{0, 2}}}))
	for _, c := range []struct {
		mesh               *fem.Mesh
		spec, field, cause string
	}{
		{rod, `"pde":"whirl"`, "pde", "whirl"},
		{rod, `"pde":"heat"`, "params.diffusivity", "needs diffusivity"},
		{rod, `"pde":"heat","params":{"difusivity":1}`, "params.diffusivity", "no parameter difusivity"},
		{rod, `"pde":"heat","params":{"diffusivity":-1}`, "params.diffusivity", "not -1"},
		{rod, `"pde":"heat","params":{"diffusivity":1,"colour":2}`, "params.colour", "no parameter"},
		{rod, `"pde":"heat","params":{"diffusivity":null}`, "", "null"},
		{rod, `"pde":"heat","params":{"diffusivity":[1]}`, "", "number or a formula"},
		{rod, `"pde":"heat","params":{"diffusivity":"0.5 - x"}`, "params.diffusivity", "at x = 0."},
		{rod, `"pde":"heat","params":{"diffusivity":"sqrt(-1)"}`, "params.diffusivity", "NaN"},
		{rod, `"pde":"heat","params":{"diffusivity":"1 + y"}`, "params.diffusivity", `"1 + ▸y"`},
		{rod, `"pde":"heat","params":{"diffusivity":"diffusivity"}`, "params.diffusivity", "unknown name"},
		{rod, `"pde":"heat","params":{"diffusivity":"k","k":"x"}`, "params.k", "must be a number"},
		{rod, `"pde":"heat","params":{"diffusivity":"x","x":1}`, "params.x", "reserved"},
		{rod, `"pde":"advection-diffusion","params":{"diffusivity":0,"velocity":1,"velocity_y":1}`, "params.velocity_y", "two dimensions"},
		{nil, `"pde":"oscillator","params":{"frequency":"x"}`, "params.frequency", "unknown name"},
		{square(300), `"pde":"heat","params":{"diffusivity":"` + strings.Repeat("(x+x+x+x+x)*", 45) + `1"}`, "params", "limit"},
		{nil, heat, "mesh", "needs a mesh"},
		{rod, `"pde":"oscillator","params":{"frequency":1}`, "mesh", "no mesh"},
		{nil, `"pde":"oscillator","params":{"frequency":1},"boundary":{"left":{"value":0}}`, "boundary", "no mesh"},
		{square(2), beam, "mesh", "1D"},
		{line(pdes.MaxBendingElements + 1), beam, "mesh.elements", "rounding"},
		{line(1), heat + `,"boundary":{"left":{"value":0},"right":{"value":0}}`, "mesh", "more elements"},
		{rod, heat + `,"boundary":{"top":{"value":0}}`, "boundary.top", "left, right"},
		{ring, heat + `,"boundary":{"left":{"value":0}}`, "boundary.left", "periodic"},
		{rod, heat + `,"boundary":{"left":{}}`, "boundary.left", "give one"},
		{rod, heat + `,"boundary":{"left":{"value":0,"flux":0}}`, "boundary.left", "together"},
		{rod, heat + `,"boundary":{"left":{"open":true}}`, "boundary.left.open", "heat takes no"},
		{rod, beam + `,"boundary":{"left":{"support":"glued"}}`, "boundary.left.support", "glued"},
		{rod, beam + `,"boundary":{"left":{"support":"free","value":1}}`, "boundary.left", "together"},
		{halves, `"pde":"wave","params":{"speed":1},"boundary":{"seam":{"open":true}}`, "boundary.seam.open", "through the mesh"},
		{rod, `"pde":"custom"`, "equation", "needs an equation"},
		{rod, `"pde":"custom","equation":{}`, "equation", "needs an equation"},
		{rod, heat + `,"equation":{"diffusion":"1"}`, "equation", "custom"},
		{rod, `"pde":"custom","equation":{"reaction":"rate * (u"}`, "equation.reaction", "ends too early"},
		{rod, `"pde":"custom","equation":{"reaction":"u * rat"},"params":{"rate":1}`, "equation.reaction", `"u * ▸rat"`},
		{rod, `"pde":"custom","equation":{"source":"sin(power)"}`, "equation.source", `"sin(▸power)"`},
		{rod, `"pde":"heat","params":{"diffusivity":"0,7"}`, "params.diffusivity", "such as 0.7"},
		{rod, heat + `,"boundary":{"left":{"flux":"1/t"}}`, "boundary.left.flux", "+Inf at t = 0"},
		{rod, heat + `,"boundary":{"left":{"flux":"q*u"}}`, "boundary.left.flux", `unknown name "q"`},
		{rod, heat + `,"boundary":{"left":{"transfer":-1}}`, "boundary.left.transfer", "from 0"},
		{rod, heat + `,"boundary":{"left":{"ambient":1}}`, "boundary.left.transfer", "needed"},
		{rod, heat + `,"boundary":{"left":{"unknown":true,"flux":1}}`, "boundary.left", "together"},
		{rod, heat + `,"boundary":{"left":{"valu":1}}`, "valu", "unknown field"},
		{rod, heat + `,"boundary":{"left":{"c":{"value":1}}}`, "boundary.left.c", "no field"},
		{must(rod.Revolved(fem.Radial)), heat + `,"boundary":{"left":{"flux":1}}`, "boundary.left", "radius zero"},
		{must(rod.Revolved(fem.Radial)), beam, "mesh.geometry", "no radial form"},
		{rod, pair + `,"boundary":{"left":{"value":1}}`, "boundary.left", "which of the fields"},
		{rod, pair + `,"params":{"a":1}`, "params.a", "reserved"},
		{rod, `"pde":"custom","equation":{"fields":[{"name":"a"},{"name":"a"}]}`, "equation.fields", "repeated"},
		{rod, `"pde":"custom","equation":{"fields":[{"name":"a"},{"name":"b","reaction":"u"}]}`, "equation.fields.1.reaction", `unknown name "u"`},
		{rod, `"pde":"custom","equation":{"source":"1","fields":[{"name":"a"}]}`, "equation.fields", "inside the field"},
		{rod, `"pde":"custom","equation":{"diffusion":"k"},"params":{"k":-1}`, "params.k", "from 0"},
		{rod, `"pde":"custom","equation":{"diffusion":"x - 1"}`, "equation.diffusion", "from 0"},
		{rod, `"pde":"custom","equation":{"advection_y":"1"}`, "equation.advection_y", "two dimensions"},
	} {
		_, err := problemOf(c.mesh, c.spec)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != c.field || !strings.Contains(refusal.Reason, c.cause) {
			t.Errorf("%.120s: got %v, want %s: …%s…", c.spec, err, c.field, c.cause)
		}
	}
}

func TestRegisterPanicsOnAFaultyDeclaration(t *testing.T) {
	for cause, spoil := range map[string]func(*pdes.Equation){
		"twice":    func(e *pdes.Equation) { e.Name = "heat" },
		"name":     func(e *pdes.Equation) { e.Name = "My Heat" },
		"order":    func(e *pdes.Equation) { e.Order = 3 },
		"Weak":     func(e *pdes.Equation) { e.Weak = nil },
		"element":  func(e *pdes.Equation) { e.Element = fem.Hermite },
		"Hermite":  func(e *pdes.Equation) { e.Derivatives = 2 },
		"reserved": func(e *pdes.Equation) { e.Params = []pdes.Param{{Name: "x", Max: 1}} },
		"bounds":   func(e *pdes.Equation) { e.Params = []pdes.Param{{Name: "k", Max: 1, Example: 2}} },
	} {
		t.Run(cause, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, cause) {
					t.Errorf("panicked with %q", message)
				}
			}()
			e := *must(pdes.Lookup("heat"))
			e.Name = "copy"
			spoil(&e)
			pdes.Register(e)
		})
	}
}
