// Package twin keeps a fit up to date as readings arrive.
//
// It is the fit's filter, carried on. A reading that neither the belief nor its row's other readings bear out is set aside. As the
// field may truly have changed instead, a rival account then starts afresh from the prior, and takes over if later rows favour it.
package twin

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Fit is a fitted rig.
type Fit struct {
	Rig sensor.Rig
	// Convert, if not nil, turns a reading as it is given into that of the rig's sensor.
	Convert func(value, variance float64) (reading, relativeVariance float64)
}

// Twin follows a system as its readings arrive. It keeps no state of
// its own: each call takes a Belief, which it leaves unchanged.
type Twin struct {
	// Domain is that of the user's physics.
	Domain *statfem.Domain

	best   *view
	doubts []*view
}

// view is a Fit, assembled.
type view struct {
	Fit
	instrument *sensor.Instrument
	dynamics   kalman.Dynamics
	vagueness  func(cov kalman.Matrix) float64
}

// New returns the twin of the best fit. The doubts are one standard deviation from it, in independent directions.
func New(ctx context.Context, d *statfem.Domain, best Fit, doubts []Fit) (Twin, error) {
	var views []*view
	for _, fit := range slices.Concat([]Fit{best}, doubts) {
		instrument, err := fit.Rig.Instrument(ctx, d)
		if err != nil {
			return Twin{}, err
		}
		vagueness, err := instrument.Vagueness()
		if err != nil {
			return Twin{}, err
		}
		views = append(views, &view{fit, instrument, instrument.Dynamics(), vagueness})
	}
	return Twin{d, views[0], views[1:]}, nil
}

// WithInputs returns the same twin with another history for each input. It takes the same beliefs.
func (t Twin) WithInputs(ctx context.Context, inputs []statfem.Input) (Twin, error) {
	d, err := t.Domain.WithInputs(inputs)
	if err != nil {
		return Twin{}, err
	}
	var doubts []Fit
	for _, v := range t.doubts {
		doubts = append(doubts, v.Fit)
	}
	return New(ctx, d, t.best.Fit, doubts)
}

// Belief is what is known at one time. The zero value knows nothing, and starts from the prior at its first row.
type Belief struct {
	Time float64
	// Pace is the usual gap between rows, or zero if that is not known yet.
	Pace float64
	// Account is what the twin believes, and Rivals are what it may come to believe.
	Account
	Rivals []Account
	// Doubts has the state under each of the twin's doubts. One that is missing starts from the Account's.
	Doubts []kalman.State
}

// Check refuses a belief that is not of this twin's equation and mesh.
func (t Twin) Check(b Belief) error {
	if !t.best.takes(b.State) || slices.ContainsFunc(b.Rivals, func(a Account) bool { return !t.best.takes(a.State) }) {
		return errors.New("the state does not fit its equation")
	}
	return nil
}

func (v *view) takes(s kalman.State) bool {
	return len(s.Mean) == v.instrument.System.Size() && s.Cov.Rows == v.instrument.System.Rank()
}

// doubted returns a belief's state under a doubt. If it has none, that is the best one, or failing that the prior.
func (t Twin) doubted(b Belief, doubt int) kalman.State {
	switch v := t.doubts[doubt]; {
	case doubt < len(b.Doubts) && v.takes(b.Doubts[doubt]):
		return b.Doubts[doubt]
	case v.takes(b.State):
		return b.State
	default:
		return v.instrument.System.PriorAt(b.Time, nil, nil)
	}
}

// Advance forecasts the belief to a time that is not earlier.
func (t Twin) Advance(ctx context.Context, b Belief, time float64) (Belief, error) {
	if !(time >= b.Time) {
		return Belief{}, inThePast(time, b.Time)
	}
	state, err := t.best.predict(ctx, b.State, b.Time, time)
	later := Belief{Time: time, Pace: b.Pace, Account: Account{State: state}}
	for i := 0; err == nil && i < len(t.doubts); i++ {
		state, err = t.doubts[i].predict(ctx, t.doubted(b, i), b.Time, time)
		later.Doubts = append(later.Doubts, state)
	}
	if contender, found := b.contender(); found && err == nil {
		contender.State, err = t.best.predict(ctx, contender.State, b.Time, time)
		later.Rivals = []Account{contender}
	}
	return later, err
}

func (b Belief) contender() (Account, bool) {
	if i := slices.IndexFunc(b.Rivals, func(a Account) bool { return a.Contends }); i >= 0 {
		return b.Rivals[i], true
	}
	return Account{}, false
}

func inThePast(time, reached float64) error {
	return fault.Invalid("", "time %v is in the past: the twin has reached %v, and keeps no earlier state", time, reached)
}

func (v *view) predict(ctx context.Context, state kalman.State, from, to float64) (later kalman.State, err error) {
	if from == to {
		return state, nil
	}
	err = kalman.Predict(ctx, kalman.Model{Dynamics: v.dynamics, Times: []float64{from, to}, Prior: state}, func(row int, s kalman.State) {
		if row == 1 {
			later = s.Clone()
		}
	})
	if err == nil && !dense.Finite(later.Cov.Data) {
		err = errors.New("the uncertainty overflows over so long a gap")
	}
	return later, err
}

// Read returns a band of one row: what a readout, such as System.Vertices, gives of a belief.
// As a fit's bands do, it allows for how far each doubt moves the mean, and for a rival that contends.
func (t Twin) Read(b Belief, readoutOf func(*statfem.System) (kalman.Readout, error)) (statfem.Band, error) {
	readout, err := readoutOf(t.best.instrument.System)
	if err != nil {
		return statfem.Band{}, err
	}
	band, moved := statfem.NewBand(1, readout.C.Rows), make([]float64, readout.C.Rows)
	band.Read(0, readout, b.State, new(kalman.Matrix))
	widen := func(other kalman.State) {
		readout.Mean(moved, other.Mean)
		for k, mean := range band.Mean.Data {
			band.SD.Data[k] = math.Hypot(band.SD.Data[k], moved[k]-mean)
		}
	}
	if contender, found := b.contender(); found {
		widen(contender.State)
	}
	for i, v := range t.doubts {
		if readout, err = readoutOf(v.instrument.System); err != nil {
			return statfem.Band{}, err
		}
		widen(t.doubted(b, i))
	}
	if !dense.Finite(band.Mean.Data) || !dense.Finite(band.SD.Data) {
		return statfem.Band{}, fault.Invalid("", "what is asked for is not finite in this state")
	}
	return band, nil
}
