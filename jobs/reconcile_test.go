package jobs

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

// claimAndDie claims a job as a worker that is never heard of again.
func claimAndDie(t *testing.T, s *Service, id string, worker process) entry {
	t.Helper()
	job, last, err := s.jobState(t.Context(), id)
	noError(t, err)
	claim, err := s.advance(t.Context(), job, last, entry{State: Running, Worker: worker, Lost: last.Lost})
	noError(t, err)
	return claim
}

// reconcile runs rounds with no pause between them, and returns the job afterwards.
func reconcile(t *testing.T, r *reconciler, rounds int, id string) Job {
	t.Helper()
	for range rounds {
		r.round(t.Context())
	}
	job, err := r.Job(t.Context(), id)
	noError(t, err)
	return job
}

var elsewhere = process{Host: "elsewhere", PID: 1}

func TestSilentWorkerLosesItsJobOnlyAfterTheLease(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{}, byName)
	r, id := newReconciler(s), submitJob(t, s, scripted{}.spec())
	claim := claimAndDie(t, s, id, elsewhere)
	for count := range 3 {
		noError(t, store.ReplaceJSON(t.Context(), s.store, heartbeatKey(id, claim.Attempt), heartbeat{Count: count}))
		if job := reconcile(t, r, roundsPerLease, id); job.State != Running {
			t.Fatalf("within its lease, the job is %s", job.State)
		}
	}
	if job := reconcile(t, r, 1, id); job.State != Queued {
		t.Errorf("after its lease, the job is %s", job.State)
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
		s, _ := scriptedService(t, Options{}, byName)
		id := submitJob(t, s, scripted{}.spec())
		for death := 1; death <= c.deaths; death++ {
			claim := claimAndDie(t, s, id, dead)
			if death == 2 {
				noError(t, store.ReplaceJSON(t.Context(), s.store, heartbeatKey(id, claim.Attempt), c.second))
			}
			// One round is enough, as the worker is known to be gone.
			job := reconcile(t, newReconciler(s), 1, id)
			if last := death == c.deaths; last != strings.Contains(jobError(job), "died 3 times") || !last && job.State != Queued {
				t.Fatalf("%s: after death %d the job is %s: %s", name, death, job.State, jobError(job))
			}
		}
	}
}

func TestJobsOnTheirLastChanceRunApart(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 2, Lease: time.Minute}, byName)
	var ids []string
	for _, seconds := range []float64{1, 60} {
		id := submitJob(t, s, scripted{Name: "endless", Seconds: seconds}.spec())
		for range maxDeaths - 1 {
			claimAndDie(t, s, id, elsewhere)
			reconcile(t, newReconciler(s), roundsPerLease+1, id)
		}
		ids = append(ids, id)
	}
	runService(t, s)
	states := func() []State {
		return []State{reconcile(t, newReconciler(s), 0, ids[0]).State, reconcile(t, newReconciler(s), 0, ids[1]).State}
	}
	testbed.Await(t, "one runs", func() bool { return slices.Contains(states(), Running) })
	time.Sleep(2 * lanes[1].poll)
	first := slices.Index(states(), Running)
	if states()[1-first] != Queued {
		t.Fatalf("the jobs are %v", states())
	}
	_, err := s.Cancel(t.Context(), ids[first])
	noError(t, err)
	awaitJob(t, s, ids[1-first], isRunning)
}

func TestInterruptedJobDoesNotWaitBehindLaterOnes(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 1, Lease: 500 * time.Millisecond}, byName)
	interrupted := submitJob(t, s, scripted{Seconds: 10_000}.spec())
	claimAndDie(t, s, interrupted, elsewhere)
	later := submitJob(t, s, scripted{Name: "endless", Seconds: 10_000}.spec())
	runService(t, s)
	awaitJob(t, s, later, isRunning)
	signature(t, s, awaitJob(t, s, interrupted, nil))
}

func TestWorkerThatWakesUpCannotOverwriteItsSuccessor(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		for _, deleted := range []bool{false, true} {
			s, _ := scriptedService(t, Options{Data: data, Workers: 1}, byName)
			id := submitJob(t, s, scripted{Name: "successor"}.spec())
			record, err := s.jobs.Get(t.Context(), id)
			noError(t, err)
			sleeper := &attempt{inputs: s.inputs(), job: record, claim: claimAndDie(t, s, id, elsewhere), log: s.log}
			reconcile(t, newReconciler(s), roundsPerLease+1, id)
			stop := runService(t, s)
			signature(t, s, awaitJob(t, s, id, nil))
			stop()
			if deleted {
				noError(t, s.DeleteJob(t.Context(), id))
			}
			before := storedKeys(t, s)

			sleeper.saveCheckpoint(t.Context(), store.Bytes([]byte("stale")))
			_, err = sign(t.Context(), sleeper, "sleeper")
			noError(t, err)
			sleeper.commit(t.Context(), entry{State: Succeeded, Result: RawResult(`{}`), Artifacts: sleeper.artifacts, Model: sleeper.model})

			if after := storedKeys(t, s); !slices.Equal(before, after) {
				t.Errorf("the store went from %q\nto %q", before, after)
			}
			if !deleted && signature(t, s, awaitJob(t, s, id, nil)) != "successor" {
				t.Error("the result was replaced")
			}
		}
	})
}

func TestWorkCutShortByACrashIsFinished(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{}, byName)
	// The server died between the two writes that accept a job.
	job := jobRecord{ID: store.NewID(), Spec: RawSpec(scripted{}.spec()), Lane: lanes[0].name}
	noError(t, store.CreateJSON(t.Context(), s.store, openKey(job.ID), job))
	reconcile(t, newReconciler(s), roundsPerLease+3, job.ID)
	if waiting, _ := s.queue.Waiting(job.Lane); !slices.Equal(waiting, []string{job.ID}) {
		t.Fatalf("the queue holds %q", waiting)
	}

	// The worker died right after the final entry.
	a := &attempt{inputs: s.inputs(), job: job, claim: claimAndDie(t, s, job.ID, elsewhere), log: s.log}
	result, err := sign(t.Context(), a, "whole")
	noError(t, err)
	text, _ := encodeFinite("result", result)
	final := entry{State: Succeeded, Attempt: a.claim.Attempt, Result: text, Artifacts: a.artifacts, Model: a.model}
	noError(t, store.CreateJSON(t.Context(), s.store, entryKey(job.ID, 2), final))
	signature(t, s, awaitJob(t, s, job.ID, nil))
	if reconcile(t, newReconciler(s), 1, job.ID); storedKeys(t, s, openFolder) != nil {
		t.Error("the job is still open")
	}
}

func TestJobsOutlastRedis(t *testing.T) {
	t.Parallel()
	redis := need.Redis(t)
	var runs atomic.Int32
	proceed := make(chan struct{})
	s, _ := scriptedService(t, Options{Redis: redis.URL, Workers: 1, Lease: 2 * time.Second}, func(ctx context.Context, job *scripted, a *attempt) (result, error) {
		runs.Add(1)
		<-proceed
		return sign(ctx, a, job.Name)
	})
	runService(t, s)
	running := submitJob(t, s, scripted{}.spec())
	awaitJob(t, s, running, isRunning)
	lost := submitJob(t, s, scripted{}.spec())

	redis.Stop()
	late := submitJob(t, s, scripted{}.spec())
	close(proceed)
	signature(t, s, awaitJob(t, s, running, nil))
	if page, err := s.Jobs(t.Context(), "", 10); err != nil || len(page.Items) != 3 || s.Ready(t.Context()) != (Readiness{Store: true}) {
		t.Errorf("without Redis, %d jobs are listed (%v) and readiness is %+v", len(page.Items), err, s.Ready(t.Context()))
	}

	redis.Start()
	first, second := awaitJob(t, s, lost, nil), awaitJob(t, s, late, nil)
	if signature(t, s, first); runs.Load() != 3 || second.State != Succeeded {
		t.Errorf("3 jobs ran %d times, and the last is %s", runs.Load(), second.State)
	}
}

func TestFullStoreGivesClearErrorsAndNoHalfRecords(t *testing.T) {
	t.Parallel()
	s, files := scriptedService(t, Options{Workers: 1, Lease: 2 * time.Second}, byName)
	table := upload(t, s, "t.csv", []byte(smallTable), "")
	before := storedKeys(t, s)
	for _, part := range []string{"", "jobs/"} {
		files.failWrites(part, store.ErrFull)
		if _, err := s.Submit(t.Context(), []byte(scripted{}.spec()), ""); !errors.Is(err, store.ErrFull) {
			t.Errorf("submitting gave %v", err)
		}
	}
	for _, part := range []string{"/data", "datasets/"} {
		files.failWrites(part, store.ErrFull)
		file, err := s.Receive("t.csv", strings.NewReader(smallTable))
		noError(t, err)
		if _, err := s.AddDataset(t.Context(), file, nil); !errors.Is(err, store.ErrFull) {
			t.Errorf("uploading gave %v", err)
		}
	}
	if after := storedKeys(t, s); !slices.Equal(before, after) {
		t.Errorf("the store went from %q\nto %q", before, after)
	}
	files.failWrites("", store.ErrFull)
	noError(t, s.DeleteDataset(t.Context(), table))

	// The store fills while a job runs, so that not even its failure can be written at first.
	var refused atomic.Int32
	files.fault.Store(new(func(key string) error {
		if strings.HasSuffix(key, "by.csv") || strings.HasSuffix(key, "history/"+entryName(2)) && refused.Add(1) == 1 {
			return store.ErrFull
		}
		return nil
	}))
	runService(t, s)
	if job := awaitJob(t, s, submitJob(t, s, scripted{}.spec()), nil); !strings.Contains(jobError(job), "store is full") || refused.Load() < 2 {
		t.Errorf("the job is %s: %s", job.State, jobError(job))
	}
}

func TestJobStartsAgainAfterTheStoreWasAway(t *testing.T) {
	t.Parallel()
	s, files := scriptedService(t, Options{Workers: 1}, byName)
	var writes atomic.Int32
	files.fault.Store(new(func(key string) error {
		if strings.HasSuffix(key, "by.csv") && writes.Add(1) == 1 {
			return store.ErrUnavailable
		}
		return nil
	}))
	runService(t, s)
	if job := runJob(t, s, scripted{}.spec()); job.Attempts != 2 {
		t.Errorf("the job took %d attempts", job.Attempts)
	}
}
