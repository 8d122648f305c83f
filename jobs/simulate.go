package jobs

import (
	"context"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// SimulateSpec solves an equation from a given start.
type SimulateSpec struct {
	Physics statfem.Physics `json:"physics"`
	// Initial is a formula of x, y and pi, or a list with a value for each vertex or variable.
	Initial *Initial `json:"initial" swaggertype:"string" example:"sin(pi*x)"`
	// InitialRate is the time derivative at the start, for a second-order equation. It is zero if left out.
	InitialRate *Initial `json:"initial_rate,omitempty" swaggertype:"string"`
	// DT is the time between rows.
	DT float64 `json:"dt" example:"0.05"`
	// Steps is the number of rows after the first.
	Steps int    `json:"steps" example:"40"`
	Seed  uint64 `json:"seed"`
}

// SimulateResult comes with the artifacts field.npz and field.gif.
type SimulateResult struct {
	Timing
	FieldSummary
}

func (s *SimulateSpec) resolve(ctx context.Context, p *plan) error {
	d, err := p.domain(ctx, &s.Physics)
	if err != nil {
		return err
	}
	switch {
	case len(s.Physics.Learn) > 0:
		return fault.Invalid("physics.learn", "a simulation has no data to learn from")
	case len(d.Drivers) > 0:
		return fault.Invalid("physics.boundary", "a simulation has no sensor %q to drive a boundary; give it a value or a flux", d.Drivers[0])
	case s.Initial == nil:
		return fault.Invalid("initial", "is required: give a formula such as \"sin(pi*x)\", or the values")
	}
	if err := checkRows(s.Steps, 1, s.DT); err != nil {
		return err
	}
	if d.Order() == 2 && s.InitialRate == nil {
		s.InitialRate = &Initial{Formula: "0"}
	}
	noise := &s.Physics.Noise
	uncertain := noise.Process != nil && *noise.Process > 0
	if uncertain && noise.Length == nil && d.Mesh != nil {
		noise.Length = new(d.DefaultLength())
	}
	rows := float64(s.Steps + 1)
	p.memory = float64(d.Bytes(uncertain)) + fieldBytes(d, s.Steps+1)
	p.output = fieldBytes(d, s.Steps+1) + rows*movieFrameBytes
	p.seconds = rows * (movieFrameSeconds + d.RowSeconds(uncertain))
	if _, _, err := firstState(d, s.Initial, s.InitialRate); err != nil {
		return err
	}
	return fault.Within("physics", d.CheckStep(s.DT))
}

func (s *SimulateSpec) run(ctx context.Context, a *attempt) (result, error) {
	d, err := a.domain(ctx, &s.Physics)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	initial, rate, err := firstState(d, s.Initial, s.InitialRate)
	if err != nil {
		return nil, err
	}
	times := make([]float64, s.Steps+1)
	for row := range times {
		times[row] = float64(row) * s.DT
	}
	band, system, err := d.Simulate(ctx, initial, rate, times, func(row int) {
		a.report(Progress{Stage: "solving", Fraction: 0.8 * float64(row) / float64(s.Steps), Step: row, Steps: s.Steps})
	})
	if err != nil {
		return nil, err
	}
	out := SimulateResult{Timing{time.Since(start).Seconds()}, summarizeField(system)}

	a.report(Progress{Stage: "drawing", Fraction: 0.8})
	f := field{domain: d, times: times, clips: []statfem.Band{band}}
	if err := f.save(ctx, a); err != nil {
		return nil, err
	}
	return out, a.movie(ctx, "field", render.Movie{Times: times, Observed: -1, Panels: f.panels(0)})
}
