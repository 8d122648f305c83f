package jobs

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// Readiness says which of the service's supports take writes.
type Readiness struct {
	Store bool `json:"store"`
	Redis bool `json:"redis"`
	// Detail says what is wrong, if anything is.
	Detail string `json:"detail,omitempty"`
}

// Ready tries a write to the store and to Redis. Anyone may ask, so those who ask at once share one look.
func (s *Service) Ready(ctx context.Context) Readiness {
	ready, _, _ := s.probes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		answer := make(chan error)
		go func() { answer <- s.queue.Probe(ctx) }()
		storeErr, redisErr := store.Probe(ctx, s.store), <-answer
		ready := Readiness{Store: storeErr == nil, Redis: redisErr == nil}
		if err := errors.Join(storeErr, redisErr); err != nil {
			ready.Detail = strings.ReplaceAll(err.Error(), "\n", "; ")
		}
		return ready, nil
	})
	return ready.(Readiness)
}
