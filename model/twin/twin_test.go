package twin

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// scene is an experiment whose truth comes from a solver of the test's own.
type scene struct {
	physics string
	sensors []sensor.Sensor
	noise   float64
	// times and truth have a row each, of which the first few are fitted.
	times  []float64
	truth  [][]float64
	fitted int
}

func placed(places ...float64) (sensors []sensor.Sensor) {
	for i, x := range places {
		sensors = append(sensors, sensor.Sensor{Name: string(rune('A' + i)), Probe: statfem.Probe{At: fem.Point{x}}})
	}
	return sensors
}

// solve records the truth at the scene's times, by Runge-Kutta steps of at most h. touch, if not nil, may change the state before each row.
func (s *scene) solve(u []float64, h float64, rate func(du, u []float64, t float64), read func(u []float64) []float64, touch func(row int, u []float64)) {
	du, at, sum := make([]float64, len(u)), make([]float64, len(u)), make([]float64, len(u))
	for row, to := range s.times {
		from := s.times[max(row-1, 0)]
		count := math.Ceil((to - from) / h)
		for k := 0.0; k < count; k++ {
			h := (to - from) / count
			clear(sum)
			for stage, ahead := range []float64{0, 0.5, 0.5, 1} {
				for i := range u {
					at[i] = u[i] + ahead*h*du[i]
				}
				rate(du, at, from+(k+ahead)*h)
				for i := range u {
					sum[i] += []float64{1, 2, 2, 1}[stage] * du[i]
				}
			}
			for i := range u {
				u[i] += h * sum[i] / 6
			}
		}
		if touch != nil {
			touch(row, u)
		}
		s.truth = append(s.truth, read(u))
	}
}

// diffuse writes the second differences of u, between insulated ends.
func diffuse(du, u []float64, perCell float64) {
	last := len(u) - 1
	for i := range u {
		du[i] = perCell * (u[max(i-1, 1-i)] - 2*u[i] + u[min(i+1, 2*last-i-1)])
	}
}

func evenly(rows int, gap float64) (times []float64) {
	for row := range rows {
		times = append(times, float64(row)*gap)
	}
	return times
}

func (s *scene) pause(row int, gap float64) {
	for i := row; i < len(s.times); i++ {
		s.times[i] += gap
	}
}

// rod is warmed and cooled at its left end, where the sensor A drives it.
func rod(touch func(row int, u []float64)) scene {
	s := scene{
		physics: `{"pde": "heat", "params": {"diffusivity": 1e-4}, "learn": ["diffusivity"], "mesh": {"interval": [0, 0.3], "elements": 30},
			"boundary": {"left": {"sensor": "A"}, "right": {"flux": 0}}}`,
		sensors: placed(0, 0.03, 0.06, 0.1, 0.16), noise: 0.03, times: evenly(200, 5), fitted: 120,
	}
	s.solve(slices.Repeat([]float64{20}, 61), 0.25, func(du, u []float64, t float64) {
		diffuse(du, u, 3.4e-5/(0.005*0.005))
		du[0] = 0.12 * math.Sin(t/70)
	}, func(u []float64) []float64 { return []float64{u[0], u[6], u[12], u[20], u[32]} }, touch)
	return s
}

func (s scene) rows(seed uint64) (rows []Row) {
	random := rand.New(rand.NewPCG(seed, 3))
	for i, time := range s.times {
		row := Row{Time: time}
		for sensor, v := range s.truth[i] {
			row.Readings = append(row.Readings, Reading{sensor, v + s.noise*random.NormFloat64(), 1})
		}
		rows = append(rows, row)
	}
	return rows
}

func (s scene) assimilate(t *testing.T, rows []Row, ahead ...float64) *fit.Assimilated {
	t.Helper()
	var physics statfem.Physics
	if err := json.Unmarshal([]byte(s.physics), &physics); err != nil {
		t.Fatal(err)
	}
	var clip sensor.Clip
	for _, row := range rows {
		clip.AddRow(row.Time)
		for _, r := range row.Readings {
			clip.Add(r.Sensor, r.Value, 1)
		}
	}
	d := testbed.Must(statfem.NewDomain(physics, nil))(t)
	return testbed.Must(fit.Assimilate(t.Context(), d, sensor.Model{Sensors: s.sensors, Clips: []sensor.Clip{clip}}, ahead))(t)
}

// live is a twin with the belief at which its fit left off.
type live struct {
	Twin
	first Belief
	fit   *fit.Assimilated
}

func (s scene) start(t *testing.T, ahead ...float64) live {
	t.Helper()
	a := s.assimilate(t, s.rows(1)[:s.fitted], ahead...)
	first := Belief{Time: s.times[s.fitted-1], Pace: s.times[1], Account: Account{State: a.Last}}
	var doubts []Fit
	for _, values := range a.Posterior.Deviations(a.Domain.Physics.Learn) {
		doubts = append(doubts, Fit{Rig: a.Fitted.(*sensor.Fit).Rig(values)})
		first.Doubts = append(first.Doubts, testbed.Must(a.LastAt(t.Context(), values))(t))
	}
	return live{testbed.Must(New(t.Context(), a.Domain, Fit{Rig: a.Instrument.Rig}, doubts))(t), first, a}
}

type outcome struct {
	Report
	// missed has each row's largest error, in the twin's standard deviations.
	missed []float64
}

// follow sends the rows after the fit one by one. It returns, for each row of the scene, the largest error at a sensor.
func (l live) follow(t *testing.T, s scene, rows []Row) (errors []float64, all outcome) {
	t.Helper()
	var probes []statfem.Probe
	for _, sensor := range s.sensors {
		probes = append(probes, sensor.Probe)
	}
	errors, all.missed = make([]float64, len(rows)), make([]float64, len(rows))
	for b, row := l.first, s.fitted; row < len(rows); row++ {
		var report Report
		var err error
		if b, report, err = l.Observe(t.Context(), b, rows[row:row+1]); err != nil {
			t.Fatal(err)
		}
		band := testbed.Must(l.Read(b, func(system *statfem.System) (kalman.Readout, error) { return system.Observe(probes) }))(t)
		for i, mean := range band.Mean.Data {
			errors[row] = max(errors[row], math.Abs(mean-s.truth[row][i]))
			all.missed[row] = max(all.missed[row], math.Abs(mean-s.truth[row][i])/band.SD.Data[i])
		}
		for _, surprise := range report.Surprises {
			surprise.Row = row
			all.Surprises = append(all.Surprises, surprise)
		}
		for _, restart := range report.Restarts {
			all.Restarts = append(all.Restarts, Restart{row, restart.Cause})
		}
	}
	return errors, all
}

func (r Report) setAside() (count int) {
	for _, s := range r.Surprises {
		if s.SetAside {
			count++
		}
	}
	return count
}

func TestRod(t *testing.T) {
	clean := rod(nil)
	twin := clean.start(t, 1500)

	t.Run("its forecast is the fit's", func(t *testing.T) {
		later := testbed.Must(twin.Advance(t.Context(), twin.first, 1500))(t)
		band := testbed.Must(twin.Read(later, (*statfem.System).Vertices))(t)
		sure := twin.Twin
		sure.doubts = nil
		narrow, widest := testbed.Must(sure.Read(twin.first, (*statfem.System).Vertices))(t), 0.0
		now := testbed.Must(twin.Read(twin.first, (*statfem.System).Vertices))(t)
		for i, sd := range band.SD.Data {
			want := twin.fit.Field
			if math.Abs(band.Mean.Data[i]-want.Mean.At(120, i)) > 1e-4*sd || math.Abs(sd/want.SD.At(120, i)-1) > 1e-3 || math.Abs(now.SD.Data[i]/want.SD.At(119, i)-1) > 1e-3 {
				t.Errorf("vertex %d is %g ± %g, and in the fit %g ± %g", i, band.Mean.Data[i], sd, want.Mean.At(120, i), want.SD.At(120, i))
			}
			widest = max(widest, now.SD.Data[i]/narrow.SD.Data[i])
		}
		if widest < 1.01 {
			t.Errorf("the parameter widens the band only %g times, which shows nothing", widest)
		}
	})

	type fault struct {
		sensors []int
		rows    int
		value   func(v float64, row int) float64
		worst   float64
	}
	every, constant := []int{0, 1, 2, 3, 4}, func(c float64) func(float64, int) float64 { return func(float64, int) float64 { return c } }
	for name, f := range map[string]fault{
		"none":                  {worst: 0.12},
		"a slip on the driver":  {[]int{0}, 1, func(v float64, _ int) float64 { return 10 * v }, 0.2},
		"two slips running":     {[]int{0}, 2, func(v float64, row int) float64 { return v + 9*float64(row-129) }, 0.4},
		"a small spike":         {[]int{2}, 1, func(v float64, _ int) float64 { return v + 1 }, 0.12},
		"an overload":           {[]int{3}, 30, constant(9.9e37), 0.12},
		"a huge number":         {[]int{0, 3}, 3, func(v float64, _ int) float64 { return 1e20 * v }, 0.5},
		"a row of zeros":        {every, 1, constant(0), 0.2},
		"a code on all sensors": {every, 5, constant(-999), 1.5},
		"a dead sensor":         {[]int{2}, 60, constant(0), 0.12},
		"a dead driver":         {[]int{0}, 60, constant(0), 1},
		"two sensors fall off":  {[]int{2, 4}, 60, func(v float64, _ int) float64 { return 15 + 0.03*math.Sin(1e3*v) }, 0.2},
		"a sensor falls off":    {[]int{2}, 60, func(v float64, row int) float64 { return 15 + 0.03*math.Sin(1e3*v) }, 0.12},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				rows := clean.rows(seed + 1)
				for row := 130; row < 130+f.rows; row++ {
					for _, sensor := range f.sensors {
						r := &rows[row].Readings[sensor]
						r.Value = f.value(r.Value, row)
					}
				}
				errors, report := twin.follow(t, clean, rows)
				if slices.Max(errors) > f.worst || report.setAside() != f.rows*len(f.sensors) || len(report.Restarts) > 0 {
					t.Errorf("the worst error is %.3g, with %d readings set aside and the restarts %v", slices.Max(errors), report.setAside(), report.Restarts)
				}
			}
		})
	}

	t.Run("a driver falls off", func(t *testing.T) {
		rows := clean.rows(1)
		for row := 130; row < 200; row++ {
			r := &rows[row].Readings[0]
			r.Value = 15 + 0.03*math.Sin(1e3*r.Value)
		}
		if errors, report := twin.follow(t, clean, rows); slices.Max(errors) > 1 {
			t.Errorf("the errors are %.2g, with the restarts %v", errors[130:], report.Restarts)
		}
	})

	for name, c := range map[string]struct {
		first, end int
		by         float64
		within     int
	}{"a hot bath": {0, 1, 15, 2}, "a warm hand": {8, 24, 3, 3}, "all is warmer": {0, 61, 5, 1}, "all is far hotter": {0, 61, 900, 1}} {
		t.Run(name, func(t *testing.T) {
			changed := rod(func(row int, u []float64) {
				for i := c.first; i < c.end && row == 130; i++ {
					u[i] += c.by
				}
			})
			errors, report := twin.follow(t, changed, changed.rows(1))
			if slices.Max(errors[130+c.within:]) > 0.5 || slices.Max(errors[160:]) > 0.15 {
				t.Errorf("the errors are %.2g, with the restarts %v", errors[130:], report.Restarts)
			}
		})
	}

	t.Run("a heater comes on slowly", func(t *testing.T) {
		heated := rod(func(row int, u []float64) {
			for i := range u {
				u[i] += 0.004 * max(float64(row-130), 0) * math.Exp(-math.Pow(float64(i-22)/12, 2))
			}
		})
		errors, report := twin.follow(t, heated, heated.rows(1))
		if slices.Max(errors) > 0.3 {
			t.Errorf("the errors are %.2g, with the restarts %v", errors[130:], report.Restarts)
		}
	})

	t.Run("a gap of years", func(t *testing.T) {
		late := clean
		late.times = slices.Clone(late.times)
		late.pause(130, 1e13)
		if errors, report := twin.follow(t, late, late.rows(1)); slices.Max(errors) > 0.2 || report.setAside() > 0 {
			t.Errorf("the errors are %.2g, with %+v", errors[130:], report)
		}
	})

	t.Run("noise that grows is no fault", func(t *testing.T) {
		noisy := clean
		noisy.noise *= 3
		if errors, report := twin.follow(t, noisy, noisy.rows(1)); slices.Max(errors) > 0.5 || report.setAside() > 20 {
			t.Errorf("the worst error is %.3g, with %d of 400 readings set aside", slices.Max(errors), report.setAside())
		}
	})

	t.Run("a state that was ruined recovers", func(t *testing.T) {
		rows := clean.rows(1)
		rows[130].Readings[3].Value, rows[130].Trusted = 9.9e37, true
		if errors, _ := twin.follow(t, clean, rows); errors[130] < 1e20 || slices.Max(errors[134:]) > 0.2 {
			t.Errorf("the errors are %.2g", errors[130:])
		}
	})
}

func TestTheBandReachesARivalThatContends(t *testing.T) {
	s := rod(nil)
	s.times, s.fitted = s.times[:30], 20
	s.physics = strings.Replace(s.physics, `"learn": ["diffusivity"], `, "", 1)
	twin := s.start(t)
	rival := Account{State: twin.first.Clone(), Contends: true}
	for i := range rival.Mean {
		rival.Mean[i] *= 2
	}
	doubted, other := twin.first, Belief{Time: twin.first.Time, Account: rival}
	doubted.Rivals = []Account{rival}
	read := func(b Belief) statfem.Band {
		return testbed.Must(twin.Read(testbed.Must(twin.Advance(t.Context(), b, 200))(t), (*statfem.System).Vertices))(t)
	}
	got, own, theirs := read(doubted), read(twin.first), read(other)
	for i, mean := range own.Mean.Data {
		if apart := math.Abs(theirs.Mean.Data[i] - mean); got.Mean.Data[i] != mean || got.SD.Data[i] < apart || apart < 1 {
			t.Fatalf("vertex %d is %g ± %g, between %g and a rival's %g", i, got.Mean.Data[i], got.SD.Data[i], mean, theirs.Mean.Data[i])
		}
	}
}

func TestALoneSensorConfirmsAStrikeByItsLaterRows(t *testing.T) {
	s := scene{
		physics: `{"pde": "oscillator", "params": {"frequency": 1, "damping": 0}}`,
		sensors: placed(0), noise: 0.01, times: evenly(160, 0.05), fitted: 80,
	}
	s.solve([]float64{1, 0}, 0.01, func(du, u []float64, _ float64) { du[0], du[1] = u[1], -4*math.Pi*math.Pi*u[0] },
		func(u []float64) []float64 { return []float64{u[0]} }, func(row int, u []float64) {
			if row == 120 {
				u[1] += 8
			}
		})
	rows := s.rows(1)
	rows[90].Readings[0].Value, rows[100].Readings[0].Value, rows[101].Readings[0].Value = 2, -2, 3
	errors, report := s.start(t).follow(t, s, rows)
	if slices.Max(errors[:120]) > 0.02 || slices.Max(report.missed[123:]) > 4 || slices.Max(errors[126:]) > 0.03 || len(report.Restarts) != 1 || report.Restarts[0].Cause != Change {
		t.Errorf("the errors are %.2g, or %.1f sd, with the restarts %v", errors[80:], report.missed[118:130], report.Restarts)
	}
}

func lorenz(gap float64) scene {
	s := scene{physics: `{"pde": "lorenz63", "params": {"sigma": 10, "rho": 28, "beta": 2.6666666667}}`, noise: 0.1, times: evenly(200, 0.02), fitted: 100}
	for _, name := range []string{"x", "y", "z"} {
		s.sensors = append(s.sensors, sensor.Sensor{Name: name, Probe: statfem.Probe{Variable: name}})
	}
	s.pause(120, gap)
	s.solve([]float64{-5, -7, 20}, 0.002, func(du, u []float64, _ float64) {
		du[0], du[1], du[2] = 10*(u[1]-u[0]), u[0]*(28-u[2])-u[1], u[0]*u[1]-8.0/3*u[2]
	}, slices.Clone, nil)
	return s
}

// front invades from the left. Ahead of it the field is zero, where a filter's mean dips below and so blows up in time.
func front(gap float64) scene {
	s := scene{
		physics: `{"pde": "fisher-kpp", "params": {"diffusivity": 0.001, "growth": 1, "capacity": 1}, "mesh": {"interval": [0, 1], "elements": 16},
			"noise": {"process": 0.02, "length": 0.2, "observation": 0.02}}`,
		sensors: placed(0.1, 0.3, 0.5, 0.7, 0.9), noise: 0.02, times: evenly(60, 0.1), fitted: 30,
	}
	s.pause(35, gap)
	u := make([]float64, 101)
	for i := range u {
		u[i] = 1 / (1 + math.Exp(float64(i-15)/4))
	}
	s.solve(u, 0.02, func(du, u []float64, _ float64) {
		diffuse(du, u, 0.001/(0.01*0.01))
		for i, v := range u {
			du[i] += v * (1 - v)
		}
	}, func(u []float64) []float64 { return []float64{u[10], u[30], u[50], u[70], u[90]} }, nil)
	return s
}

func TestNonlinearEquationsSurviveOutages(t *testing.T) {
	for name, c := range map[string]struct {
		scene func(gap float64) scene
		gaps  []float64
	}{"lorenz": {lorenz, []float64{0.5, 3, 8, 19, 100}}, "front": {front, []float64{2, 8, 30, 200}}} {
		t.Run(name, func(t *testing.T) {
			twin := c.scene(0).start(t)
			for _, gap := range c.gaps {
				s := c.scene(gap)
				if errors, report := twin.follow(t, s, s.rows(1)); slices.Max(errors) > 4*s.noise {
					t.Errorf("after a gap of %g the errors are %.2g, with the restarts %v", gap, errors[s.fitted:], report.Restarts)
				}
			}
			s := c.scene(c.gaps[len(c.gaps)-2])
			whole := s.assimilate(t, s.rows(1))
			for r := range whole.Readings() {
				if r.SetAside || math.Abs(r.Mean-s.truth[r.Row][r.Sensor]) > 4*s.noise || r.SD > 2*s.noise {
					t.Fatalf("a fit across the gap has %+v, for %g", r, s.truth[r.Row][r.Sensor])
				}
			}
		})
	}
}
