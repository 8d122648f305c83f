package jobs

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// A gate bounds one sort of work that requests do outside any job: how many do it at once, and for how long.
type gate struct {
	slots *semaphore.Weighted
	// limit bounds the wait for a slot, and then the work.
	limit time.Duration
}

func newGate(slots int, limit time.Duration) *gate {
	return &gate{semaphore.NewWeighted(int64(slots)), limit}
}

// enter runs work in a slot, for as long as it takes.
func (g *gate) enter(ctx context.Context, work func() error) error {
	waiting, cancel := context.WithTimeoutCause(ctx, g.limit, fault.Busy("the server is busy with other requests like this one; try again soon"))
	defer cancel()
	if g.slots.Acquire(waiting, 1) != nil {
		return context.Cause(waiting)
	}
	defer g.slots.Release(1)
	return work()
}

// compute is enter for work that is stopped at the limit, and then refused with the remedy.
func (g *gate) compute(ctx context.Context, field, remedy string, work func(context.Context) error) error {
	return g.enter(ctx, func() error {
		tooLong := fault.Limit(field, "this takes more than the %v that one request may compute; %s", g.limit, remedy)
		ctx, cancel := context.WithTimeoutCause(ctx, g.limit, tooLong)
		defer cancel()
		err := work(ctx)
		if err != nil && errors.Is(context.Cause(ctx), tooLong) {
			return tooLong
		}
		return err
	})
}
