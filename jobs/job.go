package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// State is where a job stands.
type State string

// The states of a job. A running job is queued again if its worker stops.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Canceled  State = "canceled"
)

// Final reports whether a job in this state stays in it.
func (s State) Final() bool { return s == Succeeded || s == Failed || s == Canceled }

// RawSpec is a Spec as JSON, and RawResult the result of its kind.
type (
	RawSpec   = json.RawMessage
	RawResult = json.RawMessage
)

// Job is a job as it stands now.
type Job struct {
	ID    string `json:"id"`
	Kind  string `json:"kind" example:"simulate"`
	State State  `json:"state"`
	// Spec has every default filled in, and can be posted again.
	Spec     RawSpec  `json:"spec" swaggertype:"object"`
	Progress Progress `json:"progress"`
	// Result is set when the job has succeeded, and Error when it has failed.
	Result    RawResult  `json:"result" swaggertype:"object" extensions:"x-nullable"`
	Error     *string    `json:"error" extensions:"x-nullable"`
	Artifacts []Artifact `json:"artifacts"`
	// Attempts counts the times that a worker has started it.
	Attempts int       `json:"attempts"`
	Created  time.Time `json:"created"`
	// Started is when the latest attempt began.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// Progress says how far a job has come.
type Progress struct {
	// Fraction runs from 0 to 1 over the whole job.
	Fraction float64 `json:"fraction"`
	Stage    string  `json:"stage,omitempty" example:"training"`
	// Step counts up to Steps within the stage.
	Step  int `json:"step,omitempty"`
	Steps int `json:"steps,omitempty"`
	// Loss is the history of a training, thinned to 200 points. Lists leave it out.
	Loss []LossPoint `json:"loss,omitempty"`
}

// LossPoint is the loss at one step of a training.
type LossPoint struct {
	Step    int      `json:"step"`
	Train   float64  `json:"train"`
	HeldOut *float64 `json:"held_out,omitempty"`
}

// jobRecord is what was accepted. It never changes.
type jobRecord struct {
	ID     string   `json:"id"`
	Kind   string   `json:"kind"`
	Spec   RawSpec  `json:"spec"`
	Needs  []string `json:"needs,omitempty"`
	Lane   string   `json:"lane"`
	Memory int64    `json:"memory"`
	// Key is where its idempotency key is stored, if it has one.
	Key string `json:"key,omitempty"`
}

func (r jobRecord) view(last entry) Job {
	job := Job{
		ID: r.ID, Kind: r.Kind, State: last.State, Spec: r.Spec, Progress: last.Progress, Result: last.Result,
		Artifacts: offered(last.Artifacts), Attempts: last.Attempts, Created: store.IDTime(r.ID), Started: last.Started,
	}
	if last.State == Failed {
		job.Error = &last.Error
	}
	if last.State.Final() {
		job.Finished = last.At
	}
	return job
}

// Job returns a job, or store.ErrNotFound.
func (s *Service) Job(ctx context.Context, id string) (Job, error) {
	record, last, err := s.jobState(ctx, id)
	if err != nil {
		return Job{}, err
	}
	if last.State == Running {
		beat, err := s.readHeartbeat(ctx, id, last.Attempt)
		if err != nil {
			return Job{}, err
		}
		last.Progress = beat.Progress
	}
	if last.Model != nil {
		// Whoever sees the model's id must find the model, even if the worker has not got that far.
		if err := s.publishModel(ctx, id, *last.Model); err != nil {
			return Job{}, err
		}
	}
	return record.view(last), nil
}

// jobState reads the record last. Deletion takes it first, so a half-deleted history is never shown.
func (s *Service) jobState(ctx context.Context, id string) (record jobRecord, last entry, err error) {
	if store.ValidID(id) {
		last, err = s.lastEntry(ctx, id)
	}
	record, missing := s.jobs.Get(ctx, id)
	return record, last, cmp.Or(missing, err)
}

// Jobs returns a page of jobs, newest first.
func (s *Service) Jobs(ctx context.Context, after string, limit int) (Page[Job], error) {
	return listPage(ctx, s.jobs, after, limit, func(ctx context.Context, id string) (Job, error) {
		job, err := s.Job(ctx, id)
		job.Progress.Loss = nil
		return job, err
	})
}

// Cancel stops a job for good. Cancelling twice is harmless; a job that has ended otherwise is a Conflict.
func (s *Service) Cancel(ctx context.Context, id string) (Job, error) {
	for {
		record, last, err := s.jobState(ctx, id)
		switch {
		case err != nil:
			return Job{}, err
		case last.State == Canceled:
			return record.view(last), nil
		case last.State.Final():
			return Job{}, Conflict(fmt.Sprintf("job %s has already %s", id, last.State))
		}
		beat, err := s.readHeartbeat(ctx, id, last.Attempt)
		if err == nil {
			// The worker watches for this entry, so the record is also the signal.
			last, err = s.advance(ctx, record, last, entry{State: Canceled, Progress: beat.Progress})
		}
		if !errors.Is(err, errOvertaken) {
			return record.view(last), err
		}
	}
}
