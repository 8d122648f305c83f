package jobs

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// What the scheduler says of a job.
type (
	State     = schedule.State
	Progress  = schedule.Progress
	LossPoint = schedule.LossPoint
	Artifact  = schedule.Artifact
)

// The states of a job. A running job is queued again if its worker stops.
const (
	Queued    = schedule.Queued
	Running   = schedule.Running
	Succeeded = schedule.Succeeded
	Failed    = schedule.Failed
	Canceled  = schedule.Canceled
)

// RawSpec is a Spec as JSON, and RawResult the result of its kind.
type (
	RawSpec   = json.RawMessage
	RawResult = json.RawMessage
)

// Job is a job as it stands now.
type Job struct {
	ID    string         `json:"id"`
	Kind  string         `json:"kind" example:"simulate"`
	State schedule.State `json:"state"`
	// Waiting says what holds the job up, if that is more than its turn.
	Waiting string `json:"waiting,omitempty"`
	// Inputs are the datasets and models that it uses, with the names of their files.
	Inputs []catalogue.Ref `json:"inputs,omitempty"`
	// Spec has every default filled in, and can be posted again.
	Spec RawSpec `json:"spec" swaggertype:"object"`
	// SpecAbridged marks a spec without its long values. Lists and progress events abridge those past 16 KiB.
	SpecAbridged bool              `json:"spec_abridged,omitempty"`
	Progress     schedule.Progress `json:"progress"`
	// Parts are the tasks, up to 64, that a job has been divided into, until it has ended. Workers share them.
	Parts []JobPart `json:"parts,omitempty"`
	// Result is set when the job has succeeded, and Error when it has failed.
	Result    RawResult           `json:"result" swaggertype:"object" extensions:"x-nullable"`
	Error     *string             `json:"error" extensions:"x-nullable"`
	Artifacts []schedule.Artifact `json:"artifacts"`
	// FollowedBy is the job that this one's success started, unless that has been deleted. Follows is the reverse.
	FollowedBy string `json:"followed_by,omitempty"`
	Follows    string `json:"follows,omitempty"`
	// RerunOf is the job that this one repeats, with or without a change.
	RerunOf string `json:"rerun_of,omitempty"`
	// Attempts counts the times that a worker has started it.
	Attempts int       `json:"attempts"`
	Created  time.Time `json:"created"`
	// Started is when the latest attempt began.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// JobPart is a task of a job that has been divided.
type JobPart struct {
	Name  string         `json:"name"`
	State schedule.State `json:"state"`
	// Error is set if the part has failed, which does not fail the job.
	Error string `json:"error,omitempty"`
}

func view(status schedule.Status) Job {
	r, last := status.Job, status.Last
	job := Job{
		ID: r.ID, Kind: r.Kind, State: last.State, Waiting: last.Waiting, Inputs: r.Inputs, Progress: last.Progress, Result: last.Result,
		Artifacts: offered(last.Artifacts), Follows: r.Follows, RerunOf: r.RerunOf, Attempts: last.Attempts, Created: store.IDTime(r.ID), Started: last.Started,
	}
	job.Spec, job.SpecAbridged = r.Brief()
	for _, part := range status.Parts {
		job.Parts = append(job.Parts, JobPart{part.Name, part.Last.State, part.Last.Error})
	}
	if last.State == Failed {
		job.Error = &last.Error
	}
	if last.State.Final() {
		job.Finished = last.At
	}
	return job
}

func (s *Service) show(ctx context.Context, id string, whole bool) (Job, error) {
	status, err := s.scheduler.Status(ctx, id)
	if err != nil {
		return Job{}, err
	}
	job := view(status)
	if next := status.Last.Next; next != nil {
		if present, err := s.catalogue.Has(ctx, next.ID, catalogue.Jobs); err != nil {
			return Job{}, err
		} else if present {
			job.FollowedBy = next.ID
		}
	}
	if whole && job.SpecAbridged {
		// Its state matters more than its spec, which a process that is short of memory leaves abridged.
		if specs, err := s.scheduler.Specs(ctx, status.Job); err == nil {
			job.Spec, job.SpecAbridged = specs.Spec, false
		}
	}
	return job, nil
}

// Job returns a job, or store.ErrNotFound.
func (s *Service) Job(ctx context.Context, id string) (Job, error) { return s.show(ctx, id, true) }

// BriefJob is Job with a large spec abridged.
func (s *Service) BriefJob(ctx context.Context, id string) (Job, error) {
	return s.show(ctx, id, false)
}

// Jobs returns a page of jobs, newest first.
func (s *Service) Jobs(ctx context.Context, after string, limit int) (Page[Job], error) {
	return catalogue.List(ctx, catalogue.Records[any](s.catalogue, catalogue.Jobs), after, limit, func(ctx context.Context, id string) (Job, error) {
		job, err := s.BriefJob(ctx, id)
		job.Progress.Loss = nil
		return job, err
	})
}

// Cancel stops a job for good. Cancelling twice is harmless; a job that has ended otherwise is a Conflict.
func (s *Service) Cancel(ctx context.Context, id string) (Job, error) {
	if err := s.scheduler.Cancel(ctx, id); err != nil {
		return Job{}, err
	}
	return s.Job(ctx, id)
}

// DeleteJob frees a finished job and its artifacts, but not its model.
func (s *Service) DeleteJob(ctx context.Context, id string) error { return s.scheduler.Delete(ctx, id) }
