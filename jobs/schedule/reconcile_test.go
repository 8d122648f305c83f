package schedule

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestSilentWorkerLosesItsJobOnlyAfterTheLease(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{}, byName)
	r, id := newReconciler(s), submit(t, s, named("", 0))
	a := claimAndDie(t, s, id, elsewhere)
	for count := range 3 {
		noError(t, store.ReplaceJSON(t.Context(), s.store, a.task.heartbeatKey(a.ID), heartbeat{Count: count}))
		if reconcile(t, r, roundsPerLease); !isRunning(status(t, s, id)) {
			t.Fatal("the job was taken within its lease")
		}
	}
	if reconcile(t, r, 1); status(t, s, id).Last.State != Queued {
		t.Error("the job was left after its lease")
	}
}

func TestThirdDeathFailsTheJobUnlessItWasClearedOfOne(t *testing.T) {
	t.Parallel()
	child := exec.Command(os.Args[0], "-test.run=^$")
	noError(t, child.Run())
	dead := thisProcess()
	dead.PID = child.Process.Pid
	if !dead.gone() {
		t.Skip("this system does not say whether a process has ended")
	}
	for name, c := range map[string]struct {
		second heartbeat
		deaths int
	}{"guilty": {heartbeat{}, 3}, "only paused": {heartbeat{Survived: true}, 4}, "proven": {heartbeat{Proven: true}, 5}} {
		s, _ := newScheduler(t, setting{}, byName)
		id := submit(t, s, named("", 0))
		for death := 1; death <= c.deaths; death++ {
			if a := claimAndDie(t, s, id, dead); death == 2 {
				noError(t, store.ReplaceJSON(t.Context(), s.store, a.task.heartbeatKey(a.ID), c.second))
			}
			// One round is enough, as the worker is known to be gone.
			reconcile(t, newReconciler(s), 1)
			now := status(t, s, id).Last
			if last := death == c.deaths; last != strings.Contains(now.Error, "died 3 times") || !last && now.State != Queued {
				t.Fatalf("%s: after death %d the job is %s: %s", name, death, now.State, now.Error)
			}
		}
	}
}

func TestJobsOnTheirLastChanceRunApart(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 2}, byName)
	var ids []string
	for _, seconds := range []float64{1, minute} {
		id := submit(t, s, named("endless", seconds))
		for range maxDeaths - 1 {
			claimAndDie(t, s, id, elsewhere)
			reconcile(t, newReconciler(s), roundsPerLease+1)
		}
		ids = append(ids, id)
	}
	run(t, s)
	states := func() []State { return []State{status(t, s, ids[0]).Last.State, status(t, s, ids[1]).Last.State} }
	testbed.Await(t, "one runs", func() bool { return slices.Contains(states(), Running) })
	time.Sleep(2 * lanes[1].poll)
	first := slices.Index(states(), Running)
	if states()[1-first] != Queued {
		t.Fatalf("the jobs are %v", states())
	}
	noError(t, s.Cancel(t.Context(), ids[first]))
	await(t, s, ids[1-first], isRunning)
}

func TestInterruptedJobDoesNotWaitBehindLaterOnes(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 1, lease: time.Second}, byName)
	interrupted := submit(t, s, named("", hours))
	claimAndDie(t, s, interrupted, elsewhere)
	later := submit(t, s, named("endless", hours))
	run(t, s)
	await(t, s, later, isRunning)
	signature(t, s, interrupted)
}

func TestWorkerThatWakesUpCannotOverwriteItsSuccessor(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		for _, deleted := range []bool{false, true} {
			s, _ := newScheduler(t, setting{data: data, workers: 1}, byName)
			id := submit(t, s, named("successor", 0))
			sleeper := claimAndDie(t, s, id, elsewhere)
			reconcile(t, newReconciler(s), roundsPerLease+1)
			stop := run(t, s)
			signature(t, s, id)
			stop()
			if deleted {
				noError(t, s.Delete(t.Context(), id))
			}
			before := storedKeys(t, s)

			sleeper.SaveCheckpoint(t.Context(), store.Bytes([]byte("stale")))
			made := testbed.Must(sign(t.Context(), sleeper, "sleeper"))(t)
			sleeper.commit(t.Context(), Entry{State: Succeeded, Outcome: made, Artifacts: sleeper.artifacts})

			if after := storedKeys(t, s); !slices.Equal(before, after) {
				t.Errorf("the store went from %q\nto %q", before, after)
			}
			if !deleted && signature(t, s, id) != "successor" {
				t.Error("the result was replaced")
			}
		}
	})
}

func TestWorkCutShortByACrashIsFinished(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{}, byName)
	// The server died between the two writes that accept a job.
	job, next := named("", 0), named("next", 0)
	job.ID, next.ID = store.NewID(), store.NewID()
	next.Follows = job.ID
	noError(t, store.CreateJSON(t.Context(), s.store, openKey(job.ID), job))
	reconcile(t, newReconciler(s), roundsPerLease+3)
	if waiting, _ := s.options.Queue.Waiting(job.Lane); !slices.Equal(waiting, []string{job.ID}) {
		t.Fatalf("the queue holds %q", waiting)
	}

	// The worker died right after the final entry.
	a := claimAndDie(t, s, job.ID, elsewhere)
	final := Entry{State: Succeeded, Attempt: a.ID, Outcome: testbed.Must(sign(t.Context(), a, "whole"))(t)}
	final.Next = &next
	noError(t, store.CreateJSON(t.Context(), s.store, a.task.entryKey(2), final))
	signature(t, s, job.ID)

	// What follows it is deleted before anyone has closed the job.
	noError(t, errors.Join(s.Cancel(t.Context(), next.ID), s.Delete(t.Context(), next.ID)))
	reconcile(t, newReconciler(s), 2)
	if status(t, s, job.ID); storedKeys(t, s, openFolder) != nil || len(storedKeys(t, s, "jobs")) != 1 {
		t.Errorf("the store holds %q", storedKeys(t, s))
	}
}

func TestJobsOutlastRedis(t *testing.T) {
	t.Parallel()
	redis := need.Redis(t)
	var runs atomic.Int32
	proceed := make(chan struct{})
	s, _ := newScheduler(t, setting{redis: redis.URL, workers: 1, lease: 4 * time.Second}, func(ctx context.Context, a *Attempt) (Outcome, error) {
		runs.Add(1)
		<-proceed
		return sign(ctx, a, "")
	})
	run(t, s)
	running := submit(t, s, named("", minute))
	await(t, s, running, isRunning)
	lost := submit(t, s, named("", minute))

	redis.Stop()
	late := submit(t, s, named("", minute))
	close(proceed)
	signature(t, s, running)
	if why := await(t, s, late, func(job Status) bool { return job.Last.Waiting != "" }).Last.Waiting; !strings.Contains(why, "Redis") {
		t.Errorf("the job waits because %q", why)
	}

	redis.Start()
	signature(t, s, lost)
	if signature(t, s, late); runs.Load() != 3 {
		t.Errorf("3 jobs ran %d times", runs.Load())
	}
}
