package statfem

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// MaxMaps is the most parameters that one fit may learn at every place.
const MaxMaps = 3

// Shaped is the same physics with these shapes in place of any that it had. It shares the modes, which do not depend on them.
func (d *Domain) Shaped(shapes map[string]pdes.Shape) (*Domain, error) {
	problem, err := d.Problem.Shaped(shapes)
	if err != nil {
		return nil, fault.Within("shapes", err)
	}
	shaped := *d
	shaped.Problem, shaped.Physics.Shapes = problem, shapes
	return &shaped, nil
}

// FindModes finds them now, which the first System would otherwise do, so that other work can go on meanwhile.
func (d *Domain) FindModes(ctx context.Context) error {
	_, err := d.loadBasis(ctx)
	return err
}

// shapeLike gives another mesh's domain the shapes of this one.
func (d *Domain) shapeLike(other *Domain, err error) (*Domain, error) {
	if err != nil || len(d.Physics.Shapes) == 0 {
		return other, err
	}
	shapes := map[string]pdes.Shape{}
	for name, shape := range d.Physics.Shapes {
		moved := pdes.Shape{Log: shape.Log}
		for _, vertex := range other.Mesh.Vertices {
			moved.Values = append(moved.Values, d.Problem.Space.Blend(shape.Values, vertex))
		}
		shapes[name] = moved
	}
	return other.Shaped(shapes)
}

// setShapes checks the maps that are asked for, and applies the shapes that are given.
func (d *Domain) setShapes() error {
	p := d.Physics
	if len(p.Maps) > MaxMaps {
		return fault.Limit("maps", "%d maps are more than the %d that one fit may learn", len(p.Maps), MaxMaps)
	}
	for i, name := range p.Maps {
		switch {
		case d.Mesh == nil:
			return fault.Invalid("maps", "%s has no mesh over which a parameter could vary", p.PDE)
		case !slices.Contains(p.Learn, name):
			return fault.Invalid("maps", "%.80q must be in learn too", name)
		case slices.Contains(p.Maps[:i], name):
			return fault.Invalid("maps", "%s is listed twice", name)
		}
	}
	if d.stated.Shapes = nil; len(p.Shapes) == 0 {
		return nil
	}
	shaped, err := d.Shaped(p.Shapes)
	if err != nil {
		return err
	}
	d.Problem = shaped.Problem
	_, err = d.Problem.Assemble(nil)
	return err
}
