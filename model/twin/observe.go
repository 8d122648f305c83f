package twin

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// SurpriseLevel is how many standard deviations a reading must lie from its forecast
// to be surprising. Under the model, one reading in sixteen thousand does.
const SurpriseLevel = 4

// Row is what was read at one time.
type Row struct {
	Time float64
	// Readings are finite, and no two have one sensor.
	Readings []Reading
	// Afresh says that the field is known to have jumped since the last row.
	Afresh bool
	// Trusted readings are all believed.
	Trusted bool
}

// Reading is one sensor's. Variance is that of its noise against the sensor's usual one, and so mostly 1.
type Reading struct {
	Sensor          int
	Value, Variance float64
}

// Surprise is a reading that is far from what the earlier rows led the twin to expect, or that it did not believe.
type Surprise struct {
	Row int
	Reading
	// Expected and SD describe the forecast of the reading, its noise included, in the rig's units.
	Expected, SD float64
	SetAside     bool
}

// Cause is why a twin started again from its prior.
type Cause int

// The causes.
const (
	// Gap is one across which the equation says nothing.
	Gap Cause = iota + 1
	// Change is one that the readings confirmed.
	Change
	// Event is a row marked Afresh.
	Event
)

// Restart is a row at which the twin gave up its account of the field for a new one.
type Restart struct {
	Row   int
	Cause Cause
}

// Report is what was remarkable in some rows.
type Report struct {
	Surprises []Surprise
	Restarts  []Restart
}

// Observe takes in rows, in order of time and none before the belief's. While it believes them, it is exactly one filter over the whole record.
func (t Twin) Observe(ctx context.Context, b Belief, rows []Row) (Belief, Report, error) {
	var report Report
	for i, row := range rows {
		if b.Mean != nil && !(row.Time >= b.Time) {
			return Belief{}, Report{}, inThePast(row.Time, b.Time)
		}
		s := step{Twin: t, last: b, Row: row}
		var err error
		if b, err = s.take(ctx); err != nil {
			return Belief{}, Report{}, err
		}
		for _, surprise := range s.surprises {
			surprise.Row = i
			report.Surprises = append(report.Surprises, surprise)
		}
		if s.cause != 0 {
			report.Restarts = append(report.Restarts, Restart{i, s.cause})
		}
	}
	return b, report, nil
}

// step is the work on one row.
type step struct {
	Twin
	Row
	last Belief
	// outage says that the row comes after a gap in which anything may have happened.
	outage bool

	cause     Cause
	surprises []Surprise
}

func (s *step) take(ctx context.Context) (Belief, error) {
	all := s.Readings
	if !s.Trusted {
		s.Readings = slices.DeleteFunc(slices.Clone(all), func(r Reading) bool { return math.Abs(r.Value) >= sensor.Overload })
	}
	own, err := s.carryOn(ctx)
	if err != nil {
		return Belief{}, err
	}
	lead, rivals, err := s.contest(ctx, own)
	if err != nil {
		return Belief{}, err
	}
	next := Belief{Time: s.Time, Pace: s.pace(), Account: lead.Account, Rivals: rivals}
	if next.Doubts, err = s.moveDoubts(ctx, lead); err != nil {
		return Belief{}, err
	}
	return next, s.noteSurprises(own.expected, all, lead.believed)
}

// pace follows the gaps, but no faster than by doubling, so that one outage or one stray row does not set it.
func (s *step) pace() float64 {
	gap, pace := s.Time-s.last.Time, s.last.Pace
	switch {
	case s.last.Mean == nil || gap == 0:
		return pace
	case pace == 0:
		return gap
	}
	return min(max(gap, pace/2), 2*pace)
}

// carryOn takes the row into the twin's own account, or into the prior if that cannot reach it.
func (s *step) carryOn(ctx context.Context) (claim, error) {
	if s.last.Mean != nil && !s.Afresh {
		s.outage = s.last.Pace > 0 && s.Time-s.last.Time > sensor.Outage*s.last.Pace
		if own, reached, err := s.extend(ctx, s.last.Account); reached || err != nil {
			return own, err
		}
		s.cause = Gap
	} else if s.last.Mean != nil {
		s.cause = Event
	}
	s.outage, s.last.Rivals = true, nil
	if s.last.Mean == nil {
		return s.begin(ctx, Account{State: s.best.instrument.System.PriorAt(s.Time, nil, nil)})
	}
	return s.begin(ctx, Account{State: s.best.instrument.Afresh(s.last.State, s.Time, 1), Faults: s.last.Faults})
}

const (
	// longestGap is the most usual gaps that a nonlinear equation is stepped across, which bounds the work of a row.
	longestGap = 1000
	// vaguestLinear is the growth in variance past which an update would cancel half of its digits.
	vaguestLinear = 1e8
)

// cross carries a state to the row. It is not reached if the equation blows up, or the state is then known less well than it can be updated.
// For a nonlinear equation that is once its doubt has outgrown the prior's, as a Jacobian says nothing of so wide a spread.
func (s *step) cross(ctx context.Context, v *view, state kalman.State) (later kalman.State, reached bool, err error) {
	linear := v.dynamics.Linear()
	if !linear && s.last.Pace > 0 && s.Time-s.last.Time > longestGap*s.last.Pace {
		return later, false, nil
	}
	if later, err = v.predict(ctx, state, s.last.Time, s.Time); sensor.CannotCross(ctx, err) {
		return later, false, nil
	} else if err != nil {
		return later, false, err
	}
	limit := max(1, 2*v.vagueness(state.Cov))
	if linear {
		limit *= vaguestLinear
	}
	return later, !(v.vagueness(later.Cov) > limit), nil
}

// moveDoubts has each doubt believe the readings that the lead did. Where that is a new account, or was stirred, they start from it.
func (s *step) moveDoubts(ctx context.Context, lead claim) (states []kalman.State, err error) {
	for i, v := range s.doubts {
		var state kalman.State
		reached := false
		if s.cause == 0 && !lead.stirred && s.last.Mean != nil {
			if state, reached, err = s.cross(ctx, v, s.doubted(s.last, i)); err != nil {
				return nil, err
			}
		}
		if !reached && s.last.Mean == nil {
			state = v.instrument.System.PriorAt(s.Time, nil, nil)
		} else if !reached {
			state = s.doubted(Belief{Time: s.Time, Account: Account{State: lead.before}}, i)
		}
		u, err := v.update(ctx, state, lead.believed, math.Inf(1))
		if err != nil {
			return nil, err
		}
		states = append(states, u.after)
	}
	return states, nil
}

// noteSurprises sets all the readings against what was expected. Those that were believed are in the same order.
func (s *step) noteSurprises(expected kalman.State, all, believed []Reading) error {
	forecasts, err := s.best.forecasts(expected, all)
	for i, f := range forecasts {
		aside := len(believed) == 0 || believed[0].Sensor != all[i].Sensor
		if !aside {
			believed = believed[1:]
		}
		if aside || f.size() > SurpriseLevel {
			value, slope := s.best.instrument.Expect(all[i].Sensor, expected.Mean)
			s.surprises = append(s.surprises, Surprise{Reading: all[i], Expected: value, SD: math.Abs(slope) * f.sd, SetAside: aside})
		}
	}
	return err
}
