package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

const learnedRod = `{` + loggerPhysics + `, "params": {"diffusivity": 0.05}, "learn": ["diffusivity"]`

func answered[T any](t *testing.T, s *Service, job Job, picture string) (result T) {
	t.Helper()
	if err := json.Unmarshal(job.Result, &result); err != nil {
		t.Fatal(err)
	}
	testbed.Must(png.Decode(bytes.NewReader(artifactBytes(t, s, job, picture))))(t)
	return result
}

// filmedRod is loggedRod, seen by a thermal camera.
func filmedRod(t *testing.T, s *Service) string {
	const frames, width = 40, 32
	random, pixels := rand.New(rand.NewPCG(2, 2)), make([]float64, frames*width)
	for k := range pixels {
		pixels[k] = loggedRod((float64(k%width)+0.5)/width, 0.1*float64(k/width)) + 0.002*random.NormFloat64()
	}
	var file bytes.Buffer
	w := npz.NewWriter(&file)
	if err := errors.Join(npz.Add(w, "frames", pixels, 1, frames, 1, width), w.Close()); err != nil {
		t.Fatal(err)
	}
	return upload(t, s, "rod.npz", file.Bytes(), `{"dt": 0.1}`)
}

func TestCompareRanksAndListsWhatFailed(t *testing.T) {
	s := startService(t)
	table := upload(t, s, "log.csv", loggerFile("time,A,B,C,D", loggerRows(60)), loggerMeta)
	const (
		cooling   = `{` + loggerPhysics + `, "params": {"diffusivity": 1e-6, "loss": 0.1}, "learn": ["loss"]}`
		blowingUp = `{"pde": "custom", "equation": {"reaction": "exp(1000 * u^2) + 1e6"}, "mesh": {"interval": [0, 1], "elements": 4}}`
	)
	for _, data := range []string{fmt.Sprintf(`"dataset": %q`, table), fmt.Sprintf(`"dataset": %q, "camera": {"response": "linear"}`, filmedRod(t, s))} {
		job := runJob(t, s, fmt.Sprintf(`{"compare": {%s, "candidates": {"spreading": %s}, "cooling": %s, "wild": %s}}}`, data, learnedRod, cooling, blowingUp))
		r := answered[CompareResult](t, s, job, "ranking.png")
		if r.Best != "spreading" || len(r.Ranking.Ranking) != 2 || r.Ranking.Ranking[0].Probability < 0.99 || len(r.Failed) != 1 || r.Failed[0].Reason == "" {
			t.Errorf("got %s", job.Result)
		}
	}
}

func TestAMapFromAVideoIsKeptInItsModel(t *testing.T) {
	s := startService(t)
	film := filmedRod(t, s)
	job := runJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, "camera": {"response": "linear"}, "physics": %s, "maps": ["diffusivity"]}}}`, film, learnedRod))
	r := answered[TrainResult](t, s, job, "maps.png")
	if m := r.Maps["diffusivity"]; m == nil || !m.Uniform || !m.Determined || math.Abs(m.Typical/0.02-1) > 0.01 {
		t.Fatalf("got %s", job.Result)
	}
	if model := testbed.Must(s.Model(t.Context(), r.Model))(t); len(model.Info.Physics.Shapes["diffusivity"].Values) != 17 {
		t.Errorf("the model's physics is %+v", model.Info.Physics)
	}
	runJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 2}}`, r.Model, film))
}

func TestPlanFollowsAFit(t *testing.T) {
	s, rows := startService(t), loggerRows(60)
	rows[20][2] = 9.9e37 // which the plan must not believe either
	first := assimilateRows(t, s, rows, `"physics": `+learnedRod+`}`)
	job := runJob(t, s, fmt.Sprintf(`{"plan": {"job": %q, "add": 2, "within": [[0.05, 0.5]]}}`, first.ID))
	r := answered[PlanResult](t, s, job, "worth.png")
	after, before := r.Parameters["diffusivity"], r.Before["diffusivity"]
	if ratio := (after.Upper - after.Lower) / (before.Upper - before.Lower); ratio < 0.3 || ratio > 1 || r.FieldSD > r.FieldSDBefore || !strings.Contains(string(job.Result), `"positions":[0.`) {
		t.Errorf("got %s", job.Result)
	}
}

func TestQuestionsAreRefusedBeforeQueueing(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	table := upload(t, s, "log.csv", loggerFile("time,A,B,C,D", loggerRows(10)), loggerMeta)
	var many []string
	for i := range MaxCandidates + 1 {
		many = append(many, fmt.Sprintf(`"%d": %s}`, i, learnedRod))
	}
	mapped := func(physics string) string {
		return `{"assimilate": {"dataset": "` + table + `", "physics": ` + physics + `}}}`
	}
	compared := func(candidates ...string) string {
		return `{"compare": {"dataset": "` + table + `", "candidates": {` + strings.Join(candidates, ",") + `}}}`
	}
	for spec, field := range map[string]string{
		compared(many[0]):                        "compare.candidates",
		compared(many...):                        "compare.candidates",
		compared(many[0], `"b": {"pde": "hat"}`): "compare.candidates.b.pde",
		compared(many[0], `"b": `+learnedRod+`, "maps": ["diffusivity"]}`):                "compare.candidates.b.maps",
		`{"plan": {"job": "none", "add": 1}}`:                                             "plan.job",
		mapped(learnedRod + `, "maps": ["loss"]`):                                         "assimilate.physics.maps",
		mapped(strings.Replace(learnedRod, "16", "400", 1) + `, "maps": ["diffusivity"]`): "assimilate.physics.mesh",
	} {
		_, err := s.Submit(t.Context(), []byte(spec), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field {
			t.Errorf("wanted a refusal at %s, got %v", field, err)
		}
	}
}
