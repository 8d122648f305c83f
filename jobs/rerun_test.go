package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

func TestRerunChangesTheSpecAndTheMetaWithoutAnUpload(t *testing.T) {
	need.EachStore(t, func(t *testing.T, data string) {
		s, ctx := openService(t, Options{Data: data}), t.Context()
		table := upload(t, s, "rod.csv", []byte("t,a,b\n0,2,3\n1,2.2,2.8\n2,2.3,2.7\n3,2.4,2.6\n"), `{"sensors": {"a": 0.25, "b": 0.75}}`)
		first := submitJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, "steps": 3,
			"physics": {"pde": "heat", "params": {"diffusivity": 0.1}, "mesh": {"interval": [0, 1], "elements": 8}}}}`, table))
		testbed.Must(s.Cancel(ctx, first))(t)

		before := storedKeys(t, s)
		for change, field := range map[string]string{
			`{"assimilate": {"stpes": 1}}`: "assimilate.stpes", `{"meta": {"widnow": [0, 2]}}`: "meta.widnow", `{"meta_of": {"x": {}}}`: "meta_of",
			`{"meta": {"window": [0, 2]}, "assimilate": {"physics": {"pde": "whirl"}}}`: "assimilate.physics.pde", `[]`: "",
		} {
			_, err := s.Rerun(ctx, first, []byte(change), "")
			if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field || !slices.Equal(storedKeys(t, s), before) {
				t.Errorf("%s gave %v, and left %q", change, err, storedKeys(t, s))
			}
		}

		// The heat equation's defaults, which the first job's spec has, would not suit a wave.
		change := []byte(`{"meta": {"window": [0, 2], "sensors": {"b": 0.5}},
			"assimilate": {"steps": null, "physics": {"pde": "wave", "params": {"diffusivity": null, "speed": 2}}}}`)
		again := testbed.Must(s.Rerun(ctx, first, change, "key"))(t)
		if resent := testbed.Must(s.Rerun(ctx, first, change, "key"))(t); resent.ID != again.ID || len(storedKeys(t, s, "datasets")) != 2 {
			t.Errorf("sent again, it made job %s and %q", resent.ID, storedKeys(t, s, "datasets"))
		}
		var asked Spec
		noError(t, json.Unmarshal(testbed.Must(s.Request(ctx, again.ID))(t), &asked))
		derived := testbed.Must(s.Dataset(ctx, asked.Assimilate.Dataset))(t)
		if again.RerunOf != first || asked.Assimilate.Steps != 0 || derived.DerivedFrom != table || !slices.Equal(again.Inputs, []catalogue.Ref{{Kind: "dataset", ID: derived.ID, Name: "rod.csv"}}) {
			t.Errorf("the job is %+v", again)
		}
		if rows := derived.Table.Rows; rows != 3 || len(derived.Meta.Sensors) != 2 {
			t.Errorf("the new dataset has %d rows, and the meta %+v", rows, derived.Meta)
		}

		// Each dataset has the file for itself.
		noError(t, s.DeleteDataset(ctx, table))
		if whole := testbed.Must(s.DeriveDataset(ctx, derived.ID, []byte(`{"window": null}`)))(t); whole.Table.Rows != 4 {
			t.Errorf("without the window there are %d rows", whole.Table.Rows)
		}
		used, _ := errors.AsType[*catalogue.InUse](s.DeleteDataset(ctx, derived.ID))
		if used == nil || !strings.Contains(used.Error(), "rod.csv") || !slices.Equal(used.By, []catalogue.Ref{{Kind: "job", ID: again.ID}}) {
			t.Errorf("deleting what the job needs gave %v", used)
		}
	})
}

func TestTrainingsForecastIsCheckedFirstAndStartedOnce(t *testing.T) {
	s, ctx := startService(t), t.Context()
	var video bytes.Buffer
	noError(t, scene.Pulse(4, 1).Shoot(1, 2, 6).Measured(16).WriteNPZ(&video))
	film := upload(t, s, "pulse.npz", video.Bytes(), "")
	spec := func(forecast string) string {
		return fmt.Sprintf(`{"train": {"dataset": %q, "network": "aligned", "steps": 2, "forecast": %s, "physics": {"pde": "advection-diffusion",
			"params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 8, "periodic": true}}}}`, film, forecast)
	}
	for forecast, field := range map[string]string{`{"steps": -1}`: ".steps", `{"steps": 1, "clip": 2}`: ".clip", `{"steps": 10000000, "samples": 1000}`: ""} {
		_, err := s.Submit(ctx, []byte(spec(forecast)), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != "train.forecast"+field {
			t.Errorf("%s gave %v", forecast, err)
		}
	}
	training := runJob(t, s, spec(`{"steps": 3}`))
	forecast := awaitJob(t, s, training.FollowedBy, nil)
	var made ForecastResult
	if forecast.State != Succeeded || json.Unmarshal(forecast.Result, &made) != nil || forecast.Follows != training.ID || made.Observed != 6 || !bytes.Contains(forecast.Spec, []byte(`"steps":3`)) {
		t.Fatalf("the forecast is %+v: %s", forecast, jobError(forecast))
	}
	noError(t, s.DeleteJob(ctx, forecast.ID))
	if page := testbed.Must(s.Jobs(ctx, "", 10))(t); len(page.Items) != 1 || page.Items[0].FollowedBy != "" || page.Items[0].Inputs[0].Name != "pulse.npz" {
		t.Errorf("the jobs are %+v", page.Items)
	}
}
