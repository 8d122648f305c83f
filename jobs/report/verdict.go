// Package report puts a fit's result in words: as lines for a terminal, and as one page that needs no server.
//
// It reads results as JSON, so that it serves every kind of job, and those that any version has stored.
package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// Verdict is what a person wants first from a result.
type Verdict struct {
	Findings
	// Sentence is a comparison's conclusion.
	Sentence   string
	Candidates []Candidate
	// Positions are where a plan puts its sensors.
	Positions []string
	Maps      []Map
	SetAside  []string
	// Notes include what was taken of the edges, and why a candidate could not be fitted.
	Notes []string
}

// Findings are the numbers of one fit, with the checks that they rest on.
type Findings struct {
	Estimates      []Estimate
	Failed, Passed []infer.Check
}

// Estimate is a parameter or a derived quantity, in words.
type Estimate struct {
	// Value has its unit, if that was named.
	Name, Value, Interval string
	// Before is the interval that a plan improves on.
	Before       string
	Undetermined bool
	Note         string
}

// Candidate is one equation of a comparison.
type Candidate struct {
	Name, Probability, LogEvidence string
	Findings
}

// Map is what was found of a parameter that was learned at every place.
type Map struct {
	Name, Finding string
	Flaws         []string
}

// Read takes a job's result or a model's info, and the spec that it came from, which has the units.
func Read(result, spec json.RawMessage) (Verdict, error) {
	var r resultJSON
	if len(result) > 0 {
		if err := json.Unmarshal(result, &r); err != nil {
			return Verdict{}, err
		}
	}
	physics := physicsOf(spec)
	units := physics.Physics.Units
	if r.Units != nil {
		units = r.Units
	}
	v := Verdict{Findings: r.findings(units), Sentence: r.Verdict, Notes: r.Notes}
	if v.Notes == nil { // An older assimilation has them only there.
		v.Notes = r.Evidence.Notes
	}
	for _, c := range r.Ranking {
		v.Candidates = append(v.Candidates, Candidate{c.Name, fmt.Sprintf("%.1f%%", 100*c.Probability), fmt.Sprintf("%.1f", c.LogEvidence), c.findings(physics.Candidates[c.Name].Units)})
	}
	for _, c := range r.Failed {
		v.Notes = append(v.Notes, fmt.Sprintf("%s could not be fitted: %s", c.Name, c.Reason))
	}
	for _, at := range r.Positions {
		v.Positions = append(v.Positions, withUnit(at.String(), units["x"]))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Maps)) {
		v.Maps = append(v.Maps, r.Maps[name].words(name, units))
	}
	if len(r.Ranking) > 0 { // Every candidate is weighed on the same readings.
		r.SetAside = r.Ranking[0].SetAside
	}
	for _, aside := range r.SetAside {
		v.SetAside = append(v.SetAside, asideWords(aside, units["t"]))
	}
	for _, edge := range slices.Sorted(maps.Keys(r.Edges)) {
		taken := "was taken to be unknown, and its history inferred"
		if r.Edges[edge] == observe.NoFlux {
			taken = "was taken to have no flux, as the data agree"
		}
		v.Notes = append(v.Notes, fmt.Sprintf("the edge %q is not listed, and %s", edge, taken))
	}
	return v, nil
}

func (f fitJSON) findings(units map[string]string) (found Findings) {
	for _, group := range []map[string]infer.Estimate{f.Parameters, f.Derived} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			e := group[name]
			words := Estimate{
				Name: name, Value: withUnit(digits(e, e.Estimate), units[name]), Interval: interval(e),
				Undetermined: !e.Determined, Note: e.Note,
			}
			if before, ok := f.Before[name]; ok {
				words.Before = interval(before)
			}
			found.Estimates = append(found.Estimates, words)
		}
	}
	for _, check := range f.Checks {
		if check.Passed {
			found.Passed = append(found.Passed, check)
		} else {
			found.Failed = append(found.Failed, check)
		}
	}
	return found
}

// digits writes five figures, or as many more as tell the interval's ends apart.
func digits(e infer.Estimate, value float64) string {
	figures := 5
	if ratio := math.Abs(value) / (e.Upper - e.Lower); ratio > 1e3 {
		figures = int(min(math.Log10(ratio)+3, 15))
	}
	return fmt.Sprintf("%.*g", figures, value)
}

func interval(e infer.Estimate) string { return digits(e, e.Lower) + " to " + digits(e, e.Upper) }

func withUnit(value, unit string) string { return strings.TrimSpace(value + " " + unit) }

func (m mapJSON) words(name string, units map[string]string) Map {
	words := Map{Name: name, Finding: "varies from " + withUnit(fmt.Sprintf("%.4g to %.4g", m.Min, m.Max), units[name])}
	if m.Uniform {
		words.Finding = "is uniform, as far as the data show"
	}
	if !m.Determined {
		words.Finding = "is not determined"
	}
	if m.Note != "" {
		words.Finding += ": " + m.Note
	}
	for _, f := range m.Flaws {
		words.Flaws = append(words.Flaws, fmt.Sprintf("at %s it is %s (90%% interval %.4g to %.4g)",
			withUnit(f.At.String(), units["x"]), withUnit(fmt.Sprintf("%.4g", f.Value), units[name]), f.Lower, f.Upper))
	}
	return words
}

func asideWords(a observe.SetAside, timeUnit string) string {
	what := plural(a.Count, "frame")
	switch {
	case a.Sensor != "":
		what = fmt.Sprintf("%s of %q", plural(a.Count, "reading"), a.Sensor)
	case a.Region != nil:
		what = "part of " + what
	}
	if a.Clip > 0 {
		what += fmt.Sprintf(" in clip %d", a.Clip)
	}
	when := fmt.Sprintf("from t = %.10g to %.10g", a.From, a.To)
	if a.From == a.To {
		when = fmt.Sprintf("at t = %.10g", a.From)
	}
	return fmt.Sprintf("%s, %s: %s", what, withUnit(when, timeUnit), a.Reason)
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
