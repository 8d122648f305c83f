package pdes

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Value is what a user gives for a parameter: in JSON a number, or a string
// with a formula of x, y, t, the inputs and the other parameters that are numbers.
type Value struct {
	Number  float64
	Formula string
}

// IsFormula reports whether the value is a formula rather than a number.
func (v Value) IsFormula() bool { return v.Formula != "" }

// MarshalJSON writes the number or the formula.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsFormula() {
		return json.Marshal(v.Formula)
	}
	return json.Marshal(v.Number)
}

// UnmarshalJSON reads a number or a formula.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	if json.Unmarshal(data, &v.Formula) == nil && v.IsFormula() {
		return nil
	}
	if string(data) == "null" || json.Unmarshal(data, &v.Number) != nil {
		return fault.Invalid("", "must be a number or a formula, not %.40s", data)
	}
	return nil
}

func (p *Param) allows(value float64) bool { return value >= p.Min && value <= p.Max }

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}
