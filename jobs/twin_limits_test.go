package jobs

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestGateBoundsWorkAndWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(1, time.Minute)
		endless := func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		if refusal, ok := errors.AsType[*fault.Error](g.compute(t.Context(), "ahead", "ask for less", endless)); !ok || !refusal.TooLarge || refusal.Field != "ahead" {
			t.Errorf("endless work gave %v", refusal)
		}
		client, leave := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, leave)
		if err := g.compute(client, "", "", endless); !errors.Is(err, context.Canceled) {
			t.Errorf("work whose client left gave %v", err)
		}
		err := g.enter(t.Context(), func() error { return g.enter(t.Context(), func() error { return nil }) })
		if _, busy := errors.AsType[fault.Busy](err); !busy {
			t.Errorf("with every slot taken: %v", err)
		}
	})
}

func TestTwinIsReadWhileABatchWaits(t *testing.T) {
	rows := loggerRows(21)
	twins, id := twinOfRows(t, startService(t), rows[:20], settledPhysics)
	before := stateAtSensors(t, twins, id, nil)
	twins.batches = newGate(1, time.Hour)
	noError(t, twins.batches.slots.Acquire(t.Context(), 1))
	live, giveBack := twins.open.borrow(id)
	defer giveBack()
	applied := make(chan error)
	go func() {
		_, err := twins.Observe(t.Context(), id, observationsOf(rows[20]))
		applied <- err
	}()
	testbed.Await(t, "the batch has the twin", func() bool {
		free := live.writer.TryAcquire(1)
		if free {
			live.writer.Release(1)
		}
		return !free
	})
	if during := stateAtSensors(t, twins, id, new(1000.0)); during.ObservedUntil != before.Time {
		t.Errorf("the twin has moved to %v", during.ObservedUntil)
	}
	twins.batches.slots.Release(1)
	noError(t, <-applied)

	twins.forecasts.limit = 0
	if _, err := twins.State(t.Context(), id, StateQuery{Ahead: new(1.0)}); err == nil {
		t.Error("a forecast went round its gate")
	}
}

func TestIdleTwinsGiveUpTheirMemory(t *testing.T) {
	s := startService(t)
	twins, id := twinOfRows(t, s, loggerRows(20), settledPhysics)
	before := stateAtSensors(t, twins, id, nil)
	_, job := s.memory.Open(t.Context())
	testbed.Await(t, "a job gets all the memory", func() bool { return job.Prepay(s.memory.Most()) })
	job.Close()
	if s.memory.Used() != 0 || stateAtSensors(t, twins, id, nil).Mean[0] != before.Mean[0] || s.memory.Used() == 0 {
		t.Errorf("the twin came back changed, or holds %d bytes", s.memory.Used())
	}
}
