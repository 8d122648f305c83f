package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// ErrQueueFull refuses a job while too many others are unfinished.
const ErrQueueFull = fault.Busy("the queue is full")

// Submit queues the job that resolve describes, and returns its id. That job will reach a final
// state. Calls with the same key, unless it is empty, and the same request return the same job.
func (s *Scheduler) Submit(ctx context.Context, key string, request []byte, resolve func() (Record, error)) (string, error) {
	once, err := newIdempotency(key, request)
	if err != nil {
		return "", err
	}
	// A resent request gets its job even if it could not be accepted now.
	if id, err := s.recall(ctx, once); !errors.Is(err, store.ErrNotFound) {
		return id, err
	}
	// This first look only saves the work of resolving.
	if err := s.checkRoom(ctx, ""); err != nil {
		return "", err
	}
	job, err := resolve()
	if err != nil {
		return "", err
	}
	if err := s.admission.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.admission.Release(1)
	// From here on, a client that hangs up must not leave half a job.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if job.ID, err = s.reserve(ctx, once); err != nil {
		return "", err
	}
	job.Key = once.key
	// Another server's job, and a delete that began after resolve, have either seen this job by then or are seen here.
	err = s.accept(ctx, job, func() error { return cmp.Or(s.checkRoom(ctx, job.ID), s.catalogue.CheckPresent(ctx, job.Needs)) })
	if errors.Is(err, store.ErrExists) {
		err = nil
	}
	return job.ID, err
}

// checkRoom counts the open jobs but one.
func (s *Scheduler) checkRoom(ctx context.Context, own string) error {
	others, err := store.Names(ctx, s.store, openFolder, "", s.options.MaxQueue, func(id string) bool { return store.ValidID(id) && id != own })
	if err == nil && len(others) == s.options.MaxQueue {
		err = fmt.Errorf("%w: %d jobs are unfinished; wait, cancel some, or raise --max-queue", ErrQueueFull, len(others))
	}
	return err
}

// accept stores a job and queues it, unless check, which may be nil, refuses it.
// It returns store.ErrExists if someone else got there first with the same job.
func (s *Scheduler) accept(ctx context.Context, job Record, check func() error) (err error) {
	if len(job.Spec)+len(job.Request) <= smallSpec {
		err = s.open(ctx, job, check)
	} else {
		whole := job.Specs
		job.Specs, job.Apart = Specs{Spec: abridge(job.Spec, smallSpec)}, true
		err = s.catalogue.Add(ctx, job.ID, func() error {
			if err := store.ReplaceJSON(ctx, s.store, specKey(job.ID), whole); err != nil {
				return err
			}
			return s.open(ctx, job, check)
		})
	}
	if err != nil {
		return err
	}
	whole, queued := task{job: job}, Entry{State: Queued}
	s.announce(whole, queued)
	first := whole.parts()
	if len(first) == 0 {
		first = []task{whole}
	}
	for _, t := range first {
		if !s.offer(ctx, t, queued, nil) {
			break
		}
	}
	return nil
}

// open lists the job as open before it writes the record, so that no crash leaves a job that nobody looks after.
func (s *Scheduler) open(ctx context.Context, job Record, check func() error) error {
	err := store.CreateJSON(ctx, s.store, openKey(job.ID), job)
	if errors.Is(err, store.ErrExists) {
		return s.jobs.Create(ctx, job.ID, job)
	}
	if err != nil {
		return err
	}
	if check != nil {
		err = check()
	}
	if err == nil {
		err = s.jobs.Create(ctx, job.ID, job)
	}
	// An unavailable store may have kept the record after all; then the job must stay open.
	if err == nil || errors.Is(err, store.ErrExists) || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if present, unknown := s.catalogue.Has(ctx, job.ID, catalogue.Jobs); present || unknown != nil {
		return cmp.Or(unknown, store.ErrExists)
	}
	return errors.Join(err, s.store.Delete(ctx, openKey(job.ID)))
}
