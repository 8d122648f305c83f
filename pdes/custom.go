package pdes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// CustomName is the pde that takes its equation from formulas.
const CustomName = "custom"

var errNoFormulas = fault.Invalid("equation", "the pde %q needs an equation with a formula for diffusion, advection, reaction or source, or with fields", CustomName)

// Formulas is the user's own equation,
// u_t + advection·grad u = div(diffusion grad u) + reaction + source.
// Each is a formula of u, x, y, t, inputs and named parameters, and zero if left out.
type Formulas struct {
	Diffusion  string `json:"diffusion,omitempty" example:"spread"`
	Advection  string `json:"advection,omitempty"`
	AdvectionY string `json:"advection_y,omitempty"`
	Reaction   string `json:"reaction,omitempty" example:"rate * u * (1 - u^2)"`
	Source     string `json:"source,omitempty"`
	// Fields takes the place of the others for several coupled fields.
	Fields []FieldFormulas `json:"fields,omitempty"`
}

// FieldFormulas is the equation of one of several fields. Its formulas may use every field by its name.
type FieldFormulas struct {
	Name       string `json:"name" example:"c"`
	Diffusion  string `json:"diffusion,omitempty"`
	Advection  string `json:"advection,omitempty"`
	AdvectionY string `json:"advection_y,omitempty"`
	Reaction   string `json:"reaction,omitempty"`
	Source     string `json:"source,omitempty"`
}

// The places of a field's formulas.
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

// custom is the texts of Formulas, field by field.
type custom struct {
	texts  [][len(slots)]string
	listed bool // they came as a list of fields
}

// place is the field of the spec that holds a formula.
func (c *custom) place(field, slot int) string {
	if c.listed {
		return fmt.Sprintf("equation.fields.%d.%s", field, slots[slot].Name)
	}
	return "equation." + slots[slot].Name
}

// The registry's entry shows users what to write. With no formulas of its own, it makes no problem.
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
	c := &custom{listed: len(f.Fields) > 0}
	e := &Equation{
		Name:       CustomName,
		Title:      "Your own equation",
		Formula:    "u_t + advection · grad u = div(diffusion grad u) + reaction + source",
		Order:      1,
		Dimensions: []int{1, 2},
		Boundaries: []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor},
		Formulas:   &f,
		custom:     c,
	}
	single := [...]string{f.Diffusion, f.Advection, f.AdvectionY, f.Reaction, f.Source}
	switch given := single != [len(slots)]string{}; {
	case given && c.listed:
		return nil, fault.Invalid("equation.fields", "with fields, each formula goes inside the field that it belongs to")
	case given:
		c.texts = append(c.texts, single)
	case !c.listed:
		return nil, errNoFormulas
	}
	for _, field := range f.Fields {
		e.Fields = append(e.Fields, field.Name)
		c.texts = append(c.texts, [...]string{field.Diffusion, field.Advection, field.AdvectionY, field.Reaction, field.Source})
	}
	if err := e.checkFields(); err != nil {
		return nil, fault.Invalid("equation.fields", "%v", err)
	}
	if len(c.texts) == 1 {
		e.Weak = func(p Values) Form { return p.custom.weak(p.variables) }
	} else {
		e.Coupled = func(p Values) CoupledForm { return p.custom.coupled(p.variables) }
	}
	if err := c.declare(e); err != nil {
		return nil, err
	}
	if err := e.complete(); err != nil {
		return nil, fault.Invalid("equation", "%v", err)
	}
	return e, nil
}

// declare makes the names in the formulas e's parameters, and says whether it is linear.
func (c *custom) declare(e *Equation) error {
	for field, texts := range c.texts {
		for slot, text := range texts {
			text = cmp.Or(text, "0")
			names, err := formula.Names(text)
			if err != nil {
				return fault.Within(c.place(field, slot), err)
			}
			f, _ := formula.Parse(text, names) // it has just been parsed
			e.Nonlinear = e.Nonlinear || isNonlinear(f, slot, e.FieldNames())
			for _, name := range names {
				if slices.Contains(reserved, name) || slices.Contains(e.Fields, name) {
					continue
				}
				if e.paramIndex(name) < 0 {
					e.Params = append(e.Params, newConstant(name))
				}
				e.Params[e.paramIndex(name)].inherit(slots[slot], f, 0)
			}
		}
	}
	if len(e.Params) > MaxParams {
		return fault.Limit("equation", "the formulas use %d names, and the limit is %d", len(e.Params), MaxParams)
	}
	return nil
}

// isNonlinear reports whether a formula cannot go in a matrix.
func isNonlinear(f *formula.Formula, slot int, fields []string) bool {
	return f.Uses(fields...) && (slot < reactionSlot || !f.Affine(fields...))
}

// bind parses the formulas in a problem's variables.
func (c *custom) bind(into *coefficients, dim int) error {
	if c == nil {
		return errNoFormulas
	}
	p := &parsedFields{custom: c, fields: make([]parsedField, len(c.texts))}
	for field, texts := range c.texts {
		if dim < 2 && cmp.Or(texts[advectionYSlot], "0") != "0" {
			return fault.Invalid(c.place(field, advectionYSlot), "advection_y needs a mesh in two dimensions")
		}
		for slot, text := range texts {
			f, err := into.parse(cmp.Or(text, "0"), true)
			if err != nil {
				return fault.Invalid(c.place(field, slot), "%v; a parameter needs a value in params", err)
			}
			into.varies = into.varies || f.Uses("x", "y")
			p.fields[field].nonlinear[slot] = isNonlinear(f, slot, into.fields)
			p.fields[field].formulas[slot] = into.adopt(f, slots[slot], c.place(field, slot))
		}
	}
	into.custom = p
	return nil
}

// parsedFields is a custom equation in the variables of one problem.
type parsedFields struct {
	*custom
	fields []parsedField
}

type parsedField struct {
	formulas  [len(slots)]*formula.Formula
	nonlinear [len(slots)]bool
}

// all yields the formulas.
func (p *parsedFields) all(yield func(*formula.Formula) bool) {
	for _, field := range p.fields {
		for _, f := range field.formulas {
			if !yield(f) {
				return
			}
		}
	}
}

// atRest returns the values of a field's linear formulas where every field is zero.
func (f *parsedField) atRest(variables []float64) (values [len(slots)]float64) {
	for slot, nonlinear := range f.nonlinear {
		if !nonlinear {
			values[slot] = f.formulas[slot].Eval(variables)
		}
	}
	return values
}

// growth is the derivative of a field's linear reaction and source in another field.
func (f *parsedField) growth(variables []float64, other int) (growth float64) {
	for slot := reactionSlot; slot <= sourceSlot; slot++ {
		if !f.nonlinear[slot] {
			_, slope := f.formulas[slot].Tangent(variables, firstField+other, 0)
			growth += slope
		}
	}
	return growth
}

// outOfBounds returns the first formula that is out of bounds whatever the fields are, or a nil Param.
func (p *parsedFields) outOfBounds(variables []float64) (string, *Param, float64) {
	for field := range p.fields {
		for slot, value := range p.fields[field].atRest(variables) {
			if !slots[slot].allows(value) {
				return p.place(field, slot), &slots[slot], value
			}
		}
	}
	return "", nil, 0
}

// own is the linear part of a field's equation, without what the other fields add.
func (p *parsedFields) own(variables []float64, field int) Form {
	value, growth := p.fields[field].atRest(variables), p.fields[field].growth(variables, field)
	diffusion, velocity := value[diffusionSlot], fem.Vector{X: value[advectionSlot], Y: value[advectionYSlot]}
	supply := value[reactionSlot] + value[sourceSlot]
	return Form{
		Stiffness: func(u, v fem.Shape) float64 {
			return diffusion*u.Grad.Dot(v.Grad) + (velocity.Dot(u.Grad)-growth*u.Value)*v.Value
		},
		Load: func(v fem.Shape) float64 { return supply * v.Value },
		Edge: Inflow(velocity),
	}
}

func (p *parsedFields) weak(variables []float64) Form {
	form, field := p.own(variables, 0), &p.fields[0]
	if slices.Contains(field.nonlinear[:], true) {
		form.Nonlinear = func(u, ux, uy complex128) (f, fx, fy complex128) {
			factors := field.term(variables, []complex128{u}, ux, uy)
			return factors.Value, factors.X, factors.Y
		}
	}
	return form
}

func (p *parsedFields) coupled(variables []float64) CoupledForm {
	count, nonlinear := len(p.fields), false
	own, growth := make([]Form, count), make([]float64, count*count)
	for i := range p.fields {
		own[i], nonlinear = p.own(variables, i), nonlinear || slices.Contains(p.fields[i].nonlinear[:], true)
		for j := range p.fields {
			if j != i {
				growth[i*count+j] = p.fields[i].growth(variables, j)
			}
		}
	}
	form := CoupledForm{
		Stiffness: func(u, v []fem.Shape) (sum float64) {
			for i := range v {
				sum += own[i].Stiffness(u[i], v[i])
				for j := range u {
					sum -= growth[i*count+j] * u[j].Value * v[i].Value
				}
			}
			return sum
		},
		Load: func(v []fem.Shape) (sum float64) {
			for i := range v {
				sum += own[i].Load(v[i])
			}
			return sum
		},
		Edge: func(u, v []fem.Shape, normal fem.Vector) (sum float64) {
			for i := range v {
				sum += own[i].Edge(u[i], v[i], normal)
			}
			return sum
		},
	}
	if nonlinear {
		form.Nonlinear = func(u, f []fem.Jet) {
			var values [fem.MaxFields]complex128
			for i := range u {
				values[i] = u[i].Value
			}
			for i := range f {
				f[i] = p.fields[i].term(variables, values[:count], u[i].X, u[i].Y)
			}
		}
	}
	return form
}

// term is the nonlinear formulas' share of a field's weak form, given every field's value and its own gradient.
func (f *parsedField) term(variables []float64, values []complex128, ux, uy complex128) fem.Jet {
	var by [len(slots)]complex128
	for slot, nonlinear := range f.nonlinear {
		if nonlinear {
			// A root's slope is infinite at zero, where Newton's method does better with none.
			if by[slot] = f.formulas[slot].Along(variables, firstField, values); !finite(imag(by[slot])) {
				by[slot] = complex(real(by[slot]), 0)
			}
		}
	}
	return fem.Jet{
		Value: by[advectionSlot]*ux + by[advectionYSlot]*uy - by[reactionSlot] - by[sourceSlot],
		X:     by[diffusionSlot] * ux, Y: by[diffusionSlot] * uy,
	}
}
