package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Model is what a training made. It outlives its job.
type Model struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Job made it, from Spec.
	Job   string  `json:"job"`
	Spec  RawSpec `json:"spec" swaggertype:"object"`
	Bytes int64   `json:"bytes"`
	// Info describes the frames that it takes, and what it learned.
	Info ModelInfo `json:"info"`
}

// publishModel writes the record of the model in a job's final entry. It does
// so only while the job is open, so that a deleted model stays deleted.
func (s *Service) publishModel(ctx context.Context, job string, model Model) error {
	if open, err := store.Exists(ctx, s.store, openKey(job)); err != nil || !open {
		return err
	}
	if present, err := store.Exists(ctx, s.store, dataKey(model.ID)); err != nil || !present {
		return err
	}
	if err := s.models.Create(ctx, model.ID, model); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// Model returns a model's record, or store.ErrNotFound.
func (s *Service) Model(ctx context.Context, id string) (Model, error) { return s.models.Get(ctx, id) }

// Models returns a page of models, newest first.
func (s *Service) Models(ctx context.Context, after string, limit int) (Page[Model], error) {
	return listPage(ctx, s.models, after, limit, s.Model)
}

// ModelInfo is what a model's record says of it.
type ModelInfo struct {
	camera.Picture
	// DT is the usual time between the frames that it was trained on.
	DT         float64                     `json:"dt"`
	Parameters map[string]statfem.Estimate `json:"parameters"`
	Scale      kvae.ScaleSource            `json:"scale"`
}
