package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// ErrQueueFull refuses a job while too many others are unfinished.
const ErrQueueFull = fault.Busy("the queue is full")

// Submit checks a JSON spec and queues it. Once it has returned a job, that job
// will reach a final state. Calls with the same key, unless it is empty, and
// the same spec return the same job.
func (s *Service) Submit(ctx context.Context, spec []byte, key string) (Job, error) {
	name, k, err := s.decode(spec)
	if err != nil {
		return Job{}, err
	}
	once, err := newIdempotency(key, name, k)
	if err != nil {
		return Job{}, err
	}
	// A resent request gets its job even if it could not be accepted now.
	if job, err := s.recall(ctx, once); !errors.Is(err, store.ErrNotFound) {
		return job, err
	}
	if err := s.checkQueueLength(ctx); err != nil {
		return Job{}, err
	}
	record, err := s.resolve(ctx, name, k)
	if err != nil {
		return Job{}, err
	}
	// From here on, a client that hangs up must not leave half a job.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if record.ID, err = s.reserve(ctx, once); err != nil {
		return Job{}, err
	}
	record.Key = once.key
	if err := s.accept(ctx, record); errors.Is(err, store.ErrExists) {
		return s.Job(ctx, record.ID)
	} else if err != nil {
		return Job{}, err
	}
	queued := entry{State: Queued}
	s.announce(record, queued)
	s.enqueue(ctx, record)
	return record.view(queued), nil
}

func (s *Service) checkQueueLength(ctx context.Context) error {
	open, err := s.store.List(ctx, openFolder, "", s.options.MaxQueue)
	if err == nil && len(open) == s.options.MaxQueue {
		err = fmt.Errorf("%w: %d jobs are unfinished; wait, cancel some, or raise --max-queue", ErrQueueFull, len(open))
	}
	return err
}

func (s *Service) resolve(ctx context.Context, name string, k kind) (jobRecord, error) {
	if err := s.resolvers.Acquire(ctx, 1); err != nil {
		return jobRecord{}, err
	}
	defer s.resolvers.Release(1)
	p := &plan{inputs: s.inputs()}
	if err := k.resolve(ctx, p); err != nil {
		return jobRecord{}, fault.Within(name, err)
	}
	if err := p.admit(s.memory.Most()); err != nil {
		return jobRecord{}, fault.Within(name, err)
	}
	spec, err := json.Marshal(map[string]kind{name: k})
	if err != nil {
		return jobRecord{}, fault.Invalid(name, "its numbers are too large or too small to work with: %v", err)
	}
	return jobRecord{Kind: name, Spec: spec, Needs: p.needs, Lane: p.lane(), Memory: int64(p.memory)}, nil
}

// accept lists the job as open before it writes the record, so that no crash
// leaves a job that nobody looks after. It returns store.ErrExists if a request
// with the same idempotency key got there first.
func (s *Service) accept(ctx context.Context, job jobRecord) error {
	err := store.CreateJSON(ctx, s.store, openKey(job.ID), job)
	if errors.Is(err, store.ErrExists) {
		return s.jobs.Create(ctx, job.ID, job)
	}
	if err != nil {
		return err
	}
	// A delete that began after resolve has either seen this job by now, or is seen here.
	if err = s.checkPresent(ctx, job.Needs); err == nil {
		err = s.jobs.Create(ctx, job.ID, job)
	}
	// An unavailable store may have kept the record after all; then the job must stay open.
	if err != nil && !errors.Is(err, store.ErrExists) && !errors.Is(err, store.ErrUnavailable) {
		return errors.Join(err, s.store.Delete(ctx, openKey(job.ID)))
	}
	return err
}

// enqueue tells the workers of a job. If Redis is away, the reconciler does so later.
func (s *Service) enqueue(ctx context.Context, job jobRecord) {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if err := s.queue.Push(ctx, job.Lane, job.ID); err != nil {
		s.log.Debug("could not reach Redis; the job will be queued later", "job", job.ID, "error", err)
	}
}
