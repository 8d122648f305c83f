package schedule

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// idempotency ties a client's key to one request. The zero value stands for no key.
type idempotency struct {
	key string
	// Request is a hash of what was asked for.
	Request string `json:"request"`
	Job     string `json:"job"`
}

func newIdempotency(key string, request []byte) (idempotency, error) {
	if key == "" {
		return idempotency{}, nil
	}
	if len(key) > 255 {
		return idempotency{}, fault.Invalid("Idempotency-Key", "may have at most 255 characters")
	}
	return idempotency{key: fmt.Sprintf("keys/%x", sha256.Sum256([]byte(key))), Request: fmt.Sprintf("%x", sha256.Sum256(request))}, nil
}

// recall returns the id of the key's job, or store.ErrNotFound.
func (s *Scheduler) recall(ctx context.Context, once idempotency) (string, error) {
	if once.key == "" {
		return "", store.ErrNotFound
	}
	id, err := s.reserved(ctx, once)
	if err == nil {
		_, err = s.jobs.Get(ctx, id)
	}
	return id, err
}

func (s *Scheduler) reserved(ctx context.Context, once idempotency) (string, error) {
	first, err := store.ReadJSON[idempotency](ctx, s.store, once.key)
	if err == nil && first.Request != once.Request {
		err = fault.Invalid("Idempotency-Key", "was already used for a different spec, in job %s", first.Job)
	}
	return first.Job, err
}

// reserve returns the job's id: a new one, or the one that the key already has.
func (s *Scheduler) reserve(ctx context.Context, once idempotency) (string, error) {
	once.Job = store.NewID()
	if once.key == "" {
		return once.Job, nil
	}
	err := store.CreateJSON(ctx, s.store, once.key, once)
	if errors.Is(err, store.ErrExists) {
		return s.reserved(ctx, once)
	}
	return once.Job, err
}
