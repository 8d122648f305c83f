package report

import (
	"fmt"
	"strings"
)

// Lines is the verdict for a terminal.
func (v Verdict) Lines() (lines []string) {
	add := func(prefix string, texts ...string) {
		for _, text := range texts {
			lines = append(lines, prefix+text)
		}
	}
	if v.Sentence != "" {
		add("", v.Sentence)
	}
	for _, c := range v.Candidates {
		add("", fmt.Sprintf("%s: probability %s, log evidence %s", c.Name, c.Probability, c.LogEvidence))
		add("  ", c.lines()...)
	}
	add("put a sensor at ", v.Positions...)
	add("", v.lines()...)
	for _, m := range v.Maps {
		add("", "the map of "+m.Name+" "+m.Finding)
		add("  ", m.Flaws...)
	}
	add("set aside: ", v.SetAside...)
	add("note: ", v.Notes...)
	return lines
}

func (f Findings) lines() (lines []string) {
	for _, e := range f.Estimates {
		line := fmt.Sprintf("%s = %s (90%% interval %s)", e.Name, e.Value, e.Interval)
		switch {
		case e.Undetermined:
			line = fmt.Sprintf("%s = not determined (the best fit is %s, in %s)", e.Name, e.Value, e.Interval)
		case e.Before != "":
			line = fmt.Sprintf("%s = %s (90%% interval to expect %s, against %s before)", e.Name, e.Value, e.Interval, e.Before)
		}
		if note := f.OwnNote(e); note != "" {
			line += ": " + note
		}
		lines = append(lines, line)
	}
	for _, check := range f.Failed {
		lines = append(lines, fmt.Sprintf("FAILED the %s check: %s", check.Name, check.Detail))
	}
	if len(f.Passed) > 0 {
		var names []string
		for _, check := range f.Passed {
			names = append(names, check.Name)
		}
		lines = append(lines, "checks passed: "+strings.Join(names, ", "))
	}
	return lines
}

// OwnNote is an estimate's note, less the detail of a failed check, which is shown once for all that it bears on.
func (f Findings) OwnNote(e Estimate) string {
	note := e.Note
	for _, check := range f.Failed {
		note = strings.TrimSuffix(note, ": "+check.Detail)
	}
	return note
}

// Brief is the verdict for a list. It gives no number that is not determined.
func (v Verdict) Brief() string {
	var parts []string
	if v.Sentence != "" {
		parts = append(parts, v.Sentence)
	}
	parts = append(parts, v.Positions...)
	for _, e := range v.Estimates {
		if e.Undetermined {
			parts = append(parts, e.Name+" not determined")
		} else if v.Positions == nil { // A plan learns nothing.
			parts = append(parts, e.Name+" = "+e.Value)
		}
	}
	if len(v.Failed) > 0 {
		parts = append(parts, plural(len(v.Failed), "check")+" failed")
	}
	if len(v.SetAside) > 0 {
		parts = append(parts, "some data set aside")
	}
	return strings.Join(parts, "; ")
}
