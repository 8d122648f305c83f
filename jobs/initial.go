package jobs

import (
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Initial is a first state: a formula, a number, a list of values, or one of those for each field.
type Initial = statfem.Initial

// firstState returns a spec's initial and initial_rate as the domain's unknowns. One that is nil stays nil.
func firstState(d *statfem.Domain, initial, initialRate *Initial) (field, rate []float64, err error) {
	return d.FirstState(initial, initialRate, nil)
}
