package jobs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// BenchmarkFinishedJobs shows what a store's finished jobs cost: start-up with
// its first reconciliation, a page of 50, and one job.
func BenchmarkFinishedJobs(b *testing.B) {
	for _, count := range []int{500, 50_000} {
		data, ctx := b.TempDir(), context.Background()
		s := openService(b, Options{Data: data, Workers: 1})
		stop := runService(b, s)
		ids := copyJob(b, s, data, runJob(b, s, smallSimulation).ID, count)
		stop()
		b.Run(fmt.Sprint(count, "/start"), func(b *testing.B) {
			for b.Loop() {
				fresh, err := Open(ctx, Options{Data: data})
				noError(b, err)
				// Run does its first round before it sees that it should stop.
				stopped, cancel := context.WithCancel(ctx)
				cancel()
				noError(b, fresh.Run(stopped))
				noError(b, fresh.Close())
			}
		})
		b.Run(fmt.Sprint(count, "/list"), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if page, err := s.Jobs(ctx, ids[100+i*7919%(count-100)], 50); err != nil || len(page.Items) != 50 {
					b.Fatal(len(page.Items), err)
				}
			}
		})
		b.Run(fmt.Sprint(count, "/poll"), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if job, err := s.Job(ctx, ids[i*7919%count]); err != nil || job.State != Succeeded {
					b.Fatal(job.State, err)
				}
			}
		})
	}
}

// copyJob writes copies of a job's record and history straight to the disk, as
// if one had been accepted each minute. It returns their ids, oldest first.
func copyJob(b *testing.B, s *Service, data, id string, count int) (ids []string) {
	files := map[string]func(string) string{}
	entry := func(number int) func(string) string {
		return func(id string) string { return fmt.Sprintf("%s/history/%08d", filesFolder(id), number) }
	}
	for _, key := range []func(string) string{catalogue.Records[any](s.catalogue, catalogue.Jobs).Key, entry(1), entry(2)} {
		content, err := s.store.Read(b.Context(), key(id))
		noError(b, err)
		files[string(content)] = key
	}
	for age := count; age > 0; age-- {
		copied := store.IDAt(store.IDTime(id).Add(-time.Duration(age) * time.Minute))
		for content, key := range files {
			path := filepath.Join(data, key(copied))
			noError(b, os.MkdirAll(filepath.Dir(path), 0o700))
			noError(b, os.WriteFile(path, []byte(strings.ReplaceAll(content, id, copied)), 0o600))
		}
		ids = append(ids, copied)
	}
	return ids
}

func TestAMeshThatNoJobCouldUseIsRefusedAtUpload(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	folded := "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 1 1 0\n$EndNodes\n$Elements\n2\n1 2 2 1 1 1 2 3\n2 2 2 1 1 1 2 4\n$EndElements\n"
	file := testbed.Must(s.Receive("folded.msh", strings.NewReader(folded)))(t)
	defer file.Discard()
	if _, err := s.AddDataset(t.Context(), file, nil); err == nil || !strings.Contains(err.Error(), "file: two triangles overlap") {
		t.Errorf("got %v", err)
	}
}

func TestCheckingAMeshReservesItsMemory(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir(), MaxMemory: 64 << 20})
	ctx, account := s.Memory().Open(t.Context())
	defer account.Close()
	plate := strings.Replace(smallSimulation, `"interval": [0, 1], "elements": 8`, `"rectangle": [0, 0, 1, 1], "elements": 700`, 1)
	if _, err := s.Submit(ctx, []byte(plate), ""); err == nil || !strings.Contains(err.Error(), "simulate.physics.mesh: checking the mesh") {
		t.Errorf("got %v", err)
	}
}
