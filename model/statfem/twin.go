package statfem

import (
	"context"
	"errors"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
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
	System  *System
	Sensors kalman.Sensors
}

// Twin returns the twin of a fitted rig.
func (r Rig) Twin(ctx context.Context, d *Domain) (Twin, error) {
	model, system, err := r.Model(ctx, d, nil)
	return Twin{system, model.Sensors}, err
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
	forecast := NewBand(1, readings.Cols)
	for row, time := range times {
		var err error
		if belief, err = t.Advance(ctx, belief, time); err != nil {
			return Belief{}, nil, err
		}
		model := kalman.Model{Dynamics: t.System, Times: times[row : row+1], Prior: belief.State, Sensors: t.Sensors}
		filtered, err := kalman.Filter(ctx, model, readings.Slice(row, row+1, 0, readings.Cols))
		if err != nil {
			return Belief{}, nil, err
		}
		forecast.Read(0, t.Sensors.Readout, belief.State, &scratch)
		for sensor, v := range readings.Row(row) {
			expected, sd := forecast.Mean.At(0, sensor), math.Hypot(forecast.SD.At(0, sensor), math.Sqrt(t.Sensors.Noise[sensor]))
			if math.Abs(v-expected) > SurpriseLevel*sd {
				surprises = append(surprises, Surprise{row, sensor, expected, sd})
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
	model := kalman.Model{Dynamics: t.System, Times: []float64{belief.Time, time}, Prior: belief.State}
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
func (t Twin) Read(belief Belief, probes []Probe) (Band, error) {
	readout, err := t.System.Observe(probes)
	if err != nil {
		return Band{}, err
	}
	band := NewBand(1, readout.C.Rows)
	band.Read(0, readout, belief.State, new(kalman.Matrix))
	return band, nil
}
