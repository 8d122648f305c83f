package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// heartbeat is what a worker keeps saying about its attempt. It holds no time,
// because others judge it by whether it changes, and so need no common clock.
type heartbeat struct {
	Count    int      `json:"count"`
	Progress Progress `json:"progress"`
	// Proven says that the attempt has outlasted its probation and saved a
	// checkpoint, so that its worker's death is unlikely to be the job's doing.
	Proven bool `json:"proven,omitempty"`
	// Survived is written by a worker that was given up for dead, but only paused.
	Survived bool `json:"survived,omitempty"`
}

// readHeartbeat returns the zero heartbeat if there has been none.
func (s *Scheduler) readHeartbeat(ctx context.Context, t task, attempt string) (heartbeat, error) {
	beat, err := store.ReadJSON[heartbeat](ctx, s.store, t.heartbeatKey(attempt))
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return beat, err
}

// pulse is how often a worker looks for a cancel.
const pulse = 200 * time.Millisecond

// beat publishes the attempt's progress until ctx ends. Some stores take one
// write a second to a key, so only a lease too short for that makes it faster.
func (a *Attempt) beat(ctx context.Context) {
	s := a.scheduler
	interval := min(time.Second, s.options.Lease/4)
	for count, pause := 1, min(pulse, interval); rest(ctx, pause); count, pause = count+1, interval {
		a.mu.Lock()
		beat := heartbeat{Count: count, Progress: a.progress, Proven: a.checkpointed && time.Since(a.claim.At) > s.probation()}
		a.mu.Unlock()
		if err := store.ReplaceJSON(ctx, s.store, a.task.heartbeatKey(a.ID), beat); err != nil && ctx.Err() == nil {
			a.Log.Debug("could not write a heartbeat", "error", err)
		}
	}
}

// overtaken waits until the task has moved past this attempt's claim, or ctx
// ends. It is apart from beat so that a slow disk cannot delay a cancel.
func (a *Attempt) overtaken(ctx context.Context) bool {
	for rest(ctx, pulse) {
		if last, err := a.scheduler.state(ctx, a.task); err == nil && (last.State != Running || last.number != a.claim.number) {
			return true
		}
	}
	return false
}
