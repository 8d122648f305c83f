package pdes

import (
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// All the formulas of a problem share one list of variables: x, y and t, then the fields, the inputs,
// the parameters that are numbers, and last the parts.
const (
	timeVariable = 2
	firstField   = 3
)

// scope is that list.
type scope struct {
	variables []string // an axis that the mesh lacks is blank
	fields    []string
	inputs    []Input
	mapped    []string // the parameters that may be given shapes
	// defined holds the parameters that are formulas, which other formulas may use.
	defined map[string]*formula.Formula
	// parts are the pieces of formulas that change with time and not with place. Time acts through them alone.
	parts []stated
	// timed are the formulas that have parts, as they were written.
	timed []stated
}

// stated is a formula with the field of the spec in which it stands.
type stated struct {
	*formula.Formula
	field string
}

func (s *scope) firstInput() int  { return firstField + len(s.fields) }
func (s *scope) firstScalar() int { return s.firstInput() + len(s.inputs) }
func (s *scope) firstPart() int   { return len(s.variables) - len(s.parts) }

func (s *scope) partNames() []string { return s.variables[s.firstPart():] }

// moving names t and the inputs.
func (s *scope) moving() []string {
	return append([]string{"t"}, s.variables[s.firstInput():s.firstScalar()]...)
}

// parse reads a formula, which may use the fields if it is said to.
func (s *scope) parse(text string, withFields bool, further ...string) (*formula.Formula, error) {
	variables := slices.Concat(s.variables[:s.firstPart()], further)
	if !withFields {
		clear(variables[firstField:s.firstInput()])
	}
	return formula.ParseWith(text, variables, s.defined)
}

// separated returns a formula in which time acts only through the parts, which it adds to.
func (s *scope) separated(f *formula.Formula, field string) *formula.Formula {
	if !f.Uses(s.moving()...) {
		return f
	}
	s.timed = append(s.timed, stated{f, field})
	return f.Separate(s.moving(), slices.Concat([]string{"x", "y"}, s.fields, s.mapped), &s.variables, func(part *formula.Formula) string {
		index := slices.IndexFunc(s.parts, func(other stated) bool { return other.Same(part) })
		if index < 0 {
			index, s.parts = len(s.parts), append(s.parts, stated{part, field})
		}
		return fmt.Sprint("#", index)
	})
}

// setTime gives t, the inputs and the parts their values at a time.
func (s *scope) setTime(values []float64, time float64) {
	values[timeVariable] = time
	for i, in := range s.inputs {
		values[s.firstInput()+i] = in.At(time)
	}
	for i, part := range s.parts {
		values[s.firstPart()+i] = part.Eval(values)
	}
}

// where words a point and a time for a refusal, as far as they matter.
func (s *scope) where(values []float64, placed bool) (words string) {
	for i, name := range s.variables[:firstField] {
		if name != "" && (i < timeVariable && placed || i == timeVariable && len(s.parts) > 0) {
			words += fmt.Sprintf(", %s = %.4g", name, values[i])
		}
	}
	if words == "" {
		return ""
	}
	return " at" + words[1:]
}

// Expression is a formula that lies outside the equation, such as a first state or what a sensor reads.
// It may use the position, t, the inputs and the parameters, and the further names that it was given.
type Expression struct {
	problem *Problem
	formula *formula.Formula
}

// Expression parses one. Its errors have no field.
func (p *Problem) Expression(text string, further ...string) (Expression, error) {
	f, err := p.coefficients.parse(text, false, further...)
	return Expression{p, f}, err
}

// Uses reports whether it mentions any of the names.
func (e Expression) Uses(names ...string) bool { return e.formula.Uses(names...) }

// Timed reports whether it uses t or an input.
func (e Expression) Timed() bool { return e.Uses(e.problem.coefficients.moving()...) }

// Steady reports whether it is affine in the names, with factors that do not change with time.
func (e Expression) Steady(names ...string) bool {
	return e.formula.Affine(names...) && !e.formula.Couples(names, e.problem.coefficients.moving())
}

// Variables holds the values of the variables of a problem's expressions. It is for one goroutine at a time.
type Variables struct {
	scope  *scope
	values []float64
}

// Variables returns them with numbers in place of the given values of those parameters.
func (p *Problem) Variables(numbers map[string]float64) (Variables, error) {
	values, err := p.coefficients.inputs(numbers)
	return Variables{&p.coefficients.scope, values}, err
}

// Clone returns a copy for another goroutine.
func (v Variables) Clone() Variables { return Variables{v.scope, slices.Clone(v.values)} }

// SetTime sets t and the inputs.
func (v Variables) SetTime(time float64) { v.scope.setTime(v.values, time) }

// At evaluates the expression at a point. The further names have the real parts of further as their values,
// and the result's imaginary part is its derivative in the direction of their imaginary parts.
func (e Expression) At(v Variables, point fem.Point, further ...complex128) complex128 {
	copy(v.values, point[:])
	return e.formula.Along(v.values, v.scope.firstPart(), further)
}
