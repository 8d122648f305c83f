package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Tracked is a record, smoothed and forecast.
type Tracked struct {
	Times []float64
	// Bands has one for each of the state space's readouts.
	Bands    []statfem.Band
	Filtered kalman.Filtered
	// Notes says what the bands leave out, if anything.
	Notes []string
}

// Bands is Track at the fit's peak, with the uncertainty of every learned parameter, whether determined or not.
func (r *Result) Bands(ctx context.Context, build observe.StateSpaces, visit func(kalman.Smoothed)) (Tracked, error) {
	return Track(ctx, build, r.Posterior.Values(), r.Posterior.Deviations(r.Domain.Physics.Learn), visit)
}

// Track smooths and forecasts a record at some values, and widens its bands by how far their means move at each of the
// deviations, which are as Posterior.Deviations gives them. visit, if not nil, is shown the states at the values themselves.
func Track(ctx context.Context, build observe.StateSpaces, values infer.Values, deviations []infer.Values, visit func(kalman.Smoothed)) (Tracked, error) {
	space, err := build(ctx, values)
	if err != nil {
		return Tracked{}, err
	}
	var t Tracked
	for row, time := range space.Model.Times {
		if space.Shown == nil || space.Shown[row] >= 0 {
			t.Times = append(t.Times, time)
		}
	}
	for _, readout := range space.Readouts {
		t.Bands = append(t.Bands, statfem.NewBand(len(t.Times), readout.C.Rows))
	}
	t.Filtered, err = smooth(ctx, space, kalman.Want{Cov: true, Visit: func(s kalman.Smoothed) {
		for i, readout := range space.Readouts {
			t.Bands[i].Read(s.Row, readout, s.State, s.Scratch)
		}
		if visit != nil {
			visit(s)
		}
	}})
	if err != nil {
		return Tracked{}, err
	}
	for _, moved := range deviations {
		if err := t.widen(ctx, build, moved); err != nil && t.Notes == nil {
			t.Notes = []string{fmt.Sprintf("the bands leave out part of the parameters' uncertainty, as the model fails within it: %v", err)}
		}
	}
	for _, band := range t.Bands {
		if !dense.Finite(band.Mean.Data) || !dense.Finite(band.SD.Data) {
			return Tracked{}, errors.New("the field is not finite: the equation blows up with these parameters")
		}
	}
	return t, ctx.Err()
}

// smooth visits the rows that are shown, under their numbers in the bands.
func smooth(ctx context.Context, space observe.StateSpace, want kalman.Want) (kalman.Filtered, error) {
	if visit := want.Visit; space.Shown != nil {
		want.Visit = func(s kalman.Smoothed) {
			if s.Row = space.Shown[s.Row]; s.Row >= 0 {
				visit(s)
			}
		}
	}
	return space.Model.Smooth(ctx, space.Observer, want)
}

func (t Tracked) widen(ctx context.Context, build observe.StateSpaces, values infer.Values) error {
	space, err := build(ctx, values)
	if err != nil {
		return err
	}
	_, err = smooth(ctx, space, kalman.Want{Brief: true, Visit: func(s kalman.Smoothed) {
		for i, band := range t.Bands {
			s.Scratch.Resize(1, band.Mean.Cols)
			moved, mean, sd := s.Scratch.Row(0), band.Mean.Row(s.Row), band.SD.Row(s.Row)
			space.Readouts[i].Mean(moved, s.Mean)
			for k := range sd {
				sd[k] = math.Sqrt(sd[k]*sd[k] + (moved[k]-mean[k])*(moved[k]-mean[k]))
			}
		}
	}})
	return err
}
