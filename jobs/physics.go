package jobs

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// domain checks a spec's physics, with the uploaded mesh that it may name, and writes the defaults into it.
func (in *inputs) domain(ctx context.Context, physics *statfem.Physics, experiment statfem.Experiment) (*statfem.Domain, error) {
	if err := in.reserveMesh(ctx, physics.Mesh); err != nil {
		return nil, err
	}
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

// reserveMesh sets aside what building and checking a plane mesh takes. An interval's is small.
func (in *inputs) reserveMesh(ctx context.Context, spec *statfem.MeshSpec) error {
	const bytesPerVertex = 200 // measured on a square of 700 by 700
	var vertices float64
	switch {
	case spec == nil:
	case spec.Dataset != "":
		record, err := in.datasetInfo(ctx, "physics.mesh.dataset", spec.Dataset, dataset.KindMesh)
		if err != nil {
			return err
		}
		vertices = float64(record.Mesh.Points)
	case spec.Rectangle != nil:
		if vertices = math.Pow(float64(spec.Elements)+1, 2); vertices > fem.MaxVertices {
			return nil // It has a refusal of its own.
		}
	}
	_, err := memory.Reserve(ctx, "checking the mesh", bytesPerVertex*vertices)
	return fault.Within("physics.mesh", err)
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
