package schedule

import (
	"cmp"
	"context"
	"slices"
)

// PartStatus is a part of a job as it stands.
type PartStatus struct {
	Name string
	Last Entry
	task task
}

// readParts returns nothing for a part, or for a job without any.
func (s *Scheduler) readParts(ctx context.Context, t task) ([]PartStatus, error) {
	var parts []PartStatus
	for i, part := range t.parts() {
		last, err := s.lastEntry(ctx, part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, PartStatus{t.job.Parts[i].Name, last, part})
	}
	return parts, nil
}

func allEnded(parts []PartStatus) bool {
	return !slices.ContainsFunc(parts, func(p PartStatus) bool { return !p.Last.State.Final() })
}

// offerJoin queues a job if its parts have all ended. Until then it takes no slot, so one slot is enough for all.
func (s *Scheduler) offerJoin(ctx context.Context, job Record) error {
	parts, err := s.readParts(ctx, task{job: job})
	if err == nil && allEnded(parts) {
		s.offer(ctx, task{job: job}, Entry{}, nil)
	}
	return err
}

// sumUp shows an unfinished job as running from the start of its first part.
func (status *Status) sumUp() {
	last, ended, sum := &status.Last, 0, 0.0
	joining := last.Progress
	for _, part := range status.Parts {
		if part.Last.Attempts > 0 {
			last.State = Running
			if last.Started.IsZero() || part.Last.Started.Before(last.Started) {
				last.Started = part.Last.Started
			}
		}
		if part.Last.State.Final() {
			ended, sum = ended+1, sum+1
		} else {
			sum += part.Last.Progress.Fraction
		}
		last.Waiting = cmp.Or(last.Waiting, part.Last.Waiting)
	}
	// The join counts as one more part.
	count := len(status.Parts)
	last.Progress = Progress{Fraction: (sum + joining.Fraction) / float64(count+1), Stage: cmp.Or(joining.Stage, "parts"), Step: ended, Steps: count}
}
