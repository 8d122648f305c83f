package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// attempt is one worker's try at a job, and all that a kind's run method
// needs. Nothing that it writes is seen until the job has succeeded. Apart
// from those of inputs, its methods are safe for concurrent use.
type attempt struct {
	*inputs
	job   jobRecord
	claim entry
	log   *slog.Logger

	mu           sync.Mutex
	progress     Progress
	reports      int
	artifacts    []Artifact
	model        *Model
	checkpointed bool
}

// maxLossPoints bounds the history that every poll carries.
const maxLossPoints = 200

// report replaces the job's progress. It is cheap enough to call at every
// step. Pass the whole loss history so far, or nil to keep the last one.
func (a *attempt) report(p Progress) {
	if !(p.Fraction > 0) {
		p.Fraction = 0
	}
	p.Fraction = min(p.Fraction, 1)
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.Loss == nil {
		p.Loss = a.progress.Loss
	} else {
		p.Loss = thinLosses(p.Loss)
	}
	a.progress = p
	a.reports++
}

// thinLosses copies evenly spread points, with the last, and drops those that JSON cannot hold.
func thinLosses(all []LossPoint) []LossPoint {
	count := min(len(all), maxLossPoints)
	kept := make([]LossPoint, 0, count)
	for i := range count {
		point := all[(i+1)*len(all)/count-1]
		sum := point.Train
		if point.HeldOut != nil {
			point.HeldOut = new(*point.HeldOut)
			sum += *point.HeldOut
		}
		if !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			kept = append(kept, point)
		}
	}
	return kept
}

// artifact stores what write produces as a file of the job. The name's extension gives its media type.
func (a *attempt) artifact(ctx context.Context, name string, write func(io.Writer) error) error {
	var counted countingWriter
	err := a.service.store.Replace(ctx, artifactKey(a.job.ID, a.claim.Attempt, name), func(w io.Writer) error {
		counted.w = w
		return write(&counted)
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.artifacts = slices.DeleteFunc(a.artifacts, func(old Artifact) bool { return old.Name == name })
	a.artifacts = append(a.artifacts, Artifact{Name: name, Bytes: counted.bytes, MediaType: mediaType(name)})
	return nil
}

// countingWriter also stops a file that outgrows its estimate and the limit.
type countingWriter struct {
	w     io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	if c.bytes += int64(len(p)); c.bytes > MaxOutput {
		return 0, fault.Limit("", "the output is past the limit of %s", byteText(MaxOutput))
	}
	return c.w.Write(p)
}

// saveModel stores the job's model and returns its id. The record shows the
// job's resolved spec and info; what write produces is for loadModel. Meshes
// that the job loaded cannot be deleted while the model exists.
func (a *attempt) saveModel(ctx context.Context, info any, write func(io.Writer) error) (string, error) {
	described, err := encodeFinite("model", info)
	if err != nil {
		return "", err
	}
	id := a.claim.Attempt
	var counted countingWriter
	err = a.service.store.Replace(ctx, dataKey(id), func(w io.Writer) error {
		counted.w = w
		return write(&counted)
	})
	if err == nil {
		err = a.service.hold(ctx, a.service.models.Noun, id, a.meshes)
	}
	if err != nil {
		return "", fmt.Errorf("saving the model: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model = &Model{ID: id, Created: store.IDTime(id), Job: a.job.ID, Bytes: counted.bytes, Spec: a.job.Spec, Info: described}
	return id, nil
}

// saveCheckpoint replaces the job's checkpoint. It still works when ctx has
// just ended for a shutdown. A failure is only logged: it costs nothing unless
// the worker dies too.
func (a *attempt) saveCheckpoint(ctx context.Context, write func(io.Writer) error) {
	if errors.Is(context.Cause(ctx), errOvertaken) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	files, folder, own := a.service.store, checkpointFolder(a.job.ID), entryName(a.claim.number)
	// Each attempt has its own file, so a worker that wakes up late cannot replace its successor's.
	if err := files.Replace(ctx, folder+"/"+own, write); err != nil {
		a.log.Warn("could not save a checkpoint", "error", err)
		return
	}
	a.mu.Lock()
	first := !a.checkpointed
	a.checkpointed = true
	a.mu.Unlock()
	if !first {
		return
	}
	names, err := files.List(ctx, folder, "", 0)
	for _, name := range names {
		if name < own {
			err = errors.Join(err, files.Delete(ctx, folder+"/"+name))
		}
	}
	if err != nil {
		a.log.Warn("could not remove older checkpoints", "error", err)
	}
}

// loadCheckpoint passes read the latest checkpoint of an earlier attempt. It does not call read if there is none.
func (a *attempt) loadCheckpoint(ctx context.Context, read func(io.Reader) error) error {
	folder := checkpointFolder(a.job.ID)
	names, err := a.service.store.List(ctx, folder, "", 0)
	if err != nil || len(names) == 0 {
		return err
	}
	return a.service.readFile(ctx, folder+"/"+slices.Max(names), read)
}

// encodeFinite is json.Marshal, with an error that a user can make sense of when there is a NaN.
func encodeFinite(what string, value any) (json.RawMessage, error) {
	text, err := json.Marshal(value)
	if wrong, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		return nil, fmt.Errorf("the computation broke down: the %s holds %s", what, wrong.Str)
	}
	return text, err
}
