package schedule

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// task is what a worker takes from the queue.
type task struct {
	job Record
	// part counts from 1. It is 0 for the job itself.
	part int
}

func (t task) id() string {
	if t.part == 0 {
		return t.job.ID
	}
	return fmt.Sprint(t.job.ID, ".", t.part)
}

// findTask is the reverse of id.
func (s *Scheduler) findTask(ctx context.Context, id string) (t task, err error) {
	job, part, _ := strings.Cut(id, ".")
	t.part, _ = strconv.Atoi(part)
	if t.job, err = s.jobs.Get(ctx, job); err == nil && (t.part < 0 || t.part > len(t.job.Parts)) {
		err = store.ErrNotFound
	}
	return t, err
}

func (t task) parts() []task {
	if t.part > 0 {
		return nil
	}
	parts := make([]task, len(t.job.Parts))
	for i := range parts {
		parts[i] = task{t.job, i + 1}
	}
	return parts
}

// cost is the task's, in the lane to which it has been moved if it has.
func (t task) cost(last Entry) Cost {
	cost := t.job.Cost
	if t.part > 0 {
		cost = t.job.Parts[t.part-1].Cost
	}
	cost.Lane = cmp.Or(last.Lane, cost.Lane)
	return cost
}

func (t task) log(log *slog.Logger) *slog.Logger {
	if log = log.With("job", t.job.ID); t.part > 0 {
		return log.With("part", t.job.Parts[t.part-1].Name)
	}
	return log
}

const openFolder = "open"

func openKey(job string) string     { return openFolder + "/" + job }
func partsFolder(job string) string { return catalogue.Folder(job) + "/parts" }
func entryName(number int) string   { return fmt.Sprintf("%08d", number) }

func (t task) folder() string {
	if t.part == 0 {
		return catalogue.Folder(t.job.ID)
	}
	return fmt.Sprint(partsFolder(t.job.ID), "/", t.part)
}

func (t task) historyFolder() string               { return t.folder() + "/history" }
func (t task) checkpointFolder() string            { return t.folder() + "/checkpoints" }
func (t task) entryKey(number int) string          { return t.historyFolder() + "/" + entryName(number) }
func (t task) attemptFolder(attempt string) string { return t.folder() + "/attempts/" + attempt }
func (t task) heartbeatKey(attempt string) string  { return t.attemptFolder(attempt) + "/heartbeat" }

func (t task) artifactKey(attempt, name string) string {
	return t.attemptFolder(attempt) + "/artifacts/" + name
}
