package api_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// newServer serves a new store with one worker until the test ends. Every
// answer that the returned client gets is checked against the Swagger file.
func newServer(t testing.TB, options api.Options) *client.Client {
	return newServerOn(t, jobs.Options{Workers: 1}, options)
}

func newServerOn(t testing.TB, work jobs.Options, options api.Options) *client.Client {
	t.Helper()
	work.Data = cmp.Or(work.Data, t.TempDir())
	service, err := jobs.Open(t.Context(), work)
	succeed(t, err)
	listener, err := api.Listen("127.0.0.1:0", options.Token)
	succeed(t, err)
	ctx, stop := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	var runErr, serveErr error
	parts.Go(func() { runErr = service.Run(ctx) })
	parts.Go(func() { serveErr = api.Serve(ctx, listener, service, options) })
	server, transport := client.New(listener.Addr().String(), options.Token), new(http.Transport)
	server.HTTP.Transport = swaggerChecker{t, transport}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		stop()
		parts.Wait()
		succeed(t, errors.Join(runErr, serveErr, service.Close()))
	})
	return server
}

var succeed = testbed.NoError

// answer is a response, read to its end.
type answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// ask sends a request with no token but what is in the headers, each written as "Name: value".
func ask(t testing.TB, server *client.Client, route, body string, headers ...string) answer {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
	succeed(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := server.HTTP.Do(request)
	succeed(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	succeed(t, err)
	return answer{response.StatusCode, response.Header, content}
}

func decoded[T any](t testing.TB, text []byte) (value T) {
	t.Helper()
	succeed(t, json.Unmarshal(text, &value))
	return value
}

// finishJob runs a JSON spec, which must succeed.
func finishJob(t testing.TB, server *client.Client, spec string) jobs.Job {
	t.Helper()
	job, err := server.Submit(t.Context(), json.RawMessage(spec))
	succeed(t, err)
	_, err = server.Follow(t.Context(), job.ID, nil)
	succeed(t, err)
	// Fetched once more, as only plain answers are checked against the Swagger file.
	job, err = server.Job(t.Context(), job.ID)
	succeed(t, err)
	if job.State != jobs.Succeeded {
		t.Fatalf("the job is %s: %s", job.State, *cmp.Or(job.Error, new(string)))
	}
	return job
}

func uploadPulse(t testing.TB, server *client.Client, clips, frames int) jobs.Dataset {
	t.Helper()
	var file bytes.Buffer
	succeed(t, scene.Pulse(4, 1).Shoot(1, clips, frames).Measured(64).WriteNPZ(&file))
	dataset, err := server.Upload(t.Context(), "pulse.npz", &file, nil)
	succeed(t, err)
	return dataset
}

const (
	pulsePhysics = `{"pde": "advection-diffusion", "params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 32, "periodic": true}}`
	rodPhysics   = `{"pde": "heat", "params": {"diffusivity": 0.1}, "mesh": {"interval": [0, 1], "elements": 8}}`
	rodSpec      = `{"simulate": {"physics": ` + rodPhysics + `, "initial": "x", "dt": 0.1, "steps": 2}}`
)
