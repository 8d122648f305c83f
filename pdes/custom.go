package pdes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// CustomName is the pde that takes its equation from formulas.
const CustomName = "custom"

var errNoFormulas = fault.Invalid("equation", "the pde %q needs an equation with a formula for diffusion, advection, reaction or source", CustomName)

// Formulas is the user's own equation,
// u_t + advection·grad u = div(diffusion grad u) + reaction + source.
// Each is a formula of u, x, y and named parameters, and zero if left out.
type Formulas struct {
	Diffusion  string `json:"diffusion,omitempty" example:"spread"`
	Advection  string `json:"advection,omitempty"`
	AdvectionY string `json:"advection_y,omitempty"`
	Reaction   string `json:"reaction,omitempty" example:"rate * u * (1 - u^2)"`
	Source     string `json:"source,omitempty"`
}

// The places of the formulas in slots and in custom.
const (
	diffusionSlot = iota
	advectionSlot
	advectionYSlot
	reactionSlot
	sourceSlot
)

// slots declares each formula as if it were a parameter.
var slots = [...]Param{
	{Name: "diffusion", Unit: "m²/s", Min: 0, Max: Huge},
	{Name: "advection", Unit: "m/s", Min: -Huge, Max: Huge, Oscillatory: true},
	{Name: "advection_y", Unit: "m/s", Min: -Huge, Max: Huge, Oscillatory: true},
	{Name: "reaction", Unit: "u/s", Min: -Huge * Huge, Max: Huge * Huge},
	{Name: "source", Unit: "u/s", Min: -Huge * Huge, Max: Huge * Huge},
}

// custom is Formulas, parsed. Their variables are the parameters, then x, y and u.
type custom struct {
	texts  [len(slots)]string
	parsed [len(slots)]*formula.Formula
	// nonlinear marks those that cannot go in a matrix.
	nonlinear [len(slots)]bool
	u         int
}

// The registry's entry shows users what to write. With no parsed formulas, it makes no problem.
func init() {
	example, err := Custom(Formulas{Diffusion: "spread", Reaction: "rate * u * (1 - u^2)"})
	if err != nil {
		panic(err)
	}
	example.Params[0].Example, example.custom = 0.01, nil
	Register(*example)
}

// Custom builds the user's own equation. Its parameters are the names that the
// formulas use, and it is linear if they allow that.
func Custom(f Formulas) (*Equation, error) {
	if f == (Formulas{}) {
		return nil, errNoFormulas
	}
	c := &custom{texts: [...]string{f.Diffusion, f.Advection, f.AdvectionY, f.Reaction, f.Source}}
	e := &Equation{
		Name:       CustomName,
		Title:      "Your own equation",
		Formula:    "u_t + advection · grad u = div(diffusion grad u) + reaction + source",
		Order:      1,
		Dimensions: []int{1, 2},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Formulas:   &f,
		Weak:       c.weak,
		custom:     c,
	}
	if err := c.parse(e); err != nil {
		return nil, err
	}
	if err := e.complete(); err != nil {
		return nil, fault.Invalid("equation", "%v", err)
	}
	return e, nil
}

// parse reads the formulas, and declares their names as e's parameters.
func (c *custom) parse(e *Equation) (err error) {
	for i := range c.texts {
		c.texts[i] = cmp.Or(c.texts[i], "0")
		names, err := formula.Names(c.texts[i])
		if err != nil {
			return fault.Within("equation."+slots[i].Name, err)
		}
		for _, name := range names {
			if !slices.Contains(reserved, name) && e.paramIndex(name) < 0 {
				e.Params = append(e.Params, newConstant(name))
			}
		}
	}
	c.u = len(e.Params) + 2
	for i, text := range c.texts {
		if c.parsed[i], err = formula.Parse(text, append(e.paramNames(), "x", "y", "u")); err != nil {
			return fault.Within("equation."+slots[i].Name, err)
		}
		f := c.parsed[i]
		c.nonlinear[i] = f.Uses("u") && (i < reactionSlot || !f.Affine("u"))
		for k := range e.Params {
			if f.Uses(e.Params[k].Name) {
				e.Params[k].inherit(slots[i], f)
			}
		}
	}
	return nil
}

// checkNames points at a name in the formulas that neither params nor the mesh supplies.
func (c *custom) checkNames(params map[string]Value, dim int) error {
	if c == nil {
		return errNoFormulas
	}
	if dim < 2 && c.texts[advectionYSlot] != "0" {
		return fault.Invalid("equation.advection_y", "advection_y needs a mesh in two dimensions")
	}
	known := slices.Concat([]string{"u", "x", "y"}[:1+dim], slices.Sorted(maps.Keys(params)))
	for i, text := range c.texts {
		if _, err := formula.Parse(text, known); err != nil {
			return fault.Invalid("equation."+slots[i].Name, "%v; a parameter needs a value in params", err)
		}
	}
	return nil
}

func (c *custom) uses(name string) bool {
	return slices.ContainsFunc(c.parsed[:], func(f *formula.Formula) bool { return f.Uses(name) })
}

// linearPart returns a formula's value at u = 0 and its slope in u, or zeros if it is nonlinear.
func (c *custom) linearPart(slot int, p Values) (value, slope float64) {
	if c.nonlinear[slot] {
		return 0, 0
	}
	return c.parsed[slot].Tangent(p.numbers, c.u, 0)
}

// outOfBounds returns the first formula that is out of bounds whatever u is, or nil.
func (c *custom) outOfBounds(p Values) (*Param, float64) {
	for i := range slots {
		if value, _ := c.linearPart(i, p); !slots[i].allows(value) {
			return &slots[i], value
		}
	}
	return nil, 0
}

func (c *custom) weak(p Values) Form {
	var value, slope [len(slots)]float64
	for i := range slots {
		value[i], slope[i] = c.linearPart(i, p)
	}
	diffusion, velocity := value[diffusionSlot], fem.Vector{X: value[advectionSlot], Y: value[advectionYSlot]}
	growth, supply := slope[reactionSlot]+slope[sourceSlot], value[reactionSlot]+value[sourceSlot]
	form := Form{
		Stiffness: func(u, v fem.Shape) float64 {
			return diffusion*u.Grad.Dot(v.Grad) + (velocity.Dot(u.Grad)-growth*u.Value)*v.Value
		},
		Load: func(v fem.Shape) float64 { return supply * v.Value },
		Edge: Inflow(velocity),
	}
	if slices.Contains(c.nonlinear[:], true) {
		form.Nonlinear = func(u, ux, uy complex128) (f, fx, fy complex128) { return c.term(p.numbers, u, ux, uy) }
	}
	return form
}

// term is the nonlinear formulas' share of the weak form.
func (c *custom) term(numbers []float64, u, ux, uy complex128) (f, fx, fy complex128) {
	var by [len(slots)]complex128
	for i, nonlinear := range c.nonlinear {
		if nonlinear {
			value, slope := c.parsed[i].Tangent(numbers, c.u, real(u))
			// A root's slope is infinite at zero, where Newton's method does better with none.
			if !finite(slope) {
				slope = 0
			}
			by[i] = complex(value, slope*imag(u))
		}
	}
	return by[advectionSlot]*ux + by[advectionYSlot]*uy - by[reactionSlot] - by[sourceSlot], by[diffusionSlot] * ux, by[diffusionSlot] * uy
}
