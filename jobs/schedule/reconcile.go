package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

const (
	// roundsPerLease is how many looks in a row must find a heartbeat unchanged.
	// Counting looks, not seconds, keeps a process that was itself paused from misjudging others.
	roundsPerLease = 8
	// maxDeaths is how many workers may die under one task.
	maxDeaths = 3
)

// round is the time between the reconciler's looks.
func (s *Scheduler) round() time.Duration { return s.options.Lease / roundsPerLease }

// probation is how long an attempt must last before the task is cleared of earlier deaths.
func (s *Scheduler) probation() time.Duration { return 8 * s.options.Lease }

// reconciler makes the queue match the store: it queues tasks that Redis has
// lost, takes tasks from dead workers, and finishes what a crash cut short. Every
// process has one. It looks at open jobs only, so finished ones cost it nothing.
type reconciler struct {
	*Scheduler
	// before and now hold the tasks of the last round and of this one, by their ids.
	before, now map[string]*sighting
	// waiting is what Redis holds. It is nil if Redis cannot take more.
	waiting map[place]bool
	rounds  int
	// away holds the supports that failed at the last look.
	away map[string]bool
}

// sighting is how a task of an open job looked.
type sighting struct {
	task        task
	lane        string
	state       State
	entry, beat int
	// unchanged counts the looks since either number moved.
	unchanged int
}

func newReconciler(s *Scheduler) *reconciler {
	return &reconciler{Scheduler: s, away: map[string]bool{}}
}

func (r *reconciler) reconcile(ctx context.Context) {
	r.rounds++
	trouble := r.readQueue(ctx)
	r.queueTrouble.Store(&trouble)
	r.note(ctx, "Redis", trouble)
	open, err := r.catalogue.IDs(ctx, openFolder)
	r.note(ctx, "the store", err)
	r.before, r.now = r.now, map[string]*sighting{}
	for _, id := range slices.Backward(open) { // Oldest first, so that a rebuilt queue keeps its order.
		var t task
		if known := r.before[id]; known != nil {
			t, err = known.task, nil
		} else {
			t.job, err = store.ReadJSON[Record](ctx, r.store, openKey(id))
		}
		if err == nil {
			err = r.inspect(ctx, t)
		}
		if err != nil && !errors.Is(err, errOvertaken) && !errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
			r.log.Warn("could not check on the job", "job", id, "error", err)
		}
	}
	r.metrics.census(r.now)
}

func (r *reconciler) readQueue(ctx context.Context) error {
	r.waiting = nil
	if err := r.options.Queue.Probe(ctx); err != nil {
		return err
	}
	all := map[place]bool{}
	for _, l := range lanes {
		ids, err := r.options.Queue.Waiting(l.name)
		if err != nil {
			return err
		}
		for _, id := range ids {
			all[place{l.name, id}] = true
		}
	}
	r.waiting = all
	return nil
}

// note logs the beginning and the end of an outage.
func (r *reconciler) note(ctx context.Context, support string, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && !r.away[support]:
		r.log.Warn(support+" is out of order; accepted jobs will wait for it", "error", err)
	case err == nil && r.away[support]:
		r.log.Info(support + " is back")
	}
	r.away[support] = err != nil
}

// inspect does whatever a task of an open job needs.
func (r *reconciler) inspect(ctx context.Context, t task) error {
	before := r.before[t.id()]
	// A part that has ended needs nothing. Nor does a new task that waits in Redis, unless that is a spare copy of its id.
	if before != nil && (t.part > 0 && before.state.Final() || before.entry == 0 && r.waiting[place{before.lane, t.id()}] && r.rounds%5 != 0) {
		r.now[t.id()] = before
		return nil
	}
	last, err := r.lastEntry(ctx, t)
	var beat heartbeat
	if err == nil && last.State == Running {
		beat, err = r.readHeartbeat(ctx, t, last.Attempt)
	}
	if err != nil {
		return err
	}
	sight := &sighting{task: t, lane: t.cost(last).Lane, state: last.State, entry: last.number, beat: beat.Count}
	if before != nil && before.entry == sight.entry && before.beat == sight.beat {
		sight.unchanged = before.unchanged + 1
	}
	r.now[t.id()] = sight
	switch silent := sight.unchanged >= roundsPerLease; {
	case last.State.Final() && t.part == 0:
		return r.settle(ctx, t, last)
	case last.State == Running && (silent || last.Worker.gone()):
		return r.reclaim(ctx, t, last, beat)
	case last.State == Queued:
		return r.requeue(ctx, t, last, silent)
	}
	return nil
}

// requeue offers a task to the workers again, or else looks after the parts for which it waits. If its
// job has no record, then that is being accepted right now or, once it is overdue, its server died doing so.
func (r *reconciler) requeue(ctx context.Context, t task, last Entry, overdue bool) error {
	present, err := r.catalogue.Has(ctx, t.job.ID, catalogue.Jobs)
	if err == nil && !present && overdue {
		present, err = true, r.jobs.Create(ctx, t.job.ID, t.job)
	}
	if err != nil || !present {
		return err
	}
	ready := true
	for _, part := range t.parts() {
		err = errors.Join(err, r.inspect(ctx, part))
		ready = ready && err == nil && r.now[part.id()].state.Final()
	}
	if ready && r.waiting != nil {
		r.offer(ctx, t, last, r.waiting)
	}
	return err
}

// reclaim takes a task from a worker that has died or fallen silent.
func (r *reconciler) reclaim(ctx context.Context, t task, claim Entry, beat heartbeat) error {
	next := Entry{State: Queued, Interrupted: true, Progress: beat.Progress}
	if !beat.Proven {
		for _, attempt := range append(claim.Lost, claim.Attempt) {
			old, err := r.readHeartbeat(ctx, t, attempt)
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
	if _, err := r.advance(ctx, t, claim, next); err != nil {
		return err
	}
	r.metrics.lost.Inc()
	t.log(r.log).Warn("the job's worker died or fell silent", "host", claim.Worker.Host, "pid", claim.Worker.PID)
	return nil
}
