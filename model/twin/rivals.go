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
	// Scatter is the mean square of the last rows' innovations, against their variances.
	Scatter float64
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
	// expected is its forecast for the row, and before the same with any more forcing that it was stirred by.
	expected, before kalman.State
	stirred          bool
	// believed and wild divide the row's readings. costs has those of the wild.
	believed, wild []Reading
	costs          []float64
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
	calm, err := s.best.update(ctx, a.State, s.Readings, leeway)
	u, doubting := calm, err == nil && !math.IsInf(leeway, 1)
	spoilt := doubting && s.isSpoilt(calm, max(a.Scatter, 1))
	if doubting && !spoilt && calm.strained > 0 {
		u, err = s.stir(ctx, calm, leeway)
	}
	c, faults := claim{Account: a, expected: a.State, before: u.before, rowCost: u.cost, strained: u.strained, stirred: u.cost != calm.cost}, map[int]float64{}
	maps.Copy(faults, a.Faults)
	for i, r := range s.Readings {
		_, lasting := faults[r.Sensor]
		switch {
		case u.wild[i]:
			cost := faultCost(u.misses[i], lasting)
			c.wild, c.costs, c.rowCost, faults[r.Sensor] = append(c.wild, r), append(c.costs, cost), c.rowCost+cost, r.Value
		case spoilt:
			c.wild, c.costs = append(c.wild, r), append(c.costs, u.cost/float64(u.count))
		default:
			c.believed = append(c.believed, r)
			delete(faults, r.Sensor)
		}
	}
	if spoilt {
		u.after, c.strained = a.State, 0
	}
	c.State, c.Faults, c.Cost, c.Contends = u.after, faults, a.Cost+c.rowCost, false
	c.Leeway, c.Scatter = math.Pow(a.Leeway, leewayKept), math.Pow(a.Scatter, leewayKept)
	if len(c.wild) == 0 && !s.Trusted {
		c.Leeway = max(c.Leeway, calm.worst/usualWorst)
	}
	if !spoilt && !s.Trusted {
		c.Scatter = max(c.Scatter, calm.scatter())
	}
	return c, err
}

// isSpoilt reports whether a frame's sites miss by too much together, though none may alone. Their mean square is
// then kalman.WildLevel of its own standard deviations above the usual, and at least half as large again, which flicker is not.
func (s *step) isSpoilt(u updated, usual float64) bool {
	const fewest = 32 // for a sum of squares to be about normal
	return s.best.Rig.Sensors[0].Site && u.count >= fewest && u.scatter() > usual*max(1.5, 1+kalman.WildLevel*math.Sqrt(2/float64(u.count)))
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
			share = max(share, (f.miss/prior[i].sd)*(f.miss/prior[i].sd))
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
	if best >= 0 && claims[best].Cost >= own.Cost && (claims[best].misfits() != 0 || !s.spreads(own)) {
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
		own.Cost, own.rowCost = own.Cost-own.costs[i], own.rowCost-own.costs[i]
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
