package memory

import (
	"context"
	"errors"
	"math"
	"os"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// The tests' budget gives 2800 to large accounts, and the rest to those of up to 100.
const limit = 3200

func holding(t *testing.T, b *Budget, bytes float64) (context.Context, *Account) {
	t.Helper()
	ctx, account := b.Open(t.Context())
	if _, err := Reserve(ctx, "it", bytes); err != nil {
		t.Fatal(err)
	}
	return ctx, account
}

func TestWhatCanNeverFitIsRefused(t *testing.T) {
	ctx, _ := holding(t, NewBudget(limit), 2000)
	for _, bytes := range []float64{801, math.Inf(1), math.NaN()} {
		_, err := Reserve(ctx, "the mesh", bytes)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || !refusal.TooLarge {
			t.Errorf("%g more gave %v", bytes, err)
		}
	}
	if _, err := Reserve(t.Context(), "the mesh", 1e30); err != nil {
		t.Errorf("without an account: %v", err)
	}
}

func TestReleasingCountsOnce(t *testing.T) {
	b := NewBudget(limit)
	ctx, account := b.Open(t.Context())
	account.Prepay(500)
	_, _ = Reserve(ctx, "it", 400)
	release, _ := Reserve(ctx, "it", 300)
	used := [3]int64{b.Used()}
	release()
	release()
	used[1] = b.Used()
	account.Close()
	_, _ = Reserve(ctx, "it", 300)
	if used[2] = b.Used(); used != [3]int64{700, 500, 0} {
		t.Errorf("the budget held %v", used)
	}
}

func TestLargeWorkWaitsAndSmallWorkPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit)
		_, job := holding(t, b, 2800)
		holding(t, b, 100)
		ctx, _ := b.Open(t.Context())
		if _, err := Reserve(ctx, "it", 101); !errors.Is(err, ErrBusy) {
			t.Errorf("beside a job that fills the budget: %v", err)
		}
		go func() { synctest.Wait(); job.Close() }()
		holding(t, b, 2700)
	})
}

func TestOfTwoThatWaitForEachOtherOneGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(limit)
		first, _ := holding(t, b, 1400)
		second, account := holding(t, b, 1400)
		done := make(chan error)
		go func() { _, err := Reserve(first, "it", 1000); done <- err }()
		synctest.Wait()
		if _, err := Reserve(second, "it", 1000); !errors.Is(err, ErrBusy) {
			t.Errorf("the second got %v", err)
		}
		account.Close()
		if err := <-done; err != nil {
			t.Errorf("the first got %v", err)
		}
	})
}

func TestCachesGiveWay(t *testing.T) {
	b := NewBudget(limit)
	var cached []*Account
	for range 4 {
		_, account := holding(t, b, 700)
		cached = append(cached, account)
	}
	b.AddCache(func() bool {
		if len(cached) == 0 {
			return false
		}
		cached[0].Close()
		cached = cached[1:]
		return true
	})
	holding(t, b, 1000)
	if _, job := b.Open(t.Context()); len(cached) != 2 || !job.Prepay(1000) || len(cached) != 1 {
		t.Errorf("%d are still cached", len(cached))
	}
}

func TestGarbageDoesNotDoubleALargeHeap(t *testing.T) {
	LimitGarbage(0)
	settles := func(what string, percent func(uint64) bool) {
		testbed.Await(t, what, func() bool {
			runtime.GC()
			return percent(readMetric("/gc/gogc:percent"))
		})
	}
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is obeyed")
	}
	frames := make([]byte, 256<<20)
	settles("garbage is held to a quarter", func(percent uint64) bool { return percent <= 25 })
	runtime.KeepAlive(frames)
	settles("a small heap is left alone", func(percent uint64) bool { return percent == usualPercent })
}
