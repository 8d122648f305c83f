package jobs

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/placement"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestUnitsOfParametersFollowFromThoseNamed(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	plain := upload(t, s, "plain.csv", []byte("time,a\n0,1\n1,2\n2,4\n"), `{"sensors": {"a": 0.5}}`)
	stamped := upload(t, s, "stamped.csv", []byte("time,a\n2026-01-01 10:00:00,1\n2026-01-01 10:01:00,2\n"), `{"sensors": {"a": 0.5}}`)
	submit := func(dataset, units string) (Job, error) {
		return s.Submit(t.Context(), fmt.Appendf(nil, `{"assimilate": {"dataset": %q, "physics": {"pde": "heat", "mesh": {"interval": [0, 1]}, "units": %s,
			"params": {"diffusivity": 1, "source": 0, "ambient": 0}, "learn": ["diffusivity", "source", "ambient"]}}}`, dataset, units), "")
	}
	for given, want := range map[string]statfem.Units{
		`{"x": "cm", "t": "min", "u": "mg/L"}`: {"x": "cm", "t": "min", "u": "mg/L", "diffusivity": "cm²/min", "source": "(mg/L)/min", "ambient": "mg/L"},
		`{"x": "cm", "source": "W"}`:           {"x": "cm", "source": "W"},
	} {
		var spec Spec
		if err := json.Unmarshal(testbed.Must(submit(plain, given))(t).Spec, &spec); err != nil || !maps.Equal(spec.Assimilate.Physics.Units, want) {
			t.Errorf("%s gave %v, %v", given, spec.Assimilate.Physics.Units, err)
		}
	}
	for given, cause := range map[string]string{`{"t": "h"}`: "are in seconds", `{"length": "m"}`: "not one of x, t, u", `{"x": "m\n"}`: "one line"} {
		if _, err := submit(stamped, given); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", given, err)
		}
	}
}

func TestPicturesOfAPlaneShowItsUnits(t *testing.T) {
	draw := func(units statfem.Units) (mapped, planned string) {
		d := testbed.Must(statfem.NewDomain(statfem.Physics{
			PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: 1}}, Units: units,
			Mesh: &statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 1},
		}, nil))(t)
		var mapPicture, planPicture strings.Builder
		values := []float64{1, 2, 3, 4}
		noError(t, drawPlaneMap(&mapPicture, d, "diffusivity", &mapping.Map{Value: values, Lower: values, Upper: values, Differs: values}))
		noError(t, new(PlanSpec).draw(&planPicture, d, &placement.Plan{Places: d.Mesh.Vertices, Worth: values}, nil))
		return mapPicture.String(), planPicture.String()
	}
	mapped, planned := draw(statfem.Units{"x": "cm"})
	if otherMap, otherPlan := draw(statfem.Units{"x": "mm"}); otherMap == mapped || otherPlan == planned {
		t.Error("a picture does not show the unit of length")
	}
	if otherMap, _ := draw(statfem.Units{"x": "cm", "diffusivity": "cm²/s"}); otherMap == mapped {
		t.Error("the map does not show its parameter's unit")
	}
}
