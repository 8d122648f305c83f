package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

func TestJobShowsItsProgressAndThenItsResult(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		proceed := make(chan struct{})
		s, _ := scriptedService(t, Options{Data: data, Workers: 1}, func(ctx context.Context, _ *scripted, a *attempt) (result, error) {
			losses := make([]LossPoint, 1000)
			for i := range losses {
				losses[i] = LossPoint{Step: i + 1, Train: 1}
			}
			losses[4].Train = math.NaN()
			a.report(Progress{Fraction: math.NaN(), Loss: losses})
			a.report(Progress{Fraction: 0.5, Stage: "halfway"})
			a.saveCheckpoint(ctx, store.Bytes([]byte("state")))
			<-proceed
			return sign(ctx, a, "done")
		})
		runService(t, s)
		id := submitJob(t, s, scripted{}.spec())
		p := awaitJob(t, s, id, func(job Job) bool { return job.Progress.Stage == "halfway" }).Progress
		close(proceed)
		if p.Fraction != 0.5 || len(p.Loss) != maxLossPoints-1 || p.Loss[len(p.Loss)-1].Step != 1000 {
			t.Errorf("the progress is %+v", p)
		}
		job := awaitJob(t, s, id, nil)
		if signature(t, s, job) != "done" || job.Attempts != 1 || job.Progress.Fraction != 1 || job.Finished.Before(job.Started) {
			t.Errorf("the job is %+v", job)
		}
		awaitSettled(t, s)
		if left := storedKeys(t, s, checkpointFolder(id)); left != nil {
			t.Errorf("checkpoints outlive the job: %q", left)
		}
	})
}

func TestFailedJobGivesItsReasonAndKeepsNoFiles(t *testing.T) {
	t.Parallel()
	ends := map[string]struct {
		result result
		err    error
	}{
		"scripted.steps: too few":  {err: fault.Invalid("steps", "too few")},
		"the result holds NaN":     {result: Timing{math.NaN()}},
		"the result holds +Inf":    {result: Timing{math.Inf(1)}},
		"internal error: a defect": {},
	}
	s, _ := scriptedService(t, Options{Workers: 1}, func(ctx context.Context, job *scripted, a *attempt) (result, error) {
		if _, err := sign(ctx, a, "unfinished"); err != nil {
			return nil, err
		}
		end := ends[job.Name]
		if end.result == nil && end.err == nil {
			panic("a defect")
		}
		return end.result, end.err
	})
	runService(t, s)
	for reason := range ends {
		job := awaitJob(t, s, submitJob(t, s, scripted{Name: reason}.spec()), nil)
		if job.State != Failed || !strings.Contains(jobError(job), reason) || len(job.Artifacts) > 0 {
			t.Errorf("wanted a failure with %q, got %s with %q", reason, job.State, jobError(job))
		}
	}
	awaitSettled(t, s)
	for _, key := range storedKeys(t, s, "files", "models") {
		if !strings.Contains(key, "/history/") {
			t.Errorf("%s is left", key)
		}
	}
}

func TestCancelIsFinal(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		var started atomic.Int32
		s, _ := scriptedService(t, Options{Data: data, Workers: 1}, func(ctx context.Context, job *scripted, a *attempt) (result, error) {
			started.Add(1)
			if job.Name == "stubborn" {
				<-ctx.Done()
			}
			return sign(context.WithoutCancel(ctx), a, job.Name)
		})
		runService(t, s)
		running := submitJob(t, s, scripted{Name: "stubborn"}.spec())
		awaitJob(t, s, running, isRunning)
		queued := submitJob(t, s, scripted{}.spec())
		for _, id := range []string{queued, running, running} {
			if job, err := s.Cancel(t.Context(), id); err != nil || job.State != Canceled {
				t.Fatalf("cancelling gave %s, %v", job.State, err)
			}
		}
		// The lane has one slot, so this job runs only once the stubborn one has stopped and been dealt with.
		last := runJob(t, s, scripted{Name: "last"}.spec())
		models, err := s.Models(t.Context(), "", 10)
		noError(t, err)
		if state := awaitJob(t, s, running, nil).State; state != Canceled || started.Load() != 2 || len(models.Items) != 1 {
			t.Errorf("the job is %s, %d jobs started, and there are %d models", state, started.Load(), len(models.Items))
		}
		if left := storedKeys(t, s, filesFolder(running)+"/attempts"); left != nil {
			t.Errorf("the cancelled job left %q", left)
		}
		if _, err := s.Cancel(t.Context(), last.ID); !isConflict(err) {
			t.Errorf("cancelling a job that has succeeded gave %v", err)
		}
	})
}

func isConflict(err error) bool {
	_, ok := errors.AsType[Conflict](err)
	return ok
}

func TestShortJobsPassLongOnes(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 1}, byName)
	runService(t, s)
	hours := scripted{Name: "endless", Seconds: 10_000}.spec()
	awaitJob(t, s, submitJob(t, s, hours), isRunning)
	second := submitJob(t, s, hours)
	runJob(t, s, scripted{Seconds: 60}.spec())
	awaitJob(t, s, submitJob(t, s, scripted{Name: "endless", Seconds: 60}.spec()), isRunning)
	runJob(t, s, scripted{Seconds: 1}.spec())
	if job, _ := s.Job(t.Context(), second); job.State != Queued {
		t.Errorf("the second long job is %s", job.State)
	}
}

func TestJobThatOutrunsItsLaneFreesTheSlot(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 1}, byName)
	w, brief := newWorker(s), lane{limit: time.Millisecond}
	var ids []string
	for range 2 {
		ids = append(ids, submitJob(t, s, scripted{Name: "endless"}.spec()))
		w.occupy(t.Context(), brief, ids[len(ids)-1])
	}
	// Only so many may do that, so this call lasts as long as its job.
	last := submitJob(t, s, scripted{}.spec())
	w.occupy(t.Context(), brief, last)
	if job, _ := s.Job(t.Context(), last); job.State != Succeeded {
		t.Errorf("a third job gave up its slot while %s", job.State)
	}
	for _, id := range ids {
		awaitJob(t, s, id, isRunning)
		_, err := s.Cancel(t.Context(), id)
		noError(t, err)
	}
	w.running.Wait()
}

func TestJobsWaitForMemory(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 3, MaxMemory: 128}, byName)
	runService(t, s)
	first := submitJob(t, s, scripted{Name: "endless", Memory: 60}.spec())
	awaitJob(t, s, first, isRunning)
	large := submitJob(t, s, scripted{Memory: 60}.spec())
	runJob(t, s, scripted{Memory: 40}.spec())
	if job, _ := s.Job(t.Context(), large); job.State != Queued {
		t.Errorf("a job that does not fit is %s", job.State)
	}
	_, err := s.Cancel(t.Context(), first)
	noError(t, err)
	signature(t, s, awaitJob(t, s, large, nil))
}

func TestShutdownHandsBackAJobThatResumesFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		const shutdowns = maxDeaths + 1
		var id string
		for life := range shutdowns + 1 {
			s, _ := scriptedService(t, Options{Data: data, Workers: 1}, func(ctx context.Context, _ *scripted, a *attempt) (result, error) {
				var past []byte
				err := a.loadCheckpoint(context.WithoutCancel(ctx), func(r io.Reader) (err error) {
					past, err = io.ReadAll(r)
					return err
				})
				if err != nil || life == shutdowns {
					return sign(ctx, a, fmt.Sprint(string(past), err))
				}
				<-ctx.Done()
				a.saveCheckpoint(ctx, store.Bytes(fmt.Append(past, life)))
				return nil, ctx.Err()
			})
			if life == 0 {
				id = submitJob(t, s, scripted{}.spec())
			}
			stop := runService(t, s)
			if life == shutdowns {
				if word := signature(t, s, awaitJob(t, s, id, nil)); word != "0123<nil>" {
					t.Errorf("the job resumed from %q", word)
				}
				return
			}
			awaitJob(t, s, id, isRunning)
			stop()
			if job, _ := s.Job(t.Context(), id); job.State != Queued || len(storedKeys(t, s, checkpointFolder(id))) != 1 {
				t.Fatalf("after a shutdown the job is %s, with %q", job.State, storedKeys(t, s, checkpointFolder(id)))
			}
		}
	})
}
