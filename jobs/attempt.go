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
	size, err := a.put(ctx, artifactKey(a.job.ID, a.claim.Attempt, name), write)
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.artifacts = slices.DeleteFunc(a.artifacts, func(old Artifact) bool { return old.Name == name })
	a.artifacts = append(a.artifacts, Artifact{Name: name, Bytes: size, MediaType: mediaType(name)})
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
	if _, err := encodeFinite("model", info); err != nil {
		return "", err
	}
	id := a.claim.Attempt
	size, err := a.put(ctx, dataKey(id), write)
	if err == nil {
		err = a.service.hold(ctx, a.service.models.Noun, id, a.meshes)
	}
	if err != nil {
		return "", fmt.Errorf("saving the model: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model = &Model{ID: id, Created: store.IDTime(id), Job: a.job.ID, Bytes: size, Spec: a.job.Spec, Info: info}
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
