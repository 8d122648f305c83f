package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// scripted is a kind of job that does whatever a test says, so that the
// machinery around jobs is tested without any numerical work.
type scripted struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds,omitempty"`
	Memory  float64 `json:"memory,omitempty"`
	Output  float64 `json:"output,omitempty"`
	Table   string  `json:"table,omitempty"`
	Mesh    string  `json:"mesh,omitempty"`
	Model   string  `json:"model,omitempty"`
	script  script
}

type script func(ctx context.Context, job *scripted, a *attempt) (result, error)

func (s *scripted) resolve(ctx context.Context, p *plan) (err error) {
	p.seconds, p.memory, p.output = s.Seconds, s.Memory, s.Output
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
func scriptedService(t testing.TB, options Options, s script) (*Service, *flakyStore) {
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
	files := &flakyStore{Store: service.store}
	service.use(files)
	return service, files
}

func (s scripted) spec() string {
	text, _ := json.Marshal(map[string]scripted{"scripted": s})
	return string(text)
}

// flakyStore fails the writes that a test picks.
type flakyStore struct {
	store.Store
	fault atomic.Pointer[func(key string) error]
}

// failWrites makes writes of keys that contain part fail with err. A nil err mends the store.
func (f *flakyStore) failWrites(part string, err error) {
	f.fault.Store(new(func(key string) error {
		if strings.Contains(key, part) {
			return err
		}
		return nil
	}))
}

// spoil lets a write get as far as its last byte before it fails.
func (f *flakyStore) spoil(key string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		if err := write(w); err != nil || f.fault.Load() == nil {
			return err
		}
		return (*f.fault.Load())(key)
	}
}

func (f *flakyStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return f.Store.Create(ctx, key, f.spoil(key, write))
}

func (f *flakyStore) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return f.Store.Replace(ctx, key, f.spoil(key, write))
}

func isRunning(job Job) bool { return job.State == Running }

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storedKeys lists everything under the folders, or in the whole store.
func storedKeys(t testing.TB, s *Service, folders ...string) (keys []string) {
	t.Helper()
	if folders == nil {
		folders = []string{"jobs", "datasets", "models", "open", "files", "keys", "loose"}
	}
	for _, folder := range folders {
		names, err := s.store.List(t.Context(), folder, "", 0)
		noError(t, err)
		for _, name := range names {
			keys = append(keys, folder+"/"+name)
		}
	}
	return keys
}

func awaitSettled(t testing.TB, s *Service) {
	t.Helper()
	testbed.Await(t, "no job is open", func() bool { return len(storedKeys(t, s, openFolder)) == 0 })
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
