package jobs

import (
	"context"
	"encoding/json"

	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// MaxParts bounds the parts of one job.
const MaxParts = 64

// divided is a kind whose resolve calls addPart. Each part is a task of its own, which any worker
// may run and which fails alone. Once all have ended, run joins what a.parts gives it.
type divided interface {
	kind
	// runPart is run for one part. Its result goes through JSON. Any artifacts are dropped when the job ends.
	runPart(ctx context.Context, a *attempt, name string) (any, error)
}

// addPart divides the job, with estimates as for a whole one. Those of p itself are then for the join.
func (p *plan) addPart(name string, memory, seconds float64) {
	p.parts = append(p.parts, plannedPart{name, memory, seconds})
}

type plannedPart struct {
	name            string
	memory, seconds float64
}

// endedPart is what became of a part.
type endedPart struct {
	name string
	// failure is why it failed, and empty if it succeeded.
	failure string
	status  schedule.PartStatus
}

// parts returns the job's parts, in the order in which they were added.
func (a *attempt) parts() []endedPart {
	parts := make([]endedPart, len(a.task.Parts))
	for i, part := range a.task.Parts {
		parts[i] = endedPart{part.Name, part.Last.Error, part}
	}
	return parts
}

// decode reads the result of a part that has succeeded.
func (p endedPart) decode(result any) error { return json.Unmarshal(p.status.Last.Result, result) }
