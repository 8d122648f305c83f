package fit

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Assimilated is a field inferred from one run of some sensors.
type Assimilated struct {
	*Result
	Evidence Evidence
	// Times are the record's, and then the forecast's.
	Times []float64
	// Field is at the mesh's vertices. Sensors is what each sensor would read without its noise, and is
	// empty for a long table (see IsLong). Both allow for the uncertainty of the learned parameters.
	Field, Sensors statfem.Band
	// Others is as Field, for each further field.
	Others []statfem.Band
	// Instrument holds every fitted number, and Last the belief after the last reading. A twin continues from them.
	Instrument *sensor.Instrument
	Last       kalman.State

	fit  *sensor.Fit
	rows int
	// For each reading. mean and sd are kept only for a long table, and openLoop only where something is learned.
	forecast, mean, sd, openLoop []float64
}

// IsLong reports whether a table has so many sensors, each with so few readings, that it is not worth a column for each.
func IsLong(sensors, rows, readings int) bool {
	const fewSensors, emptiest = 256, 8
	return sensors > fewSensors && float64(sensors)*float64(rows) > emptiest*float64(readings)
}

// Assimilate runs the pipeline on one clip of sensors' readings, then smooths the field and forecasts it at the times ahead.
func Assimilate(ctx context.Context, domain *statfem.Domain, model sensor.Model, ahead []float64) (*Assimilated, error) {
	if len(model.Clips) != 1 {
		return nil, errors.New("an assimilation takes one clip")
	}
	progress := func(string, float64) {}
	if model.Progress != nil {
		progress = model.Progress
	}
	const fitShare = 0.6
	model.Refine = true
	model.Progress = func(stage string, done float64) { progress(stage, fitShare*done) }
	result, err := run(ctx, domain, model, func() { progress("checking", fitShare) })
	if err != nil {
		return nil, err
	}
	progress("smoothing", 0.9)
	a := &Assimilated{Result: result, fit: result.Fitted.(*sensor.Fit), rows: len(model.Clips[0].Times)}
	filtered, err := a.track(ctx, model, ahead)
	if err != nil {
		return nil, err
	}
	if len(domain.Physics.Learn) > 0 {
		if a.openLoop, err = a.fit.OpenLoop(ctx); err != nil { // which the open-loop check has reported
			a.openLoop = nil
		}
	}
	a.weigh(model, filtered)
	if kept := a.Instrument.System.VarianceKept(); kept < 0.9 {
		a.note("the covariance keeps %.0f%% of the forcing's variance, and the bands allow for the rest by extrapolation", 100*kept)
	}
	a.Evidence.Notes = a.Report.Notes
	return a, ctx.Err()
}

func (a *Assimilated) note(format string, args ...any) {
	a.Report.Notes = append(a.Report.Notes, fmt.Sprintf(format, args...))
}

// forecaster notes what each reading was expected to be, from the earlier rows alone.
type forecaster struct {
	kalman.Observer
	a     *Assimilated
	shown []int
}

func (f forecaster) Observe(row int, mean []float64, o *kalman.Observation) {
	f.Observer.Observe(row, mean, o)
	if f.shown != nil {
		row = f.shown[row]
	}
	if row >= 0 && row < f.a.rows {
		for reading := range f.a.fit.Row(0, row) {
			f.a.forecast[reading.Index], _ = f.a.Instrument.Expect(reading.Sensor, mean)
		}
	}
}

// track makes the one full pass, which gives the bands and most of the evidence.
func (a *Assimilated) track(ctx context.Context, model sensor.Model, ahead []float64) (kalman.Filtered, error) {
	count := model.Clips[0].Readings()
	long := IsLong(len(model.Sensors), a.rows, count)
	if a.forecast = make([]float64, count); long {
		a.mean, a.sd = make([]float64, count), make([]float64, count)
	}
	var bent statfem.Band // what the sensors read, and its slope in the Readout, where the two differ
	tracked, err := a.Bands(ctx, func(ctx context.Context, values infer.Values) (space observe.StateSpace, err error) {
		in, err := a.fit.Instrument(ctx, values)
		if err == nil {
			space, err = a.fit.StateSpace(ctx, in, 0, ahead)
		}
		if err != nil {
			return space, err
		}
		if long {
			space.Readouts[1] = kalman.Readout{}
		}
		if a.Instrument == nil { // the first is at the peak
			a.Instrument, space.Observer = in, forecaster{space.Observer, a, space.Shown}
			if !long && !in.Linear() {
				bent = statfem.NewBand(a.rows+len(ahead), len(model.Sensors))
			}
		}
		return space, nil
	}, func(s kalman.Smoothed) {
		if s.Row == a.rows-1 { // no reading follows, so this is the filter's belief too
			a.Last = s.Clone()
		}
		for i := range bent.Mean.Cols {
			bent.Mean.Row(s.Row)[i], bent.SD.Row(s.Row)[i] = a.Instrument.Expect(i, s.Mean)
		}
		if long && s.Row < a.rows {
			a.readOneByOne(s)
		}
	})
	if err != nil {
		return kalman.Filtered{}, err
	}
	a.Times, a.Field, a.Report.Notes = tracked.Times, tracked.Bands[0], append(a.Report.Notes, tracked.Notes...)
	if a.Others = tracked.Bands[2:]; !long {
		a.Sensors = tracked.Bands[1]
	}
	for i, slope := range bent.SD.Data {
		a.Sensors.Mean.Data[i], a.Sensors.SD.Data[i] = bent.Mean.Data[i], slope*a.Sensors.SD.Data[i]
	}
	return tracked.Filtered, nil
}

func (a *Assimilated) readOneByOne(s kalman.Smoothed) {
	c := a.Instrument.Readout.C
	for reading := range a.fit.Row(0, s.Row) {
		sd := a.sd[reading.Index : reading.Index+1]
		kalman.Readout{C: c.Slice(reading.Sensor, reading.Sensor+1, 0, c.Cols)}.Variance(sd, s.Cov, s.Scratch)
		mean, slope := a.Instrument.Expect(reading.Sensor, s.Mean)
		a.mean[reading.Index], sd[0] = mean, slope*math.Sqrt(sd[0])
	}
}

// Reading is one reading, beside what the fit makes of it.
type Reading struct {
	sensor.Reading
	Row int
	// Mean is what the smoothed state gives, and SD the standard deviation of a reading about that, its noise included.
	Mean, SD float64
	// Forecast is from the earlier rows alone. OpenLoop is from the run with no forcing, or NaN if there was none.
	Forecast, OpenLoop float64
}

// Readings yields them all, in order of time.
func (a *Assimilated) Readings() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		for row := range a.rows {
			for reading := range a.fit.Row(0, row) {
				r := Reading{Reading: reading, Row: row, Forecast: a.forecast[reading.Index], OpenLoop: math.NaN()}
				if a.mean != nil {
					r.Mean, r.SD = a.mean[r.Index], a.sd[r.Index]
				} else {
					r.Mean, r.SD = a.Sensors.Mean.At(row, r.Sensor), a.Sensors.SD.At(row, r.Sensor)
				}
				noise := a.Instrument.Rig.Noise[r.Sensor]
				if r.SD = math.Sqrt(r.SD*r.SD + noise*noise*r.Variance); a.openLoop != nil {
					r.OpenLoop = a.openLoop[r.Index]
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}

// Ahead returns the times of a forecast of so many steps after the last of some times.
func Ahead(times []float64, steps int, gap float64) []float64 {
	ahead := slices.Repeat(times[len(times)-1:], steps)
	for step := range ahead {
		ahead[step] += float64(step+1) * gap
	}
	return ahead
}
