package schedule

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/queue"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/store/storetest"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// script is what a test's tasks do. A job's name is its Kind.
type script func(ctx context.Context, a *Attempt) (Outcome, error)

// sign ends a script with an artifact, a model and a result, which all hold the same word.
func sign(ctx context.Context, a *Attempt, word string) (Outcome, error) {
	files, text := a.scheduler.store, json.RawMessage(strconv.Quote(word))
	a.AddArtifact(Artifact{Name: "by.csv"})
	err := files.Replace(ctx, a.ArtifactKey("by.csv"), store.Bytes(text))
	if a.IsPart {
		return Outcome{Result: text}, err
	}
	return Outcome{Result: text, Model: text}, errors.Join(err, files.Replace(ctx, catalogue.DataKey(a.ID), store.Bytes(text)))
}

// byName runs a task named "endless" until it is stopped, fails one named "bad", and signs any other with its name.
func byName(ctx context.Context, a *Attempt) (Outcome, error) {
	switch name := cmp.Or(a.Part, a.Job.Kind); name {
	case "endless":
		<-ctx.Done()
		return Outcome{}, ctx.Err()
	case "bad":
		return Outcome{}, errors.New("it cannot be done")
	default:
		return sign(ctx, a, name)
	}
}

// setting is how a test's scheduler differs from one with no workers on an empty folder.
type setting struct {
	data, redis       string
	workers, maxQueue int
	memory            int64
	lease             time.Duration
}

// newScheduler does not run it.
func newScheduler(t testing.TB, set setting, compute script) (*Scheduler, *storetest.Flaky) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	files := &storetest.Flaky{Store: testbed.Must(store.Open(t.Context(), cmp.Or(set.data, t.TempDir())))(t)}
	lanes := testbed.Must(queue.Open(set.redis, log))(t)
	t.Cleanup(func() { lanes.Close() })
	return New(Options{
		Catalogue: &catalogue.Catalogue{Store: files, Log: log}, Queue: lanes, Memory: memory.NewBudget(cmp.Or(set.memory, 1<<40)),
		Workers: set.workers, MaxQueue: cmp.Or(set.maxQueue, 100), Lease: cmp.Or(set.lease, 8*time.Second), Kinds: []string{"plain"}, Compute: compute,
	}), files
}

// run calls Run until the test ends or stop is called.
func run(t testing.TB, s *Scheduler) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// Estimates of seconds for the lanes.
const (
	minute = 60
	hours  = 10_000
)

func named(name string, seconds float64) Record {
	return Record{Kind: name, Specs: Specs{Spec: []byte("{}")}, Cost: Estimate(0, seconds)}
}

func trySubmit(t testing.TB, s *Scheduler, job Record) (string, error) {
	return s.Submit(t.Context(), "", nil, func() (Record, error) { return job, nil })
}

func submit(t testing.TB, s *Scheduler, job Record) string {
	t.Helper()
	return testbed.Must(trySubmit(t, s, job))(t)
}

func status(t testing.TB, s *Scheduler, id string) Status {
	t.Helper()
	return testbed.Must(s.Status(t.Context(), id))(t)
}

// await polls a job until done accepts it or its state is final.
func await(t testing.TB, s *Scheduler, id string, done func(Status) bool) (job Status) {
	t.Helper()
	testbed.Await(t, "the job gets far enough", func() bool {
		job = status(t, s, id)
		return job.Last.State.Final() || done != nil && done(job)
	})
	return job
}

func isRunning(job Status) bool { return job.Last.State == Running }

var noError = testbed.NoError

func storedKeys(t testing.TB, s *Scheduler, folders ...string) []string {
	t.Helper()
	return storetest.Keys(t, s.store, folders...)
}

func awaitSettled(t testing.TB, s *Scheduler) {
	t.Helper()
	testbed.Await(t, "no job is open", func() bool { return len(storedKeys(t, s, openFolder)) == 0 })
}

// signature waits for a job that sign ends, and returns its word after checking that its artifact and model agree.
func signature(t *testing.T, s *Scheduler, id string) string {
	t.Helper()
	job := await(t, s, id, nil)
	if job.Last.State != Succeeded {
		t.Fatalf("the job is %s: %s", job.Last.State, job.Last.Error)
	}
	word := testbed.Must(catalogue.Records[string](s.catalogue, catalogue.Models).Get(t.Context(), job.Last.Attempt))(t)
	for _, key := range []string{job.ArtifactKey("by.csv"), catalogue.DataKey(job.Last.Attempt)} {
		if content := testbed.Must(s.store.Read(t.Context(), key))(t); string(content) != strconv.Quote(word) || !bytes.Equal(content, job.Last.Result) {
			t.Errorf("the result is by %s, the model's record by %q and %s by %s", job.Last.Result, word, key, content)
		}
	}
	return word
}

var elsewhere = process{Host: "elsewhere", PID: 1}

// claimAndDie claims a task as a worker that is never heard of again.
func claimAndDie(t *testing.T, s *Scheduler, id string, worker process) *Attempt {
	t.Helper()
	found := testbed.Must(s.findTask(t.Context(), id))(t)
	last := testbed.Must(s.state(t.Context(), found))(t)
	return s.newAttempt(found, testbed.Must(s.advance(t.Context(), found, last, Entry{State: Running, Worker: worker, Lost: last.Lost}))(t), nil)
}

// reconcile runs rounds with no pause between them.
func reconcile(t *testing.T, r *reconciler, rounds int) {
	for range rounds {
		r.reconcile(t.Context())
	}
}
