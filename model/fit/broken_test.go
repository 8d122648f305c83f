package fit

import (
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// A scene is a record made from an exact solution, which a fault then breaks.
type scene struct {
	table
	physics string
	truth   infer.Values
	random  *rand.Rand
	// exact is what a sensor at a place should read. size is its typical swing, and noise the sensors'.
	exact       func(t, x float64) float64
	size, noise float64
}

func (s *scene) read(places ...float64) {
	points := make([]fem.Point, len(places))
	for i, x := range places {
		points[i][0] = x
	}
	s.table = readField(s.random.Uint64(), points, s.Times, s.noise, func(row int, at fem.Point) float64 { return s.exact(s.Times[row], at[0]) })
}

func (s *scene) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

// edit changes every reading.
func (s *scene) edit(change func(row, sensor int, v float64) float64) {
	for row := range s.Times {
		for sensor, v := range s.Readings.Row(row) {
			s.Readings.Set(row, sensor, change(row, sensor, v))
		}
	}
}

// wander returns noise of unit variance that forgets its past in so many rows.
func (s *scene) wander(memory float64) []float64 {
	keep, values := math.Exp(-1/memory), []float64{s.random.NormFloat64()}
	for range s.Times {
		values = append(values, keep*values[len(values)-1]+math.Sqrt(1-keep*keep)*s.random.NormFloat64())
	}
	return values
}

// waves is the sum of a few, each with a shape in space that depends on its complex rate.
func (s *scene) waves(periods []float64, shape func(rate complex128, x float64) complex128) func(t, x float64) float64 {
	var rates, sizes []complex128
	for i, period := range periods {
		rates = append(rates, complex(0, 2*math.Pi/period/s.between(0.9, 1.1)))
		sizes = append(sizes, cmplx.Rect(2/float64(i+1), s.between(0, 7)))
	}
	return func(t, x float64) (u float64) {
		for i, rate := range rates {
			u += real(sizes[i] * cmplx.Exp(rate*complex(t, 0)) * shape(rate, x))
		}
		return u
	}
}

// released is a damped swing that was let go from 1 at t = 0. undamped is its angular frequency with no damping.
func released(undamped, damping, t float64) float64 {
	angular := math.Sqrt(undamped*undamped - damping*damping/4)
	return math.Exp(-damping*t/2) * (math.Cos(angular*t) + damping/2/angular*math.Sin(angular*t))
}

// scenes are exact solutions of several equations, each with a guess some times off.
var scenes = map[string]func(s *scene){
	// A slab with one face driven and the other insulated.
	"slab": func(s *scene) {
		diffusivity := s.between(0.015, 0.03)
		s.Times, s.truth, s.size, s.noise = evenTimes(240, 0.25), infer.Values{"diffusivity": diffusivity}, 1, 0.02
		s.physics = `"pde": "heat", "params": {"diffusivity": 0.06}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1], "elements": 16}, "boundary": {"left": {"sensor": "S0"}}`
		waves := s.waves([]float64{13, 37}, func(rate complex128, x float64) complex128 {
			k := cmplx.Sqrt(rate / complex(diffusivity, 0))
			return cmplx.Cosh(k*complex(1-x, 0)) / cmplx.Cosh(k)
		})
		s.exact = func(t, x float64) float64 { return 20 + waves(t, x) }
		s.read(0, 0.125, 0.25, 0.4375, 0.625)
	},
	// A bed through which water seeps, between two sensors.
	"bed": func(s *scene) {
		diffusivity, velocity := s.between(0.03, 0.05), s.between(0.08, 0.15)
		s.Times, s.truth, s.size, s.noise = evenTimes(160, 0.3), infer.Values{"diffusivity": diffusivity, "velocity": velocity}, 1, 0.02
		s.physics = `"pde": "advection-diffusion", "params": {"diffusivity": 0.1, "velocity": 0.05}, "learn": ["diffusivity", "velocity"],
			"mesh": {"interval": [0, 1], "elements": 10}, "boundary": {"left": {"sensor": "S0"}, "right": {"sensor": "S5"}}`
		waves := s.waves([]float64{11, 29}, func(rate complex128, x float64) complex128 {
			v, d := complex(velocity, 0), complex(diffusivity, 0)
			return cmplx.Exp((v - cmplx.Sqrt(v*v+4*d*rate)) / (2 * d) * complex(x, 0))
		})
		s.exact = func(t, x float64) float64 { return 12 + waves(t, x) }
		s.read(0, 0.2, 0.4, 0.6, 0.8, 1)
	},
	// A mass on a spring, let go at t = 0.
	"swing": func(s *scene) {
		frequency, damping := s.between(0.8, 1.5), s.between(0.15, 0.3)
		s.Times, s.truth, s.size, s.noise = evenTimes(700, 0.02), infer.Values{"frequency": frequency, "damping": damping}, 0.4, 0.01
		s.physics = `"pde": "oscillator", "params": {"frequency": 2.5, "damping": 0.1}, "learn": ["frequency", "damping"]`
		s.exact = func(t, _ float64) float64 { return released(2*math.Pi*frequency, damping, t) }
		s.read(0)
	},
	// A plucked string.
	"string": func(s *scene) {
		speed := s.between(0.9, 1.4)
		s.Times, s.truth, s.size, s.noise = evenTimes(150, 0.08), infer.Values{"speed": speed}, 0.5, 0.02
		s.physics = `"pde": "wave", "params": {"speed": 2}, "learn": ["speed"], "bounds": {"speed": [0.7, 2.5]},
			"mesh": {"interval": [0, 1], "elements": 12}, "boundary": {"left": {"value": 0}, "right": {"value": 0}}`
		s.exact = func(t, x float64) float64 {
			return math.Sin(math.Pi*x)*math.Cos(math.Pi*speed*t) + 0.2*math.Sin(2*math.Pi*x)*math.Cos(2*math.Pi*speed*t)
		}
		s.read(1.0/6, 1.0/3, 0.5, 2.0/3, 5.0/6)
	},
}

// rarerScenes each lead the search astray in a way of their own, and are left out of the mixtures.
var rarerScenes = map[string]func(s *scene){
	// A sealed bar in which a hot patch spreads.
	"patch": func(s *scene) {
		diffusivity := s.between(0.015, 0.03)
		s.Times, s.truth, s.size, s.noise = evenTimes(200, 0.15), infer.Values{"diffusivity": diffusivity}, 2.5, 0.03
		s.physics = `"pde": "heat", "params": {"diffusivity": 0.06}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1], "elements": 30},
			"boundary": {"left": {"flux": 0}, "right": {"flux": 0}}`
		s.exact = func(t, x float64) float64 {
			u := 20.0
			for k := math.Pi; k < 50; k += math.Pi {
				u += 10 * math.Cos(0.2*k) * math.Cos(k*x) * math.Exp(-k*k*(0.005+diffusivity*t))
			}
			return u
		}
		s.read(0.1, 0.25, 0.45, 0.6, 0.75, 0.9)
	},
	// A rod that cools between two baths, with a guess that is five times too low.
	"rod": func(s *scene) {
		diffusivity := s.between(0.04, 0.06)
		s.Times, s.truth, s.size, s.noise = evenTimes(80, 0.05), infer.Values{"diffusivity": diffusivity}, 0.2, 0.005
		s.physics = `"pde": "heat", "params": {"diffusivity": 0.01}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1], "elements": 12},
			"boundary": {"left": {"value": 0}, "right": {"value": 0}}`
		s.exact = func(t, x float64) float64 {
			mode := func(k float64) float64 { return math.Sin(k*x) * math.Exp(-diffusivity*k*k*t) }
			return mode(math.Pi) + mode(2*math.Pi)/2
		}
		s.read(0.2, 0.4, 0.6, 0.8)
	},
	// Waves that pass six gauges, and leave.
	"channel": func(s *scene) {
		speed := s.between(1, 3)
		s.Times, s.truth, s.size, s.noise = evenTimes(200, 0.06), infer.Values{"speed": speed}, 2, 0.05
		s.physics = `"pde": "wave", "params": {"speed": 1.5}, "learn": ["speed"], "mesh": {"interval": [0, 1], "elements": 16},
			"boundary": {"left": {"sensor": "S0"}, "right": {"open": true}}`
		s.exact = s.waves([]float64{1.7, 1.1, 3.9}, func(rate complex128, x float64) complex128 { return cmplx.Exp(-rate * complex(x/speed, 0)) })
		s.read(0, 0.2, 0.35, 0.6, 0.8, 1)
	},
	// A long bar whose end, just beyond the first sensor, is plunged into hot water.
	"plunge": func(s *scene) {
		diffusivity, when := s.between(0.015, 0.03), s.between(10, 30)
		s.Times, s.truth, s.size, s.noise = evenTimes(200, 0.5), infer.Values{"diffusivity": diffusivity}, 2, 0.1
		s.physics = `"pde": "heat", "params": {"diffusivity": 0.06}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1], "elements": 30},
			"boundary": {"left": {"sensor": "S0"}, "right": {"sensor": "S2"}}`
		s.exact = func(t, x float64) float64 { return 20 + 15*math.Erfc((x+0.12)/math.Sqrt(4*diffusivity*max(t-when, 0))) }
		s.read(0, 0.5, 1)
	},
}

// faults break a scene. Those that need neighbours do nothing to one sensor, and the holds and strikes are for the swing.
var faults = map[string]func(s *scene){
	"none": func(*scene) {},
	"spikes": func(s *scene) {
		s.edit(func(_, _ int, v float64) float64 {
			if s.random.IntN(60) == 0 {
				return v + s.size*s.between(-4, 4)
			}
			return v
		})
	},
	"codes": func(s *scene) {
		first := s.random.IntN(len(s.Times) - 10)
		s.Readings.Slice(first, first+8, 0, 1).Fill(-999)
		s.Readings.Set(len(s.Times)-1, len(s.Sensors)-1, 9.9e37)
		s.Readings.Slice(0, 1, 0, len(s.Sensors)).Fill(85)
	},
	"sticks": func(s *scene) {
		sensor, first := s.random.IntN(len(s.Sensors)), len(s.Times)/2+s.random.IntN(len(s.Times)/4)
		s.Readings.Slice(first, len(s.Times), sensor, sensor+1).Fill(s.Readings.At(first, sensor))
	},
	"falls off": func(s *scene) {
		loose, first := s.random.IntN(min(3, len(s.Sensors))), s.random.IntN(2)*len(s.Times)/2
		room := s.Readings.At(0, loose) - 5*s.size
		s.edit(func(row, sensor int, v float64) float64 {
			if sensor == loose && row >= first && len(s.Sensors) > 1 {
				return v + (room+s.noise*s.random.NormFloat64()-v)*(1-math.Exp(-float64(row+1-first)/4))
			}
			return v
		})
	},
	"touched": func(s *scene) {
		middle, height := float64(len(s.Times)*4/5), s.between(3, 10)
		for row := range s.Times {
			s.Readings.Row(row)[len(s.Sensors)/2] += height * s.size * math.Exp(-math.Pow((float64(row)-middle)/3, 2))
		}
	},
	"low guess": func(s *scene) {
		s.physics = strings.Replace(s.physics, `"diffusivity": 0.06`, `"diffusivity": 0.002`, 1)
	},
	"knocked": func(s *scene) {
		knocked, first, step := s.random.IntN(len(s.Sensors)), len(s.Times)/4+s.random.IntN(len(s.Times)/2), s.between(0.3, 3)
		for row := first; row < len(s.Times); row++ {
			s.Readings.Row(row)[knocked] += step
		}
	},
	"clips": func(s *scene) {
		sorted := slices.Sorted(slices.Values(s.Readings.Data))
		s.edit(func(_, _ int, v float64) float64 { return min(v, sorted[len(sorted)*9/10]) })
	},
	"coarse": func(s *scene) {
		step := s.size / 5
		s.edit(func(_, _ int, v float64) float64 { return step * math.Round(v/step) })
	},
	"drift": func(s *scene) {
		var drifts [][]float64
		for range s.Sensors {
			drifts = append(drifts, s.wander(float64(len(s.Times))/2))
		}
		s.edit(func(row, sensor int, v float64) float64 { return v + 0.15*s.size*drifts[sensor][row] })
	},
	"shared noise": func(s *scene) {
		shared := s.wander(4)
		s.edit(func(row, _ int, v float64) float64 { return v + 0.1*s.size*shared[row] })
	},
	"hum": func(s *scene) {
		turn := s.between(1.2, 2.6)
		s.edit(func(row, _ int, v float64) float64 { return v + 0.2*s.size*math.Sin(turn*float64(row)) })
	},
	"curved": func(s *scene) {
		level := s.Readings.At(len(s.Times)-1, 0)
		s.edit(func(_, _ int, v float64) float64 {
			return v + 0.04*(v-level)*(v-level)/s.size*math.Exp(-(v-level)*(v-level)/(400*s.size*s.size))
		})
	},
	"gains": func(s *scene) {
		gains, level := s.wander(1e-3), s.Readings.At(len(s.Times)-1, 0)
		s.edit(func(_, sensor int, v float64) float64 { return v + 0.03*gains[sensor]*(v-level) })
	},
	"misplaced": func(s *scene) {
		moves := s.wander(1e-3)
		s.edit(func(row, sensor int, v float64) float64 {
			x := s.Sensors[sensor].At[0]
			return v + s.exact(s.Times[row], x+0.008*moves[sensor]) - s.exact(s.Times[row], x)
		})
	},
	"held": func(s *scene) {
		until := s.between(2, 5)
		s.delay(func(t float64) float64 { return s.exact(max(t-until, 0), 0) })
	},
	"pulled": func(s *scene) {
		until := s.between(3, 5)
		s.delay(func(t float64) float64 { return s.exact(max(t-until, 0), 0) * min(max(t-1, 0), 1) })
	},
	"struck": func(s *scene) {
		at, again, quarter := s.between(1, 3), s.between(7, 10), 0.25/s.truth["frequency"]
		for range 20 { // to the time at which it passes through zero
			quarter += s.exact(quarter, 0) / (2 * math.Pi * s.truth["frequency"])
		}
		s.delay(func(t float64) float64 {
			return s.exact(quarter+max(t-at, 0), 0) + 0.7*s.exact(quarter+max(t-again, 0), 0)
		})
	},
	"second mode": func(s *scene) {
		frequency := s.truth["frequency"] * s.between(2.5, 6.5)
		s.edit(func(row, _ int, v float64) float64 {
			return v + 0.25*math.Exp(-0.3*s.Times[row])*math.Cos(2*math.Pi*frequency*s.Times[row])
		})
	},
}

// delay puts another motion in the place of the swing's.
func (s *scene) delay(motion func(t float64) float64) {
	s.edit(func(row, _ int, v float64) float64 { return v + motion(s.Times[row]) - s.exact(s.Times[row], 0) })
}

// faultsOf lists those that a scene can have, in the order in which they act: the motion's, the sensors', and then the logger's.
func faultsOf(name string) []string {
	logger := []string{"hum", "shared noise", "drift", "coarse", "clips", "sticks", "spikes", "codes"}
	if name == "swing" {
		return slices.Concat([]string{"held", "pulled", "struck", "second mode", "curved"}, logger)
	}
	return slices.Concat([]string{"misplaced", "gains", "curved", "falls off"}, logger)
}

// broken makes a scene with some faults, from a name such as "slab/drift+spikes".
func broken(name string, seed uint64) *scene {
	s := &scene{random: rand.New(rand.NewPCG(seed, 14))}
	kind, list, _ := strings.Cut(name, "/")
	if scenes[kind] != nil {
		scenes[kind](s)
	} else {
		rarerScenes[kind](s)
	}
	for fault := range strings.SplitSeq(list, "+") {
		faults[fault](s)
	}
	return s
}

func (s *scene) fit(t testing.TB) *Assimilated {
	return testbed.Must(Assimilate(t.Context(), parseDomain(t, "%s", s.physics), s.model(sensor.Model{}), nil))(t)
}

// score counts intervals by how they stand to the truth.
type score struct{ count, covered, determined, wrong float64 }

// add returns each estimate in words.
func (c *score) add(s *scene, report Report) (words string) {
	for _, name := range slices.Sorted(maps.Keys(s.truth)) {
		e, truth, mark := report.Parameters[name], s.truth[name], ""
		reach := e.Upper - e.Estimate
		if truth < e.Estimate {
			reach = e.Estimate - e.Lower
		}
		if c.count++; e.Lower <= truth && truth <= e.Upper {
			c.covered++
		} else {
			mark = " missed"
		}
		if e.Determined {
			c.determined++
		}
		if e.Determined && math.Abs(e.Estimate-truth) > 2*reach {
			c.wrong, mark = c.wrong+1, " WRONG"
		}
		words += fmt.Sprintf("%s %+.2f%% ± %.2f%%%s %s; ", name, 100*(e.Estimate/truth-1), 100*reach/truth, mark, e.Note)
	}
	return words
}

// mixture draws a scene's name with up to three faults.
func mixture(seed uint64) string {
	kinds, random := slices.Sorted(maps.Keys(scenes)), rand.New(rand.NewPCG(seed, 15))
	kind := kinds[seed%uint64(len(kinds))]
	all := faultsOf(kind)
	picked := slices.Sorted(slices.Values(random.Perm(len(all))[:1+random.IntN(3)]))
	var names []string
	for _, i := range picked {
		if kind != "swing" || i > 2 || names == nil { // it is set going in one way only
			names = append(names, all[i])
		}
	}
	return kind + "/" + strings.Join(names, "+")
}

// BenchmarkBrokenRecords fits 120 records of four equations, each with one to three faults, and reports
// the share of the 90% intervals that hold the truth, and of those that are determined and over two half-widths off.
func BenchmarkBrokenRecords(b *testing.B) {
	const records = 120
	for b.Loop() {
		var c score
		for seed := range uint64(records) {
			s := broken(mixture(seed), seed)
			if words := c.add(s, s.fit(b).Report); testing.Verbose() {
				fmt.Println(seed, mixture(seed), words)
			}
		}
		b.ReportMetric(c.covered/c.count, "covered")
		b.ReportMetric(c.determined/c.count, "determined")
		b.ReportMetric(c.wrong/c.count, "wrong")
	}
}
