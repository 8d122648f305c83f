package pdes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// MaxParams is the most parameters that a problem may have, the constants of its formulas included.
const MaxParams = 64

// coefficients turns a user's numbers and formulas into the parameters' values at any point and time.
type coefficients struct {
	scope
	equation *Equation
	start    float64
	scalars  []Param            // those given as numbers: the equation's own, and the formulas' constants
	given    []float64          // their values
	used     []bool             // whether anything uses them
	sources  []*formula.Formula // for each of the equation's parameters
	custom   *parsedFields
	varies   bool // with position
	shaping  shaping
}

// withDefaults completes params, and refuses it if a required one is missing. A parameter with the name of an input follows it.
func withDefaults(e *Equation, params map[string]Value, inputs []Input) (map[string]Value, error) {
	filled := map[string]Value{}
	maps.Copy(filled, params)
	for _, p := range e.Params {
		switch _, given := filled[p.Name]; {
		case given:
		case slices.ContainsFunc(inputs, func(in Input) bool { return in.Name == p.Name }):
			filled[p.Name] = Value{Formula: p.Name}
		case !p.Required:
			filled[p.Name] = Value{Number: p.Default}
		case e.custom == nil: // a custom equation's is pointed out in its formula
			return nil, fault.Invalid("params."+p.Name, "%s needs %s (%s), such as %g%s", e.Name, p.Name, p.Unit, p.Example, strangers(e, params))
		}
	}
	return filled, nil
}

// strangers points out names that may be misspellings of a missing parameter.
func strangers(e *Equation, params map[string]Value) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(params)), func(name string) bool { return e.paramIndex(name) >= 0 })
	if len(names) == 0 {
		return ""
	}
	return "; it has no parameter " + strings.Join(names, " or ")
}

func newCoefficients(e *Equation, dim int, params map[string]Value, setup Setup) (*coefficients, error) {
	c := &coefficients{equation: e, start: setup.Start}
	c.scope = scope{variables: []string{"x", "y", "t"}, fields: e.FieldNames(), inputs: setup.Inputs, mapped: setup.Mapped}
	clear(c.variables[dim:timeVariable])
	c.variables = append(c.variables, c.fields...)
	for _, in := range setup.Inputs {
		if value, given := params[in.Name]; given && value.Formula != in.Name {
			return nil, fault.Invalid("params."+in.Name, "%s is also the name of an input: rename one, or leave it out of params to have it follow the input", in.Name)
		} else if slices.Contains(c.variables, in.Name) {
			return nil, fault.Invalid("", "the input %q has the name of a field, or of another input: rename it", in.Name)
		} else if err := in.check(); err != nil {
			return nil, err
		}
		c.variables = append(c.variables, in.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if err := c.declare(name, params[name]); err != nil {
			return nil, fault.Within("params."+name, err)
		}
	}
	defined := map[string]*formula.Formula{}
	for _, p := range e.Params {
		value := params[p.Name]
		if p.Planar && dim < 2 && value != (Value{Number: p.Default}) {
			return nil, fault.Invalid("params."+p.Name, "%s needs a mesh in two dimensions", p.Name)
		}
		source := formula.Constant(p.Example) // of a custom equation's that is missing
		if i := c.scalarIndex(p.Name); i >= 0 {
			source = formula.Variable(c.variables, c.firstScalar()+i)
		} else if value.IsFormula() {
			var err error
			if source, err = c.parse(value.Formula, false); err != nil {
				return nil, fault.Within("params."+p.Name, err)
			}
			if !slices.Contains(c.moving(), p.Name) {
				defined[p.Name] = source
			}
			c.varies = c.varies || source.Uses("x", "y")
			source = c.adopt(source, p, "params."+p.Name)
		}
		c.sources = append(c.sources, source)
	}
	c.defined = defined
	return c, nil
}

// declare adds a parameter that is a number to the variables.
func (c *coefficients) declare(name string, value Value) error {
	own := c.equation.paramIndex(name)
	switch {
	case slices.Contains(reserved, name), slices.Contains(c.equation.Fields, name):
		return fault.Invalid("", "the name %s is reserved: choose another", name)
	case value.IsFormula() && own < 0:
		if _, err := formula.Names(value.Formula); err != nil {
			return err
		}
		return fault.Invalid("", "%s; a formula's constant must be a number", c.equation.lacks(name))
	case value.IsFormula():
		return nil
	}
	p := newConstant(name)
	if own >= 0 {
		p = c.equation.Params[own]
	}
	c.variables, c.scalars, c.given, c.used = append(c.variables, name), append(c.scalars, p), append(c.given, value.Number), append(c.used, own >= 0)
	return nil
}

// adopt notes the constants that a formula for owner uses, and returns it with its parts separated.
func (c *coefficients) adopt(f *formula.Formula, owner Param, field string) *formula.Formula {
	for i := range c.scalars {
		if p := &c.scalars[i]; f.Uses(p.Name) {
			if c.used[i] = true; c.equation.custom != nil || c.equation.paramIndex(p.Name) < 0 {
				p.inherit(owner, f, c.given[i])
			}
		}
	}
	return c.separated(f, field)
}

func (c *coefficients) checkUsed(setup Setup) error {
	for i, p := range c.scalars {
		if !c.used[i] && !setup.Checked && !slices.Contains(setup.Elsewhere, p.Name) {
			return fault.Invalid("params."+p.Name, "%s, and no formula uses it", c.equation.lacks(p.Name))
		}
	}
	return nil
}

func (e *Equation) lacks(name string) string {
	return fmt.Sprintf("%s has no parameter %q (it has %s)", e.Name, name, strings.Join(e.paramNames(), ", "))
}

func newConstant(name string) Param {
	return Param{Name: name, Doc: "a constant in a formula", Min: -Huge * Huge, Max: Huge * Huge, Required: true, Example: 1}
}

// inherit tells a constant what follows from its use in the formula for owner. One that stands for the whole
// parameter, in some region, has its unit and bounds. A positive factor of what cannot be negative stays positive.
func (p *Param) inherit(owner Param, f *formula.Formula, given float64) {
	p.Oscillatory = p.Oscillatory || owner.Oscillatory
	if f.Yields(p.Name) {
		p.Min, p.Max = max(p.Min, owner.Min), min(p.Max, owner.Max)
		if p.Unit == "" {
			p.Unit = owner.Unit
		}
	} else if f.HasFactor(p.Name) && owner.Min >= 0 && given > Tiny*Tiny {
		p.Min = max(p.Min, min(owner.Min, Tiny*Tiny))
	}
}

func (c *coefficients) scalarIndex(name string) int {
	return slices.IndexFunc(c.scalars, func(p Param) bool { return p.Name == name })
}

// inputs returns the variables' values at the start, after overrides.
func (c *coefficients) inputs(overrides map[string]float64) ([]float64, error) {
	values := make([]float64, len(c.variables))
	scalars := values[c.firstScalar():]
	copy(scalars, c.given)
	for name, value := range overrides {
		i := c.scalarIndex(name)
		if i < 0 {
			return nil, fault.Invalid("params."+name, "%q is not a parameter that was given as a number", name)
		}
		scalars[i] = value
	}
	for i := range c.scalars {
		if p := &c.scalars[i]; !p.allows(scalars[i]) {
			return nil, fault.Invalid("params."+p.Name, "%s must be from %g to %g, not %g", p.Name, p.Min, p.Max, scalars[i])
		}
	}
	c.setTime(values, c.start)
	return values, nil
}

// at evaluates the parameters at a point.
func (c *coefficients) at(values []float64, point fem.Point) Values {
	values = c.shaping.at(values, point)
	copy(values, point[:])
	v := Values{params: c.equation.Params, custom: c.custom}
	both := make([]float64, len(c.sources)+len(values))
	v.numbers, v.variables = both[:len(c.sources)], both[len(c.sources):]
	copy(v.variables, values)
	for i, source := range c.sources {
		v.numbers[i] = source.Eval(values)
	}
	return v
}

// check refuses values that formulas have taken out of bounds.
func (c *coefficients) check(v Values) error {
	for i := range v.params {
		if p := &v.params[i]; !p.allows(v.numbers[i]) {
			return c.outOfBounds("params."+p.Name, p, v.numbers[i], v.variables)
		}
	}
	if c.custom != nil {
		if field, p, value := c.custom.outOfBounds(v.variables); p != nil {
			return c.outOfBounds(field, p, value, v.variables)
		}
	}
	return nil
}

func (c *coefficients) outOfBounds(field string, p *Param, value float64, variables []float64) error {
	return fault.Invalid(field, "%s must be from %g to %g, but its formula gives %g%s", p.Name, p.Min, p.Max, value, c.where(variables, c.varies))
}

// terms is the cost of evaluating every formula once.
func (c *coefficients) terms() (terms int) {
	for _, source := range c.sources {
		terms += source.Terms()
	}
	if c.custom != nil {
		for f := range c.custom.all {
			terms += f.Terms()
		}
	}
	return terms
}
