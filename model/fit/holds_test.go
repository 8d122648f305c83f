package fit

import (
	"math"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Each motion is made from the free swing, which starts from a release at t = 0.
func TestAStructureIsFittedWhileItIsFree(t *testing.T) {
	type swing = func(t float64) float64
	ramp := func(t, from, to float64) float64 { return min(max((t-from)/(to-from), 0), 1) }
	for _, c := range []struct {
		name     string
		damping  float64
		quantity statfem.Quantity
		motion   func(free swing, t float64) float64
		events   string
	}{
		{"held for half the record", 0.6, "", func(free swing, t float64) float64 { return free(max(t-7, 0)) }, "t = 0 to 7.1"},
		{"pulled slowly, and let go at once", 0.6, "", func(free swing, t float64) float64 { return free(max(t-7, 0)) * ramp(t, 0, 7) }, "to 7.1"},
		{"caught and let go again", 0.3, "", func(free swing, t float64) float64 {
			return free(t)*(1-ramp(t, 4, 4.5)) - free(max(t-9, 0))*ramp(t, 4, 4.5)
		}, "to 9.1"},
		{"held, and soon dead", 2.8, "", func(free swing, t float64) float64 { return free(max(t-4, 0)) }, "t = 0 to 4.1"},
		{"held, under a sensor of speed", 0.6, statfem.Rate, func(free swing, t float64) float64 {
			return (free(max(t-6, 0)+1e-6) - free(max(t-6, 0))) / 1e-6
		}, "t = 0 to 6."},
	} {
		t.Run(c.name, func(t *testing.T) {
			const frequency = 1.2
			s := broken("swing/none", 1)
			s.exact = func(t, _ float64) float64 {
				return c.motion(func(t float64) float64 { return released(2*math.Pi*frequency, c.damping, t) }, t)
			}
			s.read(0)
			s.Sensors[0].Quantity = c.quantity
			result := s.fit(t)
			wantNear(t, result, "frequency", frequency, 0.005)
			wantNear(t, result, "damping", c.damping, 0.05)
			if words := findings(result.Report); !strings.Contains(words, c.events) || len(result.Report.SetAside) > 0 {
				t.Errorf("want events at %q, got %s", c.events, words)
			}
			for row, time := range s.Times {
				if miss := result.Field.Mean.At(row, 0) - s.exact(time, 0); c.quantity == "" && math.Abs(miss) > 5*s.noise {
					t.Fatalf("the field is off by %g at t = %g", miss, time)
				}
			}
		})
	}
}

// heldAside is a record at 1 from t = 0.5 to 3, and then in some other motion.
func heldAside(rows int, after func(t float64) float64) *scene {
	s := broken("swing/none", 1)
	s.Times = evenTimes(rows, 0.05)
	s.exact = func(t, _ float64) float64 {
		if t < 3 {
			return min(2*t, 1)
		}
		return after(t - 3)
	}
	s.read(0)
	return s
}

func TestAHoldMayDwarfItsSwing(t *testing.T) {
	result := heldAside(180, func(t float64) float64 { return 0.1 * math.Exp(-0.1*t) * math.Cos(2*math.Pi*1.2*t) }).fit(t)
	wantNear(t, result, "frequency", 1.2, 0.01)
}

func TestOnePullIsNoCycle(t *testing.T) {
	report := heldAside(120, func(float64) float64 { return 0 }).fit(t).Report
	if e := report.Parameters["frequency"]; e.Determined || !strings.Contains(e.Note, "cycles") {
		t.Errorf("got %+v", e)
	}
}

func TestASlowDecayBesideHumIsNoRelease(t *testing.T) {
	s := heldAside(180, func(t float64) float64 { return math.Exp(-3*t) + 0.08*math.Sin(2*math.Pi*2.3*t) })
	if words := findings(s.fit(t).Report); strings.Contains(words, "t = 0 to") {
		t.Error(words)
	}
}

func TestTheFlatTopsOfAPluckedStringAreNoHolds(t *testing.T) {
	s := broken("string/none", 1)
	s.exact = func(t, x float64) (u float64) {
		for n := 1.0; n <= 5; n++ {
			u += math.Sin(n*math.Pi/5) / (n * n) * math.Sin(n*math.Pi*x) * math.Cos(n*math.Pi*s.truth["speed"]*t)
		}
		return 2 * u
	}
	s.read(1.0/6, 1.0/3, 5.0/6)
	if words := findings(s.fit(t).Report); strings.Contains(words, "hold or") {
		t.Errorf("got %s", words)
	}
}

// The hold is too short to be seen as one, and hides the periodogram's lower lines. A far slower string has a high mode that fits the tail.
func TestAStringsOnlyClearLineMayBeAHigherMode(t *testing.T) {
	const speed, damping = 2.08, 0.88
	s := broken("string/none", 1)
	s.Times, s.noise = evenTimes(600, 0.025), 0.0015
	s.physics = `"pde": "wave", "params": {"speed": 1.5, "damping": 0.1}, "learn": ["speed", "damping"],
		"mesh": {"interval": [0, 1], "elements": 28}, "boundary": {"left": {"value": 0}, "right": {"value": 0}}`
	s.exact = func(t, x float64) (u float64) {
		age := max(t-1.2, 0)
		for n := 1.0; n <= 4; n++ {
			u += math.Sin(0.3*n*math.Pi) / (n * n) * math.Sin(n*math.Pi*x) * released(n*math.Pi*speed, damping, age)
		}
		return u * min(max((t-0.24)/0.48, 0), 1)
	}
	s.read(0.2, 0.45, 0.7)
	wantNear(t, s.fit(t), "speed", speed, 0.03)
}

// From row to row such a sensor shows little but its noise, which must not be taken for the pace of the swing.
func TestANoisySensorOfAccelerationGivesTheDamping(t *testing.T) {
	s := broken("swing/none", 1)
	s.Times, s.noise = evenTimes(3000, 0.003), 0.05
	s.read(0)
	s.Sensors[0].Quantity = statfem.Acceleration
	result := s.fit(t)
	if wantNear(t, result, "damping", s.truth["damping"], 0.05); strings.Contains(findings(result.Report), "outside the equation") {
		t.Errorf("got %s", findings(result.Report))
	}
}

func TestNoiseOnTheFlatOfACurvedSensorIsNotUnexplainedMotion(t *testing.T) {
	for seed := range uint64(2) {
		s := broken("swing/none", seed)
		s.edit(func(row, _ int, _ float64) float64 {
			return math.Exp(0.7*s.exact(max(3*s.Times[row]-3, 0), 0)) + 0.05*s.random.NormFloat64()
		})
		wantNear(t, s.fit(t), "frequency", 3*s.truth["frequency"], 0.005)
	}
}

func TestAHalfThatHoldsOnlyNoiseContradictsNothing(t *testing.T) {
	for seed := range uint64(2) {
		s := broken("swing/none", seed)
		s.delay(func(t float64) float64 { return (s.exact(max(t-7.5, 0)+1e-6, 0) - s.exact(max(t-7.5, 0), 0)) / 1e-5 })
		wantNear(t, s.fit(t), "damping", s.truth["damping"], 0.05)
	}
}
