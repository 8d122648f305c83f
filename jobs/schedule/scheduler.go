package schedule

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/queue"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// Options configure a Scheduler. All are required, but Workers may be 0.
type Options struct {
	Catalogue *catalogue.Catalogue
	Queue     *queue.Queue
	Memory    *memory.Budget
	// Workers is how many tasks this process runs at once in each lane.
	Workers int
	// MaxQueue bounds the unfinished jobs.
	MaxQueue int
	// Lease is how long a worker may be silent before its task is given to another.
	Lease time.Duration
	// Kinds are the kinds of job, for the metrics.
	Kinds []string
	// Compute does a task's work. It returns soon after ctx ends, and may be called again, in any process.
	Compute func(ctx context.Context, a *Attempt) (Outcome, error)
}

// Scheduler is one process's view of the jobs in a store.
type Scheduler struct {
	options   Options
	catalogue *catalogue.Catalogue
	store     store.Store
	log       *slog.Logger
	jobs      store.Collection[Record]
	metrics   *metrics
	// admission lets one request at a time count the open jobs and add its own.
	admission *semaphore.Weighted
	// local holds this process's running attempts by their ids.
	local sync.Map
	// queueTrouble is what was wrong with Redis at the reconciler's last look.
	queueTrouble atomic.Pointer[error]
}

// New returns a scheduler, and has the catalogue ask it before deleting. Jobs run only while Run does.
func New(options Options) *Scheduler {
	c := options.Catalogue
	s := &Scheduler{
		options: options, catalogue: c, store: c.Store, log: c.Log, jobs: catalogue.Records[Record](c, catalogue.Jobs),
		metrics: newMetrics(options.Kinds), admission: semaphore.NewWeighted(1),
	}
	c.JobsInNeed = s.jobsInNeed
	return s
}

// Run works on jobs and recovers those of dead workers. When ctx ends, it hands
// its running tasks back to the queue and returns.
func (s *Scheduler) Run(ctx context.Context) error {
	duties, ctx := errgroup.WithContext(ctx)
	if s.options.Workers > 0 {
		w := newWorker(s)
		defer w.running.Wait()
		for _, l := range lanes {
			duties.Go(func() error {
				return s.options.Queue.Consume(ctx, l.name, s.options.Workers, l.poll, func(id string) { w.occupy(ctx, l, id) })
			})
		}
	}
	duties.Go(func() error { return repeat(ctx, s.round(), newReconciler(s).reconcile) })
	duties.Go(func() error { return repeat(ctx, 10*time.Minute, s.catalogue.Sweep) })
	return duties.Wait()
}

// repeat calls duty now, and again after each pause, until ctx ends.
func repeat(ctx context.Context, pause time.Duration, duty func(context.Context)) error {
	for duty(ctx); rest(ctx, pause); {
		duty(ctx)
	}
	return nil
}

// rest waits, and reports whether ctx is still alive.
func rest(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
