package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// worker runs the jobs that the queue offers to this process.
type worker struct {
	*Service
	// suspect is held by a job on its last chance, during its probation. Two
	// jobs that died together are so kept apart, and only the guilty one fails.
	suspect *semaphore.Weighted
	// overtime is held by the jobs that run outside the lanes' slots.
	overtime *semaphore.Weighted
	// squeezed holds the ids that squeezeIn is handling.
	squeezed sync.Map
	running  sync.WaitGroup
}

func newWorker(s *Service) *worker {
	return &worker{
		Service: s,
		suspect: semaphore.NewWeighted(1), overtime: semaphore.NewWeighted(2 * int64(s.options.Workers)),
	}
}

// occupy handles a job in one of a lane's slots. Estimates can be far out, so
// a job that lasts beyond the lane's limit runs on, but frees the slot.
func (w *worker) occupy(ctx context.Context, l lane, id string) {
	handling, done := context.WithCancel(context.WithoutCancel(ctx))
	w.running.Go(func() {
		defer done()
		w.handle(ctx, id)
	})
	if l.limit > 0 && rest(handling, l.limit) && w.overtime.Acquire(handling, 1) == nil {
		context.AfterFunc(handling, func() { w.overtime.Release(1) })
		return
	}
	<-handling.Done()
}

// squeezeIn runs an interrupted job that has found no free slot. It has waited
// its turn once, and should not now wait for the hours that a later job may take.
func (w *worker) squeezeIn(ctx context.Context, id string) {
	if _, known := w.squeezed.Load(id); known || !w.overtime.TryAcquire(1) {
		return
	}
	w.squeezed.Store(id, true)
	w.running.Go(func() {
		defer w.overtime.Release(1)
		defer w.squeezed.Delete(id)
		w.handle(ctx, id)
	})
}

// handle runs a job if it is still queued. It drops the id on any error,
// because the reconciler offers every queued job again.
func (w *worker) handle(ctx context.Context, id string) {
	job, last, err := w.jobState(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		w.log.Warn("a queued job is not in this store: it was deleted, or its server has another --data", "job", id)
	}
	if err != nil || last.State != Queued {
		return
	}
	// Polling leaves the room that there is to smaller jobs, where a queue would make them wait.
	ctx, account := w.memory.Open(ctx)
	defer account.Close()
	for !account.Prepay(min(job.Memory, w.memory.Most())) {
		if !rest(ctx, pulse) {
			return
		}
		if now, err := w.lastEntry(ctx, id); err != nil || now.number != last.number {
			return
		}
	}
	if len(last.Lost) >= maxDeaths-1 {
		if w.suspect.Acquire(ctx, 1) != nil {
			return
		}
		release := sync.OnceFunc(func() { w.suspect.Release(1) })
		defer release()
		defer time.AfterFunc(w.probation()+w.options.Lease, release).Stop()
	}
	if ctx.Err() != nil {
		return
	}
	// A claim that a shutdown cut short might be written and yet never handed back.
	claim, err := w.advance(context.WithoutCancel(ctx), job, last, entry{State: Running, Worker: thisProcess(), Lost: last.Lost})
	if err != nil {
		if !errors.Is(err, errOvertaken) {
			w.log.Warn("could not claim the job", "job", id, "error", err)
		}
		return
	}
	a := &attempt{inputs: w.inputs(), job: job, claim: claim, log: w.log.With("job", id, "attempt", claim.Attempts)}
	a.supervise(ctx)
}
