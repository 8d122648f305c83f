package jobs

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/queue"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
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
	*catalogue.Uploads
	options   Options
	log       *slog.Logger
	store     store.Store
	queue     *queue.Queue
	memory    *memory.Budget
	catalogue *catalogue.Catalogue
	scheduler *schedule.Scheduler
	datasets  store.Collection[Dataset]
	models    store.Collection[Model]
	// These bound the specs being resolved and the MP4s being made.
	resolvers, converters *gate
	probes                singleflight.Group
	// decode is decodeSpec, except in tests, which bring kinds of their own.
	decode func(text []byte) (string, kind, error)
}

// What the catalogue takes and gives.
type (
	Dataset     = catalogue.Dataset
	Upload      = catalogue.Upload
	Download    = catalogue.Download
	Page[T any] = catalogue.Page[T]
	// Conflict refuses a request that the present state of things does not allow.
	Conflict = fault.Conflict
)

// MaxPage bounds the items of a Page.
const MaxPage = catalogue.MaxPage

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
		return nil, err
	}
	s := &Service{
		options: options, log: log, queue: lanes, memory: memory.NewBudget(options.MaxMemory), decode: decodeSpec,
		resolvers: newGate(8, time.Minute), converters: newGate(2, 10*time.Minute),
	}
	s.use(files)
	return s, nil
}

func (s *Service) use(files store.Store) {
	s.store, s.catalogue = files, &catalogue.Catalogue{Store: files, Log: s.log}
	s.datasets, s.models = catalogue.Records[Dataset](s.catalogue, catalogue.Datasets), catalogue.Records[Model](s.catalogue, catalogue.Models)
	s.Uploads = catalogue.NewUploads(s.catalogue, checkUpload)
	s.scheduler = schedule.New(schedule.Options{
		Catalogue: s.catalogue, Queue: s.queue, Memory: s.memory, Kinds: kindNames(), Compute: s.compute,
		Workers: s.options.Workers, MaxQueue: s.options.MaxQueue, Lease: s.options.Lease,
	})
}

// checkUpload refuses a mesh that no job could use.
func checkUpload(_ context.Context, content *dataset.Dataset) (err error) {
	if content.Mesh != nil {
		_, err = buildMesh(content.Mesh)
	}
	return err
}

// Run works on jobs and recovers those of dead workers. When ctx ends, it hands
// its running jobs back to the queue and returns.
func (s *Service) Run(ctx context.Context) error { return s.scheduler.Run(ctx) }

// Close releases the queue, once Run has returned.
func (s *Service) Close() error { return s.queue.Close() }

// Metrics returns the service's Prometheus collectors.
func (s *Service) Metrics() []prometheus.Collector { return s.scheduler.Metrics() }

// Memory is the budget in which each request should open an account.
func (s *Service) Memory() *memory.Budget { return s.memory }

func dataKey(id string) string     { return catalogue.DataKey(id) }
func filesFolder(id string) string { return catalogue.Folder(id) }

func (s *Service) readFile(ctx context.Context, key string, read func(io.Reader) error) error {
	return s.catalogue.ReadFile(ctx, key, read)
}
