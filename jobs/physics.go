package jobs

import (
	"context"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// domain checks a spec's physics, with the uploaded mesh that it may name, and writes the defaults into it.
func (in *inputs) domain(ctx context.Context, physics *statfem.Physics) (*statfem.Domain, error) {
	return in.experimentDomain(ctx, physics, statfem.Experiment{})
}

// experimentDomain is domain for physics that has inputs, a known start or sensors that read formulas.
func (in *inputs) experimentDomain(ctx context.Context, physics *statfem.Physics, experiment statfem.Experiment) (*statfem.Domain, error) {
	var mesh *fem.Mesh
	if physics.Mesh != nil && physics.Mesh.Dataset != "" {
		const field = "physics.mesh.dataset"
		loaded, err := in.loadDataset(ctx, field, physics.Mesh.Dataset, dataset.KindMesh)
		if err != nil {
			return nil, err
		}
		if mesh, err = buildMesh(loaded.Mesh); err != nil {
			return nil, fault.Within(field, err)
		}
	}
	domain, err := experiment.NewDomain(*physics, mesh)
	if err != nil {
		return nil, err
	}
	if err := in.nameUnits(ctx, domain); err != nil {
		return nil, err
	}
	*physics = domain.Physics
	return domain, nil
}

// leaveMeshFree takes the default number of elements back out of a spec's physics, so that the job chooses it.
func leaveMeshFree(physics *statfem.Physics, d *statfem.Domain) {
	if d.MeshIsFree() {
		physics.Mesh = new(*physics.Mesh)
		physics.Mesh.Elements = 0
	}
}

func buildMesh(m *dataset.Mesh) (*fem.Mesh, error) {
	return fem.NewMesh(m.Points, m.Triangles, m.Boundaries)
}

// checkRows refuses a spec's steps and dt.
func checkRows(steps, fewest int, dt float64) error {
	switch {
	case !(dt > 1e-100 && dt < 1e100):
		return fault.Invalid("dt", "must be positive, from 1e-100 to 1e100, not %g", dt)
	case steps < fewest || steps > MaxSteps:
		return fault.Invalid("steps", "must be from %d to %d, not %d", fewest, MaxSteps, steps)
	}
	return nil
}
