package jobs

import (
	"context"
	"math"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// SimulateSpec solves an equation from a given start.
type SimulateSpec struct {
	Physics statfem.Physics `json:"physics"`
	// Initial is a formula of x, y and params, a list with a value for each vertex or variable, or one of those for each field.
	Initial *Initial `json:"initial" swaggertype:"string" example:"sin(pi*x)"`
	// InitialRate is the time derivative at the start, for a second-order equation. It is zero if left out.
	InitialRate *Initial `json:"initial_rate,omitempty" swaggertype:"string"`
	// Start is the time of the first row.
	Start float64 `json:"start,omitempty"`
	// Dataset is the id of a table whose inputs the formulas use.
	Dataset string `json:"dataset,omitempty"`
	// Inputs gives others, or what comes after the table's, as [time, value] pairs by name.
	Inputs Series `json:"inputs,omitempty" swaggertype:"object"`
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
	// MeshError estimates the field's error over the size of its variation, where the mesh was left to be chosen.
	MeshError *float64 `json:"mesh_error,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// A mesh is refined unasked only while the job stays this small.
const (
	settlingSeconds = 10
	settlingBytes   = 256 << 20
)

// domain checks the physics, with the start and the inputs.
func (s *SimulateSpec) domain(ctx context.Context, in *inputs) (*statfem.Domain, error) {
	experiment := statfem.Experiment{Start: s.Start, Initial: s.Initial, InitialRate: s.InitialRate}
	if s.Dataset != "" {
		loaded, err := in.loadDataset(ctx, "dataset", s.Dataset, dataset.KindTable)
		if err != nil {
			return nil, err
		}
		if experiment.Inputs = logged(loaded.Table); experiment.Inputs == nil {
			return nil, fault.Invalid("dataset", "a simulation uses only a table's inputs, and this has none: upload it with meta.inputs")
		}
	}
	var err error
	if experiment.Inputs, err = s.Inputs.after(experiment.Inputs); err != nil {
		return nil, err
	}
	d, err := in.domain(ctx, &s.Physics, experiment)
	if err != nil {
		return nil, err
	}
	if !s.Initial.Listed() && !s.InitialRate.Listed() {
		leaveMeshFree(&s.Physics, d)
	}
	return d, s.Inputs.checkUsed(d)
}

func (s *SimulateSpec) times() []float64 {
	times := make([]float64, s.Steps+1)
	for row := range times {
		times[row] = s.Start + float64(row)*s.DT
	}
	return times
}

func (s *SimulateSpec) uncertain() bool {
	return s.Physics.Noise.Process != nil && *s.Physics.Noise.Process > 0
}

func (s *SimulateSpec) cost(d *statfem.Domain) (bytes, seconds float64) {
	return float64(d.Bytes(s.uncertain())) + fieldBytes(d, s.Steps+1), float64(s.Steps+1) * d.RowSeconds(s.uncertain())
}

func (s *SimulateSpec) resolve(ctx context.Context, p *plan) error {
	d, err := s.domain(ctx, p.inputs)
	if err != nil {
		return err
	}
	switch {
	case len(s.Physics.Learn) > 0:
		return fault.Invalid("physics.learn", "a simulation has no data to learn from")
	case len(d.Drivers) > 0:
		return fault.Invalid("physics.boundary", "a simulation has no sensor %q to drive a boundary; give it a value or a flux", d.Drivers[0])
	case len(d.Edges) > 0:
		return fault.Invalid("physics.boundary", "a simulation has no data from which to infer the unknown edge %q; give it a condition", d.Edges[0])
	case s.Initial == nil:
		return fault.Invalid("initial", "is required: give a formula such as \"sin(pi*x)\", or the values")
	}
	if err := checkRows(s.Steps, 1, s.DT); err != nil {
		return err
	}
	if !(math.Abs(s.Start) <= 1e9*s.DT) {
		return fault.Invalid("start", "%g is too far from zero for steps of %g: move the origin of time", s.Start, s.DT)
	}
	if d.Order() == 2 && s.InitialRate == nil {
		s.InitialRate = &Initial{Formula: "0"}
	}
	if noise := &s.Physics.Noise; s.uncertain() && noise.Length == nil && d.Mesh != nil {
		noise.Length = new(d.DefaultLength())
	}
	rows := float64(s.Steps + 1)
	p.memory, p.seconds = s.cost(d)
	p.output, p.seconds = fieldBytes(d, s.Steps+1)+rows*movieFrameBytes, p.seconds+rows*movieFrameSeconds
	if err := d.CheckTimes(s.times()); err != nil {
		return err
	}
	return fault.Within("physics", d.CheckStep(s.DT))
}

func (s *SimulateSpec) run(ctx context.Context, a *attempt) (result, error) {
	d, err := s.domain(ctx, a.inputs)
	if err != nil {
		return nil, err
	}
	var out SimulateResult
	start, times := time.Now(), s.times()
	if d.MeshIsFree() && s.Physics.Mesh.Elements == 0 {
		a.report(Progress{Stage: "choosing the mesh"})
		if d, err = s.settle(ctx, d, &out); err != nil {
			return nil, err
		}
	}
	bands, system, err := d.SimulateFields(ctx, times, func(row int) {
		a.report(Progress{Stage: "solving", Fraction: 0.8 * float64(row) / float64(s.Steps), Step: row, Steps: s.Steps})
	})
	if err != nil {
		return nil, err
	}
	out.Timing, out.FieldSummary = Timing{time.Since(start).Seconds()}, summarizeField(system)

	a.report(Progress{Stage: "drawing", Fraction: 0.8})
	f := field{domain: d, times: times}
	f.add(bands...)
	if err := f.save(ctx, a); err != nil {
		return nil, err
	}
	movie := f.movie(f.panels(0)...)
	movie.Observed = -1
	return out, a.movie(ctx, "field", movie)
}

// settle chooses the mesh, and says in out how good it is.
func (s *SimulateSpec) settle(ctx context.Context, d *statfem.Domain, out *SimulateResult) (*statfem.Domain, error) {
	d, estimate, err := d.Settle(ctx, s.times(), func(fine *statfem.Domain) bool {
		bytes, seconds := s.cost(fine)
		if seconds > settlingSeconds || fieldBytes(fine, s.Steps+1) > settlingBytes || bytes > float64(memory.Room(ctx)) || fine.CheckStep(s.DT) != nil {
			return false
		}
		_, err := memory.Reserve(ctx, "a finer mesh", bytes)
		return err == nil
	})
	switch {
	case err != nil:
	case math.IsNaN(estimate):
		out.Notes = []string{"the job is too large to try a finer mesh unasked, so the error of this one is not known: give mesh.elements to compare"}
	case estimate > statfem.SettledError:
		out.Notes = []string{"the field still changed on the finest mesh that is tried unasked: give more mesh.elements"}
		fallthrough
	default:
		out.MeshError = &estimate
	}
	return d, err
}
