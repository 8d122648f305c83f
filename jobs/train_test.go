package jobs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image/gif"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

const ringPhysics = `{"pde": "advection-diffusion", "params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "periodic": true}}`

func uploadFilm(t *testing.T, s *Service, film scene.Film) string {
	t.Helper()
	var file bytes.Buffer
	if err := film.WriteNPZ(&file); err != nil {
		t.Fatal(err)
	}
	return upload(t, s, "film.npz", file.Bytes(), "")
}

func trainFilm(t *testing.T, s *Service, film scene.Film, rest string) (job Job, result TrainResult) {
	t.Helper()
	job = runJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, %s}}`, uploadFilm(t, s, film), rest))
	if err := json.Unmarshal(job.Result, &result); err != nil {
		t.Fatal(err)
	}
	return job, result
}

func arrayShape(t *testing.T, file []byte) []int {
	t.Helper()
	array, err := npz.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return array.Shape
}

func TestTrainThenForecastFromFramesAStateOrBoth(t *testing.T) {
	s, pulse := startService(t), scene.Pulse(4, 3)
	job, trained := trainFilm(t, s, pulse.Shoot(1, 4, 10).Measured(49), `"steps": 12, "physics": `+ringPhysics)
	var envelope Spec
	if err := json.Unmarshal(job.Spec, &envelope); err != nil || envelope.Train == nil {
		t.Fatalf("the spec is %s: %v", job.Spec, err)
	}
	if spec := envelope.Train; spec.Network != "aligned" || spec.Likelihood != "bernoulli" || trained.FramesTrained != 12*spec.Batch*10 {
		t.Errorf("the spec came back as %s, and %d frames were trained", job.Spec, trained.FramesTrained)
	}
	artifactBytes(t, s, job, "loss.png")
	artifactBytes(t, s, job, "reconstruction.png")

	frames := fmt.Sprintf(`"dataset": %q, "clip": 1`, uploadFilm(t, s, pulse.Shoot(2, 2, 5)))
	const state = `"initial": "exp(-10*(x-1)^2)"`
	for from, want := range map[string][]int{frames: {2, 8, 32, 32}, state: {1, 4, 32, 32}, frames + "," + state: {2, 8, 32, 32}} {
		job := runJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "steps": 3, %s}}`, trained.Model, from))
		if shape := arrayShape(t, artifactBytes(t, s, job, "frames.npy")); !slices.Equal(shape, want) {
			t.Errorf("%s: the frames are %v, not %v", from, shape, want)
		}
		if shape := arrayShape(t, artifactBytes(t, s, job, "samples.npy")); !slices.Equal(shape, []int{5, 3, 33}) {
			t.Errorf("%s: the samples are %v", from, shape)
		}
		if video, err := gif.DecodeAll(bytes.NewReader(artifactBytes(t, s, job, "forecast.gif"))); err != nil || len(video.Image) != want[1] {
			t.Errorf("%s: the video lacks a frame for each row: %v", from, err)
		}
	}
}

func TestAClipOnALaterClockIsDrawnAtItsRows(t *testing.T) {
	s, film := startService(t), scene.Pulse(4, 3).Shoot(1, 2, 3)
	_, trained := trainFilm(t, s, film, `"steps": 1, "physics": `+ringPhysics)
	var movies [2][]byte
	for i, start := range []float64{0, 64} {
		var file bytes.Buffer
		w, times := npz.NewWriter(&file), []float64{0, 0.25, 0.5, start, start + 0.25, start + 0.5}
		noError(t, errors.Join(npz.Add(w, "frames", slices.Concat(film.Clips[0].Pixels, film.Clips[1].Pixels), 2, 3, 32, 32), npz.Add(w, "t", times, 2, 3), w.Close()))
		job := runJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "clip": 1, "steps": 2}}`, trained.Model, upload(t, s, "film.npz", file.Bytes(), "")))
		movies[i] = artifactBytes(t, s, job, "forecast.gif")
	}
	if !bytes.Equal(movies[0], movies[1]) {
		t.Error("the video changed with the time at which the second clip starts")
	}
}

func TestTrainAndForecastRefuseBeforeQueueing(t *testing.T) {
	s, film := startService(t), scene.Pulse(4, 3).Shoot(1, 2, 5).Measured(49)
	_, trained := trainFilm(t, s, film, `"steps": 1, "physics": `+ringPhysics)
	video, small := uploadFilm(t, s, film), uploadFilm(t, s, scene.StirredRod(1).Shoot(1, 1, 3))
	late := upload(t, s, "late.csv", []byte("t,a\n100,1\n101,2\n"), `{"sensors": {"a": 1}}`)
	outside := upload(t, s, "outside.csv", []byte("t,a\n0,1\n0.01,2\n"), `{"sensors": {"a": 9}}`)
	strain := upload(t, s, "strain.csv", []byte("t,a\n0,1\n0.01,2\n"), `{"sensors": {"a": {"position": 0, "quantity": "strain"}}}`)
	train := func(physics, rest string) string {
		return fmt.Sprintf(`{"train": {"dataset": %q, "physics": %s%s}}`, video, physics, rest)
	}
	forecast := func(rest string) string { return fmt.Sprintf(`{"forecast": {"model": %q%s}}`, trained.Model, rest) }
	for _, c := range []struct{ spec, field, word string }{
		{train(ringPhysics, `, "network": "resnet"`), "train.network", "resnet"},
		{train(ringPhysics, `, "camera": {"view": "x-ray"}`), "train.camera.view", "x-ray"},
		{train(ringPhysics, `, "camera": {}, "steps": 9`), "train.camera", "one or the other"},
		{train(ringPhysics, `, "reads": "u + w"`), "train.reads", "w"},
		{train(ringPhysics, `, "sensors": "`+late+`"`), "train.sensors", "clock"},
		{train(ringPhysics, `, "sensors": "`+outside+`"`), "train.sensors", `"a"`},
		{train(ringPhysics, `, "sensors": "`+video+`"`), "train.sensors", "table"},
		{train(`{"pde": "oscillator", "params": {"frequency": 1}}`, ""), "train.dataset", "variables"},
		{train(`{"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"rectangle": [0, 0, 1, 1]}}`, ""), "train.dataset", "coordinates"},
		{train(`{"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"interval": [5, 6]}}`, ""), "train.dataset", "units"},
		{train(`{"pde": "heat", "params": {"diffusivity": 9}, "mesh": {"interval": [0, 3]}, "scheme": "explicit-euler"}`, ""), "train.physics.scheme", "unstable"},
		{train(`{"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"interval": [0, 3]}, "boundary": {"left": {"sensor": "a"}}}`, ""), "train.sensors", "driven"},
		{train(`{"pde": "beam", "params": {"stiffness": 1}, "mesh": {"interval": [0, 3]}, "boundary": {"left": {"sensor": "a"}}}`, `, "sensors": "`+strain+`"`), "train.sensors", "driven by a value"},
		{forecast(`, "steps": 1`), "forecast.dataset", "initial state"},
		{forecast(`, "steps": 1, "dataset": "` + small + `"`), "forecast.dataset", "32×8"},
		{forecast(`, "steps": 1, "clip": 2, "dataset": "` + video + `"`), "forecast.clip", "0 to 1"},
		{forecast(`, "steps": -1, "initial": "0"`), "forecast.steps", "-1"},
		{forecast(`, "steps": 1, "initial": "z"`), "forecast.initial", "z"},
	} {
		_, err := s.Submit(t.Context(), []byte(c.spec), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != c.field || !strings.Contains(refusal.Reason, c.word) {
			t.Errorf("%s\ngave %v, not %q at %s", c.spec, err, c.word, c.field)
		}
	}
}

func TestDivergenceFailsTheJob(t *testing.T) {
	s := startService(t)
	dataset := uploadFilm(t, s, scene.Pulse(4, 3).Shoot(1, 2, 5))
	job := awaitJob(t, s, submitJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, "learning_rate": 1e6, "physics": %s}}`, dataset, ringPhysics)), nil)
	if job.State != Failed || !strings.Contains(*job.Error, "diverged") {
		t.Errorf("the job is %s, with the error %v", job.State, *cmp.Or(job.Error, new("")))
	}
}

// A thermal camera's profiles of a rod, saved as a table, under a heater whose power was logged and is switched off in the future.
func TestAStatedCameraForecastsInItsOwnUnitsWithFutureInputs(t *testing.T) {
	const diffusivity, rate = 0.05, 0.05 * math.Pi * math.Pi
	exact := func(x, time float64) float64 {
		heated := 3/rate + (1-3/rate)*math.Exp(-rate*min(time, 3))
		return 20 + heated*math.Exp(-rate*max(time-3, 0))*math.Sin(math.Pi*x)
	}
	s, random, text := startService(t), rand.New(rand.NewPCG(1, 2)), "t"
	for row := -1; row < 30; row++ {
		if row >= 0 {
			text += fmt.Sprintf("\n%g", float64(row)/10)
		}
		for x := 1.0 / 32; x < 1; x += 1.0 / 16 {
			if row < 0 {
				text += fmt.Sprintf(",%g", x)
			} else {
				text += fmt.Sprintf(",%.3f", exact(x, float64(row)/10)+0.02*random.NormFloat64())
			}
		}
	}
	profiles, log := upload(t, s, "profiles.csv", []byte(text), ""), upload(t, s, "log.csv", []byte("t,P\n0,3\n3,3\n3.001,0\n9,0\n"), `{"inputs": {"power": "P"}}`)
	job := runJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, "sensors": %q, "camera": {"response": "linear"}, "physics": {
		"pde": "heat", "params": {"diffusivity": 0.02, "source": "power * sin(pi * x)"}, "learn": ["diffusivity"],
		"mesh": {"interval": [0, 1], "elements": 16}, "boundary": {"left": {"value": 20}, "right": {"value": 20}}}}}`, profiles, log))
	var trained TrainResult
	noError(t, json.Unmarshal(job.Result, &trained))
	if e := trained.Parameters["diffusivity"]; !e.Determined || math.Abs(e.Estimate/diffusivity-1) > 0.02 || trained.Scale != "pixels" || trained.Camera.View != "brightness" {
		t.Errorf("the result is %s", job.Result)
	}
	if bytes.Contains(job.Spec, []byte("network")) {
		t.Errorf("posted again, the spec would train a network: %s", job.Spec)
	}
	if _, err := s.Submit(t.Context(), fmt.Appendf(nil, `{"forecast": {"model": %q, "dataset": %q}}`, trained.Model, profiles), ""); err == nil || !strings.Contains(err.Error(), `"power"`) {
		t.Errorf("a forecast without its input gave %v", err)
	}
	job = runJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "sensors": %q, "steps": 300, "dt": 0.01}}`, trained.Model, profiles, log))
	file := artifactBytes(t, s, job, "frames.npy")
	frames := testbed.Must(testbed.Must(npz.Open(bytes.NewReader(file), int64(len(file))))(t).Floats())(t)
	if last, want := frames[len(frames)-8], exact(17.0/32, 5.9); len(frames) != 330*16 || math.Abs(last-want) > 0.05 {
		t.Errorf("%d pixels, of which the last frame's middle is %g, not %g", len(frames), last, want)
	}
	if movie := testbed.Must(gif.DecodeAll(bytes.NewReader(artifactBytes(t, s, job, "forecast.gif"))))(t); len(movie.Image) != mostMovieRows {
		t.Errorf("the video has %d frames", len(movie.Image))
	}
}
