package pdes

import (
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// Input is a logged quantity that formulas may use by name. Its Times never decrease, and one that is repeated is a jump.
type Input struct {
	Name          string
	Times, Values []float64
}

// At is linear between the times, and holds the first and last values beyond them.
func (in Input) At(time float64) float64 {
	next := in.after(time)
	if next == 0 || next == len(in.Times) {
		return in.Values[max(0, next-1)]
	}
	share := (time - in.Times[next-1]) / (in.Times[next] - in.Times[next-1])
	return in.Values[next-1] + share*(in.Values[next]-in.Values[next-1])
}

func (in Input) after(time float64) int {
	return sort.Search(len(in.Times), func(i int) bool { return in.Times[i] > time })
}

// span is its values between two times that have none of its own between them.
func (in Input) span(from, to float64) formula.Span {
	a, b := in.At(from), in.At(to)
	return formula.Span{Low: min(a, b), High: max(a, b)}
}

func (in Input) check() error {
	if len(in.Times) == 0 || len(in.Times) != len(in.Values) || !slices.IsSorted(in.Times) || !allFinite(in.Times) || !allFinite(in.Values) {
		return fault.Invalid("", "the input %q needs a finite value for each of one or more times, in order", in.Name)
	}
	return nil
}

// WithInputs returns the problem with another history for each input that it uses. Others are passed over.
func (p *Problem) WithInputs(inputs []Input) (*Problem, error) {
	other, c := *p, *p.coefficients
	other.coefficients, c.scope.inputs = &c, slices.Clone(c.scope.inputs)
	for i, old := range c.scope.inputs {
		if at := slices.IndexFunc(inputs, func(in Input) bool { return in.Name == old.Name }); at >= 0 {
			c.scope.inputs[i] = inputs[at]
		} else if p.Uses(old.Name) {
			return nil, fault.Invalid("", "the input %q is missing", old.Name)
		}
		if err := c.scope.inputs[i].check(); err != nil {
			return nil, err
		}
	}
	return &other, nil
}

// Uses reports whether the equation or its boundaries depend on an input.
func (p *Problem) Uses(input string) bool {
	return slices.ContainsFunc(p.coefficients.timed, func(f stated) bool { return f.Uses(input) })
}
