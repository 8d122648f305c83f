package jobs

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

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
