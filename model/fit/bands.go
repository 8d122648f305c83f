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

	// own are the bands' standard deviations before they were widened.
	own []kalman.Matrix
}

// Bands is Track at the fit's peak, with the uncertainty of every learned parameter, whether determined or not.
func (r *Result) Bands(ctx context.Context, build observe.StateSpaces, visit func(kalman.Smoothed)) (Tracked, error) {
	return Track(ctx, build, r.Posterior.Values(), r.Posterior.Deviations(r.Domain.Physics.Learn), visit)
}

// Track smooths and forecasts a record at some values, and widens its bands by how far their means move at each of the
// deviations, which are as Posterior.Deviations gives them. visit, if not nil, is shown the states at the values themselves.
func Track(ctx context.Context, build observe.StateSpaces, values infer.Values, deviations []infer.Values, visit func(kalman.Smoothed)) (Tracked, error) {
	return track(ctx, build, values, deviations, visit, nil)
}

// Again is Track for another record whose covariances are the same, as they are under linear dynamics if it was read
// at the same times and places. It costs only the means, and visit is shown no covariance.
func (t Tracked) Again(ctx context.Context, build observe.StateSpaces, values infer.Values, deviations []infer.Values, visit func(kalman.Smoothed)) (Tracked, error) {
	return track(ctx, build, values, deviations, visit, t.own)
}

func track(ctx context.Context, build observe.StateSpaces, values infer.Values, deviations []infer.Values, visit func(kalman.Smoothed), known []kalman.Matrix) (Tracked, error) {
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
	t.Filtered, err = space.Smooth(ctx, kalman.Want{Cov: known == nil, Visit: func(s kalman.Smoothed) {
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
	for i, band := range t.Bands {
		if known != nil {
			band.SD.CopyFrom(known[i])
		} else if t.own = append(t.own, band.SD); len(deviations) > 0 {
			t.own[i] = band.SD.Clone()
		}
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

func (t Tracked) widen(ctx context.Context, build observe.StateSpaces, values infer.Values) error {
	space, err := build(ctx, values)
	if err != nil {
		return err
	}
	_, err = space.Smooth(ctx, kalman.Want{Brief: true, Visit: func(s kalman.Smoothed) {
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
