package schedule

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// Attempt is one worker's try at a job or at a part of it. Nothing that it
// writes is seen until it has succeeded. Its methods are safe for concurrent use.
type Attempt struct {
	// ID also names the model that it makes.
	ID  string
	Job Record
	// Part is the name of the part to compute, if IsPart. Otherwise Parts says how each one ended.
	Part   string
	IsPart bool
	Parts  []PartStatus
	Log    *slog.Logger

	scheduler *Scheduler
	task      task
	claim     Entry

	mu           sync.Mutex
	progress     Progress
	artifacts    []Artifact
	checkpointed bool
}

func (s *Scheduler) newAttempt(t task, claim Entry, parts []PartStatus) *Attempt {
	a := &Attempt{ID: claim.Attempt, Job: t.job, Parts: parts, Log: t.log(s.log).With("attempt", claim.Attempts), scheduler: s, task: t, claim: claim}
	if a.IsPart = t.part > 0; a.IsPart {
		a.Part = t.job.Parts[t.part-1].Name
	}
	return a
}

// Trial returns an attempt at a job that was never queued, for tests of what a job computes.
func (s *Scheduler) Trial(job Record) *Attempt {
	return s.newAttempt(task{job: job}, Entry{Attempt: store.NewID()}, nil)
}

// maxLossPoints bounds the history that every poll carries.
const maxLossPoints = 200

// Report replaces the task's progress. It is cheap enough to call at every
// step. Pass the whole loss history so far, or nil to keep the last one.
func (a *Attempt) Report(p Progress) {
	if !(p.Fraction > 0) {
		p.Fraction = 0
	}
	p.Fraction = min(p.Fraction, 1)
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.Loss == nil {
		p.Loss = a.progress.Loss
	} else {
		p.Loss = thinLosses(p.Loss)
	}
	a.progress = p
}

// Progress is what was last reported.
func (a *Attempt) Progress() Progress {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.progress
}

// thinLosses copies evenly spread points, with the last, and drops those that JSON cannot hold.
func thinLosses(all []LossPoint) []LossPoint {
	count := min(len(all), maxLossPoints)
	kept := make([]LossPoint, 0, count)
	for i := range count {
		point := all[(i+1)*len(all)/count-1]
		sum := point.Train
		if point.HeldOut != nil {
			point.HeldOut = new(*point.HeldOut)
			sum += *point.HeldOut
		}
		if !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			kept = append(kept, point)
		}
	}
	return kept
}

// ArtifactKey is where to store a file of the task.
func (a *Attempt) ArtifactKey(name string) string { return a.task.artifactKey(a.ID, name) }

// AddArtifact lists a file that has been stored. The list is by name, as files may be written side by side.
func (a *Attempt) AddArtifact(file Artifact) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.artifacts = append(slices.DeleteFunc(a.artifacts, func(old Artifact) bool { return old.Name == file.Name }), file)
	slices.SortFunc(a.artifacts, func(p, q Artifact) int { return strings.Compare(p.Name, q.Name) })
}

// Artifacts lists the files that have been stored so far.
func (a *Attempt) Artifacts() []Artifact {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.artifacts)
}
