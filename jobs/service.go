package jobs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/queue"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// Options configure a Service. Only Data is required.
type Options struct {
	// Data is a folder or an s3:// URL.
	Data string
	// Redis is a redis:// URL. Without one, a private Redis runs in the process.
	Redis string
	// Workers is how many jobs of each length (short, medium, long) this process runs at once.
	Workers int
	// MaxMemory is shared by this process's jobs, requests and twins.
	MaxMemory int64
	// MaxQueue bounds the unfinished jobs.
	MaxQueue int
	// Lease is how long a worker may be silent before its job is given to another.
	Lease time.Duration
	Log   *slog.Logger
}

// The defaults of Options.
const (
	DefaultMaxQueue = 1000
	DefaultLease    = 8 * time.Second
)

// Service is one process's view of the datasets, models and jobs in a store.
// Any number of processes may share a store, if they also share a Redis.
type Service struct {
	options  Options
	log      *slog.Logger
	store    store.Store
	queue    *queue.Queue
	jobs     store.Collection[jobRecord]
	datasets store.Collection[Dataset]
	models   store.Collection[Model]
	metrics  *serviceMetrics
	memory   *memory.Budget
	// These bound the work that requests do outside any job:
	// uploads being decoded, specs being resolved, and MP4s being made.
	readers, resolvers, converters *semaphore.Weighted
	// decode is decodeSpec, except in tests, which bring kinds of their own.
	decode func(text []byte) (string, kind, error)
}

// Open connects to the store and the queue. Jobs run only while Run does.
func Open(ctx context.Context, options Options) (*Service, error) {
	options.MaxMemory = cmp.Or(options.MaxMemory, math.MaxInt64/2)
	options.MaxQueue = cmp.Or(options.MaxQueue, DefaultMaxQueue)
	options.Lease = cmp.Or(options.Lease, DefaultLease)
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	files, err := store.Open(ctx, options.Data)
	if err != nil {
		return nil, err
	}
	lanes, err := queue.Open(options.Redis, log)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	s := &Service{
		options: options, log: log, queue: lanes, metrics: newServiceMetrics(), decode: decodeSpec,
		memory:  memory.NewBudget(options.MaxMemory),
		readers: semaphore.NewWeighted(4), resolvers: semaphore.NewWeighted(8), converters: semaphore.NewWeighted(2),
	}
	s.use(files)
	return s, nil
}

func (s *Service) use(files store.Store) {
	s.store = files
	s.jobs = store.Collection[jobRecord]{Store: files, Noun: "job"}
	s.datasets = store.Collection[Dataset]{Store: files, Noun: "dataset"}
	s.models = store.Collection[Model]{Store: files, Noun: "model"}
}

// Run works on jobs and recovers those of dead workers. When ctx ends, it hands
// its running jobs back to the queue and returns.
func (s *Service) Run(ctx context.Context) error {
	duties, ctx := errgroup.WithContext(ctx)
	r := newReconciler(s)
	if s.options.Workers > 0 {
		w := newWorker(s)
		r.worker = w
		defer w.running.Wait()
		for _, l := range lanes {
			duties.Go(func() error {
				return s.queue.Consume(ctx, l.name, s.options.Workers, l.poll, func(id string) { w.occupy(ctx, l, id) })
			})
		}
	}
	duties.Go(func() error { return repeat(ctx, s.options.Lease/roundsPerLease, r.round) })
	duties.Go(func() error { return repeat(ctx, 10*time.Minute, s.sweep) })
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

// Close releases the store and the queue, once Run has returned.
func (s *Service) Close() error { return errors.Join(s.queue.Close(), s.store.Close()) }

// Memory is the budget in which each request should open an account.
func (s *Service) Memory() *memory.Budget { return s.memory }

// Readiness says which of the service's supports answer.
type Readiness struct {
	Store bool `json:"store"`
	Redis bool `json:"redis"`
}

// Ready asks the store and Redis.
func (s *Service) Ready(ctx context.Context) Readiness {
	ask := func(question func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return question(ctx) == nil
	}
	return Readiness{Redis: ask(s.queue.Ping), Store: ask(func(ctx context.Context) error {
		_, err := s.store.List(ctx, openFolder, "", 1)
		return err
	})}
}

// Conflict refuses a request that the present state of things does not allow.
type Conflict = fault.Conflict

// readFile passes a stored file to read, and stops it when ctx ends.
func (s *Service) readFile(ctx context.Context, key string, read func(io.Reader) error) error {
	file, err := s.store.Open(ctx, key)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return read(file)
}
