package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// entry is one state in a job's history. A job with no entries is queued.
type entry struct {
	// number counts from 1, and is the file's name.
	number int

	State    State     `json:"state"`
	At       time.Time `json:"at"`
	Progress Progress  `json:"progress"`
	// Attempt, Attempts and Started describe the latest attempt so far.
	Attempt  string    `json:"attempt,omitempty"`
	Attempts int       `json:"attempts"`
	Started  time.Time `json:"started,omitzero"`
	// Worker holds a running job.
	Worker process `json:"worker,omitzero"`
	// Lost lists the attempts whose workers vanished, and which count against the job.
	Lost []string `json:"lost,omitempty"`

	Result    RawResult  `json:"result,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
	Model     *Model     `json:"model,omitempty"`
	Error     string     `json:"error,omitempty"`
}

// errOvertaken means that someone else changed the job's state first.
var errOvertaken = errors.New("the job was cancelled or given to another worker")

const openFolder = "open"

func openKey(job string) string                { return openFolder + "/" + job }
func filesFolder(id string) string             { return "files/" + id }
func dataKey(id string) string                 { return filesFolder(id) + "/data" }
func historyFolder(job string) string          { return filesFolder(job) + "/history" }
func checkpointFolder(job string) string       { return filesFolder(job) + "/checkpoints" }
func attemptFolder(job, attempt string) string { return filesFolder(job) + "/attempts/" + attempt }
func entryName(number int) string              { return fmt.Sprintf("%08d", number) }
func entryKey(job string, number int) string   { return historyFolder(job) + "/" + entryName(number) }

func artifactKey(job, attempt, name string) string {
	return attemptFolder(job, attempt) + "/artifacts/" + name
}

func (s *Service) lastEntry(ctx context.Context, job string) (entry, error) {
	names, err := s.store.List(ctx, historyFolder(job), "", 0)
	if err != nil || len(names) == 0 {
		return entry{State: Queued}, err
	}
	number, err := strconv.Atoi(slices.Max(names))
	if err != nil {
		return entry{}, fmt.Errorf("the history of job %s has a stray file: %w", job, err)
	}
	return s.readEntry(ctx, job, number)
}

func (s *Service) readEntry(ctx context.Context, job string, number int) (entry, error) {
	e, err := store.ReadJSON[entry](ctx, s.store, entryKey(job, number))
	e.number = number
	return e, err
}

// advance makes next the job's state, if last still is. This is the only way
// in which a state changes. It then queues or settles the job, as next requires.
func (s *Service) advance(ctx context.Context, job jobRecord, last, next entry) (entry, error) {
	next.number, next.At = last.number+1, time.Now().UTC()
	next.Attempt, next.Attempts, next.Started = last.Attempt, last.Attempts, last.Started
	if next.State == Running {
		next.Attempt, next.Attempts, next.Started = store.NewID(), last.Attempts+1, next.At
	}
	err := store.CreateJSON(ctx, s.store, entryKey(job.ID, next.number), next)
	if errors.Is(err, store.ErrExists) {
		return last, errOvertaken
	}
	if err != nil {
		return last, err
	}
	// A caller that was paused for long may have written into the gap left by a deleted job.
	if _, err := s.jobs.Get(ctx, job.ID); errors.Is(err, store.ErrNotFound) {
		return last, errors.Join(errOvertaken, s.store.DeleteFolder(ctx, filesFolder(job.ID)))
	}
	s.announce(job, next)
	switch {
	case next.State == Queued:
		s.enqueue(ctx, job)
	case next.State.Final():
		if err := s.settle(ctx, job.ID, next); err != nil {
			s.log.Warn("could not tidy up after the job; will try again", "job", job.ID, "error", err)
		}
	}
	return next, nil
}

// settle does what follows from a final entry. Anyone may repeat it, and the
// job stays among the open ones until someone has got to the end.
func (s *Service) settle(ctx context.Context, job string, final entry) error {
	if final.Model != nil {
		if err := s.publishModel(ctx, job, *final.Model); err != nil {
			return err
		}
	}
	for number := 1; number < final.number; number++ {
		e, err := s.readEntry(ctx, job, number)
		if err == nil && e.State == Running && (final.State != Succeeded || e.Attempt != final.Attempt) {
			err = s.discardAttempt(ctx, job, e.Attempt)
		}
		if err != nil {
			return err
		}
	}
	if err := s.store.DeleteFolder(ctx, checkpointFolder(job)); err != nil {
		return err
	}
	return s.store.Delete(ctx, openKey(job))
}

// discardAttempt frees the artifacts and the model of an attempt that did not succeed.
func (s *Service) discardAttempt(ctx context.Context, job, attempt string) error {
	return errors.Join(s.store.DeleteFolder(ctx, attemptFolder(job, attempt)), s.store.DeleteFolder(ctx, filesFolder(attempt)))
}
