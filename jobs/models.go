package jobs

import (
	"context"
	"time"

	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// Model is what a training made. It outlives its job.
type Model struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Job made it, from Spec.
	Job   string  `json:"job"`
	Spec  RawSpec `json:"spec" swaggertype:"object"`
	Bytes int64   `json:"bytes"`
	// Inputs are the datasets that it was trained on, with the names of their files.
	Inputs []catalogue.Ref `json:"inputs,omitempty"`
	// Info describes the frames that it takes, and what it learned.
	Info ModelInfo `json:"info"`
}

// DeleteModel frees a model. It is a Conflict while something relies on it.
func (s *Service) DeleteModel(ctx context.Context, id string) error {
	model, err := s.Model(ctx, id)
	if err == nil {
		err = s.scheduler.Close(ctx, model.Job)
	}
	if err != nil {
		return err
	}
	return s.catalogue.Delete(ctx, catalogue.Models, id)
}

// Model returns a model's record, or store.ErrNotFound.
func (s *Service) Model(ctx context.Context, id string) (Model, error) { return s.models.Get(ctx, id) }

// Models returns a page of models, newest first.
func (s *Service) Models(ctx context.Context, after string, limit int) (Page[Model], error) {
	return catalogue.List(ctx, s.models, after, limit, s.Model)
}

// ModelInfo is what a model's record says of it.
type ModelInfo struct {
	camera.Picture
	// DT is the usual time between the frames that it was trained on.
	DT         float64                   `json:"dt"`
	Parameters map[string]infer.Estimate `json:"parameters"`
	Scale      video.ScaleSource         `json:"scale"`
	// Camera is missing from a model in the first format, which has a network.
	Camera *video.Chosen `json:"camera,omitempty"`
	// Inputs are the logged columns that its physics uses, which a forecast's table of sensors must hold.
	Inputs []string `json:"inputs,omitempty"`
	// Physics takes the place of the spec's where the fit refined the mesh.
	Physics *statfem.Physics `json:"physics,omitempty"`
}
