package jobs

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

func heartbeatKey(job, attempt string) string { return attemptFolder(job, attempt) + "/heartbeat" }

// readHeartbeat returns the zero heartbeat if there has been none.
func (s *Service) readHeartbeat(ctx context.Context, job, attempt string) (heartbeat, error) {
	beat, err := store.ReadJSON[heartbeat](ctx, s.store, heartbeatKey(job, attempt))
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return beat, err
}

// pulse is how often a worker publishes new progress and looks for a cancel.
const pulse = 200 * time.Millisecond

// beat publishes progress as it changes, and in any case once a round, until ctx ends.
func (a *attempt) beat(ctx context.Context) {
	s := a.service
	round := s.options.Lease / roundsPerLease
	var published int
	var written time.Time
	for count := 1; rest(ctx, min(pulse, round/2)); count++ {
		a.mu.Lock()
		reports := a.reports
		beat := heartbeat{Count: count, Progress: a.progress, Proven: a.checkpointed && time.Since(a.claim.At) > s.probation()}
		a.mu.Unlock()
		if reports == published && time.Since(written) < round {
			continue
		}
		published, written = reports, time.Now()
		if err := store.ReplaceJSON(ctx, s.store, heartbeatKey(a.job.ID, a.claim.Attempt), beat); err != nil && ctx.Err() == nil {
			a.log.Debug("could not write a heartbeat", "error", err)
		}
	}
}

// overtaken waits until the history has moved past this attempt's claim, or ctx
// ends. It is apart from beat so that a slow disk cannot delay a cancel.
func (a *attempt) overtaken(ctx context.Context) bool {
	for rest(ctx, pulse) {
		if last, err := a.service.lastEntry(ctx, a.job.ID); err == nil && last.number != a.claim.number {
			return true
		}
	}
	return false
}
