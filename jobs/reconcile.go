package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

const (
	// roundsPerLease is how many looks in a row must find a heartbeat unchanged.
	// Counting looks, not seconds, keeps a process that was itself paused from misjudging others.
	roundsPerLease = 8
	// maxDeaths is how many workers may die under one job.
	maxDeaths = 3
)

// probation is how long an attempt must last before the job is cleared of earlier deaths.
func (s *Service) probation() time.Duration { return 8 * s.options.Lease }

// reconciler makes the queue match the store: it queues jobs that Redis has
// lost, takes jobs from dead workers, and finishes what a crash cut short. Every
// process has one. It looks at open jobs only, so finished ones cost it nothing.
type reconciler struct {
	*Service
	// worker is nil in a process that runs no jobs.
	worker *worker
	seen   map[string]*sighting
	rounds int
	// away holds the supports that were unreachable at the last look.
	away map[string]bool
}

// sighting is how an open job looked last time.
type sighting struct {
	lane        string
	state       State
	entry, beat int
	// started says that some worker has had it.
	started bool
	// unchanged counts the looks since either number moved.
	unchanged int
}

func newReconciler(s *Service) *reconciler {
	return &reconciler{Service: s, away: map[string]bool{}}
}

func (r *reconciler) round(ctx context.Context) {
	r.rounds++
	waiting, err := r.waiting()
	r.note(ctx, "Redis", err)
	open, err := r.store.List(ctx, openFolder, "", 0)
	r.note(ctx, "the store", err)
	seen := map[string]*sighting{}
	for _, id := range slices.Backward(open) { // Oldest first, so that a rebuilt queue keeps its order.
		sight := r.seen[id]
		// A job that waits in Redis needs nothing, unless that is a spare copy of its id.
		if sight == nil || sight.started || !waiting[id] || r.rounds%5 == 0 {
			if sight, err = r.inspect(ctx, id, waiting != nil && !waiting[id]); err != nil {
				if !errors.Is(err, errOvertaken) && !errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
					r.log.Warn("could not check on the job", "job", id, "error", err)
				}
				continue
			}
		}
		seen[id] = sight
	}
	r.seen = seen
	r.metrics.census(seen)
}

// waiting returns the ids in Redis, or nil if it cannot be asked.
func (r *reconciler) waiting() (map[string]bool, error) {
	all := map[string]bool{}
	for _, l := range lanes {
		ids, err := r.queue.Waiting(l.name)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			all[id] = true
		}
	}
	return all, nil
}

// note logs the beginning and the end of an outage.
func (r *reconciler) note(ctx context.Context, support string, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && !r.away[support]:
		r.log.Warn(support+" is unreachable; accepted jobs will wait for it", "error", err)
	case err == nil && r.away[support]:
		r.log.Info(support + " is back")
	}
	r.away[support] = err != nil
}

// inspect does whatever one open job needs. unqueued says that Redis is known not to have it.
func (r *reconciler) inspect(ctx context.Context, id string, unqueued bool) (*sighting, error) {
	job, err := store.ReadJSON[jobRecord](ctx, r.store, openKey(id))
	if err != nil {
		return nil, err
	}
	last, err := r.lastEntry(ctx, id)
	if err != nil {
		return nil, err
	}
	var beat heartbeat
	if last.State == Running {
		if beat, err = r.readHeartbeat(ctx, id, last.Attempt); err != nil {
			return nil, err
		}
	}
	sight := &sighting{lane: job.Lane, state: last.State, entry: last.number, beat: beat.Count, started: last.Attempts > 0}
	if before := r.seen[id]; before != nil && before.entry == sight.entry && before.beat == sight.beat {
		sight.unchanged = before.unchanged + 1
	}
	silent := sight.unchanged >= roundsPerLease
	switch {
	case last.State.Final():
		err = r.settle(ctx, id, last)
	case last.State == Running && (silent || last.Worker.gone()):
		err = r.reclaim(ctx, job, last, beat)
	case last.State == Queued && unqueued:
		err = r.requeue(ctx, job, silent)
	}
	if last.State == Queued && sight.started && sight.unchanged >= 2 && r.worker != nil {
		r.worker.squeezeIn(ctx, id)
	}
	return sight, err
}

// requeue offers a job to the workers again. If its record is missing, then it
// is being accepted right now or, once it is overdue, its server died doing so.
func (r *reconciler) requeue(ctx context.Context, job jobRecord, overdue bool) error {
	present, err := r.hasRecord(ctx, job.ID, r.jobs.Noun)
	if err == nil && !present && overdue {
		present, err = true, r.jobs.Create(ctx, job.ID, job)
	}
	if err == nil && present {
		r.enqueue(ctx, job)
	}
	return err
}

// reclaim takes a job from a worker that has died or fallen silent.
func (r *reconciler) reclaim(ctx context.Context, job jobRecord, claim entry, beat heartbeat) error {
	next := entry{State: Queued, Progress: beat.Progress}
	if !beat.Proven {
		for _, attempt := range append(claim.Lost, claim.Attempt) {
			old, err := r.readHeartbeat(ctx, job.ID, attempt)
			if err != nil {
				return err
			}
			if !old.Survived {
				next.Lost = append(next.Lost, attempt)
			}
		}
	}
	if len(next.Lost) >= maxDeaths {
		next.State = Failed
		next.Error = fmt.Sprintf("its worker died %d times while running it, so the job is taken to be what kills it; the usual cause is too little memory", maxDeaths)
	}
	if _, err := r.advance(ctx, job, claim, next); err != nil {
		return err
	}
	r.metrics.lost.Inc()
	r.log.Warn("the job's worker died or fell silent", "job", job.ID, "host", claim.Worker.Host, "pid", claim.Worker.PID)
	return nil
}
