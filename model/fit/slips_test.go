package fit

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

func TestASlipInTheSecondOfTwoSpeedsIsATie(t *testing.T) {
	times := evenTimes(80, 0.25)
	record := readField(2, []fem.Point{{0}, {0.5}, {1}}, times, 0.02, func(row int, at fem.Point) float64 {
		return math.Sin(math.Pi * (times[row] - min(at[0], 0.5)/1.5 - max(at[0]-0.5, 0)/0.8))
	})
	r := assimilated(t, record, sensor.Model{}, `"pde": "advection-diffusion", "params": {"velocity": "x < 0.5 ? near : far", "near": 1.4, "far": 0.7, "diffusivity": 0},
		"learn": ["near", "far"], "bounds": {"near": [1, 2], "far": [0.15, 1]}, "mesh": {"interval": [0, 1], "elements": 16}, "boundary": {"left": {"sensor": "S0"}}`).Report
	if e := r.Parameters["far"]; e.Determined || math.Abs(e.Estimate/0.8-1) > 0.1 || e.Lower > 0.25 {
		t.Errorf("delays of 0.625 and 2.625 read alike; got %+v", e)
	}
}
