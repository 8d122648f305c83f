package sensor

import (
	"context"
	"errors"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Outage is how many usual gaps make one in which the logger was not running.
const Outage = 10

// anyTime is the prior of a field that may just have jumped. The Setting's Start would be too narrow, as it is fitted to the first row.
func (in *Instrument) anyTime(time float64) kalman.State {
	return kalman.State{Mean: in.System.PriorAt(time, nil, nil).Mean, Cov: in.System.JumpedCov(max(in.Rig.Breadth, in.Rig.Setting.Start.SD))}
}

// Afresh returns the prior at a time, with the field's variance multiplied. It keeps
// what an earlier belief knew of the errors that never change, unless that is absurd.
func (in *Instrument) Afresh(last kalman.State, time, widen float64) kalman.State {
	prior := in.anyTime(time)
	rank := prior.Cov.Rows
	prior.Cov.Slice(in.errorStates, rank, in.errorStates, rank).Scale(widen)
	var lasting []int
	state := 0
	for _, e := range in.Rig.Errors {
		if e.Kind == Jump || e.Kind != Drift && e.Kind != Tone && math.Abs(last.Mean[state]) < kalman.WildLevel*e.SD {
			lasting = append(lasting, state)
		}
		state += e.states()
	}
	for _, i := range lasting {
		prior.Mean[i] = last.Mean[i]
		for _, j := range lasting {
			prior.Cov.Set(i, j, last.Cov.At(i, j))
		}
	}
	return prior
}

// Stirred returns a belief with a share of the prior's variance added to the field's, as by a force that the equation lacks.
func (in *Instrument) Stirred(belief kalman.State, time, share float64) kalman.State {
	first, rank := in.errorStates, belief.Cov.Rows
	belief.Cov = belief.Cov.Clone()
	belief.Cov.Slice(first, rank, first, rank).AddScaled(share, in.anyTime(time).Cov.Slice(first, rank, first, rank))
	return belief
}

// Vagueness returns the function that gives a covariance's variance of the first field, summed over the vertices, against the prior's.
func (in *Instrument) Vagueness() (func(cov kalman.Matrix) float64, error) {
	vertices, err := in.System.Vertices()
	if err != nil {
		return nil, err
	}
	rank := in.System.Rank()
	c, gram := vertices.C.Slice(0, vertices.C.Rows, 0, rank), dense.New(rank, rank)
	dense.MulT(dense.Set, gram, c, c)
	prior := kernel.Dot(gram.Data, in.anyTime(in.System.Domain.Experiment.Start).Cov.Data)
	return func(cov kalman.Matrix) float64 { return kernel.Dot(gram.Data, cov.Packed().Data) / prior }, nil
}

// CannotCross reports whether a step failed because its equation blew up, and not because it was stopped or a formula was refused.
func CannotCross(ctx context.Context, err error) bool {
	_, refused := errors.AsType[*fault.Error](err)
	return err != nil && !refused && ctx.Err() == nil
}

// outages is nonlinear dynamics that starts again from the prior after an outage which it cannot cross.
// A step's Jacobian says nothing once the doubt that it spreads is as wide as the prior.
type outages struct {
	kalman.Dynamics
	in *Instrument
	// ends are the times of the first rows after them.
	ends map[float64]bool
}

// acrossOutages guards the gaps that are far longer than those to either side.
func (in *Instrument) acrossOutages(d kalman.Dynamics, times []float64) kalman.Dynamics {
	if d.Linear() || in.System.Rank() == 0 {
		return d
	}
	var gaps, ends []float64
	for i := 1; i < len(times); i++ {
		if times[i] > times[i-1] {
			gaps, ends = append(gaps, times[i]-times[i-1]), append(ends, times[i])
		}
	}
	guarded := outages{d, in, map[float64]bool{}}
	for i, gap := range gaps {
		if gap > Outage*min(gaps[max(i-1, 0)], gaps[min(i+1, len(gaps)-1)]) {
			guarded.ends[ends[i]] = true
		}
	}
	if len(guarded.ends) == 0 {
		return d
	}
	return guarded
}

func (o outages) Step(ctx context.Context, mean []float64, from, to float64) (kalman.Transition, error) {
	t, err := o.Dynamics.Step(ctx, mean, from, to)
	if !o.ends[to] || err != nil && !CannotCross(ctx, err) {
		return t, err
	}
	prior, errorStates := o.in.anyTime(to), o.in.errorStates
	rank := prior.Cov.Rows
	if err == nil {
		vagueness, err := o.in.Vagueness()
		if err != nil {
			return t, err
		}
		// A step is not told the covariance, so the field is taken to have been known to a hundredth of the prior.
		const known = 0.01
		spread := dense.New(rank, rank)
		t.F.Sandwich(spread, prior.Cov, dense.New(rank, rank), false)
		spread.Scale(known * known)
		if t.Q.AddTo(spread); vagueness(spread) < 1 {
			return t, nil
		}
	}
	keep := dense.New(rank, rank)
	for i := range errorStates {
		keep.Set(i, i, 1)
		prior.Cov.Set(i, i, 0)
	}
	copy(mean[errorStates:], prior.Mean[errorStates:])
	return kalman.Transition{F: dense.OneBlock(keep), Q: dense.OneBlock(prior.Cov)}, nil
}
