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
		if mesh, err = fem.NewMesh(loaded.Mesh.Points, loaded.Mesh.Triangles, loaded.Mesh.Boundaries); err != nil {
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

// usableDT reports whether a spec's dt can be stepped, and refuseDT says why one cannot.
func usableDT(dt float64) bool { return dt > 1e-100 && dt < 1e100 }

func refuseDT(dt float64) error {
	return fault.Invalid("dt", "must be positive, from 1e-100 to 1e100, not %g", dt)
}
