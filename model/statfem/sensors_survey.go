package statfem

import (
	"cmp"
	"math"
	"slices"
)

// survey is a first look at the readings of one sensor, or of several alike. Every guess
// of a noise level comes from it, which is what makes a fit independent of the units.
type survey struct {
	count, steps, bends, repeats int
	first, mean                  float64
	// The sums of squares of the readings about their mean, and of their first and second differences.
	scatter, stepped, bent float64
	resolution             float64 // the smallest change seen, or zero
}

func surveySensor(r Record, sensor int) (s survey) {
	var last, lastStep float64
	for _, v := range r.column(sensor) {
		step, off := v-last, v-s.mean
		s.count++
		s.mean += off / float64(s.count)
		s.scatter += off * (v - s.mean)
		if last = v; s.count == 1 {
			s.first = v
			continue
		}
		s.steps, s.stepped = s.steps+1, s.stepped+step*step
		if s.steps > 1 {
			s.bends, s.bent = s.bends+1, s.bent+(step-lastStep)*(step-lastStep)
		}
		if lastStep = step; step == 0 {
			s.repeats++
		} else if s.resolution == 0 || math.Abs(step) < s.resolution {
			s.resolution = math.Abs(step)
		}
	}
	return s
}

// pooled joins the surveys of these sensors.
func pooled(surveys []survey, sensors []int) (all survey) {
	present := 0.0
	for _, i := range sensors {
		s := surveys[i]
		if s.count == 0 {
			continue
		}
		present++
		off, share := s.mean-all.mean, float64(s.count)/float64(all.count+s.count)
		all.scatter += s.scatter + off*off*share*float64(all.count)
		all.mean, all.first = all.mean+off*share, all.first+(s.first-all.first)/present
		all.count, all.steps, all.bends = all.count+s.count, all.steps+s.steps, all.bends+s.bends
		all.stepped, all.bent = all.stepped+s.stepped, all.bent+s.bent
		all.resolution = min(cmp.Or(all.resolution, s.resolution), cmp.Or(s.resolution, all.resolution))
	}
	return all
}

// size is the readings' root mean square distance from a level. It is never zero.
func (s survey) size(level float64) float64 {
	return cmp.Or(math.Hypot(rootMean(s.scatter, s.count), s.mean-level), 1e-3*math.Abs(level), 1)
}

// step and bend are the typical first and second differences. They are never zero.
func (s survey) step() float64 { return max(rootMean(s.stepped, s.steps), 1e-3*s.size(s.mean)) }
func (s survey) bend() float64 { return max(rootMean(s.bent, s.bends), 1e-2*s.step()) }

// leastNoise is what rounding leaves: the logger's, or else that of the filter's own arithmetic.
func (s survey) leastNoise() float64 {
	size := s.size(s.mean)
	return max(min(s.resolution/math.Sqrt(12), 0.05*size), 1e-5*size)
}

func rootMean(squares float64, count int) float64 { return math.Sqrt(squares / float64(max(count, 1))) }

// stuckRun is the fewest equal readings in a row that mark a sensor as stuck, where
// sensors seldom repeat themselves. By chance it happens less than once in 10¹² readings.
const stuckRun = 40

// dropStuck blanks the readings of a sensor that froze while most others went on changing, and counts them.
// A sensor in spared, such as one at a boundary held steady, is left alone.
func dropStuck(r Record, spared []string) (dropped []int) {
	dropped = make([]int, len(r.Sensors))
	runs := make([]int, len(r.Sensors)) // the readings so far that equal the last
	last, began := make([]float64, len(r.Sensors)), make([]int, len(r.Sensors))
	type span struct{ sensor, first, end int }
	var frozen []span
	closeRun := func(sensor, end int) {
		if runs[sensor] >= stuckRun && !slices.Contains(spared, r.Sensors[sensor].Name) && othersMoved(r.rows(began[sensor], end), sensor) {
			frozen = append(frozen, span{sensor, began[sensor] + 1, end})
			dropped[sensor] += runs[sensor] - 1
		}
	}
	for row := range r.Times {
		for sensor, v := range r.Readings.Row(row) {
			if v == last[sensor] && runs[sensor] > 0 {
				runs[sensor]++
			} else if !math.IsNaN(v) {
				closeRun(sensor, row)
				last[sensor], runs[sensor], began[sensor] = v, 1, row
			}
		}
	}
	for sensor := range r.Sensors {
		closeRun(sensor, len(r.Times))
	}
	for _, s := range frozen {
		r.Readings.Slice(s.first, s.end, s.sensor, s.sensor+1).Fill(math.NaN())
	}
	return dropped
}

// othersMoved reports whether at least two other sensors, and most of them, seldom repeat a reading.
func othersMoved(r Record, sensor int) bool {
	moved, others := 0, 0
	for other := range min(len(r.Sensors), 16) {
		if s := surveySensor(r, other); other != sensor && s.steps > 0 {
			others++
			if 2*s.repeats < s.steps {
				moved++
			}
		}
	}
	return moved >= 2 && 2*moved > others
}
