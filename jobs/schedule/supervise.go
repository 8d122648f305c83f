package schedule

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

const (
	// How long a shutdown waits for a task to stop, and then for the store to take it back.
	stopPatience  = time.Second
	storePatience = 5 * time.Second
	// maxSetbacks is how many attempts a fault that might pass may spoil, before the task fails with it.
	maxSetbacks = 5
)

// supervise runs a claimed task under ctx, which stop ends, and records how it ended. shutdown ends when the process should.
func (a *Attempt) supervise(ctx context.Context, stop context.CancelCauseFunc, shutdown context.Context) {
	a.scheduler.local.Store(a.ID, a)
	defer a.scheduler.local.Delete(a.ID)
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

	done := make(chan Entry, 1)
	go func() { done <- a.outcome(ctx) }()
	var next Entry
	select {
	case next = <-done:
	case <-shutdown.Done():
		select {
		case next = <-done:
		case <-time.After(stopPatience):
			next = Entry{State: Queued, Interrupted: true}
		}
	}
	letGo()
	duties.Wait()

	recording, cancel := context.WithCancel(context.WithoutCancel(shutdown))
	defer cancel()
	defer context.AfterFunc(shutdown, func() { time.AfterFunc(storePatience, cancel) })()
	a.commit(recording, next)
}

// outcome runs the task and returns the entry that should follow the claim.
func (a *Attempt) outcome(ctx context.Context) Entry {
	made, err := a.compute(ctx)
	next := Entry{State: Queued, Progress: a.Progress()}
	lane, demoted := errors.AsType[demotion](context.Cause(ctx))
	_, busy := errors.AsType[fault.Busy](err)
	switch {
	case err == nil:
		a.mu.Lock()
		defer a.mu.Unlock()
		return Entry{State: Succeeded, Progress: Progress{Fraction: 1, Loss: next.Progress.Loss}, Outcome: made, Artifacts: a.artifacts}
	case demoted:
		next.Lane = string(lane)
	case ctx.Err() != nil:
		next.Interrupted = true
	case (busy || errors.Is(err, store.ErrUnavailable)) && a.claim.Setbacks < maxSetbacks-1:
		next.Setbacks, next.Waiting = 1, "it will start again, because "+store.Explain(err).Error()
		a.Log.Warn("the job will start again", "error", err)
		a.Report(Progress{Stage: "waiting to start again"})
		rest(ctx, a.scheduler.round()<<a.claim.Setbacks)
	default:
		next.State, next.Error = Failed, store.Explain(err).Error()
	}
	return next
}

func (a *Attempt) compute(ctx context.Context) (made Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.Log.Error("the job panicked", "cause", cause, "stack", string(debug.Stack()))
			headline, _, _ := strings.Cut(fmt.Sprint(cause), "\n") // Another goroutine's stack may follow.
			err = errors.New("internal error: " + headline)
		}
	}()
	if a.Job.Refusal != "" {
		return made, errors.New(a.Job.Refusal)
	}
	return a.scheduler.options.Compute(ctx, a)
}

// commit keeps trying to record the attempt's end, through an outage or a full disk.
func (a *Attempt) commit(ctx context.Context, next Entry) {
	s := a.scheduler
	if next.State == Queued {
		next.Lost = a.claim.Lost
	}
	for {
		if next.State != Succeeded {
			a.discard(ctx) // On a full disk, this makes room for the entry.
		}
		_, err := s.advance(ctx, a.task, a.claim, next)
		if errors.Is(err, errOvertaken) {
			err = a.withdraw(ctx)
		}
		if err == nil {
			return
		}
		a.Log.Warn("could not record the job's state; will try again", "state", next.State, "error", err)
		if !rest(ctx, s.round()) {
			return
		}
	}
}

func (a *Attempt) discard(ctx context.Context) {
	if err := a.scheduler.discardAttempt(ctx, a.task, a.ID); err != nil {
		a.Log.Warn("could not free the attempt's files", "error", err)
	}
}

// withdraw tidies up after an attempt that was overtaken.
func (a *Attempt) withdraw(ctx context.Context) error {
	s := a.scheduler
	whole, last, err := s.find(ctx, a.Job.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		a.discard(ctx)
		return s.store.DeleteFolder(ctx, catalogue.Folder(a.Job.ID))
	case err != nil:
		return err
	case last.State.Final():
		// This keeps the winner's files, which are this attempt's if only the store's answer was lost.
		return s.settle(ctx, whole, last)
	}
	if last, err = s.lastEntry(ctx, a.task); err != nil {
		return err
	} else if last.State.Final() {
		return s.settle(ctx, a.task, last)
	}
	a.Log.Warn("the job was given to another worker while this one was silent")
	a.discard(ctx)
	return store.ReplaceJSON(ctx, s.store, a.task.heartbeatKey(a.ID), heartbeat{Survived: true})
}
