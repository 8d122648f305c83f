package statfem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// AssimilateOptions are the choices that an assimilation has besides its Physics.
type AssimilateOptions struct {
	// Holdout names sensors that are kept out of the fit, to be predicted by it.
	Holdout []string
	// Steps is the number of rows to forecast, DT apart. A zero DT is the record's usual gap.
	Steps int
	DT    float64
	// Offsets gives each sensor an offset, or none. If nil, the evidence decides whenever anything is fitted.
	Offsets *bool
	// Progress, if set, is told what is being done and the fraction of all that is finished. It may be called from several goroutines.
	Progress func(stage string, fraction float64)
}

// Assimilated is a field inferred from sensors.
type Assimilated struct {
	// Parameters has an entry for each learned parameter.
	Parameters map[string]Estimate
	Evidence   Evidence
	// Times are the record's, and then the forecast's.
	Times []float64
	// Field is at the mesh's vertices. Sensors is what each sensor would read without its noise.
	// Both allow for the uncertainty of the learned parameters.
	Field, Sensors Band
	// Rig holds every fitted number, and Last the belief after the last reading. A Twin continues from them.
	Rig  Rig
	Last Belief
	// System is the Rig's.
	System *System
}

// assimilation is one run of Assimilate. Its Record is what the fit may see.
type assimilation struct {
	Record
	whole   Record // with the held-out and stuck readings
	steady  Record // with its times as the fit takes them
	domain  *Domain
	options AssimilateOptions
	used    []int // the sensors that have readings to fit
	surveys []survey
	gap     float64
	work    workload
	notes   []string
}

// Assimilate fits the Physics' learned parameters and the noise levels that it leaves out to a
// record, then smooths the field, forecasts it, and gathers the evidence for trusting the result.
func (d *Domain) Assimilate(ctx context.Context, record Record, options AssimilateOptions) (*Assimilated, error) {
	if err := d.CheckSensors(record.Sensors, options.Holdout); err != nil {
		return nil, err
	}
	if record.Readings.Rows != len(record.Times) || record.Readings.Cols != len(record.Sensors) || len(record.Times) == 0 || !slices.IsSorted(record.Times) {
		return nil, fault.Invalid("dataset", "a record needs times in order, each with one reading for each sensor")
	}
	a := &assimilation{whole: record, domain: d, options: options, gap: stats.UsualGap(stats.Gaps(record.Times))}
	padded, err := a.prepare()
	if err != nil {
		return nil, err
	}
	best := fitted{tuning: a.firstTuning()}
	if len(best.knobs) > 0 {
		if best, err = a.calibrate(ctx, best.tuning); err != nil {
			return nil, err
		}
	}
	refits, err := a.leaveOut(ctx, best)
	if err != nil {
		return nil, err
	}
	a.report("smoothing", 0.9)
	result, err := a.smooth(ctx, best.rig, padded)
	if err != nil {
		return nil, err
	}
	result.Evidence.LeaveOneOut = refits
	if len(d.Physics.Learn) > 0 {
		best.fit.allowFor(result.Evidence.Autocorrelation)
		if result.Evidence.OtherMesh, err = a.changeMesh(ctx, best); err != nil {
			return nil, err
		}
		for j, k := range best.knobs[:len(d.Physics.Learn)] {
			result.Parameters[k.Name] = best.fit.Estimates[j]
		}
		if err := a.addParameterSpread(ctx, best, padded, result); err != nil {
			return nil, err
		}
	}
	a.judge(result)
	a.checkFollowed(ctx, result)
	a.caution(result)
	for _, band := range []Band{result.Field, result.Sensors} {
		if !dense.Finite(band.Mean.Data) || !dense.Finite(band.SD.Data) {
			return nil, errors.New("the field is not finite: the equation blows up with these parameters")
		}
	}
	return result, ctx.Err()
}

func (a *assimilation) report(stage string, fraction float64) {
	if a.options.Progress != nil {
		a.options.Progress(stage, fraction)
	}
}

func (a *assimilation) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

// prepare hides what the fit must not see, and returns that record with empty rows for the forecast.
func (a *assimilation) prepare() (Record, error) {
	rows, sensors := len(a.whole.Times), len(a.whole.Sensors)
	padded := Record{a.whole.Sensors, slices.Clone(a.whole.Times), kalman.NewMatrix(rows+a.options.Steps, sensors)}
	for step := range a.options.Steps {
		padded.Times = append(padded.Times, a.whole.Times[rows-1]+float64(step+1)*cmp.Or(a.options.DT, a.gap))
	}
	padded.Readings.Fill(math.NaN())
	a.Record = padded.rows(0, rows)
	a.Readings.CopyFrom(a.whole.Readings)
	for _, name := range a.options.Holdout {
		i := sensorIndex(a.Sensors, name)
		a.Readings.Slice(0, rows, i, i+1).Fill(math.NaN())
	}
	for i, count := range dropStuck(a.Record, a.domain.Drivers) {
		if count > 0 {
			a.note("sensor %q was stuck at one value while the others moved, so %d of its readings were left out", a.Sensors[i].Name, count)
		}
		a.surveys = append(a.surveys, surveySensor(a.Record, i))
		if s := a.surveys[i]; !(s.scatter+s.mean*s.mean < 1e200) {
			return Record{}, fault.Invalid("dataset", "sensor %q has readings too large to compute with", a.Sensors[i].Name)
		} else if s.count > 0 {
			a.used = append(a.used, i)
		} else if slices.Contains(a.domain.Drivers, a.Sensors[i].Name) {
			return Record{}, fault.Invalid("dataset", "sensor %q drives a boundary but has no readings", a.Sensors[i].Name)
		}
	}
	if len(a.used) == 0 {
		return Record{}, fault.Invalid("dataset", "the sensors that are not held out have no readings")
	}
	return padded, nil
}

// smooth makes the one full pass, which gives the bands and most of the evidence.
func (a *assimilation) smooth(ctx context.Context, rig Rig, padded Record) (*Assimilated, error) {
	model, system, err := rig.Model(ctx, a.domain, padded.Times)
	if err != nil {
		return nil, err
	}
	vertices, err := system.Vertices()
	if err != nil {
		return nil, err
	}
	rows := len(padded.Times)
	result := &Assimilated{
		Parameters: map[string]Estimate{}, Times: padded.Times, Rig: rig, System: system,
		Field: NewBand(rows, a.domain.Outputs()), Sensors: NewBand(rows, len(a.Sensors)),
	}
	last := len(a.Times) - 1
	want := kalman.Want{Cov: true, Forecast: kalman.NewMatrix(rows, len(a.Sensors))}
	want.Visit = func(s kalman.Smoothed) {
		result.Field.Read(s.Row, vertices, s.State, s.Scratch)
		result.Sensors.Read(s.Row, model.Sensors.Readout, s.State, s.Scratch)
		if s.Row == last { // no reading follows, so this is the filter's belief too
			result.Last = Belief{Time: a.Times[last], State: s.Clone()}
		}
	}
	filtered, err := kalman.Smooth(ctx, model, padded.Readings, want)
	if err != nil {
		return nil, err
	}
	result.Evidence = a.weigh(rig, result.Last.State, filtered, want.Forecast)
	return result, nil
}

// addParameterSpread widens the bands by how far their means move when the
// learned parameters move by one standard deviation, in each independent direction.
func (a *assimilation) addParameterSpread(ctx context.Context, best fitted, padded Record, result *Assimilated) error {
	for _, values := range best.fit.deviations(len(a.domain.Physics.Learn)) {
		model, system, err := best.at(values).Model(ctx, a.domain, padded.Times)
		if err != nil {
			continue
		}
		vertices, err := system.Vertices()
		if err != nil {
			return err
		}
		widen := func(band Band, readout kalman.Readout, s kalman.Smoothed) {
			s.Scratch.Resize(1, band.Mean.Cols)
			moved, mean, sd := s.Scratch.Row(0), band.Mean.Row(s.Row), band.SD.Row(s.Row)
			readout.Mean(moved, s.Mean)
			for i := range sd {
				sd[i] = math.Sqrt(sd[i]*sd[i] + (moved[i]-mean[i])*(moved[i]-mean[i]))
			}
		}
		_, err = kalman.Smooth(ctx, model, padded.Readings, kalman.Want{Visit: func(s kalman.Smoothed) {
			widen(result.Field, vertices, s)
			widen(result.Sensors, model.Sensors.Readout, s)
		}})
		if err != nil && ctx.Err() == nil {
			a.note("the bands leave out part of the parameters' uncertainty, as the model fails within it: %v", err)
		}
	}
	return ctx.Err()
}
