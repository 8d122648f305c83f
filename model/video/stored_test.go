package video

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
)

var newModels = flag.String("new-models", "", "write models in today's format with this prefix, such as testdata/model-3")

// When the format changes, keep reading the old one, and add models with -new-models. Never rewrite one.
func TestEarlierModelsStillOpen(t *testing.T) {
	physics := rod(0.04, "diffusivity")
	physics.Mesh.Elements = 8
	data := Data{Footage: adapt.Footage(glaringRod().Shoot(1, 1, 12).Video), Domain: domainOf(t, physics)}
	numbers := func(m *Model) []float64 {
		f := forecast(t, m, data, Query{Steps: 2})
		frame := make([]float32, m.Picture.Size())
		if err := f.Render(t.Context(), frame, 0, 13); err != nil {
			t.Fatal(err)
		}
		return []float64{f.Field[0].Mean.At(0, 2), f.Field[0].Mean.At(13, 4), 10 * f.Field[0].SD.At(13, 4), float64(frame[8]) / 255}
	}
	for name, spec := range map[string]kvae.Spec{"stated": {}, "network": {Steps: 60, Latent: 8}, "learned": {Steps: 60, Latent: 8, Dynamics: kvae.Learned, States: 2}} {
		if path := *newModels + "-" + name; *newModels != "" {
			m, _ := train(t, spec, data)
			if err := errors.Join(os.WriteFile(path+".bin", fileOf(t, m), 0o644), os.WriteFile(path+".json", testbed.Must(json.Marshal(numbers(m)))(t), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	paths := testbed.Must(filepath.Glob("testdata/model-*.bin"))(t)
	if len(paths) == 0 {
		t.Fatal("there is no kept model")
	}
	for _, path := range paths {
		var want []float64
		if err := json.Unmarshal(testbed.Must(os.ReadFile(strings.TrimSuffix(path, "bin")+"json"))(t), &want); err != nil {
			t.Fatal(err)
		}
		if got := numbers(testbed.Must(Load(bytes.NewReader(testbed.Must(os.ReadFile(path))(t)), data.Domain))(t)); !floats.EqualApprox(got, want, 0.01) {
			t.Errorf("%s gives %.4g, and gave %.4g", path, got, want)
		}
	}
}
