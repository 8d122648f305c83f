package jobs

import (
	"context"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// TwinSpec asks for a twin. Exactly one of its fields is set.
type TwinSpec struct {
	// Job is an assimilate or train job that has succeeded.
	Job string `json:"job,omitempty"`
	// Model is a trained video model.
	Model string `json:"model,omitempty"`
}

// TwinSource says what a twin was made from. It never changes.
type TwinSource struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Job made the fit. Model is set for a twin that takes frames.
	Job        string                    `json:"job"`
	Model      string                    `json:"model,omitempty"`
	Physics    statfem.Physics           `json:"physics"`
	Parameters map[string]infer.Estimate `json:"parameters"`
	// Inputs are the datasets that were fitted, with the names of their files.
	Inputs []catalogue.Ref `json:"inputs,omitempty"`
	// Sensors are those whose readings it takes, or else Picture is the size of its frames.
	Sensors []TwinSensor    `json:"sensors,omitempty"`
	Picture *camera.Picture `json:"picture,omitempty"`
	// Meta is how a file of observations is read, unless the request says otherwise.
	Meta dataset.Meta `json:"meta"`
	// Origin is the date and time of time zero, or its time of day alone, if the fitted table had stamps.
	Origin string `json:"origin,omitempty"`
	// InputNames are the logged quantities that its rows may give, and Fields those of an equation that has several.
	InputNames []string `json:"input_names,omitempty"`
	Fields     []string `json:"fields,omitempty"`
}

// TwinSensor is a sensor whose readings a twin takes.
type TwinSensor struct {
	Name string `json:"name"`
	// Position is left out for an equation with no mesh, whose sensors read a Variable.
	Position []float64        `json:"position,omitempty"`
	Variable string           `json:"variable,omitempty"`
	Quantity statfem.Quantity `json:"quantity"`
}

// TwinStatus says how far a twin has come.
type TwinStatus struct {
	// Time is that of the latest observation. It is null until a video's twin has seen a frame.
	Time *float64 `json:"time" extensions:"x-nullable"`
	// LastBatch is the number of the latest batch, or 0. That of a batch which was taken back is not used again.
	LastBatch int `json:"last_batch"`
	// Batches, Rows and Surprises count all since the twin was made, but for what was taken back.
	Batches   int `json:"batches"`
	Rows      int `json:"rows"`
	Surprises int `json:"surprises"`
	// RecentSurprises holds the last few.
	RecentSurprises []Surprise `json:"recent_surprises,omitempty"`
}

// Twin is a fit that is kept up to date as observations arrive.
type Twin struct {
	TwinSource
	TwinStatus
	// Date is Time as a stamp, if the twin has an origin.
	Date string `json:"date,omitempty"`
}

// twinRecord is the stored form of a twin, before its first batch.
type twinRecord struct {
	TwinSource
	Rig  *sensor.Rig `json:"rig,omitempty"`
	Time *float64    `json:"time"`
	// Experiment has the inputs, and what the sensors read.
	Experiment *storedExperiment `json:"experiment,omitempty"`
	// Deviations are as a fitState's.
	Deviations []map[string]float64 `json:"deviations,omitempty"`
}

func (r twinRecord) twin(status TwinStatus) Twin {
	shown := Twin{TwinSource: r.TwinSource, TwinStatus: status}
	if status.Batches == 0 {
		shown.Time = r.Time
	}
	if shown.Time != nil {
		shown.Date = r.date(*shown.Time)
	}
	return shown
}

// Twins is one process's view of the twins in a Service's store. Any number of processes may share them.
//
// A twin's truth is its log of batches, each stored under the next number by exclusive
// creation. Its state follows from them, and is kept in memory and in a snapshot only to save time.
type Twins struct {
	service *Service
	records store.Collection[twinRecord]
	open    openTwins
	// Forecasts have a gate apart from that of batches, so that a long batch does not hold them up.
	batches, forecasts *gate
}

// How long one request may compute.
const (
	batchTime    = 2 * time.Minute
	forecastTime = 10 * time.Second
)

// NewTwins returns the twins of a service.
func NewTwins(s *Service) *Twins {
	t := &Twins{
		service: s, records: catalogue.Records[twinRecord](s.catalogue, catalogue.Twins),
		batches: newGate(2*cores.Count(), batchTime), forecasts: newGate(cores.Count(), forecastTime),
	}
	s.memory.AddCache(t.open.dropOldest)
	return t
}

// Get returns a twin, or store.ErrNotFound.
func (t *Twins) Get(ctx context.Context, id string) (Twin, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return Twin{}, err
	}
	last, err := t.lastEntry(ctx, id)
	return record.twin(last.Status), err
}

// List returns a page of twins, newest first.
func (t *Twins) List(ctx context.Context, after string, limit int) (Page[Twin], error) {
	return catalogue.List(ctx, t.records, after, limit, t.Get)
}

// Delete frees a twin with all its observations.
func (t *Twins) Delete(ctx context.Context, id string) error {
	defer t.open.forget(id)
	return t.service.catalogue.Delete(ctx, catalogue.Twins, id)
}
