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
	domain, err := statfem.NewDomain(*physics, mesh)
	if err != nil {
		return nil, fault.Within("physics", err)
	}
	*physics = domain.Physics
	return domain, nil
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
