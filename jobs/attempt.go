package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// attempt is one worker's try at a job, and all that a kind's run method
// needs. Nothing that it writes is seen until the job has succeeded. Apart
// from those of inputs, its methods are safe for concurrent use.
type attempt struct {
	*inputs
	// job has its whole spec.
	job  schedule.Record
	task *schedule.Attempt
	log  *slog.Logger
	// model is set by saveModel.
	model atomic.Pointer[Model]
}

func (s *Service) newAttempt(task *schedule.Attempt) *attempt {
	return &attempt{inputs: s.inputs(), job: task.Job, task: task, log: task.Log}
}

// compute runs a job, or a part of one, for the scheduler.
func (s *Service) compute(ctx context.Context, task *schedule.Attempt) (made schedule.Outcome, err error) {
	a := s.newAttempt(task)
	if a.job.Specs, err = s.scheduler.Specs(ctx, task.Job); err != nil {
		return made, err
	}
	name, k, err := s.decode(a.job.Spec)
	if err != nil {
		return made, err
	}
	var result any
	if task.IsPart {
		result, err = k.(divided).runPart(ctx, a, task.Part)
	} else {
		result, err = k.run(ctx, a)
	}
	if err != nil {
		return made, fault.Within(name, err)
	}
	if made.Result, err = encodeFinite("result", result); err != nil {
		return made, err
	}
	if err := a.writeReport(ctx, made.Result); err != nil {
		return made, err
	}
	if model := a.model.Load(); model != nil {
		if made.Model, err = encodeFinite("model", model); err == nil {
			made.Next, err = a.nextJob(ctx, k, *model)
		}
	}
	return made, err
}

// report replaces the job's progress. It is cheap enough to call at every
// step. Pass the whole loss history so far, or nil to keep the last one.
func (a *attempt) report(p Progress) { a.task.Report(p) }

// saveCheckpoint replaces the job's checkpoint, even as ctx ends for a shutdown. A failure is only logged.
func (a *attempt) saveCheckpoint(ctx context.Context, write func(io.Writer) error) {
	a.task.SaveCheckpoint(ctx, write)
}

// loadCheckpoint passes read the latest checkpoint of an earlier attempt, if there is one.
func (a *attempt) loadCheckpoint(ctx context.Context, read func(io.Reader) error) error {
	return a.task.LoadCheckpoint(ctx, read)
}

// artifact stores what write produces as a file of the job. The name's extension gives its media type.
func (a *attempt) artifact(ctx context.Context, name string, write func(io.Writer) error) error {
	size, err := a.put(ctx, a.task.ArtifactKey(name), write)
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	a.task.AddArtifact(Artifact{Name: name, Bytes: size, MediaType: mediaType(name)})
	return nil
}

// put stores what write produces, and returns its size.
func (a *attempt) put(ctx context.Context, key string, write func(io.Writer) error) (int64, error) {
	var counted countingWriter
	err := a.service.store.Replace(ctx, key, func(w io.Writer) error {
		counted.w = w
		return write(&counted)
	})
	return counted.bytes, err
}

// countingWriter also stops a file that outgrows its estimate and the limit.
type countingWriter struct {
	w     io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	if c.bytes += int64(len(p)); c.bytes > MaxOutput {
		return 0, fault.Limit("", "the output is past the limit of %s", fault.Bytes(MaxOutput))
	}
	return c.w.Write(p)
}

// saveModel stores the job's model and returns its id. The record shows the
// job's resolved spec and info; what write produces is for loadModel. Meshes
// that the job loaded cannot be deleted while the model exists.
func (a *attempt) saveModel(ctx context.Context, info ModelInfo, write func(io.Writer) error) (string, error) {
	if a.task.IsPart {
		return "", errors.New("a part of a job cannot save a model")
	}
	id := a.task.ID
	size, err := a.put(ctx, dataKey(id), write)
	if err == nil {
		err = a.service.catalogue.Hold(ctx, catalogue.Models, id, a.meshes)
	}
	if err != nil {
		return "", fmt.Errorf("saving the model: %w", err)
	}
	a.model.Store(&Model{ID: id, Created: store.IDTime(id), Job: a.job.ID, Inputs: a.job.Inputs, Bytes: size, Spec: a.job.Spec, Info: info})
	return id, nil
}

// encodeFinite is json.Marshal, with an error that a user can make sense of when there is a NaN.
func encodeFinite(what string, value any) (json.RawMessage, error) {
	text, err := json.Marshal(value)
	if wrong, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		return nil, fmt.Errorf("the computation broke down: the %s holds %s", what, wrong.Str)
	}
	return text, err
}
