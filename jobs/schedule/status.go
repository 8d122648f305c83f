package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// Status is a job as it stands. Last has the latest progress.
type Status struct {
	Job  Record
	Last Entry
	// Parts is set until the job has ended.
	Parts []PartStatus
}

// ArtifactKey is where a file of a job that has succeeded lies.
func (s Status) ArtifactKey(name string) string {
	return task{job: s.Job}.artifactKey(s.Last.Attempt, name)
}

// find reads the record last. Deletion takes it first, so a half-deleted history is never shown.
func (s *Scheduler) find(ctx context.Context, id string) (t task, last Entry, err error) {
	if store.ValidID(id) {
		last, err = s.state(ctx, task{job: Record{ID: id}})
	}
	if err == nil || errors.Is(err, store.ErrNotFound) {
		var missing error
		t.job, missing = s.jobs.Get(ctx, id)
		err = cmp.Or(missing, err)
	}
	return t, last, err
}

// Status returns a job, or store.ErrNotFound.
func (s *Scheduler) Status(ctx context.Context, id string) (Status, error) {
	t, last, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	status := Status{Job: t.job, Last: last}
	if last.State.Final() {
		// Whoever sees the id of its model or its next job must find that, even if the worker has not got so far.
		if err := s.publish(ctx, t, last); !errors.Is(err, store.ErrFull) {
			return status, err
		}
		return status, nil
	}
	if status.Parts, err = s.readParts(ctx, t); err != nil {
		return status, err
	}
	err = s.refresh(ctx, t, &status.Last)
	for i, part := range status.Parts {
		err = cmp.Or(err, s.refresh(ctx, part.task, &status.Parts[i].Last))
	}
	if status.Parts != nil {
		status.sumUp()
	}
	if trouble := s.queueTrouble.Load(); trouble != nil && *trouble != nil && status.Last.State == Queued {
		status.Last.Waiting = (*trouble).Error()
	}
	return status, err
}

// refresh gives a running task's entry its latest progress.
func (s *Scheduler) refresh(ctx context.Context, t task, last *Entry) error {
	if last.State != Running {
		return nil
	}
	if a, ok := s.local.Load(last.Attempt); ok {
		last.Progress = a.(*Attempt).Progress()
		return nil
	}
	beat, err := s.readHeartbeat(ctx, t, last.Attempt)
	last.Progress = beat.Progress
	return err
}

// Cancel stops a job and its parts for good. Cancelling twice is harmless; a job that has ended otherwise is a conflict.
func (s *Scheduler) Cancel(ctx context.Context, id string) error {
	for closed := false; ; {
		t, last, err := s.find(ctx, id)
		switch {
		case err != nil:
			return err
		case last.State == Canceled && closed:
			s.announce(t, last)
			return s.settle(ctx, t, last)
		case last.State == Canceled:
			return nil
		case last.State.Final():
			return fault.Conflict(fmt.Sprintf("job %s has already %s", id, last.State))
		}
		if err = s.refresh(ctx, t, &last); err == nil {
			// The worker watches for this entry, so the record is also the signal.
			_, err = s.advance(ctx, t, last, Entry{State: Canceled, Progress: last.Progress})
		}
		if errors.Is(err, store.ErrFull) {
			// Closing the job cancels it too, though it leaves no record of when.
			closed, err = true, s.store.Delete(ctx, openKey(id))
		}
		if err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// Close tidies up after a job that has ended, so that its model and its next job are not published again once deleted.
func (s *Scheduler) Close(ctx context.Context, id string) error {
	t, last, err := s.find(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || !last.State.Final() {
		return err
	}
	return s.settle(ctx, t, last)
}

// Delete frees a finished job and its artifacts, but not its model or its next job.
func (s *Scheduler) Delete(ctx context.Context, id string) error {
	t, last, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	if !last.State.Final() {
		return fault.Conflict(fmt.Sprintf("job %s has not ended; cancel it first", id))
	}
	if err := errors.Join(s.Close(ctx, t.job.Follows), s.settle(ctx, t, last)); err != nil {
		return err
	}
	if t.job.Key != "" {
		if err := s.store.Delete(ctx, t.job.Key); err != nil {
			return err
		}
	}
	return s.catalogue.Delete(ctx, catalogue.Jobs, id)
}

func (s *Scheduler) jobsInNeed(ctx context.Context, id string) (users []catalogue.Ref, err error) {
	open, err := s.catalogue.IDs(ctx, openFolder)
	for i := 0; err == nil && i < len(open); i++ {
		var t task
		if t.job, err = store.ReadJSON[Record](ctx, s.store, openKey(open[i])); errors.Is(err, store.ErrNotFound) {
			t, _, err = s.find(ctx, open[i]) // It has just been closed, and may have started another.
		}
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		if err != nil || !slices.Contains(t.job.Needs, id) {
			continue
		}
		var last Entry
		if last, err = s.state(ctx, t); err != nil {
			break
		}
		if !last.State.Final() {
			users = append(users, catalogue.Ref{Kind: catalogue.Jobs, ID: t.job.ID})
		}
		// The model takes over from the job as the holder of its mesh, and so does the next job.
		if err = s.publish(ctx, t, last); last.Next != nil && !slices.Contains(open, last.Next.ID) {
			open = append(open, last.Next.ID)
		}
	}
	return users, err
}
