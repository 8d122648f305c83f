package statfem

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestBandsMakeUpForTheModesThatAreNotCovered(t *testing.T) {
	for _, diffusivity := range []float64{1e-6, 0.01} {
		physics := parsePhysics(t, `"pde": "heat", "params": {"diffusivity": %g}, "mesh": {"rectangle": [0, 0, 1, 1], "elements": 17},
			"boundary": {"left": {"value": 0}}, "noise": {"process": 1, "length": 0.04}, "substeps": 20`, diffusivity)
		var sizes [2]float64
		for i, limit := range []int{400, 40} {
			d := testbed.Must(newDomain(physics, nil, Experiment{}, limit, limit))(t)
			band, system, err := d.Simulate(t.Context(), make([]float64, d.Problem.Size), nil, []float64{0, 0.3}, nil)
			if err != nil {
				t.Fatal(err)
			}
			if sizes[i] = floats.Norm(band.SD.Row(1), 2); i == 1 && (system.VarianceKept() > 0.5 || band.SD.At(1, 0) != 0) {
				t.Errorf("%.2f of the variance is kept, and the held edge has an sd of %g", system.VarianceKept(), band.SD.At(1, 0))
			}
		}
		if t.Logf("the sd is %.2f of that at full rank", sizes[1]/sizes[0]); !(math.Abs(sizes[1]/sizes[0]-1) < 0.15) {
			t.Error("want within 15%")
		}
	}
}
