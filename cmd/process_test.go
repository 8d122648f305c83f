package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// self is this test binary. Given a command in place of flags, it is fieldtwin with one more equation.
var self, _ = os.Executable()

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	pdes.Register(pdes.Equation{
		Name: "unruly", Title: "Decay that troubles its worker", Formula: "u' + u = 0", Order: 1, Variables: []string{"u"},
		Params: []pdes.Param{{Name: "nap", Unit: "s", Doc: "how long the worker sleeps; if negative, it dies", Min: -1, Max: 1000}},
		Lumped: func(p pdes.Values) pdes.System {
			if nap := p.Get("nap"); os.Args[1] == "worker" && nap < 0 {
				os.Exit(137)
			} else if os.Args[1] == "worker" {
				time.Sleep(time.Duration(nap * float64(time.Second)))
			}
			return pdes.System{Stiffness: [][]float64{{1}}}
		},
	})
	Main()
}

func unrulySpec(nap float64, initial int) json.RawMessage {
	return fmt.Appendf(nil, `{"simulate": {"physics": {"pde": "unruly", "params": {"nap": %g}}, "initial": [%d], "dt": 0.5, "steps": 2}}`, nap, initial)
}

const pulsePhysicsJSON = `{"pde": "advection-diffusion", "params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 32, "periodic": true}}`

func trainingSpec(dataset, network string, steps int) json.RawMessage {
	return fmt.Appendf(nil, `{"train": {"dataset": %q, "physics": %s, "network": %q, "steps": %d}}`, dataset, pulsePhysicsJSON, network, steps)
}

func pulseFile(t testing.TB, clips, frames int) []byte {
	var file bytes.Buffer
	succeed(t, scene.Pulse(4, 1).Shoot(1, clips, frames).Measured(64).WriteNPZ(&file))
	return file.Bytes()
}

func uploadPulse(t testing.TB, server *client.Client, clips, frames int) string {
	return testbed.Must(server.Upload(t.Context(), "pulse.npz", bytes.NewReader(pulseFile(t, clips, frames)), nil))(t).ID
}

var succeed = testbed.NoError

// finish returns a job once it has succeeded.
func finish(t testing.TB, server *client.Client, id string) jobs.Job {
	t.Helper()
	job := testbed.Must(server.Follow(t.Context(), id, nil))(t)
	if job.State != jobs.Succeeded {
		t.Fatalf("the job is %s", testbed.Must(json.Marshal(job))(t))
	}
	return job
}

func submit(t testing.TB, server *client.Client, spec any) string {
	t.Helper()
	return testbed.Must(server.Submit(t.Context(), spec))(t).ID
}

func awaitJob(t testing.TB, server *client.Client, id string, holds func(jobs.Job) bool) {
	t.Helper()
	testbed.Await(t, "the job gets far enough", func() bool {
		job := testbed.Must(server.Job(t.Context(), id))(t)
		if job.State.Final() && !holds(job) {
			t.Fatalf("the job ended too soon: %s", testbed.Must(json.Marshal(job))(t))
		}
		return holds(job)
	})
}

func artifact(t testing.TB, server *client.Client, id, name string) []byte {
	t.Helper()
	var content bytes.Buffer
	succeed(t, server.Download(t.Context(), id, name, &content))
	return content.Bytes()
}

// invoke runs a command line in this process.
func invoke(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, err strings.Builder
	code = execute(t.Context(), args, console{&out, &err})
	return code, out.String(), err.String()
}

func tempFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	succeed(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("runs several processes")
	}
}
