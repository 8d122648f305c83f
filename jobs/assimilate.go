package jobs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// AssimilateSpec fits an equation to sensor readings.
type AssimilateSpec struct {
	// Dataset is the id of an uploaded table.
	Dataset string          `json:"dataset,omitempty"`
	Physics statfem.Physics `json:"physics"`
	Experiment
	// Holdout names sensors that are kept out of the fit, to be predicted by it.
	Holdout []string `json:"holdout,omitempty"`
	// Steps is the number of rows to forecast after the last reading.
	Steps int `json:"steps" example:"20"`
	// DT is the time between those rows. It defaults to the table's usual step.
	DT float64 `json:"dt,omitempty"`
	// Offsets says whether each sensor reads a constant too much or too little. With auto, the evidence decides.
	Offsets string `json:"offsets" enums:"auto,always,never"`
	// Gains multiplies what a sensor reads of the field, as a strain gauge's distance from the neutral axis does.
	Gains map[string]float64 `json:"gains,omitempty"`
	Seed  uint64             `json:"seed"`
}

// AssimilateResult comes with the artifacts field.npz, sensors.csv, field.png, sensors.png, residuals.png, field.gif and state.json.
type AssimilateResult struct {
	Timing
	FieldSummary
	fit.Report
	// Noise has the levels that were used, whether given or fitted. Observation is left out where the sensors' levels differ.
	Noise    statfem.Noise `json:"noise"`
	Evidence fit.Evidence  `json:"evidence"`
	// Maps has each parameter that was learned at every place. It comes with maps.npz and maps.png.
	Maps map[string]*mapping.Map `json:"maps,omitempty"`
}

var offsetChoices = map[string]*bool{"auto": nil, "always": new(true), "never": new(false)}

func (s *AssimilateSpec) resolve(ctx context.Context, p *plan) error {
	r, err := s.open(ctx, p.inputs, s.Dataset, &s.Physics, false)
	if err != nil {
		return err
	}
	d, table := r.domain, r.source.Table
	if s.Offsets = cmp.Or(s.Offsets, "auto"); s.Steps > 0 {
		s.DT = cmp.Or(s.DT, table.Time.Step)
	}
	switch _, known := offsetChoices[s.Offsets]; {
	case !known:
		return fault.Invalid("offsets", "must be auto, always or never, not %.40q", s.Offsets)
	case s.Steps > 0 && s.DT == 0:
		return fault.Invalid("dt", "is needed for a forecast, as the table has only one time")
	}
	if err := checkRows(s.Steps, 0, cmp.Or(s.DT, 1)); err != nil {
		return err
	}
	sensors, err := s.place(d, table.Sensors)
	if err != nil {
		return err
	}
	if err := sensor.Check(d, sensors, s.Holdout); err != nil {
		return err
	}
	if err := mapping.CheckSensors(d, sensors, table.Rows); err != nil {
		return fault.Within("physics", err)
	}
	if err := r.checkTimes(s.Steps, s.DT); err != nil {
		return err
	}
	s.estimate(p, d, table)
	if gap := max(table.Time.LongestStep, s.DT, table.Time.Start-d.Experiment.Start); gap > 0 {
		return fault.Within("physics", d.CheckStep(gap))
	}
	return nil
}

func (s *AssimilateSpec) estimate(p *plan, d *statfem.Domain, table *dataset.TableSummary) {
	rows := table.Rows + s.Steps
	cells, learned := float64(rows)*float64(len(table.Sensors)), float64(len(s.Physics.Learn))
	if fit.IsLong(len(table.Sensors), table.Rows, table.Readings()) {
		// Each sensor has a row of the readout in each run of the filter, which is as much as some tens of cells.
		cells = float64(table.Readings()) + float64(len(table.Sensors)*min(d.Order()*d.Problem.Size, statfem.DenseLimit))/4
	}
	// A fit holds the innovations of a few runs, and their derivatives in each unknown.
	passes, systems, bytesPerCell := 4.0, 1.0, 144.0
	if noise := s.Physics.Noise; learned > 0 || noise.Process == nil || noise.Observation == nil || len(d.Drivers) > 0 {
		passes, systems, bytesPerCell = 60+100*learned, 2, 256+8*learned
	}
	p.memory = systems*float64(d.Bytes(true)) + fieldBytes(d, rows) + bytesPerCell*cells
	p.output = fieldBytes(d, rows) + 40*cells + mostMovieRows*movieFrameBytes
	mapBytes, mapSeconds := mapping.Cost(d, table.Rows)
	p.memory, p.seconds = p.memory+mapBytes, passes*float64(rows)*d.RowSeconds(true)+2*mapSeconds
}

// place turns a table's columns into the sensors of a domain, with their gains.
func (s *AssimilateSpec) place(d *statfem.Domain, columns []dataset.Sensor) ([]sensor.Sensor, error) {
	sensors, err := adapt.Sensors(d, columns)
	if err != nil {
		return nil, fault.Within("dataset", err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Gains)) {
		i := slices.IndexFunc(columns, func(c dataset.Sensor) bool { return c.Name == name })
		if i < 0 {
			return nil, fault.Invalid("gains", "there is no sensor %.80q", name)
		}
		if gain := math.Abs(s.Gains[name]); gain < 1e-50 || gain > 1e50 {
			return nil, fault.Invalid("gains", "that of %q must be from 1e-50 to 1e50 in size, not %g", name, s.Gains[name])
		}
		sensors[i].Gain = s.Gains[name]
	}
	// The field of a uniform material is smooth, so reading it between vertices by a cubic spares a finer mesh.
	for i := 0; d.MeshIsFree() && d.Problem.Uniform() && len(d.Physics.Maps) == 0 && i < len(sensors); i++ {
		sensors[i].Cubic = true
	}
	return sensors, s.giveReads(sensors)
}

// load reads the tables, as the fit takes them.
func (s *AssimilateSpec) load(ctx context.Context, in *inputs) (r tableRun, readings sensor.Model, err error) {
	if r, err = s.open(ctx, in, s.Dataset, &s.Physics, true); err != nil {
		return r, readings, err
	}
	readings = sensor.Model{Clips: []sensor.Clip{adapt.Clip(r.table)}, Holdout: s.Holdout, Offsets: offsetChoices[s.Offsets]}
	readings.Sensors, err = s.place(r.domain, r.table.Sensors)
	return r, readings, err
}

func (s *AssimilateSpec) run(ctx context.Context, a *attempt) (result, error) {
	r, readings, err := s.load(ctx, a.inputs)
	if err != nil {
		return nil, err
	}
	d, table, source := r.domain, r.table, r.source
	readings.Progress = func(stage string, fraction float64) { a.report(Progress{Stage: stage, Fraction: fraction}) }
	start := time.Now()
	found, mapped, err := mapping.Assimilate(ctx, d, readings, fit.Ahead(table.Times, s.Steps, s.DT))
	if err != nil {
		return nil, err
	}
	rig := found.Instrument.Rig
	out := AssimilateResult{
		Timing: Timing{time.Since(start).Seconds()}, FieldSummary: summarizeField(found.Instrument.System), Report: found.Report, Evidence: found.Evidence, Maps: mapped,
		Noise: statfem.Noise{Process: &rig.Setting.Process, Length: &rig.Setting.Length},
	}
	if out.Notes = slices.Concat(source.Notes, out.Notes); slices.Min(rig.Noise) == slices.Max(rig.Noise) {
		out.Noise.Observation = &rig.Noise[0]
	}
	a.report(Progress{Stage: "drawing", Fraction: 0.95})
	return out, errors.Join(saveMaps(ctx, a, d, mapped), sensorReport{found, table, source}.save(ctx, a))
}
