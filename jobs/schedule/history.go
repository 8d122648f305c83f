package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// errOvertaken means that someone else changed the task's state first.
var errOvertaken = errors.New("the job was cancelled or given to another worker")

// numbered lists the files of a history or of checkpoints, in order.
func (s *Scheduler) numbered(ctx context.Context, folder string) ([]string, error) {
	return store.Names(ctx, s.store, folder, "", 0, func(name string) bool {
		number, err := strconv.Atoi(name)
		return err == nil && name == entryName(number)
	})
}

func (s *Scheduler) lastEntry(ctx context.Context, t task) (Entry, error) {
	names, err := s.numbered(ctx, t.historyFolder())
	if err != nil || len(names) == 0 {
		return Entry{State: Queued}, err
	}
	number, _ := strconv.Atoi(names[len(names)-1])
	return s.readEntry(ctx, t, number)
}

func (s *Scheduler) readEntry(ctx context.Context, t task, number int) (Entry, error) {
	e, err := store.ReadJSON[Entry](ctx, s.store, t.entryKey(number))
	e.number = number
	return e, err
}

func (s *Scheduler) isOpen(ctx context.Context, t task) (bool, error) {
	return store.Exists(ctx, s.store, openKey(t.job.ID))
}

// state is lastEntry, but for a task whose job was closed under it, which is cancelled.
func (s *Scheduler) state(ctx context.Context, t task) (Entry, error) {
	// In this order, a job that ends and is closed meanwhile shows its end.
	open, err := s.isOpen(ctx, t)
	if err != nil {
		return Entry{}, err
	}
	last, err := s.lastEntry(ctx, t)
	if err != nil || open || last.State.Final() {
		return last, err
	}
	return last.then(Entry{State: Canceled, At: cmp.Or(last.At, store.IDTime(t.job.ID))}), nil
}

// then returns next, with what it inherits as the entry after e.
func (e Entry) then(next Entry) Entry {
	next.number, next.Attempt, next.Attempts, next.Started = e.number+1, e.Attempt, e.Attempts, e.Started
	next.Lane, next.Setbacks = cmp.Or(next.Lane, e.Lane), next.Setbacks+e.Setbacks
	if next.State == Running {
		next.Attempt, next.Attempts, next.Started = store.NewID(), e.Attempts+1, next.At
	}
	return next
}

// advance makes next the task's state, if last still is. It then queues or settles the task, as next requires.
func (s *Scheduler) advance(ctx context.Context, t task, last, next Entry) (Entry, error) {
	if open, err := s.isOpen(ctx, t); err != nil || !open {
		return last, cmp.Or(err, errOvertaken)
	}
	next.At = time.Now().UTC()
	next = last.then(next)
	err := store.CreateJSON(ctx, s.store, t.entryKey(next.number), next)
	if errors.Is(err, store.ErrExists) {
		return last, errOvertaken
	}
	if err != nil {
		return last, err
	}
	// A caller that was paused for long may have written into the gap left by a deleted job.
	if present, err := s.catalogue.Has(ctx, t.job.ID, catalogue.Jobs); err == nil && !present {
		return last, errors.Join(errOvertaken, s.store.DeleteFolder(ctx, catalogue.Folder(t.job.ID)))
	}
	s.announce(t, next)
	switch {
	case next.State == Queued:
		s.offer(ctx, t, next, nil)
	case next.State.Final():
		if err := s.settle(ctx, t, next); err != nil {
			t.log(s.log).Warn("could not tidy up after the job; will try again", "error", err)
		}
	}
	return next, nil
}

// settle does what follows from a final entry. Anyone may repeat it, and a
// job stays among the open ones until someone has got to the end.
func (s *Scheduler) settle(ctx context.Context, t task, final Entry) error {
	for number := 1; number < final.number; number++ {
		e, err := s.readEntry(ctx, t, number)
		if err == nil && e.State == Running && (final.State != Succeeded || e.Attempt != final.Attempt) {
			err = s.discardAttempt(ctx, t, e.Attempt)
		}
		if err != nil {
			return err
		}
	}
	if err := s.store.DeleteFolder(ctx, t.checkpointFolder()); err != nil {
		return err
	}
	if t.part > 0 {
		return s.offerJoin(ctx, t.job)
	}
	if err := errors.Join(s.store.DeleteFolder(ctx, partsFolder(t.job.ID)), s.publish(ctx, t, final)); err != nil {
		return err
	}
	return s.store.Delete(ctx, openKey(t.job.ID))
}

// publish writes the records of the model and the next job in a final entry. It
// does so only while the job is open, so that what has been deleted stays deleted.
func (s *Scheduler) publish(ctx context.Context, t task, final Entry) error {
	if final.Model == nil && final.Next == nil {
		return nil
	}
	if open, err := s.isOpen(ctx, t); err != nil || !open {
		return err
	}
	if present, err := store.Exists(ctx, s.store, catalogue.DataKey(final.Attempt)); err != nil {
		return err
	} else if present && final.Model != nil {
		err := catalogue.Records[json.RawMessage](s.catalogue, catalogue.Models).Create(ctx, final.Attempt, final.Model)
		if err != nil && !errors.Is(err, store.ErrExists) {
			return err
		}
	}
	if final.Next == nil {
		return nil
	}
	if present, err := s.catalogue.Has(ctx, final.Next.ID, catalogue.Jobs); err != nil || present {
		return err
	}
	if err := s.accept(ctx, *final.Next, nil); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// discardAttempt frees the artifacts and the model of an attempt that did not succeed.
func (s *Scheduler) discardAttempt(ctx context.Context, t task, attempt string) error {
	return errors.Join(s.store.DeleteFolder(ctx, t.attemptFolder(attempt)), s.store.DeleteFolder(ctx, catalogue.Folder(attempt)))
}
