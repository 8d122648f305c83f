package statfem

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestLeftOutSensorsShowAFalseField(t *testing.T) {
	// A viscous shock that travels at speed 1/2, on a mesh whose left end is held at the right level or a wrong one.
	times, places := evenTimes(24, 0.06), []fem.Point{{0.3}, {0.45}, {0.6}, {0.75}}
	record := readField(13, places, times, 0.01, func(row int, at fem.Point) float64 {
		return (1 - math.Tanh((at[0]-0.2-times[row]/2)/0.08)) / 2
	})
	for level, lost := range map[float64]bool{1: false, 3: true} {
		d := parseDomain(t, `"pde": "burgers", "params": {"viscosity": 0.02}, "mesh": {"interval": [0, 1], "elements": 24},
			"boundary": {"left": {"value": %g}, "right": {"value": 0}}, "noise": {"process": 0.02, "length": 0.1, "observation": 0.01}`, level)
		a := &assimilation{whole: record, steady: record, domain: d, gap: stats.UsualGap(stats.Gaps(times))}
		testbed.Must(a.prepare())(t)
		if got := a.missesBetweenSensors(t.Context(), a.firstTuning().rig); got != lost {
			t.Errorf("with the end at %g, lost is %v", level, got)
		}
	}
}
