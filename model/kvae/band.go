package kvae

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// view is a space with the map from its state to the field at the vertices.
type view struct {
	*space
	field kalman.Readout
}

func (f *forecaster) view(ctx context.Context, t Tuning) (v view, err error) {
	if v.space, err = f.space(ctx, t, f.searchRank()); err != nil {
		return v, err
	}
	if v.system == nil {
		v.field = f.sites.atVertices(f.Domain, v.atSites, t)
	} else if v.field, err = v.system.Vertices(); err != nil {
		return v, err
	}
	// Shared gains hold a covariance for every row, which a long forecast cannot afford.
	if rank := v.blind.Prior.Cov.Rows + f.sites.count; len(f.out.Times)*rank*rank < 16<<20 {
		err = v.share(ctx, f.records)
	}
	return v, err
}

// clip fills in one clip's forecast. It returns the filter's own standard deviations, which it works out unless given them.
func (f *forecaster) clip(ctx context.Context, i int, sd dense.Matrix) (dense.Matrix, error) {
	r := f.records[i]
	var means []dense.Matrix
	var last kalman.State
	var err error
	if sd.Rows > 0 {
		means, err = f.best.means(ctx, r, f.best.field, f.best.atSites)
	} else {
		means, sd, last, err = f.track(ctx, r)
	}
	if err != nil {
		return sd, err
	}
	band := statfem.Band{Mean: means[0], SD: dense.New(sd.Rows, sd.Cols)}
	// A boundary that holds the field is known whatever the encoder reads.
	held := 1e-9 * f.bias
	for k, v := range sd.Data {
		if band.SD.Data[k] = v * v; v > held {
			band.SD.Data[k] += f.bias * f.bias
		}
	}
	var moves []dense.Matrix
	for _, v := range f.doubted {
		other, err := v.means(ctx, r, v.field)
		if err != nil {
			return sd, err
		}
		move := other[0]
		move.AddScaled(-1, band.Mean)
		for k, d := range move.Data {
			band.SD.Data[k] += d * d
		}
		moves = append(moves, move)
	}
	for k, variance := range band.SD.Data {
		band.SD.Data[k] = math.Sqrt(variance)
	}
	f.out.Field[i], f.out.atSites[i] = band, means[1]
	if i == f.Clip && f.Steps > 0 {
		err = f.drawFutures(ctx, last, moves)
	}
	return sd, err
}

// track smooths a record with its covariances. It returns the means at the vertices
// and at the sites, the vertices' standard deviations, and the belief from which the futures start.
func (f *forecaster) track(ctx context.Context, r record) (means []dense.Matrix, sd dense.Matrix, last kalman.State, err error) {
	rows, lastRow := r.readings.Rows, r.wantedRows[max(f.out.Observed-1, 0)]
	band, atSites := statfem.NewBand(rows, f.Domain.Outputs()), dense.New(rows, f.sites.count)
	_, err = kalman.Smooth(ctx, f.best.model(r), r.readings, kalman.Want{Cov: true, Visit: func(s kalman.Smoothed) {
		band.Read(s.Row, f.best.field, s.State, s.Scratch)
		f.best.atSites.Mean(atSites.Row(s.Row), s.Mean)
		if s.Row == lastRow {
			last = s.Clone()
		}
	}})
	return []dense.Matrix{r.wanted(band.Mean), r.wanted(atSites)}, r.wanted(band.SD), last, err
}

// drawFutures samples the state onward from a belief, and adds a draw of how far each doubt moves the field.
func (f *forecaster) drawFutures(ctx context.Context, last kalman.State, moves []dense.Matrix) error {
	first := max(f.out.Observed-1, 0)
	m := kalman.Model{Dynamics: f.best.blind.Dynamics, Times: f.out.Times[first:], Prior: last}
	f.out.Samples = make([]kalman.Matrix, f.Samples)
	return cores.Each(f.Samples, func(i int) error {
		random, path := randomFor(f.Seed, streamFutures, i), dense.New(len(m.Times), f.Domain.Outputs())
		f.out.Samples[i] = path
		err := kalman.Sample(ctx, m, random, func(row int, state []float64) { f.best.field.Mean(path.Row(row), state) })
		for _, move := range moves {
			path.AddScaled(random.NormFloat64(), move.Slice(first, move.Rows, 0, move.Cols))
		}
		return err
	})
}
