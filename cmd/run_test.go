package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/gif"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

const rodRecipe = "simulate: {physics: {pde: heat, params: {diffusivity: 1e-2}, mesh: {interval: [0, 1], elements: 8}}, initial: x, dt: 0.1, steps: 2}"

func TestRunFitsAndForecastsAVideo(t *testing.T) {
	video := tempFile(t, "pulse.npz", string(pulseFile(t, 2, 8)))
	train := `"train": {"physics": ` + pulsePhysicsJSON + `, "network": "aligned", "steps": 2}`
	for recipe, frames := range map[string]int{"{" + train + "}": 8 + 4, "meta: {window: [0, 0.05]}\nforecast: {steps: 1}\n" + train: 6 + 1} {
		out := t.TempDir()
		code, stdout, stderr := invoke(t, "run", tempFile(t, "spec", recipe), video, "--out", out, "--json")
		var finished map[string]jobs.Job
		if code != 0 || json.Unmarshal([]byte(stdout), &finished) != nil || finished["forecast"].State != jobs.Succeeded {
			t.Fatalf("exit code %d, with %s\n%s", code, stdout, stderr)
		}
		file := testbed.Must(os.Open(filepath.Join(out, "forecast.gif")))(t)
		defer file.Close()
		if got := len(testbed.Must(gif.DecodeAll(file))(t).Image); got != frames {
			t.Errorf("the video has %d frames, not %d", got, frames)
		}
		testbed.Must(os.Stat(filepath.Join(out, "loss.png")))(t)
		testbed.Must(os.Stat(filepath.Join(out, "train.json")))(t)
	}
}

func TestRunPrintsWhatSensorsDetermine(t *testing.T) {
	table := "time,y,01\n"
	for row := range 30 {
		table += fmt.Sprintf("%d,%g,%g\n", row, float64(row*7%5)/10, float64(row*3%7)/10)
	}
	// Older YAML would read these sensors' names as true and 1.
	recipe := "meta: {sensors: {y: 0.2, 01: 0.7}}\nassimilate: {physics: {pde: heat, params: {diffusivity: 0.1}, learn: [diffusivity], mesh: {interval: [0, 1], elements: 8}}}"
	code, stdout, stderr := invoke(t, "run", tempFile(t, "spec.yaml", recipe), tempFile(t, "log.csv", table), "--out", t.TempDir())
	if code != 0 || !strings.HasPrefix(stdout, "diffusivity = ") || !strings.Contains(stdout, "report.html") {
		t.Errorf("exit code %d, with %s\n%s", code, stdout, stderr)
	}
}

func TestRunSimulatesOnAMeshFileWithLoggedInputs(t *testing.T) {
	mesh := tempFile(t, "m.msh", "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n$Elements\n1\n1 2 2 1 1 1 2 3\n$EndElements\n")
	log := tempFile(t, "log.csv", "t,P\n0,0\n1,2\n2,2\n")
	const (
		logged = "meta: {inputs: {power: P}}\n"
		heated = "simulate: {physics: {pde: heat, params: {diffusivity: 1, source: %s}%s}, initial: '0', dt: 0.5, steps: 4}"
	)
	// A sealed body warms by the integral of its source, which is 3 in each case.
	for recipe, files := range map[string][]string{
		fmt.Sprintf(heated, "1.5", ""):                                                   {mesh},
		logged + fmt.Sprintf(heated, "power", ""):                                        {log, "--mesh", mesh},
		logged + fmt.Sprintf(heated, "power", ", mesh: {interval: [0, 1], elements: 2}"): {log},
	} {
		out := t.TempDir()
		if code, _, stderr := invoke(t, append([]string{"run", tempFile(t, "spec.yaml", recipe), "--out", out}, files...)...); code != 0 {
			t.Fatalf("%q gave exit code %d: %s", files, code, stderr)
		}
		file := testbed.Must(os.ReadFile(filepath.Join(out, "field.npz")))(t)
		arrays := testbed.Must(npz.OpenArchive(bytes.NewReader(file), int64(len(file))))(t)
		if mean := testbed.Must(testbed.Must(arrays.Open("mean"))(t).Floats())(t); math.Abs(mean[len(mean)-1]-3) > 1e-4 {
			t.Errorf("with %q the field is %v", files, mean)
		}
	}
}

func TestExitCodesSayWhatWentWrong(t *testing.T) {
	run := func(recipe string) []string {
		return []string{"run", tempFile(t, "spec.yaml", recipe), "--out", t.TempDir()}
	}
	blowUp := "simulate: {physics: {pde: custom, equation: {reaction: u^2}, mesh: {interval: [0, 1], elements: 4}}, initial: '10', dt: 1, steps: 2}"
	for _, c := range []struct {
		args  []string
		code  int
		cause string
	}{
		{[]string{"--help"}, 0, ""},
		{[]string{"lsit"}, exitUsage, `"list"`},
		{[]string{"serve", "--workers", "0"}, exitUsage, "--redis"},
		{[]string{"serve", "--max-memory", "lots"}, exitUsage, "8GiB"},
		{[]string{"worker"}, exitUsage, "--redis"},
		{append(run(rodRecipe), "missing.csv"), exitUsage, "missing.csv"},
		{run("simulate:\n\tsteps: 1"), exitRefused, "line 2 is indented with a tab"},
		{run("# nothing yet"), exitRefused, "is empty"},
		{run("simulate: ["), exitRefused, "neither JSON nor YAML"},
		{run(strings.Replace(rodRecipe, "steps", "stpes", 1)), exitRefused, "simulate.stpes"},
		{run(strings.Replace(rodRecipe, "1e-2", "-1", 1)), exitRefused, "diffusivity"},
		{run("train: {}"), exitRefused, "name the file"},
		{run(blowUp), exitFailed, "the simulate job failed"},
		{[]string{"list", "--server", testbed.Address(t)}, exitUnreachable, "cannot be reached"},
		{[]string{"follow", "x", "--server", testbed.Address(t)}, exitUnreachable, "cannot be reached"},
		{[]string{"list", "--server", testbed.Address(t)}, exitUnreachable, "fieldtwin serve"},
	} {
		if code, _, stderr := invoke(t, c.args...); code != c.code || !strings.Contains(stderr, c.cause) {
			t.Errorf("%q gave exit code %d: %s", c.args, code, stderr)
		}
	}
}

func TestVersionNamesTheModuleAndTheKernels(t *testing.T) {
	if code, stdout, _ := invoke(t, "version"); code != 0 || !strings.Contains(stdout, "fieldtwin/fieldtwin") || !strings.Contains(stdout, fmt.Sprint(kernel.Path())) {
		t.Errorf("exit code %d: %s", code, stdout)
	}
}

func TestVerbsWorkOnAServerNamedInTheEnvironment(t *testing.T) {
	server := client.New(testbed.Serve(t, self, "--token", "secret").URL, "secret")
	t.Setenv("FIELDTWIN_SERVER", server.URL)
	expect := func(want int, args ...string) string {
		t.Helper()
		code, stdout, stderr := invoke(t, args...)
		if code != want {
			t.Fatalf("%q gave exit code %d: %s", args, code, stderr)
		}
		return stdout
	}
	expect(exitRefused, "list")
	t.Setenv("FIELDTWIN_TOKEN", "secret")
	expect(0, "run", tempFile(t, "spec.yaml", rodRecipe), "--out", t.TempDir())
	var listed []jobs.Job
	succeed(t, json.Unmarshal([]byte(expect(0, "list", "--json")), &listed))
	done, out := listed[0].ID, t.TempDir()
	if saved := expect(0, "download", done, "field.npz", "--out", out); saved != filepath.Join(out, "field.npz")+"\n" || len(testbed.Must(os.ReadDir(out))(t)) != 1 {
		t.Errorf("download printed %q", saved)
	}
	expect(exitRefused, "download", done, "nothing.gif", "--out", out)
	expect(0, "follow", done)

	dataset := testbed.Must(server.Upload(t.Context(), "a\u009b2Jb.npz", strings.NewReader(string(pulseFile(t, 2, 8))), nil))(t)
	endless := submit(t, server, trainingSpec(dataset.ID, "aligned", 5_000_000))
	expect(0, "cancel", endless)
	if shown := expect(exitCanceled, "follow", endless, "--json"); !strings.Contains(shown, `"state": "canceled"`) {
		t.Errorf("follow printed %s", shown)
	}
	expect(0, "delete", "job", done)
	if table := expect(0, "list", "--limit", "0"); strings.Count(table, "\n") != 2 || !strings.Contains(table, "train canceled") {
		t.Errorf("the jobs are\n%s", table)
	}
	if table := expect(0, "list", "datasets"); !strings.Contains(table, "video a\ufffd2Jb.npz") {
		t.Errorf("the datasets are %q", table)
	}
}

func TestTimeLeftFollowsThePaceOfThisAttempt(t *testing.T) {
	m, start := newMeter(new(strings.Builder)), time.Now()
	caption := func(seconds int, fraction float64) string {
		job := jobs.Job{State: jobs.Running, Attempts: 2, Progress: jobs.Progress{Stage: "training", Fraction: fraction}}
		return m.caption(job, start.Add(time.Duration(seconds)*time.Second))
	}
	caption(0, 0)
	caption(1, 0.5) // The jump to where a checkpoint had got is no measure of the pace.
	if got := caption(31, 0.625); got != "training, 1m31s left" {
		t.Errorf("got %q", got)
	}
}
