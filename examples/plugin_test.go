package examples_test

import (
	"bytes"
	"encoding/json"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func pluginStep[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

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
	listener := pluginStep(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := listener.Addr().String()
	listener.Close()
	server := exec.CommandContext(t.Context(), program, "serve", "--addr", address, "--data", t.TempDir())
	server.Env, server.Stderr = []string{}, t.Output() // no FIELDTWIN_ settings
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	c := client.New("http://"+address, "")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := client.Get[pdes.Equation](t.Context(), c, "/v1/pdes/sine-gordon"); err == nil {
			return c
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestPluginInAnotherModuleIsServed(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	goInPlugin(t, "test", ".")
	c := servePlugin(t)
	job := pluginStep(c.Submit(t.Context(), json.RawMessage(pluginStep(os.ReadFile("plugin/kink.json"))(t))))(t)
	job = pluginStep(c.Follow(t.Context(), job.ID, func(jobs.Job) {}))(t)
	var file bytes.Buffer
	if err := c.Download(t.Context(), job.ID, "field.npz", &file); err != nil {
		t.Fatalf("%v; the job is %+v", err, job)
	}
	archive := pluginStep(npz.OpenArchive(bytes.NewReader(file.Bytes()), int64(file.Len())))(t)
	read := func(name string) []float64 { return pluginStep(pluginStep(archive.Open(name))(t).Floats())(t) }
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
	_, code, found := strings.Cut(string(pluginStep(os.ReadFile("plugin/sinegordon.go"))(t)), "func init()")
	if !found || !strings.Contains(string(pluginStep(os.ReadFile("../docs/plugins.md"))(t)), code) {
		t.Error("docs/plugins.md does not show the code of plugin/sinegordon.go")
	}
}
