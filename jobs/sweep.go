package jobs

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
// they are freed even if this process dies before it calls collect.
func (s *Service) markLoose(ctx context.Context, id string) error {
	return store.ReplaceJSON(ctx, s.store, looseFolder+"/"+id, time.Now())
}

// collect frees id's files unless it has a record. If it fails, sweep tries again.
func (s *Service) collect(ctx context.Context, id string) {
	present, err := s.hasRecord(ctx, id, s.datasets.Noun, s.models.Noun, s.jobs.Noun, "twin")
	if err == nil && !present {
		err = s.store.DeleteFolder(ctx, filesFolder(id))
	}
	if err == nil {
		err = s.store.Delete(ctx, looseFolder+"/"+id)
	}
	if err != nil {
		s.log.Warn("could not free files; will try again", "id", id, "error", err)
	}
}

// sweep frees what processes left behind when they died in an upload, a write or a delete.
func (s *Service) sweep(ctx context.Context) {
	ids, listErr := s.store.List(ctx, looseFolder, "", 0)
	for _, id := range ids {
		marked, err := store.ReadJSON[time.Time](ctx, s.store, looseFolder+"/"+id)
		if err == nil && store.ValidID(id) && time.Since(marked) > abandoned {
			s.collect(ctx, id)
		}
	}
	if err := errors.Join(listErr, store.RemoveTemporaries(s.store, abandoned)); err != nil && ctx.Err() == nil {
		s.log.Warn("could not look for abandoned files", "error", err)
	}
}
