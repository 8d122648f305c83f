package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// specSeeds name their data as VIDEO, TABLE, MESH and MODEL.
var specSeeds = []string{
	`{"train":{"dataset":"VIDEO","steps":2,"network":"aligned","batch":1,"window":3,"learning_rate":0.01,"physics":{"pde":"advection-diffusion","params":{"velocity":4,"diffusivity":0},"mesh":{"interval":[0,3],"elements":8,"periodic":true}}}}`,
	`{"train":{"dataset":"VIDEO","steps":1,"network":"mlp","latent":2,"states":2,"dynamics":"learned","seed":3,"physics":{"pde":"wave","params":{"speed":1},"mesh":{"interval":[0,3],"elements":4}}}}`,
	`{"forecast":{"model":"MODEL","dataset":"VIDEO","steps":2,"clip":1,"samples":2,"dt":0.1,"fill_gaps":true}}`,
	`{"forecast":{"model":"MODEL","initial":"sin(pi*x)","steps":1}}`,
	`{"simulate":{"initial":"x*y","dt":0.1,"steps":2,"physics":{"pde":"heat","params":{"diffusivity":"1+x"},"mesh":{"dataset":"MESH"},"noise":{"process":0.1,"length":0}}}}`,
	`{"simulate":{"initial":"x","initial_rate":1,"dt":0.1,"steps":2,"physics":{"pde":"wave","params":{"speed":1},"mesh":{"rectangle":[0,0,1,1],"elements":2},"boundary":{"left":{"open":true},"top":{"value":0}},"scheme":"implicit-euler","substeps":2}}}`,
	`{"simulate":{"initial":[1,1,1],"dt":0.01,"steps":3,"physics":{"pde":"lorenz63","params":{"sigma":10,"rho":28,"beta":2.7}}}}`,
	`{"simulate":{"initial":"x","dt":0.01,"steps":2,"physics":{"pde":"custom","equation":{"diffusion":"k","reaction":"u*(1-u)"},"params":{"k":0.1},"mesh":{"interval":[0,1],"elements":4}}}}`,
	`{"simulate":{"initial":0,"dt":0.1,"steps":2,"physics":{"pde":"beam","params":{"stiffness":1,"load":1},"mesh":{"interval":[0,1],"elements":3},"boundary":{"left":{"support":"clamped"}}}}}`,
	`{"assimilate":{"dataset":"TABLE","holdout":["b"],"steps":1,"offsets":"never","gains":{"c":2},"physics":{"pde":"heat","params":{"diffusivity":0.1},"learn":["diffusivity"],"bounds":{"diffusivity":[0.01,1]},"priors":{"diffusivity":{"mean":0.1,"sd":1}},"mesh":{"interval":[0,1],"elements":4},"boundary":{"left":{"sensor":"a"},"right":{"flux":0}},"noise":{"observation":0.1}}}}`,
}

var (
	jsonNumber = regexp.MustCompile(`[:,\[]-?[0-9.]+`)
	extremes   = []string{"0", "-1", "1e-300", "1e300", "9223372036854775807", "1e-19", "1e19", "100000", "null"}
)

// FuzzSpec holds every spec to this: it is refused as the user's fault, or it
// resolves to a spec that resolves to itself and that runs without a panic.
func FuzzSpec(f *testing.F) {
	s := openService(f, Options{Data: f.TempDir(), Workers: 1, MaxMemory: 1 << 30})
	var video bytes.Buffer
	noError(f, scene.Pulse(4, 1).Shoot(1, 2, 6).Measured(16).WriteNPZ(&video))
	table := "t,a,b,c\n"
	for row := range 12 {
		table += fmt.Sprintf("%d,%d,%d,%d\n", row, row%3, row%4, row%5)
	}
	ids := []string{
		"VIDEO", upload(f, s, "v.npz", video.Bytes(), ""), "MESH", upload(f, s, "m.msh", []byte(smallMesh), ""),
		"TABLE", upload(f, s, "t.csv", []byte(table), `{"sensors": {"a": 0, "b": 0.5, "c": 0.8}}`),
	}
	stop := runService(f, s)
	var trained TrainResult
	noError(f, json.Unmarshal(runJob(f, s, strings.NewReplacer(ids...).Replace(specSeeds[0])).Result, &trained))
	stop()
	s.use(forgetfulStore{s.store})
	withIDs := strings.NewReplacer(append(ids, "MODEL", trained.Model)...)
	resolve := func(spec string) (schedule.Record, error) {
		name, k, err := decodeSpec([]byte(withIDs.Replace(spec)))
		if err != nil {
			return schedule.Record{}, err
		}
		return s.resolve(context.Background(), nil, name, k)
	}
	for _, seed := range specSeeds {
		if _, err := resolve(seed); err != nil {
			f.Errorf("the seed %s is refused: %v", seed, err)
		}
		f.Add(seed, uint8(0), "")
		for place := range jsonNumber.FindAllString(seed, -1) {
			f.Add(seed, uint8(place), extremes[place%len(extremes)])
		}
	}

	f.Fuzz(func(t *testing.T, spec string, place uint8, value string) {
		// Mutating bytes seldom makes an extreme number, so one is also put in by its place.
		if numbers := jsonNumber.FindAllStringIndex(spec, -1); value != "" && int(place) < len(numbers) {
			spec = spec[:numbers[place][0]+1] + value + spec[numbers[place][1]:]
		}
		job, err := resolve(spec)
		if _, refused := errors.AsType[*fault.Error](err); refused {
			return
		}
		noError(t, err)
		if again, err := resolve(string(job.Spec)); err != nil || !bytes.Equal(again.Spec, job.Spec) {
			t.Fatalf("%s\nresolves again to\n%s, %v", job.Spec, again.Spec, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		job.ID = store.NewID()
		_, k, err := decodeSpec(job.Spec)
		noError(t, err)
		if result, err := k.run(ctx, s.newAttempt(s.scheduler.Trial(job))); err == nil && result == nil {
			t.Error("the job has neither a result nor an error")
		}
	})
}

// forgetfulStore runs writes but keeps nothing.
type forgetfulStore struct{ store.Store }

func (forgetfulStore) Replace(_ context.Context, _ string, write func(io.Writer) error) error {
	return write(io.Discard)
}
