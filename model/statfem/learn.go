package statfem

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Range is [lower, upper]. In JSON an end that is infinite is null.
type Range []float64

// MarshalJSON writes the ends.
func (r Range) MarshalJSON() ([]byte, error) {
	ends := make([]*float64, len(r))
	for i := range r {
		if !math.IsInf(r[i], 0) {
			ends[i] = &r[i]
		}
	}
	return json.Marshal(ends)
}

// UnmarshalJSON reads the ends.
func (r *Range) UnmarshalJSON(text []byte) error {
	var ends []*float64
	if json.Unmarshal(text, &ends) != nil || len(ends) != 2 {
		return errors.New("must be [lower, upper], each a number or null")
	}
	*r = Range{math.Inf(-1), math.Inf(1)}
	for i, end := range ends {
		if end != nil {
			(*r)[i] = *end
		}
	}
	return nil
}

func (d *Domain) checkLearn() error {
	p := d.Physics
	if len(p.Learn) > MaxLearned {
		return fault.Limit("learn", "%d parameters are more than the %d that one fit may learn", len(p.Learn), MaxLearned)
	}
	for i, name := range p.Learn {
		_, isNumber := d.Problem.Bounds(name)
		switch {
		case p.Params[name].IsFormula():
			return fault.Invalid("learn", "%s is a formula; give its constants names in params, and learn those", name)
		case !isNumber:
			return fault.Invalid("learn", "%s has no parameter %q, only %s", p.PDE, name, strings.Join(slices.Sorted(maps.Keys(p.Params)), ", "))
		case slices.Contains(p.Learn[:i], name):
			return fault.Invalid("learn", "%s is listed twice", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Bounds)) {
		bounds, guess := p.Bounds[name], p.Params[name].Number
		switch {
		case !slices.Contains(p.Learn, name):
			return fault.Invalid("bounds."+name, "only a parameter in learn has bounds")
		case len(bounds) != 2 || bounds[0] >= bounds[1]:
			return fault.Invalid("bounds."+name, "must be [lower, upper] with lower below upper and null for no bound, not %v", bounds)
		case guess < bounds[0] || guess > bounds[1]:
			return fault.Invalid("bounds."+name, "%v does not hold the starting guess, %g", bounds, guess)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Priors)) {
		switch {
		case !slices.Contains(p.Learn, name):
			return fault.Invalid("priors."+name, "only a parameter in learn has a prior")
		case !(p.Priors[name].SD > 0):
			return fault.Invalid("priors."+name+".sd", "must be positive, not %g", p.Priors[name].SD)
		}
	}
	return nil
}
