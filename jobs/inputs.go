package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// inputs finds the datasets and models that a spec names, and remembers them,
// so that they cannot be deleted while the job is unfinished. In each method,
// field is where the spec gave the id; a wrong id is a fault at that field.
type inputs struct {
	service *Service
	// needs holds every id that was found, and meshes those of meshes.
	needs, meshes []string
	// found names them for users.
	found []catalogue.Ref
	// expected is a model that has no record yet.
	expected *Model
}

func (s *Service) inputs() *inputs { return &inputs{service: s} }

// datasetInfo returns a dataset's record, with the summary of its content.
func (in *inputs) datasetInfo(ctx context.Context, field, id string, want dataset.Kind) (Dataset, error) {
	record, err := findInput(ctx, in, in.service.datasets, field, id)
	if err != nil {
		return record, err
	}
	if record.Kind != want {
		return record, fault.Invalid(field, "%v holds a %s, and a %s is needed here", record.Ref(), record.Kind, want)
	}
	if want == dataset.KindMesh && !slices.Contains(in.meshes, id) {
		in.meshes = append(in.meshes, id)
	}
	return record, nil
}

// loadDataset reads a dataset into memory.
func (in *inputs) loadDataset(ctx context.Context, field, id string, want dataset.Kind) (loaded *dataset.Dataset, err error) {
	if _, err := in.datasetInfo(ctx, field, id, want); err != nil {
		return nil, err
	}
	err = in.service.readFile(ctx, dataKey(id), func(r io.Reader) error {
		loaded, err = dataset.Load(r)
		return err
	})
	return loaded, err
}

// modelInfo returns a model's record, and the spec that made it, on the model's own mesh.
func (in *inputs) modelInfo(ctx context.Context, field, id string) (Model, *TrainSpec, error) {
	record, err := findInput(ctx, in, in.service.models, field, id)
	if err != nil {
		return record, nil, err
	}
	var spec Spec
	if err := json.Unmarshal(record.Spec, &spec); err != nil {
		return record, nil, fmt.Errorf("reading model %s: %w", id, err)
	}
	if record.Info.Physics != nil {
		spec.Train.Physics = *record.Info.Physics
	}
	return record, spec.Train, nil
}

// loadModel reads a model into memory, on the domain that its spec's physics gives.
func (in *inputs) loadModel(ctx context.Context, field, id string, d *statfem.Domain) (trained *video.Model, err error) {
	if _, _, err = in.modelInfo(ctx, field, id); err != nil {
		return nil, err
	}
	err = in.service.readFile(ctx, dataKey(id), func(r io.Reader) (err error) {
		trained, err = video.Load(r, d)
		return err
	})
	return trained, err
}

func findInput[T any](ctx context.Context, in *inputs, records store.Collection[T], field, id string) (T, error) {
	record, err := records.Get(ctx, id)
	if expected, ok := any(in.expected).(*T); ok && expected != nil && id == in.expected.ID {
		record, err = *expected, nil
	}
	switch {
	case id == "":
		return record, fault.Invalid(field, "is required: give the id of a %s", records.Noun)
	case errors.Is(err, store.ErrNotFound):
		return record, fault.Invalid(field, "%v", err)
	case err == nil && !slices.Contains(in.needs, id):
		ref := catalogue.Ref{Kind: records.Noun, ID: id}
		if file, ok := any(record).(Dataset); ok {
			ref = file.Ref()
		}
		in.needs, in.found = append(in.needs, id), append(in.found, ref)
	}
	return record, err
}
