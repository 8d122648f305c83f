package statfem

import (
	"maps"

	"github.com/fieldtwin/fieldtwin/pdes"
)

// Holding is the same physics with these values for some of its parameters, and nothing to learn.
func (d *Domain) Holding(values map[string]float64) (*Domain, error) {
	physics := d.stated
	physics.Params, physics.Learn, physics.Bounds, physics.Priors = maps.Clone(d.Physics.Params), nil, nil, nil
	physics.Maps = nil
	for name, value := range values {
		physics.Params[name] = pdes.Value{Number: value}
	}
	return d.restated(physics)
}
