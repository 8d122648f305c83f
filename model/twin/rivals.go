package twin

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Account is one history of when the field jumped and which readings were faults, with the state that follows from it.
type Account struct {
	kalman.State
	// Cost is minus its log probability, less that of the twin's own account.
	Cost float64
	// Leeway, if above 1, is how many times further than usual a reading may miss, as the last ones did. Where the model fits badly, no one reading is to blame.
	Leeway float64
	// Faults has the last reading of each sensor whose last was set aside.
	Faults map[int]float64
	// Life is for how many more quiet rows a rival is kept.
	Life int
	// Contends marks a rival that foretold the last row better than the twin did, but has yet to make up its cost.
	Contends bool
}

// claim is an account after a row.
type claim struct {
	Account
	before kalman.State
	// believed and wild divide the row's readings. misses has those of the wild.
	believed, wild []Reading
	misses         []float64
	// rowCost is the part of Cost that is this row's.
	rowCost  float64
	strained int
}

// misfits counts the readings that it did not foretell, believed or not. So a change that comes on too slowly to look wild is contested too.
func (c claim) misfits() int { return len(c.wild) + c.strained }

// extend carries an account to the row, if it can be, and takes that in.
func (s *step) extend(ctx context.Context, a Account) (c claim, reached bool, err error) {
	if a.State, reached, err = s.cross(ctx, s.best, a.State); !reached {
		return c, false, err
	}
	c, err = s.weigh(ctx, a, max(a.Leeway, 1))
	return c, true, err
}

// begin takes the row into an account that starts from a prior. That says too little of a camera's sites to doubt any, as a drop may be sharper than it.
func (s *step) begin(ctx context.Context, a Account) (claim, error) {
	if s.best.Rig.Sensors[0].Site {
		return s.weigh(ctx, a, math.Inf(1))
	}
	return s.weigh(ctx, a, 1)
}

// usualWorst is the innovation, in standard deviations, that noise seldom passes.
// leewayKept is the share of its logarithm that leeway keeps from row to row, so that it outlasts the few easy rows after a fresh start.
const usualWorst, leewayKept = 3, 0.9

func (s *step) weigh(ctx context.Context, a Account, leeway float64) (claim, error) {
	if s.Trusted {
		leeway = math.Inf(1)
	}
	u, err := s.best.update(ctx, a.State, s.Readings, leeway)
	worst := u.worst
	if err == nil && u.strained > 0 && !math.IsInf(leeway, 1) {
		u, err = s.stir(ctx, u, leeway)
	}
	c, faults := claim{Account: a, before: u.before, rowCost: u.cost, strained: u.strained}, map[int]float64{}
	maps.Copy(faults, a.Faults)
	for i, r := range s.Readings {
		if !u.wild[i] {
			c.believed = append(c.believed, r)
			delete(faults, r.Sensor)
			continue
		}
		_, lasting := faults[r.Sensor]
		c.wild, c.misses, faults[r.Sensor] = append(c.wild, r), append(c.misses, u.misses[i]), r.Value
		c.rowCost += faultCost(u.misses[i], lasting)
	}
	c.State, c.Faults, c.Cost, c.Leeway, c.Contends = u.after, faults, a.Cost+c.rowCost, math.Pow(a.Leeway, leewayKept), false
	if len(c.wild) == 0 && !s.Trusted {
		c.Leeway = max(c.Leeway, worst/usualWorst)
	}
	return c, err
}

// stir takes the row in again with enough random forcing for its misses, and returns that if it is likelier.
// Misses that grow from row to row are then followed, where the fitted forcing would leave the twin behind.
func (s *step) stir(ctx context.Context, calm updated, leeway float64) (updated, error) {
	own, err := s.best.forecasts(calm.before, s.Readings)
	if err != nil {
		return calm, err
	}
	prior, err := s.best.forecasts(s.best.instrument.Afresh(calm.before, s.Time, 1), s.Readings)
	if err != nil {
		return calm, err
	}
	share := 0.0
	for i, f := range own {
		if !calm.wild[i] && f.sd > 0 {
			share = max(share, math.Pow(f.miss/prior[i].sd, 2))
		}
	}
	stirred, err := s.best.update(ctx, s.best.instrument.Stirred(calm.before, s.Time, share), s.Readings, leeway)
	if err != nil || stirred.cost < calm.cost {
		return stirred, err
	}
	return calm, nil
}

const (
	mostRivals = 3
	// A new rival is soon forgotten once the readings agree with the twin again.
	newLife = 2
	// One that was the twin's own is kept for longer: a sensor that drives a boundary and falls off is contradicted only when its neighbours fail to follow.
	deposedLife = 64
)

// contest returns the account that leads after the row, and its rivals. The twin's own gives way only to one that foretold this row
// better, with fewer misfits, so a glitch of a whole row moves nothing. It must also be likelier on the whole, or have foretold that the misses spread.
func (s *step) contest(ctx context.Context, own claim) (lead claim, rivals []Account, err error) {
	if s.Trusted {
		own.Cost = 0
		return own, nil, nil
	}
	var fresh Account
	if own.misfits() > 0 {
		if fresh, err = s.challenge(&own); err != nil {
			return own, nil, err
		}
	}
	var claims []claim
	for _, a := range s.last.Rivals {
		if own.misfits() == 0 {
			a.Life--
		}
		if a.Life <= 0 {
			continue
		}
		if c, reached, err := s.extend(ctx, a); err != nil {
			return own, nil, err
		} else if reached {
			claims = append(claims, c)
		}
	}
	proven := len(claims)
	if own.misfits() > 0 {
		c, err := s.begin(ctx, fresh)
		if err != nil {
			return own, nil, err
		}
		if claims = append(claims, c); s.outage {
			proven++
		}
	}
	lead = own
	best := -1
	for i, c := range claims[:proven] {
		if c.rowCost < own.rowCost && c.misfits() < own.misfits() && (best < 0 || c.Cost < claims[best].Cost) {
			best = i
		}
	}
	if best >= 0 && claims[best].Cost >= own.Cost && !(claims[best].misfits() == 0 && s.spreads(own)) {
		claims[best].Contends = true
	} else if best >= 0 {
		lead, own.Life = claims[best], deposedLife
		if claims[best] = own; s.last.Mean != nil {
			s.cause = cmp.Or(s.cause, Change)
		}
	}
	slices.SortStableFunc(claims, func(p, q claim) int {
		return cmp.Or(cmp.Compare(q.Life/(newLife+1), p.Life/(newLife+1)), cmp.Compare(p.Cost, q.Cost))
	})
	for _, c := range claims[:min(len(claims), mostRivals)] {
		c.Cost -= lead.Cost
		rivals = append(rivals, c.Account)
	}
	lead.Cost = 0
	return lead, rivals, nil
}

// spreads reports whether sensors that missed in the last row have been joined by another. A change does that, and a fault does not.
func (s *step) spreads(own claim) bool {
	lasting := func(r Reading) bool {
		_, faulty := s.last.Faults[r.Sensor]
		return faulty
	}
	return slices.ContainsFunc(own.wild, lasting) && slices.ContainsFunc(own.wild, func(r Reading) bool { return !lasting(r) })
}

const (
	// A change is out of reach past this many times the sensor's noise, where its variance would drown the noise's in rounding.
	linearReach = 1e6
	// For a nonlinear equation it is past this many of the prior's standard deviations, where the steps grow too short to take.
	nonlinearReach = kalman.WildLevel * kalman.WildLevel
)

// challenge returns the account in which the field jumped before this row, to anywhere that the readings call for.
// First it takes out of the row, and so out of the contest, the wild readings that are no evidence of a change: those out of reach,
// and those that repeat their sensor's last to the digit, if they are few or outside the prior. Such a sensor is stuck, or sends a code.
func (s *step) challenge(own *claim) (Account, error) {
	forecasts, err := s.best.forecasts(s.best.instrument.Afresh(own.before, s.Time, 1), slices.Concat(own.wild, own.believed))
	repeats := func(r Reading) bool {
		last, faulty := s.last.Faults[r.Sensor]
		return faulty && last == r.Value
	}
	repeated := 0
	for _, r := range own.wild {
		if repeats(r) {
			repeated++
		}
	}
	var wild []Reading
	void, widen := map[int]bool{}, 1.0
	for i, f := range forecasts {
		if i >= len(own.wild) {
			widen = max(widen, min(f.size()*f.size(), nonlinearReach*nonlinearReach))
			continue
		}
		r := own.wild[i]
		stuck := repeats(r) && (2*repeated < len(s.Readings) || f.size() > kalman.WildLevel)
		far := f.size() > kalman.WildLevel && math.Abs(f.miss) > linearReach*f.noise || !s.best.dynamics.Linear() && f.size() > nonlinearReach
		if void[r.Sensor] = stuck || far; !void[r.Sensor] {
			wild, widen = append(wild, r), max(widen, f.size()*f.size())
			continue
		}
		_, lasting := s.last.Faults[r.Sensor]
		cost := faultCost(own.misses[i], lasting)
		own.Cost, own.rowCost = own.Cost-cost, own.rowCost-cost
	}
	own.wild, s.Readings = wild, slices.DeleteFunc(slices.Clone(s.Readings), func(r Reading) bool { return void[r.Sensor] })
	fresh := Account{State: s.best.instrument.Afresh(own.before, s.Time, widen), Leeway: s.last.Leeway, Faults: s.last.Faults, Life: newLife}
	for _, a := range s.last.Rivals {
		fresh.Cost = min(fresh.Cost, a.Cost)
	}
	if !s.outage {
		fresh.Cost += rareCost
	}
	return fresh, err
}
