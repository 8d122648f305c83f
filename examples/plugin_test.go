package examples_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func goInPlugin(t *testing.T, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = "plugin"
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
}

// servePlugin builds the plugin's program, and serves it until the test ends.
func servePlugin(t *testing.T) *client.Client {
	t.Helper()
	program := filepath.Join(t.TempDir(), "pendulums.exe")
	goInPlugin(t, "build", "-o", program, ".")
	c := client.New(testbed.Serve(t, program).URL, "")
	testbed.Must(client.Get[pdes.Equation](t.Context(), c, "/v1/pdes/sine-gordon"))(t)
	return c
}

func TestPluginInAnotherModuleIsServed(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	goInPlugin(t, "test", ".")
	c := servePlugin(t)
	job := testbed.Must(c.Submit(t.Context(), json.RawMessage(testbed.Must(os.ReadFile("plugin/kink.json"))(t))))(t)
	job = testbed.Must(c.Follow(t.Context(), job.ID, func(jobs.Job) {}))(t)
	var file bytes.Buffer
	if err := c.Download(t.Context(), job.ID, "field.npz", &file); err != nil {
		t.Fatalf("%v; the job is %+v", err, job)
	}
	archive := testbed.Must(npz.OpenArchive(bytes.NewReader(file.Bytes()), int64(file.Len())))(t)
	read := func(name string) []float64 { return testbed.Must(testbed.Must(archive.Open(name))(t).Floats())(t) }
	times, xs, mean, worst := read("t"), read("x"), read("mean"), 0.0
	for i, got := range mean {
		// A twist runs along the chain at 0.6 of the waves' speed, and keeps its shape.
		want := 4 * math.Atan(math.Exp((xs[i%len(xs)]-0.6*times[i/len(xs)])/0.8))
		worst = max(worst, math.Abs(got-want))
	}
	if len(times) != 41 || !(worst < 0.01) {
		t.Errorf("%d rows, which miss the exact kink by up to %g", len(times), worst)
	}
}

func TestPluginGuideQuotesTheExample(t *testing.T) {
	_, code, found := strings.Cut(string(testbed.Must(os.ReadFile("plugin/sinegordon.go"))(t)), "func init()")
	if !found || !strings.Contains(string(testbed.Must(os.ReadFile("../docs/plugins.md"))(t)), code) {
		t.Error("docs/plugins.md does not show the code of plugin/sinegordon.go")
	}
}
