package main

import (
	"math"
	"path/filepath"
	"testing"
)

func TestBridgeRecoversStiffnessAndStrain(t *testing.T) {
	if testing.Short() {
		t.Skip("the whole fit is slow under the race detector")
	}
	s, err := monitor(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	if e := s.Report.Parameters["stiffness"]; math.Abs(e.Estimate/trueStiffness-1) > 0.015 || e.Lower > trueStiffness || e.Upper < trueStiffness {
		t.Errorf("the stiffness is %+v, want %g", e, trueStiffness)
	}
	for place, x := range between {
		if relativeError, coverage := s.score(place); relativeError > 0.1 || coverage < 0.8 || coverage > 0.97 {
			t.Errorf("the strain at %g m is off by %.3f, and its band covers %.2f", x, relativeError, coverage)
		}
	}
	if err := s.plot(filepath.Join(t.TempDir(), "strain.png")); err != nil {
		t.Error(err)
	}
}
