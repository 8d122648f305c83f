package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// DeleteDataset frees a dataset. It is a Conflict while something relies on it.
func (s *Service) DeleteDataset(ctx context.Context, id string) error {
	return deleteUnused(ctx, s, s.datasets, id)
}

// DeleteModel frees a model. It is a Conflict while something relies on it.
func (s *Service) DeleteModel(ctx context.Context, id string) error {
	model, err := s.Model(ctx, id)
	if err != nil {
		return err
	}
	// While its job is open, the model would be published again.
	if _, last, err := s.jobState(ctx, model.Job); err == nil {
		if err := s.settle(ctx, model.Job, last); err != nil {
			return err
		}
	}
	return deleteUnused(ctx, s, s.models, id)
}

// DeleteJob frees a finished job and its artifacts, but not its model.
func (s *Service) DeleteJob(ctx context.Context, id string) error {
	record, last, err := s.jobState(ctx, id)
	if err != nil {
		return err
	}
	if !last.State.Final() {
		return Conflict(fmt.Sprintf("job %s is %s; cancel it first", id, last.State))
	}
	if err := s.settle(ctx, id, last); err != nil {
		return err
	}
	if record.Key != "" {
		if err := s.store.Delete(ctx, record.Key); err != nil {
			return err
		}
	}
	return deleteUnused(ctx, s, s.jobs, id)
}

func deleteUnused[T any](ctx context.Context, s *Service, records store.Collection[T], id string) error {
	record, err := records.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := s.checkUnused(ctx, records.Noun, id); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	// Deleting must work on a full disk, which is when it is needed most.
	if err := s.markLoose(ctx, id); err != nil && !errors.Is(err, store.ErrFull) {
		return err
	}
	if err := records.Delete(ctx, id); err != nil {
		return err
	}
	// A job accepted since the first look has not seen the record go, so it wins.
	if err := s.checkUnused(ctx, records.Noun, id); err != nil {
		return errors.Join(err, records.Create(ctx, id, record))
	}
	s.collect(ctx, id)
	s.log.Info(records.Noun+" deleted", records.Noun, id)
	return nil
}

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
