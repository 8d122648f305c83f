package fit

import (
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/observe"
)

func TestTwoSensorsThatReadTheRoomAreSetAsideTogether(t *testing.T) {
	s := broken("slab/none", 3)
	s.read(0, 0.125, 0.25, 0.375, 0.5, 0.625)
	s.edit(func(_, sensor int, v float64) float64 {
		if sensor == 1 || sensor == 2 {
			return 15 + float64(sensor) + s.noise*s.random.NormFloat64()
		}
		return v
	})
	result := s.fit(t)
	wantNear(t, result, "diffusivity", s.truth["diffusivity"], 0.03)
	if aside := result.Report.SetAside; len(aside) != 2 || slices.ContainsFunc(aside, func(a observe.SetAside) bool { return a.Sensor > "S2" || a.Count < 200 }) {
		t.Errorf("got %s", findings(result.Report))
	}
}

func TestASensorThatIsAccusedAndClearedDoesNotEndTheSearch(t *testing.T) {
	// The far sensor drifts by as much as it reads, so that a few of its readings look lost until the drift is allowed for.
	s := broken("slab/none", 11)
	s.size, s.noise = 2, 0.05
	s.read(0, 0.125, 0.25, 0.4375, 0.75)
	faults["drift"](s)
	result := s.fit(t)
	if wantNear(t, result, "diffusivity", s.truth["diffusivity"], 0.05); !strings.Contains(findings(result.Report), "drift") || len(result.Report.SetAside) > 0 {
		t.Errorf("got %s", findings(result.Report))
	}
}
