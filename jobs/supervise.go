package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// How long a shutdown waits for a job to stop, and then for the store to take it back.
const (
	stopPatience  = time.Second
	storePatience = 5 * time.Second
)

// supervise runs a claimed job and records how it ended. shutdown ends when the process should.
func (a *attempt) supervise(shutdown context.Context) {
	ctx, stop := context.WithCancelCause(shutdown)
	defer stop(nil)
	// The heartbeat goes on through a shutdown, which must not look like a death.
	holding, letGo := context.WithCancel(context.WithoutCancel(shutdown))
	var duties sync.WaitGroup
	duties.Go(func() { a.beat(holding) })
	duties.Go(func() {
		if a.overtaken(holding) {
			stop(errOvertaken)
			letGo()
		}
	})

	done := make(chan entry, 1)
	go func() { done <- a.outcome(ctx) }()
	var next entry
	select {
	case next = <-done:
	case <-shutdown.Done():
		select {
		case next = <-done:
		case <-time.After(stopPatience):
			next = entry{State: Queued}
		}
	}
	letGo()
	duties.Wait()

	ctx, cancel := context.WithCancel(context.WithoutCancel(shutdown))
	defer cancel()
	defer context.AfterFunc(shutdown, func() { time.AfterFunc(storePatience, cancel) })()
	a.commit(ctx, next)
}

// outcome runs the job and returns the entry that should follow the claim.
func (a *attempt) outcome(ctx context.Context) entry {
	result, err := a.compute(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case err == nil:
		progress := Progress{Fraction: 1, Loss: a.progress.Loss}
		return entry{State: Succeeded, Progress: progress, Result: result, Artifacts: a.artifacts, Model: a.model}
	case ctx.Err() != nil:
		return entry{State: Queued, Progress: a.progress}
	case errors.Is(err, store.ErrUnavailable):
		a.log.Warn("the store is unavailable; the job will start again", "error", err)
		return entry{State: Queued, Progress: a.progress}
	}
	return entry{State: Failed, Progress: a.progress, Error: store.Explain(err).Error()}
}

func (a *attempt) compute(ctx context.Context) (text RawResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("the job panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	name, k, err := a.service.decode(a.job.Spec)
	if err != nil {
		return nil, err
	}
	result, err := k.run(ctx, a)
	if err != nil {
		return nil, fault.Within(name, err)
	}
	a.log.Debug("computed", "compute_seconds", result.timing().ComputeSeconds)
	return encodeFinite("result", result)
}

// commit keeps trying to record the attempt's end, through an outage or a full disk.
func (a *attempt) commit(ctx context.Context, next entry) {
	s := a.service
	if next.State == Queued {
		next.Lost = a.claim.Lost
	}
	for {
		if next.State != Succeeded {
			a.discard(ctx) // On a full disk, this makes room for the entry.
		}
		_, err := s.advance(ctx, a.job, a.claim, next)
		if errors.Is(err, errOvertaken) {
			err = a.withdraw(ctx)
		}
		if err == nil {
			return
		}
		a.log.Warn("could not record the job's state; will try again", "state", next.State, "error", err)
		if !rest(ctx, s.options.Lease/roundsPerLease) {
			return
		}
	}
}

func (a *attempt) discard(ctx context.Context) {
	if err := a.service.discardAttempt(ctx, a.job.ID, a.claim.Attempt); err != nil {
		a.log.Warn("could not free the attempt's files", "error", err)
	}
}

// withdraw tidies up after an attempt that was overtaken.
func (a *attempt) withdraw(ctx context.Context) error {
	s := a.service
	_, last, err := s.jobState(ctx, a.job.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		a.discard(ctx)
		return s.store.DeleteFolder(ctx, filesFolder(a.job.ID))
	case err != nil:
		return err
	case last.State.Final():
		// This keeps the winner's files, which are this attempt's if only the store's answer was lost.
		return s.settle(ctx, a.job.ID, last)
	}
	a.log.Warn("the job was given to another worker while this one was silent")
	a.discard(ctx)
	return store.ReplaceJSON(ctx, s.store, heartbeatKey(a.job.ID, a.claim.Attempt), heartbeat{Survived: true})
}
