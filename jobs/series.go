package jobs

import (
	"maps"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// maxSeries is the most inputs that a spec may write out.
const maxSeries = 64

// Series writes out inputs by name, each as pairs of a time and a value. An input is linear between its
// pairs, and holds its first and last values beyond them. Two pairs at one time are a jump.
type Series map[string][][2]float64

// logged returns a table's inputs.
func logged(table *dataset.Table) (inputs []statfem.Input) {
	for _, in := range table.Inputs {
		inputs = append(inputs, statfem.Input{Name: in.Name, Times: in.Times, Values: in.Values})
	}
	return inputs
}

// after returns the inputs that were logged, continued or joined by the series. A refusal's field is under "inputs".
func (s Series) after(logged []statfem.Input) ([]statfem.Input, error) {
	if len(s) > maxSeries {
		return nil, fault.Limit("inputs", "there are %d, and the limit is %d", len(s), maxSeries)
	}
	inputs := slices.Clone(logged)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		pairs, at := s[name], slices.IndexFunc(inputs, func(in statfem.Input) bool { return in.Name == name })
		if at < 0 {
			at, inputs = len(inputs), append(inputs, statfem.Input{Name: name})
		}
		in := &inputs[at]
		switch {
		case len(pairs) == 0 || !sort.SliceIsSorted(pairs, func(i, j int) bool { return pairs[i][0] < pairs[j][0] }):
			return nil, fault.Invalid("inputs."+name, "needs one or more [time, value] pairs, in order of time")
		case len(in.Times) > 0 && pairs[0][0] < in.Times[len(in.Times)-1]:
			return nil, fault.Invalid("inputs."+name, "starts at t = %g, but was logged up to %g: give only what comes after", pairs[0][0], in.Times[len(in.Times)-1])
		}
		in.Times, in.Values = slices.Clip(in.Times), slices.Clip(in.Values)
		for _, pair := range pairs {
			in.Times, in.Values = append(in.Times, pair[0]), append(in.Values, pair[1])
		}
	}
	return inputs, nil
}

// checkUsed refuses a series that no formula uses, as its name is then misspelt.
func (s Series) checkUsed(d *statfem.Domain) error {
	used := d.UsedInputs()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if !slices.Contains(used, name) {
			return fault.Invalid("inputs."+name, "no formula uses an input of this name")
		}
	}
	return nil
}
