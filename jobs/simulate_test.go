package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// lastOf returns the last row of an array in a job's field.npz.
func lastOf(t *testing.T, s *Service, job Job, name string) []float64 {
	t.Helper()
	file := artifactBytes(t, s, job, "field.npz")
	archive := testbed.Must(npz.OpenArchive(bytes.NewReader(file), int64(len(file))))(t)
	read := func(name string) []float64 { return testbed.Must(testbed.Must(archive.Open(name))(t).Floats())(t) }
	values := read(name)
	return values[len(values)-len(read("x")):]
}

func TestASimulationTakesInputsAndWritesEachField(t *testing.T) {
	s := startService(t)
	table := upload(t, s, "log.csv", []byte("t,P\n10,0\n11,2\n12,2\n"), `{"inputs": {"power": "P"}}`)
	job := runJob(t, s, fmt.Sprintf(`{"simulate": {"dataset": %q, "inputs": {"power": [[13, 2], [13, 0]]}, "start": 10, "dt": 2, "steps": 2,
		"physics": {"pde": "custom", "equation": {"fields": [{"name": "a", "source": "power"}, {"name": "b", "reaction": "-b"}]},
		"params": {"first": 3}, "mesh": {"interval": [0, 1], "elements": 2}}, "initial": {"b": "first"}}}`, table))
	for name, want := range map[string]float64{"mean": 5, "mean_a": 5, "mean_b": 3 * math.Exp(-4), "sd_b": 0} {
		if got := lastOf(t, s, job, name)[1]; math.Abs(got-want) > 1e-6 {
			t.Errorf("%s ends at %g, want %g", name, got, want)
		}
	}
}

func TestASimulationChoosesItsMesh(t *testing.T) {
	s := startService(t)
	for wavenumber, want := range map[float64]int{math.Pi: 32, 8 * math.Pi: 256} {
		job := runJob(t, s, fmt.Sprintf(`{"simulate": {"physics": {"pde": "heat", "params": {"diffusivity": %g}, "mesh": {"interval": [0, 1]}},
			"initial": "cos(%v*x)", "dt": 0.5, "steps": 2}}`, 1/(wavenumber*wavenumber), wavenumber))
		var result SimulateResult
		if err := json.Unmarshal(testbed.Must(json.Marshal(job.Result))(t), &result); err != nil {
			t.Fatal(err)
		}
		if miss := math.Abs(lastOf(t, s, job, "mean")[0]*math.E - 1); result.Elements != want || !(miss < 2e-3) || !(*result.MeshError > miss/3) {
			t.Errorf("%d elements miss by %.2g and are said to by %.2g; want %d", result.Elements, miss, *result.MeshError, want)
		}
	}
}

func TestBadSimulationsAreRefusedAtTheirField(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	for field, c := range map[string][3]string{ // the mesh, more physics, and more of the spec
		"physics.boundary.left.flux":  {"", `"boundary": {"left": {"flux": "1/(t - 2)"}},`, ""},
		"physics.boundary.left.value": {"", `"boundary": {"left": {"value": "power"}},`, ""},
		"physics.boundary.left.valeu": {"", `"boundary": {"left": {"valeu": 1}},`, ""},
		"physics.boundary":            {"", `"boundary": {"left": {"unknown": true}},`, ""},
		"physics.bounds.diffusivity":  {"", `"bounds": {"diffusivity": [null]},`, ""},
		"physics.derived.R":           {"", `"derived": {"R": "x/diffusivity"},`, ""},
		"physics.mesh.geometry":       {`"geometry": "radial",`, "", ""},
		"physics.mesh.spacing":        {`"spacing": "geometric",`, "", ""},
		"inputs.lamps":                {"", "", `"inputs": {"lamps": [[0, 1]]},`},
		"inputs.power":                {"", "", `"inputs": {"power": [[2, 1], [1, 1]]},`},
		"initial_rate":                {"", "", `"initial_rate": 0,`},
	} {
		spec := fmt.Sprintf(`{"simulate": {"physics": {"pde": "heat", "mesh": {%s "interval": [-1, 1]}, %s "params": {"diffusivity": 1}}, %s "initial": "x", "dt": 1, "steps": 3}}`, c[0], c[1], c[2])
		_, err := s.Submit(t.Context(), []byte(spec), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || strings.TrimPrefix(refusal.Field, "simulate.") != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
