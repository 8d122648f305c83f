package statfem

import (
	"maps"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Unlisted names the boundaries on which the Physics sets no condition, and which could be unknown.
func (d *Domain) Unlisted() []string { return d.Problem.Unlisted() }

// WithUnknown is the same physics with these boundaries unknown.
func (d *Domain) WithUnknown(boundaries ...string) (*Domain, error) {
	physics := d.stated
	physics.Boundary = map[string]pdes.Boundary{}
	maps.Copy(physics.Boundary, d.stated.Boundary)
	for _, name := range boundaries {
		physics.Boundary[name] = pdes.Boundary{Unknown: true}
	}
	return d.restated(physics)
}

// Remeshed is the same physics on an interval or a rectangle with another number of elements.
func (d *Domain) Remeshed(elements int) (*Domain, error) {
	if d.Mesh == nil {
		return nil, fault.Invalid("mesh", "%s has none", d.Physics.PDE)
	}
	physics, mesh := d.stated, *d.stated.Mesh
	mesh.Elements, physics.Mesh = elements, &mesh
	return d.restated(physics)
}

// Refined is the same physics with cells of half the size. An uploaded mesh is subdivided,
// so the Physics of the result does not rebuild it.
func (d *Domain) Refined() (*Domain, error) {
	if d.Mesh == nil {
		return nil, fault.Invalid("mesh", "%s has none", d.Physics.PDE)
	}
	if d.uploaded == nil {
		return d.Remeshed(2 * d.Physics.Mesh.Elements)
	}
	fine, err := d.uploaded.Subdivided()
	if err != nil {
		return nil, fault.Within("mesh", err)
	}
	return d.shapeLike(newDomain(d.anyScheme(d.stated), fine, d.Experiment, d.denseLimit, d.rankLimit))
}

// MeshIsFree reports whether the Physics left the number of elements out, so that a job may choose it.
func (d *Domain) MeshIsFree() bool {
	return d.Mesh != nil && d.uploaded == nil && d.stated.Mesh.Elements == 0
}

func (d *Domain) restated(physics Physics) (*Domain, error) {
	return d.shapeLike(newDomain(d.anyScheme(physics), d.uploaded, d.Experiment, d.denseLimit, d.rankLimit))
}

// anyScheme lets the scheme be chosen afresh where it is what would be chosen anyway, as the exact one is for small meshes only.
func (d *Domain) anyScheme(physics Physics) Physics {
	if physics.Scheme == Exact || physics.Scheme == CrankNicolson && physics.Substeps == 0 && d.stepsNodes() {
		physics.Scheme = ""
	}
	return physics
}
