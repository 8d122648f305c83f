package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// MaxDatasets is the most tables in one fit.
const MaxDatasets = 64

// Experiment is the part of a spec that says how the readings came about.
type Experiment struct {
	// Datasets takes the place of dataset for several tables, which are put on the first one's clock.
	Datasets []string `json:"datasets,omitempty"`
	// Start is the time at which the experiment began: a number, or a stamp if the table has them. It defaults to the first row's.
	Start *pdes.Value `json:"start,omitempty" swaggertype:"number"`
	// Initial is the state then: a formula of x, y and params, or one for each field. If it is left out, that state is inferred.
	Initial *Initial `json:"initial,omitempty" swaggertype:"string"`
	// InitialRate is its time derivative, for a second-order equation. If it is left out, that is inferred.
	InitialRate *Initial `json:"initial_rate,omitempty" swaggertype:"string"`
	// Reads gives a sensor a formula of params, inputs, the fields, and rate, acceleration, strain and flux.
	Reads map[string]string `json:"reads,omitempty"`
	// Inputs gives what comes after the table's inputs, or others, as [time, value] pairs by name.
	Inputs Series `json:"inputs,omitempty" swaggertype:"object"`
}

// tableRun is the tables of an experiment as one, with the domain of its physics.
type tableRun struct {
	domain *statfem.Domain
	// source is the first table's record, with the summary and the notes of all.
	source Dataset
	// table is nil if it was neither asked for nor needed.
	table *dataset.Table
}

// open checks an experiment with its physics, and writes the defaults into that. id is the spec's dataset.
func (e *Experiment) open(ctx context.Context, in *inputs, id string, physics *statfem.Physics, load bool) (r tableRun, err error) {
	if r.source, r.table, err = e.tables(ctx, in, id, load); err != nil {
		return r, err
	}
	experiment := statfem.Experiment{Initial: e.Initial, InitialRate: e.InitialRate, Reads: e.Reads}
	if experiment.Start, err = e.startTime(r.source); err != nil {
		return r, err
	}
	if r.table != nil {
		experiment.Inputs = logged(r.table)
	}
	if experiment.Inputs, err = e.Inputs.after(experiment.Inputs); err != nil {
		return r, err
	}
	if r.domain, err = in.domain(ctx, physics, experiment); err != nil {
		return r, err
	}
	if len(physics.Learn) > 0 && !e.Initial.Listed() && !e.InitialRate.Listed() { // the fit chooses, and state.json says what
		leaveMeshFree(physics, r.domain)
	}
	return r, e.Inputs.checkUsed(r.domain)
}

func (e *Experiment) tables(ctx context.Context, in *inputs, id string, load bool) (source Dataset, _ *dataset.Table, _ error) {
	ids := e.Datasets
	switch {
	case ids == nil:
		ids = []string{id}
	case id != "" || len(ids) == 0:
		return source, nil, fault.Invalid("datasets", "give either dataset, or a list of one or more in datasets")
	case len(ids) > MaxDatasets:
		return source, nil, fault.Limit("datasets", "there are %d, and the limit is %d", len(ids), MaxDatasets)
	}
	var tables []*dataset.Table
	var notes []string
	for i, id := range ids {
		field := "dataset"
		if e.Datasets != nil {
			field = fmt.Sprint("datasets.", i)
		}
		record, err := in.datasetInfo(ctx, field, id, dataset.KindTable)
		switch {
		case err != nil:
			return source, nil, err
		case slices.Contains(ids[:i], id):
			return source, nil, fault.Invalid(field, "is listed twice, which would count its readings twice")
		case i == 0:
			source = record
		}
		if len(ids) == 1 && !load && len(record.Table.Inputs) == 0 {
			return source, nil, nil
		}
		loaded, err := in.loadDataset(ctx, field, id, dataset.KindTable)
		if err != nil {
			return source, nil, err
		}
		if tables = append(tables, loaded.Table); len(ids) == 1 {
			return source, loaded.Table, nil
		}
		for _, note := range record.Notes {
			notes = append(notes, fmt.Sprintf("%s: %s", record.Name, note))
		}
	}
	table, err := dataset.Merge(tables)
	if err != nil {
		return source, nil, fault.Within("datasets", err)
	}
	source.Table, source.Notes = table.Summary(), notes
	return source, table, nil
}

func (e *Experiment) startTime(source Dataset) (start float64, err error) {
	timing := source.Table.Time
	if e.Start == nil {
		return timing.Start, nil
	}
	if start = e.Start.Number; e.Start.IsFormula() {
		if start, err = source.Table.Clock().ParseStamp(e.Start.Formula, source.Meta.Dates, timing.Start); err != nil {
			return 0, fault.Invalid("start", "%v", err)
		}
	}
	switch {
	case start > timing.Start:
		return 0, fault.Invalid("start", "%g is after the first row, at %g: to leave the earlier rows out, upload the table with meta.window", start, timing.Start)
	case !(timing.Start-start <= 1e9*cmp.Or(timing.End-timing.Start, math.Abs(timing.Start), 1)):
		return 0, fault.Invalid("start", "%g is too long before the first row, at %g", start, timing.Start)
	}
	return start, nil
}

// checkTimes refuses formulas that fail from the start to the end of a forecast.
func (r tableRun) checkTimes(steps int, dt float64) error {
	if !r.domain.Timed() {
		return nil
	}
	timing, times := r.source.Table.Time, []float64{r.domain.Experiment.Start}
	if r.table != nil {
		times = append(times, r.table.Times...)
	} else {
		rows := r.source.Table.Rows
		times = append(times, fit.Ahead([]float64{timing.Start}, rows-1, (timing.End-timing.Start)/float64(rows-1))...)
	}
	return r.domain.CheckTimes(append(times, fit.Ahead(times, steps, dt)...))
}

// giveReads gives the sensors their formulas. Of several with one name, each takes that of the name unless it has its own.
func (e *Experiment) giveReads(sensors []sensor.Sensor) error {
	used := map[string]bool{}
	for i := range sensors {
		s := &sensors[i]
		name := s.Name
		if cut := strings.LastIndex(name, "#"); e.Reads[name] == "" && cut > 0 && len(e.Datasets) > 1 {
			name = name[:cut]
		}
		if text := e.Reads[name]; text != "" {
			s.Formula, s.Quantity, s.Variable, used[name] = text, "", "", true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Reads)) {
		if !used[name] {
			return fault.Invalid("reads."+name, "there is no sensor of this name")
		}
	}
	return nil
}

// storedExperiment is what a twin needs of the experiment that its fit was of.
type storedExperiment struct {
	// Time is that of the last row.
	Time  float64           `json:"time"`
	Reads map[string]string `json:"reads,omitempty"`
	// Inputs run from the last row on.
	Inputs Series `json:"inputs,omitempty"`
}

func storeExperiment(d *statfem.Domain, last float64) *storedExperiment {
	stored := &storedExperiment{Time: last, Reads: d.Experiment.Reads, Inputs: Series{}}
	for _, in := range d.Experiment.Inputs {
		pairs := [][2]float64{{last, in.At(last)}}
		for i, time := range in.Times {
			if time > last {
				pairs = append(pairs, [2]float64{time, in.Values[i]})
			}
		}
		stored.Inputs[in.Name] = pairs
	}
	return stored
}

// experiment carries on from the last row. A nil one has nothing that follows the time.
func (s *storedExperiment) experiment() (e statfem.Experiment, err error) {
	if e.Checked = true; s != nil {
		e.Start, e.Reads = s.Time, s.Reads
		e.Inputs, err = s.Inputs.after(nil)
	}
	return e, err
}
