package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// SettledError is the error of a simulation, over the size of the field's variation, at which its mesh is fine enough.
const SettledError = 1e-3

// Settle refines the mesh for as long as affordable allows, until a simulation of the Experiment through these times has settled.
// It returns that Domain with an estimate of its error, which is NaN if no finer mesh could be tried.
func (d *Domain) Settle(ctx context.Context, times []float64, affordable func(*Domain) bool) (*Domain, float64, error) {
	var probes []Probe
	for _, field := range d.Fields() {
		for _, vertex := range d.Mesh.Vertices {
			probes = append(probes, Probe{At: vertex, Variable: field})
		}
	}
	estimate, rough := math.NaN(), dense.Matrix{}
	for {
		fine, err := d.Refined()
		if err != nil || !affordable(fine) {
			return d, estimate, nil //nolint:nilerr // it is at a limit of size
		}
		if rough.Rows == 0 {
			// A mesh that is too coarse may break down where a finer one does not.
			if rough, err = d.sample(ctx, probes, times); err != nil {
				rough = dense.New(1, 1)
			}
		}
		better, err := fine.sample(ctx, probes, times)
		if err != nil {
			return nil, 0, err
		}
		// Halving the cells takes three quarters off the error.
		if estimate = change(rough, better, len(d.Fields())) / 3; 4*estimate <= SettledError {
			return d, 4 * estimate, nil
		} else if d, rough = fine, better; estimate <= SettledError {
			return d, estimate, nil
		}
	}
}

// sample is what some probes read of the Experiment, with no forcing, at up to 64 of the times after the first.
func (d *Domain) sample(ctx context.Context, probes []Probe, times []float64) (dense.Matrix, error) {
	system, err := d.System(ctx, Setting{Gap: times[1] - times[0]})
	if err != nil {
		return dense.Matrix{}, err
	}
	first, err := system.First(ctx, times[0])
	if err != nil {
		return dense.Matrix{}, err
	}
	readout, err := system.Observe(probes)
	if err != nil {
		return dense.Matrix{}, err
	}
	stride := 1 + (len(times)-2)/64
	values := dense.New((len(times)-1)/stride, len(probes))
	return values, kalman.Predict(ctx, kalman.Model{Dynamics: system, Times: times, Prior: first}, func(row int, state kalman.State) {
		if row > 0 && row%stride == 0 {
			readout.Mean(values.Row(row/stride-1), state.Mean)
		}
	})
}

// change is the largest, over the fields, of the distance between two samples against the variation of the second.
func change(rough, better dense.Matrix, fields int) (worst float64) {
	if rough.Cols != better.Cols {
		return 1
	}
	size := better.Cols / fields
	for field := range fields {
		before, after := rough.Slice(0, rough.Rows, field*size, (field+1)*size).Clone().Data, better.Slice(0, better.Rows, field*size, (field+1)*size).Clone().Data
		// A field that is constant but for rounding has settled.
		variation := math.Sqrt(float64(len(after))) * (stat.PopStdDev(after, nil) + 1e-6*max(slices.Max(after), -slices.Min(after)))
		if distance := floats.Distance(before, after, 2); distance != 0 {
			worst = max(worst, min(distance/variation, 1))
		}
	}
	return worst
}
