package schedule

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/store/storetest"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

func TestFullStoreLeavesNoHalfJobAndFailsARunningOne(t *testing.T) {
	t.Parallel()
	s, files := newScheduler(t, setting{workers: 1, lease: 2 * time.Second}, byName)
	large := named("", 0)
	large.Request = []byte(strconv.Quote(strings.Repeat("x", smallSpec)))
	for _, part := range []string{"", "open/", "jobs/"} {
		files.FailWrites(part, store.ErrFull)
		for _, job := range []Record{named("", 0), large} {
			if _, err := trySubmit(t, s, job); !errors.Is(err, store.ErrFull) || storedKeys(t, s) != nil {
				t.Errorf("submitting gave %v, and left %q", err, storedKeys(t, s))
			}
		}
	}

	// The store fills while a job runs, so that not even its failure can be written at first.
	var refused atomic.Int32
	files.Decide(func(key string) error {
		if strings.HasSuffix(key, "by.csv") || strings.HasSuffix(key, "history/"+entryName(2)) && refused.Add(1) == 1 {
			return store.ErrFull
		}
		return nil
	})
	run(t, s)
	if last := await(t, s, submit(t, s, named("", 0)), nil).Last; !strings.Contains(last.Error, "store is full") || refused.Load() < 2 {
		t.Errorf("the job is %s: %s", last.State, last.Error)
	}
}

func TestJobsAreCancelledAndDeletedOnAFullStore(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		signed, stopped := make(chan struct{}), make(chan struct{})
		s, files := newScheduler(t, setting{data: data, workers: 1, lease: time.Minute}, func(ctx context.Context, a *Attempt) (Outcome, error) {
			made, err := sign(ctx, a, "too late")
			close(signed)
			<-ctx.Done()
			a.scheduler.store.(*storetest.Flaky).FailWrites("", nil) // The cancel has made room.
			close(stopped)
			return made, err
		})
		stop := run(t, s)
		running, queued := submit(t, s, named("", hours)), submit(t, s, named("", hours))
		<-signed
		files.FailWrites("", store.ErrFull)
		noError(t, errors.Join(s.Cancel(t.Context(), queued), s.Delete(t.Context(), queued), s.Cancel(t.Context(), running)))
		<-stopped
		stop()
		if state, left := status(t, s, running).Last.State, storedKeys(t, s); state != Canceled || len(left) != 2 {
			t.Errorf("the job is %s, and the store holds %q besides its record and claim", state, left)
		}
	})
}

func TestStoreErrorsAreTriedAgainOnlyWhileThereIsHope(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		err              error
		spoilt, attempts int
		state            State
	}{{store.ErrUnavailable, 1, 2, Succeeded}, {store.ErrUnavailable, 99, maxSetbacks, Failed}, {store.ErrRefused, 99, 1, Failed}} {
		s, files := newScheduler(t, setting{workers: 1, lease: 80 * time.Millisecond}, byName)
		files.Decide(func(key string) error {
			if !strings.HasSuffix(key, "by.csv") {
				return nil
			} else if c.spoilt--; c.spoilt >= 0 {
				return c.err
			}
			return nil
		})
		w, id := newWorker(s), submit(t, s, named("", hours))
		var last Entry
		for !last.State.Final() {
			w.occupy(t.Context(), lanes[2], id)
			if last = status(t, s, id).Last; last.State != Succeeded && !strings.Contains(last.Waiting+last.Error, c.err.Error()) {
				t.Fatalf("%v is not shown in %+v", c.err, last)
			}
		}
		if last.State != c.state || last.Attempts != c.attempts {
			t.Errorf("%v: the job is %s after %d attempts", c.err, last.State, last.Attempts)
		}
	}
}

func TestStrayFilesAreIgnored(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{workers: 1, maxQueue: 2}, byName)
	id := submit(t, s, named("", 0))
	own := task{job: Record{ID: id}}
	for _, folder := range []string{openFolder, "loose", own.historyFolder(), own.checkpointFolder(), own.folder() + "/holders"} {
		for _, name := range []string{".DS_Store", "Thumbs.db", "7"} {
			noError(t, s.store.Create(t.Context(), folder+"/"+name, store.Bytes([]byte("?"))))
		}
	}
	noError(t, catalogue.Records[string](s.catalogue, catalogue.Models).Create(t.Context(), id, ""))
	submit(t, s, named("", 0))
	run(t, s)
	signature(t, s, id)
	noError(t, errors.Join(s.catalogue.Delete(t.Context(), catalogue.Models, id), s.Delete(t.Context(), id)))
}

func TestQueueLimitHoldsForRequestsAtOnce(t *testing.T) {
	t.Parallel()
	for _, servers := range []int{1, 3} {
		data := t.TempDir()
		var accepted atomic.Int32
		var senders sync.WaitGroup
		for range servers {
			s, _ := newScheduler(t, setting{data: data, maxQueue: 5}, nil)
			for range 60 / servers {
				senders.Go(func() {
					if _, err := trySubmit(t, s, named("", 0)); err == nil {
						accepted.Add(1)
					} else if !errors.Is(err, ErrQueueFull) {
						t.Error(err)
					}
				})
			}
		}
		senders.Wait()
		// Servers that want the last places at the same moment may all give way.
		if got := int(accepted.Load()); got > 5 || got <= 5-servers {
			t.Errorf("%d servers accepted %d jobs", servers, got)
		}
	}
}

func TestLargeSpecIsKeptOutOfTheRecord(t *testing.T) {
	t.Parallel()
	s, _ := newScheduler(t, setting{}, nil)
	job := named("", 0)
	job.Spec = []byte(`{"simulate":{"initial":[` + strings.Repeat("1.5,", smallSpec) + `0],"physics":{"pde":"heat"},"steps":2}}`)
	id := submit(t, s, job)
	stored := status(t, s, id).Job
	for _, record := range []Record{job, stored} {
		if brief, abridged := record.Brief(); !abridged || string(brief) != `{"simulate":{"physics":{"pde":"heat"},"steps":2}}` {
			t.Errorf("the brief spec is %.200s", brief)
		}
	}
	if open := testbed.Must(s.store.Read(t.Context(), openKey(id)))(t); len(open) > 500 || !bytes.Equal(testbed.Must(s.Specs(t.Context(), stored))(t).Spec, job.Spec) {
		t.Errorf("the record has %d bytes, or the spec has changed", len(open))
	}
}
