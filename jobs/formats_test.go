package jobs

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

var newStore = flag.String("new-store", "", "write a store in today's format to this zip file, such as testdata/store-2.zip")

// storeIndex lies beside the records of a kept store, and says what they are.
type storeIndex struct {
	Datasets map[dataset.Kind]string
	// Fit is a finished job. Forecast is a queued one, on a model whose own job was deleted.
	Fit, Forecast string
	// Cameras has a queued forecast for each of some stated cameras, by its name.
	Cameras map[string]string
	// Twins has one of sensors and one of video, each with a batch.
	Twins []string
	// Numbers is what storedNumbers gave in the version that wrote the store.
	Numbers map[string][]float64
}

// TestEarlierStoresStillOpen is the promise that users' data outlives an upgrade. When a
// format changes, keep reading the old one, and add a store with -new-store. Never rewrite one.
func TestEarlierStoresStillOpen(t *testing.T) {
	if *newStore != "" {
		writeStore(t, *newStore)
	}
	archives := testbed.Must(filepath.Glob("testdata/store-*.zip"))(t)
	if len(archives) == 0 {
		t.Fatal("there is no kept store")
	}
	for _, path := range archives {
		archive, data := testbed.Must(zip.OpenReader(path))(t), t.TempDir()
		noError(t, os.CopyFS(data, archive))
		noError(t, archive.Close())
		var index storeIndex
		noError(t, json.Unmarshal(testbed.Must(os.ReadFile(filepath.Join(data, "index.json")))(t), &index))
		got := storedNumbers(t, data, index)
		for name, want := range index.Numbers {
			tolerance := 1e-3
			if strings.HasSuffix(name, " sd") && floats.Sum(got[name]) > floats.Sum(want) {
				tolerance = 0.1 // the first version's twins left out the uncertainty of the fitted numbers
			}
			if len(got[name]) != len(want) || !(floats.Distance(got[name], want, 2) <= tolerance*floats.Norm(want, 2)) {
				t.Errorf("%s: %s is\n%.4g, and was\n%.4g", path, name, got[name], want)
			}
		}
	}
}

// storedNumbers uses everything in a store, and returns what comes of each.
func storedNumbers(t *testing.T, data string, index storeIndex) map[string][]float64 {
	s, ctx := openService(t, Options{Data: data, Workers: 1}), t.Context()
	runService(t, s)
	load := func(kind dataset.Kind) *dataset.Dataset {
		return testbed.Must(s.inputs().loadDataset(ctx, "", index.Datasets[kind], kind))(t)
	}
	numbers := map[string][]float64{
		"table": load(dataset.KindTable).Table.Dense(), "mesh": load(dataset.KindMesh).Mesh.Points[1][:],
		"video": load(dataset.KindVideo).Video.Clips[0].Initial,
	}
	fields := map[string]string{"fit": index.Fit, "forecast": index.Forecast}
	maps.Copy(fields, index.Cameras)
	for name, id := range fields {
		file := artifactBytes(t, s, awaitJob(t, s, id, nil), "field.npz")
		arrays := testbed.Must(npz.OpenArchive(bytes.NewReader(file), int64(len(file))))(t)
		numbers[name] = testbed.Must(testbed.Must(arrays.Open("mean"))(t).Floats())(t)
	}
	twins := NewTwins(s)
	fresh := testbed.Must(twins.Create(ctx, fmt.Appendf(nil, `{"job": %q}`, index.Fit)))(t)
	for i, id := range append([]string{fresh.ID}, index.Twins...) {
		state := testbed.Must(twins.State(ctx, id, StateQuery{}))(t)
		numbers[fmt.Sprint("twin ", i, " mean")], numbers[fmt.Sprint("twin ", i, " sd")] = state.Mean, state.SD
	}
	return numbers
}

// trainStated calibrates a camera that reads positions, and returns the spec of a forecast with it.
func trainStated(t *testing.T, s *Service, film scene.Film, physics string) string {
	var video bytes.Buffer
	noError(t, film.WriteNPZ(&video))
	id := upload(t, s, "film.npz", video.Bytes(), "")
	training := runJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, "camera": {"view": "outline"}, "physics": %s}}`, id, physics))
	var trained TrainResult
	noError(t, json.Unmarshal(training.Result, &trained))
	noError(t, s.DeleteJob(t.Context(), training.ID))
	return fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 2}}`, trained.Model, id)
}

func writeStore(t *testing.T, path string) {
	data, ctx := t.TempDir(), t.Context()
	s := openService(t, Options{Data: data, Workers: 1})
	stop, twins := runService(t, s), NewTwins(s)
	film, video := scene.Pulse(4, 1).Shoot(1, 1, 6).Measured(16), new(bytes.Buffer)
	noError(t, film.WriteNPZ(video))
	index := storeIndex{Datasets: map[dataset.Kind]string{
		dataset.KindVideo: upload(t, s, "pulse.npz", video.Bytes(), ""),
		dataset.KindTable: upload(t, s, "log.csv", []byte("t,a,b\n0,2,3\n1,2.2,2.8\n2,2.3,2.7\n"), `{"sensors": {"a": 0.25, "b": 0.75}}`),
		dataset.KindMesh:  upload(t, s, "triangle.msh", []byte(smallMesh), ""),
	}}
	index.Fit = runJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": {"pde": "heat", "params": {"diffusivity": 0.1},
		"mesh": {"interval": [0, 1], "elements": 8}, "noise": {"process": 0.05, "length": 0.2, "observation": 0.05}}}}`, index.Datasets[dataset.KindTable])).ID
	training := runJob(t, s, fmt.Sprintf(`{"train": {"dataset": %q, "network": "aligned", "steps": 100, "physics": {"pde": "advection-diffusion",
		"params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 16, "periodic": true}}}}`, index.Datasets[dataset.KindVideo]))
	forecasts := map[string]string{
		"swing": trainStated(t, s, scene.Pendulum(2, 0.1).Shoot(1, 1, 30), `{"pde": "oscillator", "params": {"frequency": 2}}`),
		"outline": trainStated(t, s, scene.Pulse(4, 1).Shoot(1, 1, 24), `{"pde": "advection-diffusion",
			"params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 16, "periodic": true}}`),
	}
	stop()
	index.Cameras = map[string]string{}
	for name, spec := range forecasts {
		index.Cameras[name] = submitJob(t, s, spec)
	}
	for _, first := range []struct {
		job string
		row Observation
	}{
		{index.Fit, Observation{Time: &Moment{Time: 3}, Readings: map[string]*float64{"a": new(2.6)}}},
		{training.ID, Observation{Time: &Moment{}, Frame: film.Frame(0, 0)}},
	} {
		twin := testbed.Must(twins.Create(ctx, fmt.Appendf(nil, `{"job": %q}`, first.job)))(t)
		testbed.Must(twins.Observe(ctx, twin.ID, testbed.Must(json.Marshal(Observations{Rows: []Observation{first.row}}))(t)))(t)
		index.Twins = append(index.Twins, twin.ID)
	}
	var trained TrainResult
	noError(t, json.Unmarshal(training.Result, &trained))
	noError(t, s.DeleteJob(ctx, training.ID))
	index.Forecast = submitJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 2}}`, trained.Model, index.Datasets[dataset.KindVideo]))

	// Histories name their workers, and this machine is no part of the format.
	for _, name := range testbed.Must(filepath.Glob(filepath.Join(data, "files/*/history/*")))(t) {
		entry := regexp.MustCompile(`"worker":\{.*?\}`).ReplaceAll(testbed.Must(os.ReadFile(name))(t), []byte(`"worker":{"host":"elsewhere","pid":1}`))
		noError(t, os.WriteFile(name, entry, 0o600))
	}
	// Using a store changes it, so the numbers come from a copy.
	copied := t.TempDir()
	noError(t, os.CopyFS(copied, os.DirFS(data)))
	index.Numbers = storedNumbers(t, copied, index)
	noError(t, os.WriteFile(filepath.Join(data, "index.json"), testbed.Must(json.Marshal(index))(t), 0o600))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	noError(t, archive.AddFS(os.DirFS(data)))
	noError(t, archive.Close())
	noError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
