package catalogue

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/store/storetest"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestSweepFreesOnlyAbandonedFiles(t *testing.T) {
	ctx := t.Context()
	c := &Catalogue{Store: testbed.Must(store.Open(ctx, t.TempDir()))(t), Log: slog.New(slog.DiscardHandler)}
	recorded, old, recent := store.IDAt(time.Now().Add(-time.Hour)), store.NewID(), store.NewID()
	err := Records[Dataset](c, Datasets).Create(ctx, recorded, Dataset{})
	for id, age := range map[string]time.Duration{recorded: 2 * abandoned, old: 2 * abandoned, recent: time.Minute} {
		err = errors.Join(err, c.Store.Replace(ctx, DataKey(id), store.Bytes(nil)), store.ReplaceJSON(ctx, c.Store, looseFolder+"/"+id, time.Now().Add(-age)))
	}
	c.Sweep(ctx)
	if left, want := storetest.Keys(t, c.Store, "files"), []string{DataKey(recent), DataKey(recorded)}; err != nil || !slices.Equal(left, want) {
		t.Errorf("got %q, %v; want %q", left, err, want)
	}
}
