// Package twin keeps a fit up to date as readings arrive.
package twin

import (
	"context"
	"errors"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// SurpriseLevel is how many standard deviations a reading must lie from its forecast
// to be surprising. Under the model, one reading in sixteen thousand does.
const SurpriseLevel = 4

// Belief is what is known of the state at one time.
type Belief struct {
	Time float64
	kalman.State
}

// Twin follows a system as its readings arrive. It keeps no state of
// its own: each call takes a Belief, which it leaves unchanged.
type Twin struct {
	System   *statfem.System
	dynamics kalman.Dynamics
	// Sensors counts the readings in a row.
	Sensors int
	// observer shows the filter one row of readings.
	observer func(readings kalman.Matrix, rank int) (kalman.Observer, error)
}

// New returns the twin of a fitted instrument.
func New(in *sensor.Instrument) Twin {
	return Twin{in.System, in.Dynamics(), len(in.Rig.Sensors), func(readings kalman.Matrix, _ int) (kalman.Observer, error) {
		return in.Observer(sensor.NewClip([]float64{0}, readings, kalman.Matrix{}))
	}}
}

// Surprise is a reading far from what the earlier rows led the twin to expect.
type Surprise struct {
	Row, Sensor int
	// Expected and SD describe the forecast of the reading, its noise included.
	Expected, SD float64
}

// Observe takes in rows of readings, none before the belief's time, exactly as one filter over
// the whole record would. Surprising readings are taken in like the rest, and reported.
func (t Twin) Observe(ctx context.Context, belief Belief, times []float64, readings kalman.Matrix) (Belief, []Surprise, error) {
	var surprises []Surprise
	var scratch kalman.Matrix
	for row, time := range times {
		var err error
		if belief, err = t.Advance(ctx, belief, time); err != nil {
			return Belief{}, nil, err
		}
		observer, err := t.observer(readings.Slice(row, row+1, 0, readings.Cols), belief.Cov.Rows)
		if err != nil {
			return Belief{}, nil, err
		}
		filtered, err := kalman.Model{Dynamics: t.dynamics, Times: times[row : row+1], Prior: belief.State}.Filter(ctx, observer)
		if err != nil {
			return Belief{}, nil, err
		}
		var seen kalman.Observation
		observer.Observe(0, belief.Mean, &seen)
		variance := make([]float64, len(seen.Seen))
		kalman.Readout{C: seen.C}.Variance(variance, belief.Cov, &scratch)
		for i, sensor := range seen.Seen {
			if sd := math.Sqrt(variance[i] + seen.Noise[i]); math.Abs(seen.Miss[i]) > SurpriseLevel*sd {
				surprises = append(surprises, Surprise{row, sensor, readings.At(row, sensor) - seen.Miss[i], sd})
			}
		}
		belief.State = filtered.Last
	}
	return belief, surprises, nil
}

// Advance forecasts the belief to a time that is not earlier.
func (t Twin) Advance(ctx context.Context, belief Belief, time float64) (Belief, error) {
	if !(time >= belief.Time) {
		return Belief{}, fault.Invalid("", "time %v is in the past: the twin has reached %v, and keeps no earlier state", time, belief.Time)
	}
	if time == belief.Time {
		return belief, nil
	}
	later := Belief{Time: time}
	model := kalman.Model{Dynamics: t.dynamics, Times: []float64{belief.Time, time}, Prior: belief.State}
	err := kalman.Predict(ctx, model, func(row int, state kalman.State) {
		if row == 1 {
			later.State = state.Clone()
		}
	})
	if err == nil && !dense.Finite(later.Cov.Data) {
		err = errors.New("the uncertainty overflows over so long a gap")
	}
	return later, err
}

// Read returns a band of one row: what the probes read of a belief.
func (t Twin) Read(belief Belief, probes []statfem.Probe) (statfem.Band, error) {
	readout, err := t.System.Observe(probes)
	if err != nil {
		return statfem.Band{}, err
	}
	band := statfem.NewBand(1, readout.C.Rows)
	band.Read(0, readout, belief.State, new(kalman.Matrix))
	return band, nil
}
