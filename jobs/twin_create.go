package jobs

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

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
	var engine twinEngine
	err = t.batches.enter(ctx, func() (err error) {
		engine, err = openTwin(ctx, in, record) // which checks it, and finds what it relies on
		return err
	})
	if err != nil {
		return Twin{}, err
	}
	record.listNames(engine.first.Domain)
	if err := t.store(context.WithoutCancel(ctx), record, first, in.needs); err != nil {
		return Twin{}, err
	}
	s.log.Info("twin made", "twin", record.ID, "job", record.Job)
	return record.twin(TwinStatus{}), nil
}

// store writes the record last, so that a twin is whole or absent.
func (t *Twins) store(ctx context.Context, record twinRecord, first twinSnapshot, needs []string) error {
	c := t.service.catalogue
	return c.Add(ctx, record.ID, func() error {
		err := errors.Join(store.ReplaceJSON(ctx, c.Store, snapshotKey(record.ID), first), c.Hold(ctx, catalogue.Twins, record.ID, needs))
		if err == nil {
			err = t.records.Create(ctx, record.ID, record)
		}
		if err == nil {
			err = c.CheckPresent(ctx, needs)
		}
		if err != nil {
			return errors.Join(err, t.records.Delete(ctx, record.ID))
		}
		return nil
	})
}

func (r *twinRecord) listNames(d *statfem.Domain) {
	for _, input := range d.Experiment.Inputs {
		r.InputNames = append(r.InputNames, input.Name)
	}
	if d.Mesh != nil && len(d.Fields()) > 1 {
		r.Fields = d.Fields()
	}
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
		Model      string                    `json:"model"`
		Parameters map[string]infer.Estimate `json:"parameters"`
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
	record.Inputs = job.Inputs
	if state.Physics != nil {
		record.Physics = *state.Physics
	}
	record.Rig, record.Time, record.Deviations = &state.Rig, &state.Belief.Time, state.Deviations
	record.Meta, record.Origin, record.Experiment = state.Meta, state.Origin, state.Experiment
	record.Meta.Window = nil
	return twinSnapshot{Status: TwinStatus{Time: record.Time}, Belief: &state.Belief, Latest: state.Latest}, err
}

func (t *Twins) describeModel(ctx context.Context, record *twinRecord) error {
	trained, spec, err := t.service.inputs().modelInfo(ctx, "model", record.Model)
	if err != nil {
		return err
	}
	record.Job, record.Physics, record.Parameters, record.Picture = trained.Job, spec.Physics, trained.Info.Parameters, &trained.Info.Picture
	record.Inputs = trained.Inputs
	if record.Experiment, err = t.filmedExperiment(ctx, spec); err != nil {
		return err
	}
	// New footage is cut as the training's was, if that is still known.
	footage, err := t.service.Dataset(ctx, spec.Dataset)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	record.Meta = footage.Meta
	record.Meta.Window = nil
	return err
}

// filmedExperiment is what a training's camera reads, and its inputs as they were last logged.
func (t *Twins) filmedExperiment(ctx context.Context, spec *TrainSpec) (*storedExperiment, error) {
	sensors := spec.Sensors
	if _, err := t.service.Dataset(ctx, sensors); errors.Is(err, store.ErrNotFound) {
		sensors = "" // which matters only if a formula uses one of its inputs, and is then refused
	}
	d, err := t.service.inputs().filmedDomain(ctx, spec, sensors)
	if err != nil {
		return nil, err
	}
	last := d.Experiment.Start
	for _, input := range d.Experiment.Inputs {
		last = max(last, input.Times[len(input.Times)-1])
	}
	return storeExperiment(d, last), nil
}
