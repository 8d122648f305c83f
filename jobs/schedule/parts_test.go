package schedule

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func divided(names ...string) Record {
	job := named("", minute)
	for _, name := range names {
		job.Parts = append(job.Parts, Part{name, Estimate(0, minute)})
	}
	return job
}

// join signs a job with what became of each part.
func join(ctx context.Context, a *Attempt) (Outcome, error) {
	if a.IsPart {
		return byName(ctx, a)
	}
	var ends []string
	for _, part := range a.Parts {
		ends = append(ends, fmt.Sprintf("%s%.13s %d", part.Last.Result, part.Last.Error, part.Last.Attempts))
	}
	return sign(ctx, a, strings.ReplaceAll(strings.Join(ends, "; "), `"`, ""))
}

func TestPartsFailAndCrashAloneAndAreJoinedInOneSlot(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		first, _ := newScheduler(t, setting{data: data}, nil)
		id := submit(t, first, divided("a", "bad", "crashed", "killer"))
		claimAndDie(t, first, id+".3", elsewhere)
		for range maxDeaths {
			claimAndDie(t, first, id+".4", elsewhere)
			reconcile(t, newReconciler(first), roundsPerLease+1)
		}
		if job := status(t, first, id); !isRunning(job) || job.Last.Progress.Step != 1 || job.Last.Progress.Steps != 4 || job.Parts[3].Last.State != Failed {
			t.Errorf("the job is %+v", job)
		}
		// This process has another Redis, so its reconciler must find the parts.
		s, _ := newScheduler(t, setting{data: data, workers: 1}, join)
		run(t, s)
		if word := signature(t, s, id); word != "a 1; it cannot be  1; crashed 2; its worker di 3" {
			t.Errorf("the join saw %q", word)
		}
		if awaitSettled(t, s); storedKeys(t, s, partsFolder(id)) != nil {
			t.Errorf("%q are left", storedKeys(t, s, partsFolder(id)))
		}
	})
}

func TestWorkersSharePartsAndACancelReachesThemAll(t *testing.T) {
	t.Parallel()
	var started, stopped atomic.Int32
	s, _ := newScheduler(t, setting{workers: 2}, func(ctx context.Context, a *Attempt) (Outcome, error) {
		started.Add(1)
		defer stopped.Add(1)
		<-ctx.Done()
		return sign(context.WithoutCancel(ctx), a, "too late")
	})
	stop, id := run(t, s), submit(t, s, divided("a", "b", "c"))
	testbed.Await(t, "two parts run", func() bool { return started.Load() == 2 })
	noError(t, s.Cancel(t.Context(), id))
	testbed.Await(t, "they stop", func() bool { return stopped.Load() == started.Load() })
	testbed.Await(t, "the queue is empty", func() bool { return len(testbed.Must(s.options.Queue.Waiting("medium"))(t)) == 0 })
	stop()
	if left := storedKeys(t, s, partsFolder(id)); started.Load() != 2 || left != nil {
		t.Errorf("%d parts started, and left %q", started.Load(), left)
	}
	if noError(t, s.Delete(t.Context(), id)); storedKeys(t, s) != nil {
		t.Errorf("%q are left", storedKeys(t, s))
	}
}
