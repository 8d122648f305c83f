package jobs

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestFailedJobGivesItsReasonAndKeepsNoFiles(t *testing.T) {
	t.Parallel()
	ends := map[string]struct {
		result result
		err    error
	}{
		"scripted.steps: too few":  {err: fault.Invalid("steps", "too few")},
		"the result holds NaN":     {result: Timing{math.NaN()}},
		"the result holds +Inf":    {result: Timing{math.Inf(1)}},
		"internal error: a defect": {},
	}
	s, _ := scriptedService(t, Options{Workers: 1}, func(ctx context.Context, job *scripted, a *attempt) (result, error) {
		if _, err := sign(ctx, a, "unfinished"); err != nil {
			return nil, err
		}
		end := ends[job.Name]
		if end.result == nil && end.err == nil {
			panic("a defect")
		}
		return end.result, end.err
	})
	runService(t, s)
	for reason := range ends {
		job := awaitJob(t, s, submitJob(t, s, scripted{Name: reason}.spec()), nil)
		if job.State != Failed || !strings.Contains(jobError(job), reason) || len(job.Artifacts) > 0 {
			t.Errorf("wanted a failure with %q, got %s with %q", reason, job.State, jobError(job))
		}
	}
	awaitSettled(t, s)
	for _, key := range storedKeys(t, s, "files", "models") {
		if !strings.Contains(key, "/history/") {
			t.Errorf("%s is left", key)
		}
	}
}

func TestDividedJobJoinsItsParts(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 1, MaxMemory: 1 << 30}, func(ctx context.Context, _ *scripted, a *attempt) (result, error) {
		var seen strings.Builder
		for _, part := range a.parts() {
			var said string
			if part.failure == "" {
				if err := part.decode(&said); err != nil {
					return nil, err
				}
			}
			fmt.Fprint(&seen, part.name, said, part.failure, "/")
		}
		return sign(ctx, a, seen.String())
	})
	id := submitJob(t, s, scripted{Parts: []string{"a", "bad", "c"}}.spec())
	if job := testbed.Must(s.Job(t.Context(), id))(t); job.State != Queued || len(job.Parts) != 3 || job.Parts[2] != (JobPart{Name: "c", State: Queued}) {
		t.Errorf("the job is %+v", job)
	}
	runService(t, s)
	if job := awaitJob(t, s, id, func(job Job) bool { return job.State != Queued }); job.Started.IsZero() {
		t.Errorf("the job is %s, and has no start", job.State)
	}
	if word := signature(t, s, awaitJob(t, s, id, nil)); word != "aa/badscripted.parts: it cannot be done/cc/" {
		t.Errorf("the join saw %q", word)
	}
	if _, err := s.Submit(t.Context(), []byte(scripted{Parts: make([]string, MaxParts+1)}.spec()), ""); err == nil {
		t.Error("too many parts were accepted")
	}
}

func TestLargeSpecRunsWholeAndIsListedAbridged(t *testing.T) {
	t.Parallel()
	s, _ := scriptedService(t, Options{Workers: 1}, byName)
	runService(t, s)
	name := strings.Repeat("x", 20_000)
	job := runJob(t, s, scripted{Name: name}.spec())
	listed := testbed.Must(s.Jobs(t.Context(), "", 1))(t).Items[0]
	if signature(t, s, job) != name || job.SpecAbridged || len(job.Spec) < len(name) || !listed.SpecAbridged || len(listed.Spec) > 100 {
		t.Errorf("the spec has %d bytes, and %d in the list", len(job.Spec), len(listed.Spec))
	}
}
