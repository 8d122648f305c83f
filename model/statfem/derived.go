package statfem

import (
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Derived is a formula of the parameters.
type Derived struct {
	Name string
	// Uses names the learned parameters that it depends on.
	Uses []string

	problem    *pdes.Problem
	expression pdes.Expression
}

// At is its value with numbers in place of the given values of those parameters, or NaN if they are out of bounds.
func (q Derived) At(numbers map[string]float64) float64 {
	variables, err := q.problem.Variables(numbers)
	if err != nil {
		return math.NaN()
	}
	return real(q.expression.At(variables, fem.Point{}))
}

func (d *Domain) parseDerived() error {
	p := d.Physics
	if len(p.Derived) > pdes.MaxParams {
		return fault.Limit("derived", "there are %d, and the limit is %d", len(p.Derived), pdes.MaxParams)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Derived)) {
		expression, err := d.Problem.Expression(p.Derived[name])
		if err != nil {
			return fault.Within("derived."+name, err)
		}
		q := Derived{name, slices.DeleteFunc(slices.Clone(p.Learn), func(param string) bool { return !expression.Uses(param) }), d.Problem, expression}
		switch value := q.At(nil); {
		case name == "" || len(name) > 64:
			return fault.Invalid("derived", "a name has from 1 to 64 letters")
		case expression.Timed() || expression.Uses("x", "y"):
			return fault.Invalid("derived."+name, "must be one number, so it cannot depend on the position, t or an input")
		case math.IsNaN(value - value):
			return fault.Invalid("derived."+name, "the formula gives %g at the starting guesses", value)
		}
		d.Derived = append(d.Derived, q)
	}
	return nil
}
