package catalogue

import (
	"context"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

const (
	looseFolder = "loose"
	// abandoned is how long files lie untouched before their writer is taken to have died.
	abandoned = 6 * time.Hour
)

// markLoose notes that id's files are about to be without a record, so that
// they are freed even if this process dies before it calls Collect.
func (c *Catalogue) markLoose(ctx context.Context, id string) error {
	return store.ReplaceJSON(ctx, c.Store, looseFolder+"/"+id, time.Now())
}

// Collect frees id's files unless it has a record. If it fails, Sweep tries again.
func (c *Catalogue) Collect(ctx context.Context, id string) {
	present, err := c.Has(ctx, id, Datasets, Models, Jobs, Twins)
	if err == nil && !present {
		err = c.Store.DeleteFolder(ctx, Folder(id))
	}
	if err == nil {
		err = c.Store.Delete(ctx, looseFolder+"/"+id)
	}
	if err != nil {
		c.Log.Warn("could not free files; will try again", "id", id, "error", err)
	}
}

// Sweep frees what processes left behind when they died in an upload, a write or a delete.
func (c *Catalogue) Sweep(ctx context.Context) {
	ids, listErr := c.IDs(ctx, looseFolder)
	for _, id := range ids {
		marked, err := store.ReadJSON[time.Time](ctx, c.Store, looseFolder+"/"+id)
		if err == nil && time.Since(marked) > abandoned {
			c.Collect(ctx, id)
		}
	}
	if err := errors.Join(listErr, store.RemoveTemporaries(c.Store, abandoned)); err != nil && ctx.Err() == nil {
		c.Log.Warn("could not look for abandoned files", "error", err)
	}
}
