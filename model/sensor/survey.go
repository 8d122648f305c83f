package sensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// survey is a first look at the readings of one sensor, or of several alike. Every guess
// of a noise level comes from it, which is what makes a fit independent of the units.
type survey struct {
	count, steps, bends    int
	first, mean, low, high float64
	// The sums of squares of the readings about their mean, about each sensor's own, and of their first and second differences.
	scatter, varied, stepped, bent float64
	resolution                     float64 // the smallest change seen, or zero
}

func (f *fitter) survey(column []int32, t trust) (s survey) {
	var last, lastStep float64
	for _, k := range column {
		if !t.takes(f.record, int(k)) {
			continue
		}
		v := f.record.value[k]
		step, off := v-last, v-s.mean
		s.count++
		s.mean += off / float64(s.count)
		s.scatter += off * (v - s.mean)
		if last = v; s.count == 1 {
			s.first, s.low, s.high = v, v, v
			continue
		}
		s.steps, s.stepped, s.low, s.high = s.steps+1, s.stepped+step*step, min(s.low, v), max(s.high, v)
		if s.steps > 1 {
			s.bends, s.bent = s.bends+1, s.bent+(step-lastStep)*(step-lastStep)
		}
		if lastStep = step; step != 0 && (s.resolution == 0 || math.Abs(step) < s.resolution) {
			s.resolution = math.Abs(step)
		}
	}
	s.varied = s.scatter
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
		if present++; present == 1 {
			all.low, all.high = s.low, s.high
		}
		off, share := s.mean-all.mean, float64(s.count)/float64(all.count+s.count)
		all.scatter += s.scatter + off*off*share*float64(all.count)
		all.mean, all.first = all.mean+off*share, all.first+(s.first-all.first)/present
		all.count, all.steps, all.bends = all.count+s.count, all.steps+s.steps, all.bends+s.bends
		all.varied, all.stepped, all.bent = all.varied+s.varied, all.stepped+s.stepped, all.bent+s.bent
		all.low, all.high = min(all.low, s.low), max(all.high, s.high)
		all.resolution = min(cmp.Or(all.resolution, s.resolution), cmp.Or(s.resolution, all.resolution))
	}
	if 2*all.steps < all.count { // most sensors read once, so only the spread between them says how large a change may be
		all.varied, all.steps, all.bends = all.scatter, all.count, all.count
		all.stepped, all.bent = all.scatter/float64(all.count), all.scatter/10
	}
	return all
}

// size is the readings' root mean square distance from a level. It is never zero.
func (s survey) size(level float64) float64 {
	return cmp.Or(math.Hypot(stats.RootMean(s.scatter, s.count), s.mean-level), 1e-3*math.Abs(level), 1)
}

// swing is how much one sensor varies, and step and bend are the typical first and second differences. They are never zero.
func (s survey) swing() float64 { return max(stats.RootMean(s.varied, s.count), 1e-3*s.size(s.mean)) }
func (s survey) step() float64  { return max(stats.RootMean(s.stepped, s.steps), 1e-3*s.size(s.mean)) }
func (s survey) bend() float64  { return max(stats.RootMean(s.bent, s.bends), 1e-2*s.step()) }

// stride is the step without white noise, whose squared steps are a third of its squared bends. It is at least that estimate's own error.
func (s survey) stride() float64 {
	return math.Sqrt(max(s.step()*s.step()-s.bend()*s.bend()/3, s.step()*s.step()/math.Sqrt(float64(max(s.steps, 1)))))
}

// leastNoise is what rounding leaves: the logger's, or else that of the filter's own arithmetic.
func (s survey) leastNoise() float64 {
	size := s.size(s.mean)
	return max(min(s.resolution/math.Sqrt(12), 0.05*size), 1e-5*size)
}

// kind is a set of sensors that read the same quantity, and so share their units.
type kind struct {
	survey
	name    string
	sensors []int
	// own are those that may have errors of their own.
	own []int
	// level is what they read of the first state's mean, and unit roughly what they read of a field of size one.
	level, unit float64
	statfem.Sense
}

const (
	// A sensor needs this many readings for an error of its own to be told from its noise.
	fewestReadings = 20
	// mostOwn bounds the states that offsets add. Past it sensors are treated as sites are.
	mostOwn = 128
)

// sortKinds puts first the kind that says most directly how large the field is.
func (f *fitter) sortKinds() {
	same := func(p, q Sensor) bool {
		return cmp.Or(p.Quantity, statfem.Value) == cmp.Or(q.Quantity, statfem.Value) && p.Variable == q.Variable && p.Formula == q.Formula && p.Site == q.Site
	}
	for i, sensor := range f.Sensors {
		k := slices.IndexFunc(f.kinds, func(k kind) bool { return same(f.Sensors[k.sensors[0]], sensor) })
		if k < 0 {
			k, f.kinds = len(f.kinds), append(f.kinds, kind{name: cmp.Or(sensor.Name, "the sites")})
		}
		f.kinds[k].sensors = append(f.kinds[k].sensors, i)
	}
	for i := range f.kinds {
		f.describe(&f.kinds[i])
	}
	rank := func(k kind) int {
		if k.count == 0 {
			return 3
		}
		switch first := f.Sensors[k.sensors[0]]; {
		case k.Direct && first.Formula == "":
			return 0
		case k.Direct || first.Quantity == statfem.Strain:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(f.kinds, func(p, q kind) int { return rank(p) - rank(q) })
	f.kindOf = make([]*kind, len(f.Sensors))
	for i, k := range f.kinds {
		for _, sensor := range k.sensors {
			f.kindOf[sensor] = &f.kinds[i]
		}
	}
}

func (f *fitter) describe(k *kind) {
	d, first, read, gain := f.domain, f.Sensors[k.sensors[0]], 0, 0.0
	k.survey = pooled(f.surveys, k.sensors)
	for _, sensor := range k.sensors {
		gain += math.Abs(cmp.Or(f.Sensors[sensor].Gain, 1)) / float64(len(k.sensors))
		read += min(f.surveys[sensor].count, 1)
	}
	if !first.Site && len(k.sensors) <= mostOwn && k.count >= fewestReadings*max(read, 1) {
		k.own = k.sensors
	}
	first.Gain = math.Copysign(gain, first.Gain)
	k.Sense = d.Sense(first.Probe, k.first, f.record.times[0], k.stride()/k.size(k.mean)/f.gap)
	if k.unit = k.Unit; k.Direct && (d.Order() == 1 || d.Mesh != nil) {
		k.level = k.first
	} else {
		k.Level = 0
	}
}
