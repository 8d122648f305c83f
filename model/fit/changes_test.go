package fit

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

func fails(r Report, name string) bool {
	return slices.ContainsFunc(r.Checks, func(c infer.Check) bool { return c.Name == name && !c.Passed })
}

// coolingRod fits a rod whose ends are said to be at zero.
func coolingRod(t *testing.T, places []fem.Point, field func(t, x float64) float64) Report {
	times := evenTimes(160, 0.05)
	record := readField(1, places, times, 0.005, func(row int, at fem.Point) float64 { return field(times[row], at[0]) })
	return assimilated(t, record, sensor.Model{}, stirredPhysics, 0.1, 1.0, 16, learnDiffusivity).Report
}

// sines is what is left of a first state once the diffusivity has added up to so much over time.
func sines(spread, x float64) (u float64) {
	for i, size := range []float64{1.6, 2, 0.5} {
		k := math.Pi * float64(i+1)
		u += size * math.Sin(k*x) * math.Exp(-spread*k*k)
	}
	return u
}

func TestADiffusivityThatChangesIsNoOneNumber(t *testing.T) {
	for _, c := range []struct{ before, after float64 }{{0.01, 0.05}, {0.05, 0.01}, {0.01, 0.013}} {
		report := coolingRod(t, []fem.Point{{0.2}, {0.4}, {0.6}, {0.8}}, func(t, x float64) float64 {
			return sines(c.before*t+(c.after-c.before)*max(t-3.65, 0), x)
		})
		e, slight := report.Parameters["diffusivity"], c.after == 0.013
		if e.Determined != slight || fails(report, "halves") == slight || e.Lower > min(c.before, c.after) || e.Upper < max(c.before, c.after) || slight && e.Upper > 0.015 {
			t.Errorf("%v: got %+v", c, e)
		}
	}
}

func TestAWrongBoundaryIsNotHidden(t *testing.T) {
	places := []fem.Point{{0.2}, {0.4}}
	// The right end is insulated in truth.
	report := coolingRod(t, places, func(t, x float64) (u float64) {
		for i := range 200 {
			k := math.Pi * (float64(i) + 0.5)
			overlap := func(a float64) float64 { return math.Sin(a-k)/(a-k) - math.Sin(a+k)/(a+k) }
			u += (1.6*overlap(math.Pi) + 2*overlap(2*math.Pi)) * math.Sin(k*x) * math.Exp(-0.03*k*k*t)
		}
		return u
	})
	if e := report.Parameters["diffusivity"]; e.Determined && (e.Lower > 0.03 || e.Upper < 0.03) {
		t.Errorf("got %+v, want 0.03 or no verdict", e)
	}
	// The ends are at 3 and -1, which two sensors cannot tell from offsets.
	report = coolingRod(t, places, func(t, x float64) float64 { return sines(0.03*t, x) + 3 - 4*x })
	if !strings.Contains(findings(report), "a stated boundary is wrong") {
		t.Errorf("got %s", findings(report))
	}
}

func TestACoarseMeshIsNoFaultOfTheSensors(t *testing.T) {
	s := broken("slab/none", 3)
	s.physics, s.noise = strings.Replace(s.physics, `"elements": 16`, `"elements": 8`, 1), 0.01
	s.read(0, 0.125, 0.25, 0.375, 0.625)
	if report := s.fit(t).Report; strings.Contains(findings(report), "errors of") {
		t.Errorf("got %+v with %s", report.Parameters, findings(report))
	}
}
