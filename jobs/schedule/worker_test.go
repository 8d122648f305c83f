package schedule

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

func TestJobShowsItsProgressAndThenItsResult(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		proceed := make(chan struct{})
		s, _ := newScheduler(t, setting{data: data, workers: 1}, func(ctx context.Context, a *Attempt) (Outcome, error) {
			losses := make([]LossPoint, 1000)
			for i := range losses {
				losses[i] = LossPoint{Step: i + 1, Train: 1}
			}
			losses[4].Train = math.NaN()
			a.Report(Progress{Fraction: math.NaN(), Loss: losses})
			a.Report(Progress{Fraction: 0.5, Stage: "halfway"})
			a.SaveCheckpoint(ctx, store.Bytes([]byte("state")))
			<-proceed
			return sign(ctx, a, "done")
		})
		run(t, s)
		id := submit(t, s, named("", 0))
		other, _ := newScheduler(t, setting{data: data}, nil)
		for _, process := range []*Scheduler{s, other} {
			p := await(t, process, id, func(job Status) bool { return job.Last.Progress.Stage == "halfway" }).Last.Progress
			if p.Fraction != 0.5 || len(p.Loss) != maxLossPoints-1 || p.Loss[len(p.Loss)-1].Step != 1000 {
				t.Errorf("the progress is %+v", p)
			}
		}
		close(proceed)
		if word, last := signature(t, s, id), status(t, s, id).Last; word != "done" || last.Attempts != 1 || last.Progress.Fraction != 1 || last.At.Before(last.Started) {
			t.Errorf("the job is %+v", last)
		}
		awaitSettled(t, s)
		if left := storedKeys(t, s, catalogue.Folder(id)+"/checkpoints"); left != nil {
			t.Errorf("checkpoints outlive the job: %q", left)
		}
	})
}

func TestHeartbeatIsWrittenAtMostOnceASecond(t *testing.T) {
	s, files := newScheduler(t, setting{}, nil)
	a := claimAndDie(t, s, submit(t, s, named("", 0)), elsewhere)
	synctest.Test(t, func(t *testing.T) {
		var writes int
		files.Decide(func(string) error { writes++; return store.ErrFull })
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if a.beat(ctx); writes != 10 {
			t.Errorf("%d were written in ten seconds", writes)
		}
	})
}

func TestCancelIsFinal(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		var started atomic.Int32
		s, _ := newScheduler(t, setting{data: data, workers: 1}, func(ctx context.Context, a *Attempt) (Outcome, error) {
			started.Add(1)
			if a.Job.Kind == "stubborn" {
				<-ctx.Done()
			}
			return sign(context.WithoutCancel(ctx), a, a.Job.Kind)
		})
		run(t, s)
		running := submit(t, s, named("stubborn", hours))
		await(t, s, running, isRunning)
		queued := submit(t, s, named("", hours))
		for _, id := range []string{queued, running, running} {
			noError(t, s.Cancel(t.Context(), id))
		}
		// The lane has one slot, so this job runs only once the stubborn one has stopped and been dealt with.
		last := submit(t, s, named("last", hours))
		signature(t, s, last)
		if state, models := status(t, s, running).Last.State, storedKeys(t, s, "models"); state != Canceled || started.Load() != 2 || len(models) != 1 {
			t.Errorf("the job is %s, %d jobs started, and the models are %q", state, started.Load(), models)
		}
		if left := storedKeys(t, s, catalogue.Folder(running)+"/attempts"); left != nil {
			t.Errorf("the cancelled job left %q", left)
		}
		if _, conflict := errors.AsType[fault.Conflict](s.Cancel(t.Context(), last)); !conflict {
			t.Error("a job that has succeeded can be cancelled")
		}
	})
}

func TestShortJobsPassLongOnes(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 1}, byName)
	run(t, s)
	await(t, s, submit(t, s, named("endless", hours)), isRunning)
	second := submit(t, s, named("endless", hours))
	signature(t, s, submit(t, s, named("", minute)))
	await(t, s, submit(t, s, named("endless", minute)), isRunning)
	signature(t, s, submit(t, s, named("", 1)))
	if state := status(t, s, second).Last.State; state != Queued {
		t.Errorf("the second long job is %s", state)
	}
}

func TestNoJobKeepsASlotPastItsLanesLimit(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 1}, byName)
	ctx, shutDown := context.WithCancel(t.Context())
	w, brief := newWorker(s), lanes[0]
	defer w.running.Wait()
	defer shutDown()
	brief.limit = 200 * time.Millisecond
	for i := 0; ; i++ {
		id := submit(t, s, named("endless", 0))
		w.occupy(ctx, brief, id)
		last := status(t, s, id).Last
		if last.State == Running && i < overtimePerWorker {
			continue
		}
		if last.State != Queued || last.Lane != "medium" {
			t.Fatalf("job %d is %+v", i, last)
		}
		// A stalled machine may let the limit pass before the allowance is noticed.
		if i >= overtimePerWorker && !w.overtime.TryAcquire(1) {
			if w.occupy(ctx, brief, id); status(t, s, id).Last.Attempts != 1 {
				t.Error("a spare copy of its id took it back into the short lane")
			}
			return
		}
	}
}

func TestJobsWaitForMemory(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 3, memory: 128, lease: 2 * time.Second}, byName)
	run(t, s)
	needing := func(name string, bytes int64) string {
		job := named(name, minute)
		job.Memory = bytes
		return submit(t, s, job)
	}
	first := needing("endless", 60)
	await(t, s, first, isRunning)
	large, huge := needing("", 60), needing("", 200)
	signature(t, s, needing("", 40))
	if state := status(t, s, large).Last.State; state != Queued {
		t.Errorf("a job that does not fit is %s", state)
	}
	noError(t, s.Cancel(t.Context(), first))
	signature(t, s, large)
	if last := await(t, s, huge, func(job Status) bool { return job.Last.Waiting != "" }).Last; last.Attempts != 0 || !strings.Contains(last.Waiting, "200 B") {
		t.Errorf("a job past the worker's limit is %+v", last)
	}
}

func TestShutdownHandsBackAJobThatResumesFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		const shutdowns = maxDeaths + 1
		var id string
		for life := range shutdowns + 1 {
			s, _ := newScheduler(t, setting{data: data, workers: 1}, func(ctx context.Context, a *Attempt) (Outcome, error) {
				var past []byte
				err := a.LoadCheckpoint(context.WithoutCancel(ctx), func(r io.Reader) (err error) {
					past, err = io.ReadAll(r)
					return err
				})
				if err != nil || life == shutdowns {
					return sign(ctx, a, fmt.Sprint(string(past), err == nil))
				}
				<-ctx.Done()
				a.SaveCheckpoint(ctx, store.Bytes(fmt.Append(past, life)))
				return Outcome{}, ctx.Err()
			})
			if life == 0 {
				id = submit(t, s, named("", 0))
			}
			stop := run(t, s)
			if life == shutdowns {
				if word := signature(t, s, id); word != "0123true" {
					t.Errorf("the job resumed from %q", word)
				}
				return
			}
			await(t, s, id, isRunning)
			stop()
			if state, saved := status(t, s, id).Last.State, storedKeys(t, s, catalogue.Folder(id)+"/checkpoints"); state != Queued || len(saved) != 1 {
				t.Fatalf("after a shutdown the job is %s, with %q", state, saved)
			}
		}
	})
}
