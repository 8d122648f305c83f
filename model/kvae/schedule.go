package kvae

import "cmp"

// schedule says what happens at which step. The rate rises, holds while the
// withheld objective improves, and then falls to nothing, so that training can end early and still end well.
type schedule struct {
	// Guided is the number of steps in which the encoder learns from the guide, before any dynamics.
	Guided int
	// Fall is the step at which the rate starts to fall, and End that at which training stops.
	Fall, End int
	// Every is the number of steps between two points of the loss curve.
	Every int
	// Settled is set once the withheld objective has stopped improving.
	Settled bool
}

func newSchedule(spec Spec, guided bool) schedule {
	end := cmp.Or(spec.Steps, spec.MaxSteps)
	s := schedule{Fall: end * 6 / 10, End: end, Every: min(max(end/40, 1), 250)}
	if spec.Steps > 0 { // nothing depends on the curve, so it should cost next to nothing
		s.Every = max(s.Every, min(50, ceilDiv(end, 2)))
	}
	if guided {
		s.Guided = min(ceilDiv(end, 8), 400)
	}
	return s
}

// rate is the share of the peak rate at a step.
func (s schedule) rate(step int) float64 {
	const rise = 25
	return min(float64(step+1)/rise, 1, float64(s.End-step)/float64(s.End-s.Fall))
}

// recalibrates reports whether the dynamics are fitted afresh before a step: after the guide, at each doubling, and as the rate starts to fall.
func (s schedule) recalibrates(step int) bool {
	if s.Guided == 0 || step < s.Guided || step > s.Fall && step > s.Guided {
		return false
	}
	doublings := step / s.Guided
	return step == s.Fall || step%s.Guided == 0 && doublings&(doublings-1) == 0 && (doublings == 1 || 5*step < 4*s.Fall)
}

// settle starts the fall at this step if the last stretch of the withheld losses is no better than the one before.
// They are those since the dynamics last changed, and tolerance is an improvement too small to matter.
func (s *schedule) settle(step int, losses []float64, tolerance float64) {
	const stretch = 3
	if step >= s.Fall || step < s.End/4 || len(losses) < 2*stretch {
		return
	}
	var gain float64
	for i, loss := range losses[len(losses)-stretch:] {
		gain += (losses[len(losses)-2*stretch+i] - loss) / stretch
	}
	if gain < tolerance {
		s.Settled, s.Fall, s.End = true, step, step+max(step*2/3, 1)
	}
}
