package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

func holdersFolder(id string) string { return filesFolder(id) + "/holders" }

// hold keeps datasets and models from being deleted for as long as the holder
// has a record in the collection of this noun.
func (s *Service) hold(ctx context.Context, noun, holder string, needs []string) error {
	for _, id := range needs {
		if err := store.ReplaceJSON(ctx, s.store, holdersFolder(id)+"/"+holder, noun); err != nil {
			return err
		}
	}
	return nil
}

// checkUnused returns a Conflict that names a job or a holder which relies on id.
func (s *Service) checkUnused(ctx context.Context, noun, id string) error {
	if noun == s.jobs.Noun {
		return nil
	}
	open, err := s.store.List(ctx, openFolder, "", 0)
	if err != nil {
		return err
	}
	for _, job := range open {
		if needed, err := s.jobNeeds(ctx, job, id); err != nil {
			return err
		} else if needed {
			return Conflict(fmt.Sprintf("%s %s is needed by job %s; cancel that job or let it finish", noun, id, job))
		}
	}
	holders, err := s.store.List(ctx, holdersFolder(id), "", 0)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		holderNoun, err := store.ReadJSON[string](ctx, s.store, holdersFolder(id)+"/"+holder)
		if err != nil {
			return err
		}
		if present, err := s.hasRecord(ctx, holder, holderNoun); err != nil {
			return err
		} else if present {
			return Conflict(fmt.Sprintf("%s %s is needed by %s %s; delete that first", noun, id, holderNoun, holder))
		}
	}
	return nil
}

// jobNeeds reports whether an open job is unfinished and names id.
func (s *Service) jobNeeds(ctx context.Context, job, id string) (bool, error) {
	record, err := store.ReadJSON[jobRecord](ctx, s.store, openKey(job))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil || !slices.Contains(record.Needs, id) {
		return false, err
	}
	last, err := s.lastEntry(ctx, job)
	if err == nil && last.Model != nil {
		// The model takes over from the job as the holder of its mesh.
		err = s.publishModel(ctx, job, *last.Model)
	}
	return !last.State.Final(), err
}

// hasRecord reports whether a valid id is in any of the collections with these nouns.
func (s *Service) hasRecord(ctx context.Context, id string, nouns ...string) (bool, error) {
	for _, noun := range nouns {
		if present, err := store.Exists(ctx, s.store, store.Collection[struct{}]{Noun: noun}.Key(id)); err != nil || present {
			return present, err
		}
	}
	return false, nil
}

// checkPresent refuses datasets and models that have been deleted.
func (s *Service) checkPresent(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if present, err := s.hasRecord(ctx, id, s.datasets.Noun, s.models.Noun); err != nil {
			return err
		} else if !present {
			return Conflict(id + " was deleted just now")
		}
	}
	return nil
}
