package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs"
)

const asJSON = "Content-Type: application/json"

func expectTwin[T any](t *testing.T, got answer, status int) T {
	t.Helper()
	if got.Status != status {
		t.Fatalf("got %d, want %d: %s", got.Status, status, got.Body)
	}
	return decoded[T](t, got.Body)
}

func TestTwinOfSensorsOverHTTP(t *testing.T) {
	server := newServer(t, api.Options{})
	table, err := server.Upload(t.Context(), "log.csv", strings.NewReader("t,a,b\n0,20,21\n1,20.2,20.8\n2,20.3,20.7\n"),
		json.RawMessage(`{"sensors": {"a": 0.25, "b": 0.75}}`))
	succeed(t, err)
	physics := strings.Replace(rodPhysics, "{", `{"noise": {"process": 0.05, "length": 0.2, "observation": 0.05}, `, 1)
	fit := finishJob(t, server, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s}}`, table.ID, physics))
	made := ask(t, server, "POST /v1/twins", fmt.Sprintf(`{"job": %q}`, fit.ID), asJSON)
	twin, path := expectTwin[jobs.Twin](t, made, http.StatusCreated), made.Header.Get("Location")
	if len(twin.Sensors) != 2 || twin.Sensors[1].Position[0] != 0.75 || *twin.Time != 2 {
		t.Errorf("got %s", made.Body)
	}
	observed := ask(t, server, "POST "+path+"/observations", `{"rows": [{"time": 3, "readings": {"a": 20.4, "b": null}}, {"time": 4, "readings": {"b": 25}}]}`, asJSON)
	if got := expectTwin[jobs.Observed](t, observed, http.StatusOK); !got.Applied || len(got.Surprises) != 1 || got.Surprises[0].Sensor != "b" {
		t.Errorf("got %s", observed.Body)
	}
	now := expectTwin[jobs.TwinState](t, ask(t, server, "GET "+path+"/state", ""), http.StatusOK)
	later := expectTwin[jobs.TwinState](t, ask(t, server, "GET "+path+"/state?ahead=1e+1&x=0.1,0.75", ""), http.StatusOK)
	if len(now.X) != 9 || later.Time != 14 || !(later.SD[1] > 2*now.SD[6]) || math.Abs(later.Mean[0]-later.Mean[1]) > 0.01 {
		t.Errorf("the rod should even out and grow uncertain, from %+v to %+v", now, later)
	}
	for query, word := range map[string]string{
		"time=1": "past", "x=2": "outside", "x=a": "number", "x=0.5&y=0.5": "1D", "when=9": "when", "quantity=acceleration": "no acceleration", "time=2030-01-01": "no dates", "field=w": "no field", "time=9&ahead=1": "both",
	} {
		if p := expectTwin[api.Problem](t, ask(t, server, "GET "+path+"/state?"+query, ""), http.StatusUnprocessableEntity); !strings.Contains(p.Detail, word) {
			t.Errorf("%s: %s", query, p.Detail)
		}
	}
	expectTwin[api.Problem](t, ask(t, server, "POST "+path+"/observations", `{"rows": [{"time": 3.5}]}`, asJSON), http.StatusConflict)
	slip := expectTwin[jobs.Observed](t, ask(t, server, "POST "+path+"/observations", `{"rows": [{"time": 500}]}`, asJSON), http.StatusOK)
	expectTwin[api.Problem](t, ask(t, server, "DELETE "+path+"/observations", ""), http.StatusUnprocessableEntity)
	if back := expectTwin[jobs.Twin](t, ask(t, server, fmt.Sprint("DELETE ", path, "/observations?from=", slip.Batch), ""), http.StatusOK); *back.Time != 4 {
		t.Errorf("taken back, the twin is at %v", *back.Time)
	}
	for _, spec := range []string{`{}`, `{"job": "none"}`, fmt.Sprintf(`{"job": %q}`, finishJob(t, server, rodSpec).ID)} {
		expectTwin[api.Problem](t, ask(t, server, "POST /v1/twins", spec, asJSON), http.StatusUnprocessableEntity)
	}
	if page, err := client.List[jobs.Twin](t.Context(), server, "twins", "", 10); err != nil || len(page.Items) != 1 || page.Items[0].Surprises != 1 {
		t.Errorf("the list is %+v, %v", page, err)
	}
	succeed(t, server.Delete(t.Context(), "twins", twin.ID))
	expectTwin[api.Problem](t, ask(t, server, "GET "+path, ""), http.StatusNotFound)
}

func TestTwinOfAVideoEqualsItsForecast(t *testing.T) {
	server := newServer(t, api.Options{})
	trained := finishJob(t, server, fmt.Sprintf(`{"train": {"dataset": %q, "physics": %s, "network": "aligned", "steps": 3}}`,
		uploadPulse(t, server, 2, 8).ID, pulsePhysics))
	twin := expectTwin[jobs.Twin](t, ask(t, server, "POST /v1/twins", fmt.Sprintf(`{"job": %q}`, trained.ID), asJSON), http.StatusCreated)
	path := "/v1/twins/" + twin.ID
	expectTwin[api.Problem](t, ask(t, server, "GET "+path+"/state", ""), http.StatusConflict)
	expectTwin[api.Problem](t, ask(t, server, "DELETE /v1/models/"+twin.Model, ""), http.StatusConflict)

	film := scene.Pulse(4, 1).Shoot(2, 1, 8)
	var body, whole, field bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", "first.npz")
	succeed(t, err)
	succeed(t, film.First(5).WriteNPZ(part))
	succeed(t, form.Close())
	expectTwin[jobs.Observed](t, ask(t, server, "POST "+path+"/observations", body.String(), "Content-Type: "+form.FormDataContentType()), http.StatusOK)
	for _, i := range []int{5, 6, 6, 7} {
		rows, err := json.Marshal(jobs.Observations{Rows: []jobs.Observation{{Time: &jobs.Moment{Time: film.Clips[0].Times[i]}, Frame: film.Frame(0, i)}}})
		succeed(t, err)
		expectTwin[jobs.Observed](t, ask(t, server, "POST "+path+"/observations", string(rows), asJSON), http.StatusOK)
	}
	state := expectTwin[jobs.TwinState](t, ask(t, server, "GET "+path+"/state", ""), http.StatusOK)

	succeed(t, film.WriteNPZ(&whole))
	seen, err := server.Upload(t.Context(), "all.npz", &whole, nil)
	succeed(t, err)
	forecast := finishJob(t, server, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 1}}`, twin.Model, seen.ID))
	succeed(t, server.Download(t.Context(), forecast.ID, "field.npz", &field))
	archive, err := npz.OpenArchive(bytes.NewReader(field.Bytes()), int64(field.Len()))
	succeed(t, err)
	array, err := archive.Open("mean")
	succeed(t, err)
	mean, err := array.Floats()
	succeed(t, err)
	for i, got := range state.Mean {
		if want := mean[7*len(state.Mean)+i]; !(math.Abs(got-want) < 1e-4*state.SD[i]) {
			t.Errorf("at x = %g the twin has %g ± %g, and the forecast %g", state.X[i], got, state.SD[i], want)
		}
	}
}
