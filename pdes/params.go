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

// coefficients turns a user's numbers and formulas into the parameters' values at any point.
type coefficients struct {
	equation *Equation
	dim      int
	scalars  []Param   // those given as numbers: the equation's own, and the formulas' constants
	given    []float64 // their values
	sources  []source  // for each of the equation's parameters
	varies   bool      // with position
	shaping  shaping
}

// source is a formula of x, y and the scalars, or else the index of a scalar.
type source struct {
	formula *formula.Formula
	scalar  int
}

// withDefaults completes params, and refuses it if a required one is missing.
func withDefaults(e *Equation, params map[string]Value) (map[string]Value, error) {
	filled := map[string]Value{}
	maps.Copy(filled, params)
	for _, p := range e.Params {
		if _, given := filled[p.Name]; given {
			continue
		} else if p.Required {
			return nil, fault.Invalid("params."+p.Name, "%s needs %s (%s), such as %g%s", e.Name, p.Name, p.Unit, p.Example, strangers(e, params))
		}
		filled[p.Name] = Value{Number: p.Default}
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

func newCoefficients(e *Equation, dim int, params map[string]Value) (*coefficients, error) {
	c := &coefficients{equation: e, dim: dim}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if slices.Contains(reserved, name) {
			return nil, fault.Invalid("params."+name, "the name %s is reserved: choose another", name)
		} else if value := params[name]; !value.IsFormula() {
			names, c.given = append(names, name), append(c.given, value.Number)
		} else if e.paramIndex(name) < 0 {
			return nil, fault.Invalid("params."+name, "%s; a formula's constant must be a number", e.lacks(name))
		}
	}
	variables := slices.Concat(names, []string{"x", "y"}[:dim])
	for _, p := range e.Params {
		value, from := params[p.Name], source{scalar: slices.Index(names, p.Name)}
		if p.Planar && dim < 2 && value != (Value{Number: p.Default}) {
			return nil, fault.Invalid("params."+p.Name, "%s needs a mesh in two dimensions", p.Name)
		}
		if value.IsFormula() {
			var err error
			if from.formula, err = formula.Parse(value.Formula, variables); err != nil {
				return nil, fault.Within("params."+p.Name, err)
			}
			c.varies = c.varies || from.formula.Uses("x") || from.formula.Uses("y")
		}
		c.sources = append(c.sources, from)
	}
	for _, name := range names {
		p, used := c.describe(name)
		if !used {
			return nil, fault.Invalid("params."+name, "%s, and no formula uses it", e.lacks(name))
		}
		c.scalars = append(c.scalars, p)
	}
	return c, nil
}

func (e *Equation) lacks(name string) string {
	return fmt.Sprintf("%s has no parameter %q (it has %s)", e.Name, name, strings.Join(e.paramNames(), ", "))
}

// describe declares a scalar, and reports whether anything uses it.
func (c *coefficients) describe(name string) (p Param, used bool) {
	if i := c.equation.paramIndex(name); i >= 0 {
		return c.equation.Params[i], true
	}
	p = newConstant(name)
	for i, from := range c.sources {
		if from.formula != nil && from.formula.Uses(name) {
			p.inherit(c.equation.Params[i], from.formula)
			used = true
		}
	}
	return p, used
}

func newConstant(name string) Param {
	return Param{Name: name, Doc: "a constant in a formula", Min: -Huge * Huge, Max: Huge * Huge, Required: true, Example: 1}
}

// inherit tells a constant what follows from its use in the formula for owner.
// One that stands for the whole parameter, in some region, has its unit and bounds.
func (p *Param) inherit(owner Param, f *formula.Formula) {
	p.Oscillatory = p.Oscillatory || owner.Oscillatory
	if f.Yields(p.Name) {
		p.Unit, p.Min, p.Max = owner.Unit, max(p.Min, owner.Min), min(p.Max, owner.Max)
	}
}

func (c *coefficients) scalarIndex(name string) int {
	return slices.IndexFunc(c.scalars, func(p Param) bool { return p.Name == name })
}

// inputs returns the scalars' values after overrides, with room for x and y.
func (c *coefficients) inputs(overrides map[string]float64) ([]float64, error) {
	inputs := slices.Concat(c.given, []float64{0, 0})
	for name, value := range overrides {
		i := c.scalarIndex(name)
		if i < 0 {
			return nil, fault.Invalid("params."+name, "%q is not a parameter that was given as a number", name)
		}
		inputs[i] = value
	}
	for i := range c.scalars {
		if p := &c.scalars[i]; !p.allows(inputs[i]) {
			return nil, fault.Invalid("params."+p.Name, "%s must be from %g to %g, not %g", p.Name, p.Min, p.Max, inputs[i])
		}
	}
	return inputs, nil
}

// at evaluates the parameters at a point.
func (c *coefficients) at(inputs []float64, point fem.Point) Values {
	inputs = c.shaping.at(inputs, point)
	copy(inputs[len(c.scalars):], point[:])
	v := Values{c.equation.Params, make([]float64, len(c.sources)+2)}
	for i, from := range c.sources {
		if from.formula != nil {
			v.numbers[i] = from.formula.Eval(inputs)
		} else {
			v.numbers[i] = inputs[from.scalar]
		}
	}
	copy(v.numbers[len(c.sources):], point[:])
	return v
}

// check refuses values that formulas have taken out of bounds.
func (c *coefficients) check(v Values) error {
	for i := range v.params {
		if p := &v.params[i]; !p.allows(v.numbers[i]) {
			return c.outOfBounds("params", p, v.numbers[i], v)
		}
	}
	if c.equation.custom != nil {
		if p, value := c.equation.custom.outOfBounds(v); p != nil {
			return c.outOfBounds("equation", p, value, v)
		}
	}
	return nil
}

func (c *coefficients) outOfBounds(parent string, p *Param, value float64, v Values) error {
	where, point := "", v.numbers[len(v.params):]
	if c.varies {
		where = fmt.Sprintf(" at x = %.4g", point[0])
		if c.dim == 2 {
			where += fmt.Sprintf(", y = %.4g", point[1])
		}
	}
	return fault.Invalid(parent+"."+p.Name, "%s must be from %g to %g, but its formula gives %g%s", p.Name, p.Min, p.Max, value, where)
}

// terms is the cost of evaluating every formula once.
func (c *coefficients) terms() (terms int) {
	for _, from := range c.sources {
		if from.formula != nil {
			terms += from.formula.Terms()
		}
	}
	if c.equation.custom != nil {
		for _, f := range c.equation.custom.parsed {
			terms += f.Terms()
		}
	}
	return terms
}
