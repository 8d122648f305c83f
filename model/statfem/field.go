package statfem

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Band is some values through time, a row for each time, with their standard deviations.
type Band struct{ Mean, SD kalman.Matrix }

// NewBand returns a band of zeros.
func NewBand(rows, values int) Band { return Band{dense.New(rows, values), dense.New(rows, values)} }

// Read fills one row from a belief. scratch is reused between calls.
func (b Band) Read(row int, readout kalman.Readout, state kalman.State, scratch *kalman.Matrix) {
	readout = readout.At(state.Mean)
	readout.Mean(b.Mean.Row(row), state.Mean)
	if state.Cov.Rows == 0 {
		return
	}
	sd := b.SD.Row(row)
	readout.Variance(sd, state.Cov, scratch)
	for i, variance := range sd {
		sd[i] = math.Sqrt(variance)
	}
}

// Simulate solves the equation from a known first state, given as the problem's unknowns; rate may be nil.
// The band is at the vertices, and has the spread that the Physics' noise.process gives, if any.
// progress, if not nil, is told of each row that is done.
func (d *Domain) Simulate(ctx context.Context, initial, rate, times []float64, progress func(row int)) (Band, *System, error) {
	bands, system, err := d.simulate(ctx, initial, rate, times, progress)
	if err != nil {
		return Band{}, nil, err
	}
	return bands[0], system, nil
}

// SimulateFields is Simulate from the Experiment's first state, with a band for each field.
func (d *Domain) SimulateFields(ctx context.Context, times []float64, progress func(row int)) ([]Band, *System, error) {
	initial, rate, err := d.FirstState(d.Experiment.Initial, d.Experiment.InitialRate, nil)
	if err != nil {
		return nil, nil, err
	}
	return d.simulate(ctx, initial, rate, times, progress)
}

func (d *Domain) simulate(ctx context.Context, initial, rate, times []float64, progress func(row int)) ([]Band, *System, error) {
	setting := Setting{Length: d.DefaultLength()}
	if len(times) > 1 {
		setting.Gap = times[1] - times[0]
	}
	if noise := d.Physics.Noise; noise.Process != nil {
		setting.Process = *noise.Process
		if noise.Length != nil {
			setting.Length = *noise.Length
		}
	}
	system, err := d.System(ctx, setting)
	if err != nil {
		return nil, nil, err
	}
	vertices, err := system.AllVertices()
	if err != nil {
		return nil, nil, err
	}
	bands := make([]Band, len(vertices))
	for i := range bands {
		bands[i] = NewBand(len(times), d.Outputs())
	}
	var scratch kalman.Matrix
	m := kalman.Model{Dynamics: system, Times: times, Prior: system.PriorAt(times[0], initial, rate)}
	return bands, system, kalman.Predict(ctx, m, func(row int, state kalman.State) {
		for i, band := range bands {
			band.Read(row, vertices[i], state, &scratch)
		}
		if progress != nil {
			progress(row)
		}
	})
}
