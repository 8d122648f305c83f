package schedule

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

// SaveCheckpoint replaces the task's checkpoint. It still works when ctx has
// just ended for a shutdown. A failure is only logged: it costs nothing unless
// the worker dies too.
func (a *Attempt) SaveCheckpoint(ctx context.Context, write func(io.Writer) error) {
	if errors.Is(context.Cause(ctx), errOvertaken) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	files, folder, own := a.scheduler.store, a.task.checkpointFolder(), entryName(a.claim.number)
	// Each attempt has its own file, so a worker that wakes up late cannot replace its successor's.
	if err := files.Replace(ctx, folder+"/"+own, write); err != nil {
		a.Log.Warn("could not save a checkpoint", "error", err)
		return
	}
	a.mu.Lock()
	first := !a.checkpointed
	a.checkpointed = true
	a.mu.Unlock()
	if !first {
		return
	}
	names, err := a.scheduler.numbered(ctx, folder)
	for _, name := range names {
		if name < own {
			err = errors.Join(err, files.Delete(ctx, folder+"/"+name))
		}
	}
	if err != nil {
		a.Log.Warn("could not remove older checkpoints", "error", err)
	}
}

// LoadCheckpoint passes read the latest checkpoint of an earlier attempt. It does not call read if there is none.
func (a *Attempt) LoadCheckpoint(ctx context.Context, read func(io.Reader) error) error {
	folder := a.task.checkpointFolder()
	names, err := a.scheduler.numbered(ctx, folder)
	if err != nil || len(names) == 0 {
		return err
	}
	return a.scheduler.catalogue.ReadFile(ctx, folder+"/"+slices.Max(names), read)
}
