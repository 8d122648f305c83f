package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/model"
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
	Job        string                      `json:"job"`
	Model      string                      `json:"model,omitempty"`
	Physics    statfem.Physics             `json:"physics"`
	Parameters map[string]statfem.Estimate `json:"parameters"`
	// Sensors are those whose readings it takes, or else Picture is the size of its frames.
	Sensors []TwinSensor   `json:"sensors,omitempty"`
	Picture *model.Picture `json:"picture,omitempty"`
	// Meta is how a file of observations is read, unless the request says otherwise.
	Meta dataset.Meta `json:"meta"`
	// Origin is the date and time of time zero, if the fitted table had stamps.
	Origin string `json:"origin,omitempty"`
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
	// Batches, Rows and Surprises count all since the twin was made.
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
}

// twinRecord is the stored form of a twin, before its first batch.
type twinRecord struct {
	TwinSource
	Rig  *statfem.Rig `json:"rig,omitempty"`
	Time *float64     `json:"time"`
}

// Twins is one process's view of the twins in a Service's store. Any number of processes may share them.
//
// A twin's truth is its batches, each stored under the next number by exclusive
// creation. Its state follows from them, and is kept in memory and in a snapshot only to save time.
type Twins struct {
	service *Service
	records store.Collection[twinRecord]
	open    openTwins
}

// NewTwins returns the twins of a service.
func NewTwins(s *Service) *Twins {
	return &Twins{service: s, records: store.Collection[twinRecord]{Store: s.store, Noun: "twin"}}
}

// Create makes a twin from the JSON of a TwinSpec.
func (t *Twins) Create(ctx context.Context, text []byte) (Twin, error) {
	var spec TwinSpec
	if err := strict.Decode(text, &spec); err != nil {
		return Twin{}, err
	}
	if (spec.Job == "") == (spec.Model == "") {
		return Twin{}, fault.Invalid("", "a twin is made from exactly one of job and model")
	}
	record := twinRecord{TwinSource: TwinSource{ID: store.NewID(), Model: spec.Model}}
	record.Created = store.IDTime(record.ID)
	s, in, first := t.service, t.service.inputs(), twinSnapshot{}
	var err error
	if spec.Job != "" {
		first, err = t.describeJob(ctx, spec.Job, &record)
	}
	if err == nil && record.Model != "" {
		err = t.describeModel(ctx, &record)
	}
	if err != nil {
		return Twin{}, err
	}
	engine, err := openTwin(ctx, in, record) // which checks it, and finds what it relies on
	if err != nil {
		return Twin{}, err
	}
	record.listSensors(engine.System.Domain)
	ctx = context.WithoutCancel(ctx)
	err = errors.Join(store.ReplaceJSON(ctx, s.store, snapshotKey(record.ID), first), s.hold(ctx, t.records.Noun, record.ID, in.needs))
	if err == nil {
		err = t.records.Create(ctx, record.ID, record)
	}
	if err == nil {
		err = s.checkPresent(ctx, in.needs)
	}
	if err != nil {
		return Twin{}, errors.Join(err, t.records.Delete(ctx, record.ID), s.store.DeleteFolder(ctx, filesFolder(record.ID)))
	}
	s.log.Info("twin made", "twin", record.ID, "job", record.Job)
	return Twin{record.TwinSource, TwinStatus{Time: record.Time}}, nil
}

func (r *twinRecord) listSensors(d *statfem.Domain) {
	if r.Rig == nil {
		return
	}
	for _, s := range r.Rig.Sensors {
		sensor := TwinSensor{Name: s.Name, Variable: s.Variable, Quantity: s.Quantity}
		if d.Mesh != nil {
			sensor.Position = s.At[:d.Mesh.Dim]
		}
		r.Sensors = append(r.Sensors, sensor)
	}
}

// describeJob fills in the record from an assimilation, and returns where that left off. Of a training it notes only the model.
func (t *Twins) describeJob(ctx context.Context, id string, record *twinRecord) (twinSnapshot, error) {
	job, err := t.service.Job(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return twinSnapshot{}, fault.Invalid("job", "%v", err)
	} else if err != nil {
		return twinSnapshot{}, err
	}
	var spec Spec
	var result struct {
		Model      string                      `json:"model"`
		Parameters map[string]statfem.Estimate `json:"parameters"`
	}
	switch err := json.Unmarshal(job.Spec, &spec); {
	case err != nil:
		return twinSnapshot{}, err
	case spec.Assimilate == nil && spec.Train == nil:
		return twinSnapshot{}, fault.Invalid("job", "a twin needs an assimilate or train job, and this is a %s", job.Kind)
	case job.State != Succeeded:
		return twinSnapshot{}, Conflict("a twin needs a job that has succeeded, and job " + id + " is " + string(job.State))
	}
	if err := json.Unmarshal(job.Result, &result); err != nil || spec.Train != nil {
		record.Model = result.Model
		return twinSnapshot{}, err
	}
	file, err := t.service.OpenArtifact(ctx, id, fitStateName)
	if err != nil {
		return twinSnapshot{}, err
	}
	defer file.Close()
	state, err := readFitState(file)
	record.Job, record.Physics, record.Parameters = id, spec.Assimilate.Physics, result.Parameters
	record.Rig, record.Time = &state.Rig, &state.Belief.Time
	record.Meta, record.Origin = state.Meta, state.Origin
	record.Meta.Window = nil
	return twinSnapshot{TwinStatus{Time: record.Time}, &state.Belief, state.Latest}, err
}

func (t *Twins) describeModel(ctx context.Context, record *twinRecord) error {
	trained, err := t.service.inputs().modelInfo(ctx, "model", record.Model)
	if err != nil {
		return err
	}
	var info ModelInfo
	spec, err := trained.decode(&info)
	if err != nil {
		return err
	}
	record.Job, record.Physics, record.Parameters, record.Picture = trained.Job, spec.Train.Physics, info.Parameters, &info.Picture
	// New footage is cut as the training's was, if that is still known.
	footage, err := t.service.Dataset(ctx, spec.Train.Dataset)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	record.Meta = footage.Meta
	record.Meta.Window = nil
	return err
}

// Get returns a twin, or store.ErrNotFound.
func (t *Twins) Get(ctx context.Context, id string) (Twin, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return Twin{}, err
	}
	last, err := t.lastBatch(ctx, id)
	if last.Status.Batches == 0 {
		last.Status.Time = record.Time
	}
	return Twin{record.TwinSource, last.Status}, err
}

// List returns a page of twins, newest first.
func (t *Twins) List(ctx context.Context, after string, limit int) (Page[Twin], error) {
	return listPage(ctx, t.records, after, limit, t.Get)
}

// Delete frees a twin with all its observations.
func (t *Twins) Delete(ctx context.Context, id string) error {
	defer t.open.forget(id)
	return deleteUnused(ctx, t.service, t.records, id)
}
