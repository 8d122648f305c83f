package jobs

import (
	"context"
	"errors"
	"fmt"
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
