package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/placement"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// PlanSpec chooses where further sensors should go, in a repeat of a run that has been fitted.
type PlanSpec struct {
	// Job is the id of an assimilation that has succeeded.
	Job string `json:"job"`
	placement.Request
}

// PlanResult comes with the artifacts worth.png and worth.npz.
type PlanResult struct {
	Timing
	// Positions has an x for each new sensor, or on a plane an [x, y].
	Positions []Position `json:"positions" swaggertype:"array,number"`
	// Parameters has the intervals to expect of the kept sensors with the new ones, and Before those of the fit.
	Parameters map[string]infer.Estimate `json:"parameters"`
	Before     map[string]infer.Estimate `json:"before"`
	// FieldSD is the standard deviation of the field to expect, in the root mean square over the mesh and the run.
	FieldSD       float64 `json:"field_sd"`
	FieldSDBefore float64 `json:"field_sd_before"`
	// Units are the fit's.
	Units statfem.Units `json:"units,omitempty" swaggertype:"object"`
	Notes []string      `json:"notes,omitempty"`
}

// Position is a place as meta.sensors takes it: a number on an interval, and a pair on a plane.
type Position []float64

// MarshalJSON implements json.Marshaler.
func (p Position) MarshalJSON() ([]byte, error) {
	if len(p) == 1 {
		return json.Marshal(p[0])
	}
	return json.Marshal([]float64(p))
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Position) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]float64)(p))
}

// finishedFit is what an assimilation has left.
type finishedFit struct {
	spec      *AssimilateSpec
	state     fitState
	estimates map[string]infer.Estimate
}

func (s *PlanSpec) findFit(ctx context.Context, in *inputs) (f finishedFit, err error) {
	job, err := in.service.Job(ctx, s.Job)
	var spec Spec
	switch {
	case s.Job == "":
		return f, fault.Invalid("job", "is required: give the id of an assimilate job")
	case errors.Is(err, store.ErrNotFound):
		return f, fault.Invalid("job", "%v", err)
	case err != nil:
		return f, err
	case json.Unmarshal(job.Spec, &spec) != nil || spec.Assimilate == nil:
		return f, fault.Invalid("job", "a plan needs an assimilate job, and this is a %s", job.Kind)
	case job.State != Succeeded:
		return f, Conflict("a plan needs a job that has succeeded, and job " + s.Job + " is " + string(job.State))
	}
	var found struct {
		Parameters map[string]infer.Estimate `json:"parameters"`
	}
	if err := json.Unmarshal(job.Result, &found); err != nil {
		return f, err
	}
	file, err := in.service.OpenArtifact(ctx, s.Job, fitStateName)
	if err != nil {
		return f, err
	}
	defer file.Close()
	if f.state, err = readFitState(file); f.state.Physics != nil {
		spec.Assimilate.Physics = *f.state.Physics
	}
	f.spec, f.estimates = spec.Assimilate, found.Parameters
	return f, err
}

func (s *PlanSpec) resolve(ctx context.Context, p *plan) error {
	f, err := s.findFit(ctx, p.inputs)
	if err != nil {
		return err
	}
	r, err := f.spec.open(ctx, p.inputs, f.spec.Dataset, &f.spec.Physics, false)
	if err != nil {
		return fault.At("job", err)
	}
	if err := s.Resolve(r.domain, f.state.Rig.Sensors); err != nil {
		return err
	}
	p.memory, p.seconds = s.Cost(r.domain, len(f.state.Rig.Sensors), r.source.Table.Rows)
	return nil
}

func (s *PlanSpec) run(ctx context.Context, a *attempt) (result, error) {
	f, err := s.findFit(ctx, a.inputs)
	if err != nil {
		return nil, err
	}
	r, readings, err := f.spec.load(ctx, a.inputs)
	if err != nil {
		return nil, err
	}
	start, d := time.Now(), r.domain
	run := placement.Run{Domain: d, Rig: f.state.Rig, Clip: f.believed(readings), Estimates: f.estimates}
	found, err := placement.Choose(ctx, run, s.Request, func(done float64) { a.report(Progress{Stage: "trying places", Fraction: done}) })
	if err != nil {
		return nil, err
	}
	out := PlanResult{
		Timing: Timing{time.Since(start).Seconds()}, Parameters: found.After.Parameters, Before: found.Before.Parameters,
		FieldSD: found.After.FieldSD, FieldSDBefore: found.Before.FieldSD, Units: d.Physics.Units, Notes: found.Notes,
	}
	for _, at := range found.Positions {
		out.Positions = append(out.Positions, at[:d.Dim()])
	}
	err = a.artifact(ctx, "worth.npz", func(file io.Writer) error {
		w, shape := npz.NewWriter(file), []int{len(found.Places), 2}[:d.Dim()]
		var places []float64
		for _, at := range found.Places {
			places = append(places, at[:d.Dim()]...)
		}
		return errors.Join(npz.Add(w, "x", places, shape...), npz.Add(w, "worth", found.Worth, len(found.Worth)), w.Close())
	})
	return out, errors.Join(err, a.artifact(ctx, "worth.png", func(w io.Writer) error { return s.draw(w, d, found, f.state.Rig.Sensors) }))
}

// believed is the readings that the fit rested on.
func (f finishedFit) believed(readings sensor.Model) (clip sensor.Clip) {
	whole, index := readings.Clips[0], 0
	for row, time := range whole.Times {
		clip.AddRow(time)
		for i, value := range whole.Row(row) {
			if !f.state.SetAside.has(index) && !slices.Contains(readings.Holdout, readings.Sensors[i].Name) {
				clip.Add(i, value, 1)
			}
			index++
		}
	}
	return clip
}

// bitset is stored as base64, with the lowest bit of each byte first. What lies past its end is not set.
type bitset []byte

func (b bitset) has(i int) bool { return i/8 < len(b) && b[i/8]>>(i%8)&1 == 1 }

func (b *bitset) set(i int) {
	*b = append(*b, make([]byte, max(0, i/8+1-len(*b)))...)
	(*b)[i/8] |= 1 << (i % 8)
}

func (s *PlanSpec) draw(w io.Writer, d *statfem.Domain, found *placement.Plan, sensors []sensor.Sensor) error {
	const title = "worth of one more sensor"
	var kept []fem.Point
	for _, own := range sensors {
		if slices.Contains(s.Keep, own.Name) {
			kept = append(kept, own.At)
		}
	}
	worthAt := func(at fem.Point) float64 {
		if !s.Allows(at) {
			return math.NaN()
		}
		return found.WorthNear(at)
	}
	if d.Dim() == 2 {
		var worth []float64
		for _, vertex := range d.Mesh.Vertices {
			worth = append(worth, worthAt(vertex))
		}
		picture := surface(d, "worth (o new, + kept)", worth)
		for _, at := range kept {
			picture.Pins = append(picture.Pins, render.Pin{At: at, Text: "+"})
		}
		for _, at := range found.Positions {
			picture.Pins = append(picture.Pins, render.Pin{At: at, Text: "o"})
		}
		return render.Picture(w, picture)
	}
	curve, chosen, old := render.Series{Label: "worth"}, render.Series{Label: "new", Points: true}, render.Series{Label: "kept", Points: true}
	chart := render.Chart{Title: title, XLabel: d.Physics.Units.Label("x", "x"), YLabel: "best interval over its own"}
	for i, at := range found.Places {
		if between := (at[0] + found.Places[max(i-1, 0)][0]) / 2; !s.Allows(fem.Point{between}) {
			curve.X, curve.Y = append(curve.X, between), append(curve.Y, math.NaN())
		}
		curve.X, curve.Y = append(curve.X, at[0]), append(curve.Y, found.Worth[i])
	}
	for _, at := range found.Positions {
		chosen.X, chosen.Y, chart.Marks = append(chosen.X, at[0]), append(chosen.Y, worthAt(at)), append(chart.Marks, at[0])
	}
	for _, at := range kept {
		old.X, old.Y = append(old.X, at[0]), append(old.Y, 0)
	}
	chart.Series = []render.Series{curve, chosen, old}
	return render.Charts(w, chart)
}
