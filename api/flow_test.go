package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/gif"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestVideoToForecast(t *testing.T) {
	t.Run("embedded Redis", func(t *testing.T) { videoToForecast(t, newServer(t, api.Options{})) })
	t.Run("real Redis and a separate worker", func(t *testing.T) {
		need.EachStore(t, func(t *testing.T, data string) {
			shared := jobs.Options{Data: data, Redis: need.Redis(t).URL}
			server := newServerOn(t, shared, api.Options{Token: "secret"})
			shared.Workers = 1
			newServerOn(t, shared, api.Options{Monitoring: true})
			videoToForecast(t, server)
		})
	})
}

func videoToForecast(t *testing.T, server *client.Client) {
	ctx, token := t.Context(), "Authorization: Bearer "+server.Token
	dataset := uploadPulse(t, server, 2, 8)
	if preview, err := png.Decode(bytes.NewReader(ask(t, server, "GET /v1/datasets/"+dataset.ID+"/preview", "", token).Body)); err != nil || preview.Bounds().Dx() < 32 {
		t.Errorf("the preview gave %v", err)
	}
	trained := finishJob(t, server, fmt.Sprintf(`{"train": {"dataset": %q, "physics": %s, "network": "aligned", "steps": 3}}`, dataset.ID, pulsePhysics))
	model := decoded[jobs.TrainResult](t, trained.Result).Model
	if record, err := client.Get[jobs.Model](ctx, server, "/v1/models/"+model); err != nil || !bytes.Equal(record.Spec, trained.Spec) {
		t.Errorf("the model's record is %+v, %v", record, err)
	}
	forecast := finishJob(t, server, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 5}}`, model, dataset.ID))

	route := "GET /v1/jobs/" + forecast.ID + "/artifacts/forecast.gif"
	whole := ask(t, server, route, "", token)
	if video, err := gif.DecodeAll(bytes.NewReader(whole.Body)); err != nil || len(video.Image) != 8+5 || whole.Header.Get("Content-Type") != "image/gif" {
		t.Fatalf("the video gave %v, as %s", err, whole.Header.Get("Content-Type"))
	}
	if part := ask(t, server, route, "", token, "Range: bytes=100-199"); part.Status != http.StatusPartialContent || !bytes.Equal(part.Body, whole.Body[100:200]) {
		t.Errorf("a range gave %d", part.Status)
	}
	if again := ask(t, server, route, "", token, "If-None-Match: "+whole.Header.Get("ETag")); again.Status != http.StatusNotModified {
		t.Errorf("a known ETag gave %d", again.Status)
	}

	for collection, ids := range map[string][]string{"jobs": {forecast.ID, trained.ID}, "datasets": {dataset.ID}, "models": {model}} {
		var listed []string
		for after, more := "", true; more; more = after != "" {
			page, err := client.List[struct{ ID string }](ctx, server, collection, after, 1)
			succeed(t, err)
			listed, after = append(listed, page.Items[0].ID), page.Next
		}
		if !slices.Equal(listed, ids) {
			t.Errorf("the %s are %q, not %q", collection, listed, ids)
		}
		for _, id := range ids {
			succeed(t, server.Delete(ctx, collection, id))
			if got := ask(t, server, "GET /v1/"+collection+"/"+id, "", token); got.Status != http.StatusNotFound {
				t.Errorf("a deleted item of %s gives %d", collection, got.Status)
			}
		}
	}
}

func TestSensorsToField(t *testing.T) {
	server := newServer(t, api.Options{})
	table := "time,a,b\n"
	for row := range 30 {
		table += fmt.Sprintf("%d,%g,%g\n", row, float64(row*7%5)/10, float64(row*3%7)/10)
	}
	dataset, err := server.Upload(t.Context(), "log.csv", strings.NewReader(table), json.RawMessage(`{"sensors": {"a": 0.2, "b": 0.7}}`))
	succeed(t, err)
	physics := strings.Replace(rodPhysics, "{", `{"learn": ["diffusivity"], `, 1)
	job := finishJob(t, server, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s}}`, dataset.ID, physics))
	again := testbed.Must(server.Rerun(t.Context(), job.ID, json.RawMessage(`{"meta": {"window": [0, 9]}}`)))(t)
	asked := testbed.Must(client.Get[jobs.Spec](t.Context(), server, "/v1/jobs/"+again.ID+"/request"))(t)
	if derived := testbed.Must(server.Derive(t.Context(), asked.Assimilate.Dataset, struct{}{}))(t); again.RerunOf != job.ID || derived.Table.Rows != 10 {
		t.Errorf("the job %+v has the dataset %+v", again, derived)
	}
	if got := ask(t, server, "GET /v1/jobs/"+job.ID+"/artifacts/sensors.csv", ""); bytes.Count(got.Body, []byte("\n")) <= 30 {
		t.Errorf("sensors.csv is %.200s", got.Body)
	}
}

func TestEventsFollowATrainingUntilItIsCancelled(t *testing.T) {
	server := newServer(t, api.Options{})
	dataset := uploadPulse(t, server, 2, 8)
	spec := fmt.Sprintf(`{"train": {"dataset": %q, "physics": %s, "network": "aligned", "steps": 5000000}}`, dataset.ID, pulsePhysics)
	accepted := ask(t, server, "POST /v1/jobs", spec, "Idempotency-Key: once")
	job := decoded[jobs.Job](t, accepted.Body)
	if resent := ask(t, server, "POST /v1/jobs", spec, "Idempotency-Key: once"); accepted.Status != http.StatusAccepted || resent.Header.Get("Location") != "/v1/jobs/"+job.ID {
		t.Fatalf("posting gave %d, and posting again %s", accepted.Status, resent.Body)
	}
	for _, route := range []string{"DELETE /v1/datasets/" + dataset.ID, "DELETE /v1/jobs/" + job.ID} {
		if got := ask(t, server, route, ""); got.Status != http.StatusConflict || !bytes.Contains(got.Body, []byte(job.ID)) {
			t.Errorf("%s gave %d", route, got.Status)
		}
	}
	last, err := server.Follow(t.Context(), job.ID, func(now jobs.Job) {
		if now.State == jobs.Running && now.Progress.Step > 0 {
			_, err := server.Cancel(t.Context(), job.ID)
			succeed(t, err)
		}
	})
	if err != nil || last.State != jobs.Canceled || last.Progress.Step == 0 {
		t.Errorf("the last event is %+v, %v", last, err)
	}
	metrics := string(ask(t, server, "GET /metrics", "").Body)
	for _, line := range []string{`fieldtwin_jobs_finished_total{kind="train",state="canceled"} 1`, `fieldtwin_jobs_finished_total{kind="simulate",state="failed"} 0`, `fieldtwin_job_duration_seconds_count{kind="train"} 1`, `fieldtwin_queue_depth{lane="long",state="queued"}`} {
		if !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestEquationsAreListed(t *testing.T) {
	server := newServer(t, api.Options{})
	all := decoded[jobs.Page[pdes.Equation]](t, ask(t, server, "GET /v1/pdes", "").Body)
	heat := decoded[pdes.Equation](t, ask(t, server, "GET /v1/pdes/heat", "").Body)
	if len(all.Items) != len(pdes.All()) || heat.Params[0].Name != "diffusivity" {
		t.Errorf("%d equations are listed, and heat is %+v", len(all.Items), heat)
	}
}

func TestReadinessFollowsRedis(t *testing.T) {
	redis := need.Redis(t)
	server := newServerOn(t, jobs.Options{Redis: redis.URL}, api.Options{})
	up := ask(t, server, "GET /readyz", "").Status
	redis.Stop()
	got := []int{up, ask(t, server, "GET /readyz", "").Status, ask(t, server, "GET /healthz", "").Status, ask(t, server, "POST /v1/jobs", rodSpec).Status}
	if want := []int{200, 503, 200, 202}; !slices.Equal(got, want) {
		t.Errorf("got %d, want %d", got, want)
	}
}
