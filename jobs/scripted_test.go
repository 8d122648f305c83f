package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/store/storetest"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// scripted is a kind of job that does whatever a test says, so that the
// machinery around jobs is tested without any numerical work.
type scripted struct {
	Name    string   `json:"name"`
	Seconds float64  `json:"seconds,omitempty"`
	Memory  float64  `json:"memory,omitempty"`
	Output  float64  `json:"output,omitempty"`
	Table   string   `json:"table,omitempty"`
	Mesh    string   `json:"mesh,omitempty"`
	Model   string   `json:"model,omitempty"`
	Parts   []string `json:"parts,omitempty"`
	script  script
}

type script func(ctx context.Context, job *scripted, a *attempt) (result, error)

func (s *scripted) resolve(ctx context.Context, p *plan) (err error) {
	p.seconds, p.memory, p.output = s.Seconds, s.Memory, s.Output
	for _, name := range s.Parts {
		p.addPart(name, s.Memory, 0)
	}
	switch {
	case s.Table != "":
		_, err = p.datasetInfo(ctx, "table", s.Table, dataset.KindTable)
	case s.Mesh != "":
		_, err = p.datasetInfo(ctx, "mesh", s.Mesh, dataset.KindMesh)
	case s.Model != "":
		_, _, err = p.modelInfo(ctx, "model", s.Model)
	}
	return err
}

func (s *scripted) run(ctx context.Context, a *attempt) (result, error) { return s.script(ctx, s, a) }

// runPart fails a part named "bad". Any other gives its name, as its result and as a file.
func (s *scripted) runPart(ctx context.Context, a *attempt, name string) (any, error) {
	if name == "bad" {
		return nil, fault.Invalid("parts", "it cannot be done")
	}
	return name, a.artifact(ctx, "name.csv", store.Bytes([]byte(name)))
}

// signed is a result that says who made it.
type signed struct {
	Timing
	By    string `json:"by"`
	Model string `json:"model"`
}

// sign ends a script with an artifact, a model and a result, which all hold the same word.
func sign(ctx context.Context, a *attempt, word string) (result, error) {
	model, err := a.saveModel(ctx, ModelInfo{}, store.Bytes([]byte(word)))
	return signed{By: word, Model: model}, errors.Join(err, a.artifact(ctx, "by.csv", store.Bytes([]byte(word))))
}

// byName runs a job named "endless" until it is stopped, and signs any other with its name.
func byName(ctx context.Context, job *scripted, a *attempt) (result, error) {
	if job.Name == "endless" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return sign(ctx, a, job.Name)
}

// scriptedService opens a service whose only kind of job follows the script. It does not run it.
func scriptedService(t testing.TB, options Options, s script) (*Service, *storetest.Flaky) {
	if options.Data == "" {
		options.Data = t.TempDir()
	}
	service := openService(t, options)
	service.decode = func(text []byte) (string, kind, error) {
		var spec struct{ Scripted *scripted }
		err := json.Unmarshal(text, &spec)
		spec.Scripted.script = s
		return "scripted", spec.Scripted, err
	}
	files := &storetest.Flaky{Store: service.store}
	service.use(files)
	return service, files
}

func (s scripted) spec() string {
	text, _ := json.Marshal(map[string]scripted{"scripted": s})
	return string(text)
}

var noError = testbed.NoError

func storedKeys(t testing.TB, s *Service, folders ...string) []string {
	t.Helper()
	return storetest.Keys(t, s.store, folders...)
}

func isConflict(err error) bool {
	_, ok := errors.AsType[Conflict](err)
	return ok
}

func awaitSettled(t testing.TB, s *Service) {
	t.Helper()
	testbed.Await(t, "no job is open", func() bool { return len(storedKeys(t, s, "open")) == 0 })
}

// signature returns the word of a job that sign ended, after checking that its artifact and model agree.
func signature(t *testing.T, s *Service, job Job) string {
	t.Helper()
	if job.State != Succeeded {
		t.Fatalf("the job is %s: %s", job.State, jobError(job))
	}
	var result signed
	noError(t, json.Unmarshal(job.Result, &result))
	var model []byte
	err := s.readFile(t.Context(), dataKey(result.Model), func(r io.Reader) (err error) {
		model, err = io.ReadAll(r)
		return err
	})
	noError(t, err)
	if artifact := artifactBytes(t, s, job, "by.csv"); string(artifact) != result.By || string(model) != result.By {
		t.Errorf("the result is by %q, the artifact by %q and the model by %q", result.By, artifact, model)
	}
	return result.By
}

func jobError(job Job) string {
	if job.Error == nil {
		return ""
	}
	return *job.Error
}
