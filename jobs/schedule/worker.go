package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// overtimePerWorker is how many overdue tasks may run outside the lanes' slots, for each slot of a lane.
const overtimePerWorker = 4

// worker runs the tasks that the queue offers to this process.
type worker struct {
	*Scheduler
	// suspect is held by a task on its last chance, during its probation. Two
	// that died together are so kept apart, and only the guilty one fails.
	suspect  *semaphore.Weighted
	overtime *semaphore.Weighted
	running  sync.WaitGroup
}

func newWorker(s *Scheduler) *worker {
	return &worker{Scheduler: s, suspect: semaphore.NewWeighted(1), overtime: semaphore.NewWeighted(overtimePerWorker * int64(s.options.Workers))}
}

// demotion stops a task that is to start again in this lane.
type demotion string

func (d demotion) Error() string { return "the job belongs in the lane " + string(d) }

// occupy handles a task in one of a lane's slots. Estimates can be far out, so no task keeps a
// slot past the lane's limit: it runs on in overtime or, if that is full, goes to the next lane.
func (w *worker) occupy(shutdown context.Context, l lane, id string) {
	running, done := context.WithCancel(context.WithoutCancel(shutdown))
	work, account := w.options.Memory.Open(shutdown)
	work, stop := context.WithCancelCause(work)
	finish := func() { stop(nil); account.Close(); done() }
	a := w.claim(running, shutdown, l, id, account)
	if a == nil {
		finish()
		return
	}
	w.running.Go(func() {
		defer finish()
		a.supervise(work, stop, shutdown)
	})
	if l.limit > 0 {
		inLane, cancel := context.WithTimeout(running, l.limit)
		defer cancel()
		if rest(inLane, l.allowance(a.task.cost(a.claim))) && w.overtime.Acquire(inLane, 1) == nil {
			context.AfterFunc(running, func() { w.overtime.Release(1) })
			return
		}
		stop(demotion(l.next()))
	}
	<-running.Done()
}

// claim starts an attempt at a task, if that is queued in this lane and can run here now.
// Otherwise the id is simply dropped, because the reconciler offers every queued task again.
// ctx outlives a shutdown, as a claim that was cut short might be written and yet never handed back.
func (w *worker) claim(ctx, shutdown context.Context, l lane, id string, account *memory.Account) *Attempt {
	t, err := w.findTask(shutdown, id)
	if errors.Is(err, store.ErrNotFound) {
		w.log.Warn("a queued job is not in this store: it was deleted, or its server has another --data", "job", id)
	}
	if err != nil {
		return nil
	}
	last, err := w.state(shutdown, t)
	if err != nil || last.State != Queued || !slices.Contains(t.lanes(last), l.name) {
		return nil
	}
	parts, err := w.readParts(shutdown, t)
	if err != nil || !allEnded(parts) {
		return nil
	}
	if !w.hasMemory(ctx, t, last, account) || len(last.Lost) >= maxDeaths-1 && !w.isolate(ctx) {
		rest(shutdown, pulse) // or a queue of such tasks would go round and round
		return nil
	}
	if shutdown.Err() != nil {
		return nil
	}
	claim, err := w.advance(ctx, t, last, Entry{State: Running, Worker: thisProcess(), Lost: last.Lost})
	if err != nil {
		if !errors.Is(err, errOvertaken) {
			t.log(w.log).Warn("could not claim the job", "error", err)
		}
		return nil
	}
	return w.newAttempt(t, claim, parts)
}

// hasMemory takes a task's estimate from the budget. One that could never fit is left to larger workers, and says so.
func (w *worker) hasMemory(ctx context.Context, t task, last Entry, account *memory.Account) bool {
	need, most := t.cost(last).Memory, w.options.Memory.Most()
	if need <= most {
		return account.Prepay(need)
	}
	why := fmt.Sprintf("it needs a worker with %s of memory for one job; raise --max-memory", fault.Bytes(float64(need)))
	if last.Waiting != why {
		// If this fails, it is tried again at the next offer.
		_, _ = w.advance(ctx, t, last, Entry{State: Queued, Waiting: why, Lost: last.Lost, Progress: last.Progress})
	}
	return false
}

// isolate takes the one place for a task on its last chance, until ctx ends or the task has outlasted its probation.
func (w *worker) isolate(ctx context.Context) bool {
	if !w.suspect.TryAcquire(1) {
		return false
	}
	go func() {
		rest(ctx, w.probation()+w.options.Lease)
		w.suspect.Release(1)
	}()
	return true
}
