package dataset

import (
	"math"
	"regexp"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// InputSummary describes a logged column that formulas may use by name.
type InputSummary struct {
	Name   string `json:"name"`
	Column string `json:"column"`
	Unit   string `json:"unit,omitempty"`
	// Readings counts the cells that are not missing.
	Readings int `json:"readings"`
}

// Input is a logged column without its missing cells. It has at least one value, and its
// Times, which are on the table's clock, never decrease. A time that is repeated is a jump.
type Input struct {
	InputSummary
	Times, Values []float64
}

// At is linear between rows, and holds the first and last values beyond them.
func (in Input) At(time float64) float64 {
	next := sort.Search(len(in.Times), func(i int) bool { return in.Times[i] > time })
	if next == 0 || next == len(in.Times) {
		return in.Values[max(0, next-1)]
	}
	share := (time - in.Times[next-1]) / (in.Times[next] - in.Times[next-1])
	return in.Values[next-1] + share*(in.Values[next]-in.Values[next-1])
}

var (
	inputName = regexp.MustCompile(`^[\pL_][\pL\pN_]{0,63}$`)
	// reservedNames mean something in every formula.
	reservedNames = []string{"x", "y", "t", "u", "pi"}
)

func (u *upload) findInputs(l *layout, r *roles) error {
	if len(u.meta.Inputs) > MaxColumns {
		return fault.Limit("meta.inputs", "a table may have at most %d inputs", MaxColumns)
	}
	for _, name := range sortedKeys(u.meta.Inputs) {
		if !inputName.MatchString(name) || slices.Contains(reservedNames, name) {
			return fault.Invalid("meta.inputs", "%.80q cannot be a name in a formula: write {name: column}, with a name of letters, digits and _ that starts with a letter and is none of %s", name, listed(reservedNames))
		}
		column, err := l.column("meta.inputs."+name, u.meta.Inputs[name])
		if err != nil {
			return err
		}
		r.inputs = append(r.inputs, InputSummary{Name: name, Column: l.names[column], Unit: l.unit(column)})
		r.inputColumns = append(r.inputColumns, column)
	}
	return nil
}

func (r *rowReader) gatherInputs(order []int) (inputs []Input, err error) {
	for i, summary := range r.inputs {
		input := Input{InputSummary: summary}
		for _, row := range order {
			time, value, last := r.raw.Times[row], r.raw.at(row, len(r.columns)-len(r.inputs)+i), len(input.Times)-1
			// A long table repeats an input beside each reading.
			if !math.IsNaN(value) && (last < 0 || time != input.Times[last] || value != input.Values[last]) {
				input.Times, input.Values = append(input.Times, time), append(input.Values, value)
			}
		}
		if input.Readings = len(input.Times); input.Readings == 0 {
			return nil, fault.Invalid("meta.inputs."+input.Name, "column %q has no numbers in the rows that are kept", input.Column)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
