package fit

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// scripted is a fit of a diffusivity of 1 ± 1%, whose refits give what it is told.
type scripted struct {
	t                    *testing.T
	part, openLoop, mesh float64 // what each moves it to; zero leaves it, and a negative one fails
	rival                float64
	skill                observe.Skill
}

func (s scripted) at(value, sd float64) *infer.Posterior {
	parameters := []infer.Parameter{{Name: "diffusivity", Start: 1, Log: true}}
	return testbed.Must(infer.NewPosterior(parameters, []float64{value}, [][]float64{{value * value * sd * sd}}, 0, 1e6))(s.t)
}

func (s scripted) Fit(context.Context, *statfem.Domain) (observe.Fitted, error) { return s, nil }
func (s scripted) Findings() observe.Findings                                   { return observe.Findings{} }
func (s scripted) Skill(context.Context) (observe.Skill, error)                 { return s.skill, nil }

func (s scripted) Posterior() *infer.Posterior {
	if s.rival > 0 {
		return s.at(1, 0.01).WithRival([]float64{s.rival}, 1)
	}
	return s.at(1, 0.01)
}

func (s scripted) Parts() []observe.Part {
	return []observe.Part{{Kind: observe.Sensors, Omit: true}, {Kind: observe.Sensors, Index: 1, Omit: true}}
}

func (s scripted) Refit(_ context.Context, v observe.Variant) (*infer.Posterior, error) {
	var value float64
	switch {
	case v.FinerReading:
		return nil, observe.ErrNoVariant
	case v.OpenLoop:
		value = s.openLoop
	case v.Domain != nil:
		value = math.Pow(s.mesh+1, 1/math.Pow(float64(v.Domain.Physics.Mesh.Elements)/64, 2)) - 1
	case v.Part.Index == 0:
		value = s.part
	}
	if value < 0 {
		return nil, errors.New("it blew up")
	}
	return s.at(1+value, 0.015), nil
}

func TestChecksDecideTheVerdict(t *testing.T) {
	d := parseDomain(t, stirredPhysics, 1.0, 1.0, 32, learnDiffusivity)
	good := observe.Skill{Horizon: 10, ForecastRatio: 0.2, Explained: 0.9}
	for name, c := range map[string]struct {
		scripted
		fails       string
		least, most float64 // the interval's upper end
	}{
		"all agree":            {scripted{part: 0.02, openLoop: 0.02, skill: good}, "", 1.016, 1.017},
		"a part differs":       {scripted{part: 0.1, skill: good}, "", 1.1, 1.13},
		"a part is far off":    {scripted{part: 0.5, skill: good}, "", 1.5, 1.7},
		"a part contradicts":   {scripted{part: 1.2, skill: good}, "sensors", 2.2, 2.7},
		"a refit fails":        {scripted{part: -1, skill: good}, "sensors", 1, 2},
		"open loop differs":    {scripted{openLoop: 0.1, skill: good}, "", 1.1, 1.13},
		"open loop opposes":    {scripted{openLoop: 1, skill: good}, "open loop", 2, 3},
		"the mesh matters":     {scripted{mesh: 0.03, skill: good}, "", 1.06, 1.08},
		"the mesh is coarse":   {scripted{mesh: 0.2, skill: good}, "mesh", 1.2, 2},
		"an alias":             {scripted{rival: 3, skill: good}, "peaks", 3, 3},
		"a poor forecast":      {scripted{skill: observe.Skill{Horizon: 10, ForecastRatio: 1.4, ForecastDoubt: 0.1, Explained: 0.9}}, "forecast", 1, 2},
		"forcing does it all":  {scripted{skill: observe.Skill{Explained: 0.2}}, "open loop", 1, 2},
		"it is random, though": {scripted{openLoop: 1, skill: observe.Skill{Explained: 0.2, RandomlyForced: true}}, "", 1.016, 1.017},
	} {
		c.t = t
		report := testbed.Must(Run(t.Context(), d, c.scripted))(t).Report
		var failures []string
		for _, check := range report.Checks {
			if !check.Passed {
				failures = append(failures, check.Name)
			}
		}
		e := report.Parameters["diffusivity"]
		if strings.Join(failures, ",") != c.fails || e.Determined != (c.fails == "") || e.Determined != (e.Note == "") || e.Upper < c.least || e.Upper > c.most {
			t.Errorf("%s: %+v, with %+v", name, e, report.Checks)
		}
	}
}

func TestFreeMeshIsRefinedUntilItSettles(t *testing.T) {
	d := parseDomain(t, `"pde": "heat", "params": {"diffusivity": 1}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1]}`)
	// The shift is 1% from 32 elements to 64, and a quarter of that with each doubling.
	result := testbed.Must(Run(t.Context(), d, scripted{t: t, mesh: 0.01, skill: observe.Skill{Explained: 1}}))(t)
	if got := result.Domain.Physics.Mesh.Elements; got != 64 {
		t.Errorf("it settled on %d elements", got)
	}
}

func TestEachQuantityAnswersForHowFarTheRefitsMoveIt(t *testing.T) {
	powers := map[string]float64{"a": 5, "b": 0.3, "c": 0.1, "d": 0.01}
	d := parseDomain(t, stirredPhysics, 1.0, 1.0, 32, learnDiffusivity+
		`, "derived": {"a": "diffusivity^5", "b": "diffusivity^0.3", "c": "diffusivity^0.1", "d": "diffusivity^0.01"}`)
	for determined, s := range map[string]scripted{"abcd": {part: 0.1}, "bcd": {part: 0.2}, "cd": {part: 1.2}, "d": {openLoop: 1}} {
		s.t, s.skill = t, observe.Skill{Explained: 1}
		report := testbed.Must(Run(t.Context(), d, s))(t).Report
		for name, e := range report.Derived {
			if want := math.Pow(report.Parameters["diffusivity"].Upper, powers[name]); e.Determined != strings.Contains(determined, name) || math.Abs(e.Upper/want-1) > 1e-3 {
				t.Errorf("only %s should be determined, and %s is %+v, want it up to %g", determined, name, e, want)
			}
		}
	}
}
