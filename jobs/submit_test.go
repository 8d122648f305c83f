package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

const (
	smallTable = "time,a\n0,1\n1,2\n2,3\n"
	smallMesh  = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n$Elements\n1\n1 2 2 1 1 1 2 3\n$EndElements\n"
)

func TestResentRequestGetsTheSameJob(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		s, _ := scriptedService(t, Options{Data: data}, byName)
		table := upload(t, s, "t.csv", []byte(smallTable), "")
		spec := scripted{Table: table}.spec()
		ids := make([]string, 3)
		var senders sync.WaitGroup
		for i := range ids {
			senders.Go(func() {
				job, err := s.Submit(t.Context(), []byte(strings.Repeat(" ", i)+spec), "key")
				if ids[i] = job.ID; err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		if len(slices.Compact(ids)) != 1 || len(storedKeys(t, s, "jobs")) != 1 {
			t.Fatalf("the records are %q", storedKeys(t, s, "jobs"))
		}

		_, err := s.Cancel(t.Context(), ids[0])
		noError(t, errors.Join(err, s.DeleteDataset(t.Context(), table)))
		if job, err := s.Submit(t.Context(), []byte(spec), "key"); err != nil || job.ID != ids[0] || job.State != Canceled {
			t.Errorf("once its dataset is gone, the request gives %+v, %v", job, err)
		}
		other := []byte(scripted{Name: "other"}.spec())
		if _, err := s.Submit(t.Context(), other, "key"); err == nil || !strings.Contains(err.Error(), "different spec") {
			t.Errorf("another spec with the key gives %v", err)
		}
		noError(t, s.DeleteJob(t.Context(), ids[0]))
		if job, err := s.Submit(t.Context(), other, "key"); err != nil || job.ID == ids[0] {
			t.Errorf("the key of a deleted job gives %+v, %v", job, err)
		}
	})
}

func TestJobsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{MaxMemory: 1 << 30, MaxQueue: 2}, byName)
	for cause, spec := range map[string]scripted{"2.0 GiB of memory": {Memory: 2 << 30}, "the output": {Output: 1e300}} {
		_, err := s.Submit(t.Context(), []byte(spec.spec()), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || !refusal.TooLarge || !strings.Contains(err.Error(), cause) {
			t.Errorf("wanted a refusal about %s, got %v", cause, err)
		}
	}
	first := submitJob(t, s, scripted{Memory: 7 << 27}.spec())
	submitJob(t, s, scripted{}.spec())
	if _, err := s.Submit(t.Context(), []byte(scripted{}.spec()), ""); !errors.Is(err, ErrQueueFull) {
		t.Errorf("a third job gave %v", err)
	}
	_, err := s.Cancel(t.Context(), first)
	noError(t, err)
	submitJob(t, s, scripted{}.spec())
}

func TestDeletingWaitsForThoseInNeedAndThenFreesEverything(t *testing.T) {
	t.Parallel()
	need.EachStore(t, func(t *testing.T, data string) {
		ctx := t.Context()
		s, _ := scriptedService(t, Options{Data: data, Workers: 1}, func(ctx context.Context, job *scripted, a *attempt) (result, error) {
			if job.Mesh != "" {
				if _, err := a.loadDataset(ctx, "mesh", job.Mesh, dataset.KindMesh); err != nil {
					return nil, err
				}
			}
			return byName(ctx, job, a)
		})
		stop := runService(t, s)
		mesh := upload(t, s, "m.msh", []byte(smallMesh), "")
		training := runJob(t, s, scripted{Mesh: mesh}.spec())
		stop()
		models, err := s.Models(ctx, "", 1)
		noError(t, errors.Join(err, s.DeleteJob(ctx, training.ID)))
		model := models.Items[0].ID
		user := submitJob(t, s, scripted{Model: model}.spec())

		for blocker, err := range map[string]error{model: s.DeleteDataset(ctx, mesh), user: s.DeleteModel(ctx, model), "cancel": s.DeleteJob(ctx, user)} {
			if !isConflict(err) || !strings.Contains(err.Error(), blocker) {
				t.Errorf("wanted a conflict that names %s, got %v", blocker, err)
			}
		}
		_, err = s.Cancel(ctx, user)
		noError(t, errors.Join(err, s.DeleteModel(ctx, model), s.DeleteDataset(ctx, mesh), s.DeleteJob(ctx, user)))
		if left := storedKeys(t, s); left != nil {
			t.Errorf("%q are left", left)
		}
		if err := s.DeleteDataset(ctx, mesh); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("deleting twice gave %v", err)
		}
	})
}

func TestDeleteAndSubmitCannotBothWin(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{}, byName)
	for i := range 20 {
		table := upload(t, s, "t.csv", []byte(smallTable), "")
		deleted := make(chan error)
		go func() { deleted <- s.DeleteDataset(t.Context(), table) }()
		time.Sleep(time.Duration(i) * 100 * time.Microsecond)
		_, refused := s.Submit(t.Context(), []byte(scripted{Table: table}.spec()), "")
		kept := <-deleted
		_, lost := s.inputs().loadDataset(t.Context(), "", table, dataset.KindTable)
		if refused == nil && kept == nil || (kept == nil) != (lost != nil) {
			t.Fatalf("submit gave %v, delete gave %v, and loading gave %v", refused, kept, lost)
		}
	}
}

func TestFullStoreIsNotReadyAndKeepsNoHalfDataset(t *testing.T) {
	t.Parallel()
	s, files := scriptedService(t, Options{}, byName)
	table := upload(t, s, "t.csv", []byte(smallTable), "")
	before := storedKeys(t, s)
	for _, part := range []string{"/data", "datasets/", ""} {
		files.FailWrites(part, store.ErrFull)
		file, err := s.Receive("t.csv", strings.NewReader(smallTable))
		noError(t, err)
		defer file.Discard()
		if _, err := s.AddDataset(t.Context(), file, nil); !errors.Is(err, store.ErrFull) || !slices.Equal(before, storedKeys(t, s)) {
			t.Errorf("uploading gave %v, and left %q", err, storedKeys(t, s))
		}
	}
	if ready := s.Ready(t.Context()); ready.Store || !strings.Contains(ready.Detail, "full") {
		t.Errorf("the readiness is %+v", ready)
	}
	noError(t, s.DeleteDataset(t.Context(), table))
}
