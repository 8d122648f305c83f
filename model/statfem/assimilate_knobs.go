package statfem

import (
	"cmp"
	"math"
	"slices"
)

// knobRole says what part of a Rig a knob turns.
type knobRole int

const (
	learnedKnob knobRole = iota
	noiseKnob            // of the forcing, a boundary or the sensors
	shapeKnob            // of the first state or a boundary's memory, on which little depends
	offsetKnob
)

// knob is an Unknown with its place in a Rig.
type knob struct {
	Unknown
	role knobRole
	set  func(rig *Rig, value float64)
}

// tuning is a Rig with the knobs that are still to be turned.
type tuning struct {
	rig   Rig
	knobs []knob
}

// at returns the rig with its knobs at these values.
func (t tuning) at(values []float64) Rig {
	rig := t.rig.clone()
	for i, k := range t.knobs {
		k.set(&rig, values[i])
	}
	return rig
}

// after returns the tuning that starts where a fit of it ended.
func (t tuning) after(fit *Fit) tuning {
	next := tuning{t.at(fit.Values), slices.Clone(t.knobs)}
	for i, u := range fit.Restart() {
		next.knobs[i].Unknown = u
	}
	return next
}

// only leaves the knobs of other roles where they are.
func (t tuning) only(roles ...knobRole) tuning {
	return tuning{t.rig.clone(), slices.DeleteFunc(slices.Clone(t.knobs), func(k knob) bool { return !slices.Contains(roles, k.role) })}
}

func (t tuning) unknowns() (unknowns []Unknown) {
	for _, k := range t.knobs {
		unknowns = append(unknowns, k.Unknown)
	}
	return unknowns
}

func (t tuning) seeksSpeed() bool {
	return slices.ContainsFunc(t.knobs, func(k knob) bool { return k.ManyPeaks })
}

// add sets a positive noise level to its guess, and makes it a knob.
func (t *tuning) add(role knobRole, name string, guess, least, most float64, set func(*Rig, float64)) {
	guess = min(max(guess, least), most)
	set(&t.rig, guess)
	t.knobs = append(t.knobs, knob{Unknown{Name: name, Start: guess, Min: least, Max: most, Log: true, Noise: true}, role, set})
}

// sensorKind is a set of sensors that read the same quantity, and so share their units.
type sensorKind struct {
	survey
	sensors []int
	// level is what they read of the first state's mean, and unit roughly what they read of a field of size one.
	level, unit float64
}

// sensorKinds puts first the kind that says most directly how large the field is.
func (a *assimilation) sensorKinds() []sensorKind {
	var kinds []sensorKind
	same := func(p, q Probe) bool {
		return cmp.Or(p.Quantity, Value) == cmp.Or(q.Quantity, Value) && p.Variable == q.Variable
	}
	for i, sensor := range a.Sensors {
		k := slices.IndexFunc(kinds, func(k sensorKind) bool { return same(a.Sensors[k.sensors[0]].Probe, sensor.Probe) })
		if k < 0 {
			k, kinds = len(kinds), append(kinds, sensorKind{})
		}
		kinds[k].sensors = append(kinds[k].sensors, i)
	}
	d := a.domain
	for i := range kinds {
		k := &kinds[i]
		probe := a.Sensors[k.sensors[0]].Probe
		k.survey = pooled(a.surveys, k.sensors)
		for _, sensor := range k.sensors {
			k.unit += math.Abs(cmp.Or(a.Sensors[sensor].Gain, 1)) / float64(len(k.sensors))
		}
		switch {
		case probe.Quantity == Rate:
			k.unit *= k.step() / k.size(k.mean) / a.gap
		case probe.Quantity == Strain:
			k.unit *= math.Pow(math.Pi/d.Extent(), float64(d.Problem.Equation.Derivatives))
		case d.order == 1 || d.Mesh != nil:
			k.level = k.first
		}
	}
	rank := func(k sensorKind) int {
		if k.count == 0 {
			return 3
		}
		return map[Quantity]int{Strain: 1, Rate: 2}[a.Sensors[k.sensors[0]].Quantity]
	}
	slices.SortStableFunc(kinds, func(p, q sensorKind) int { return rank(p) - rank(q) })
	return kinds
}

// startRows is the longest record for which the first state's size and smoothness are always fitted. A longer one
// does as well with broad guesses, unless a speed is sought: a broad first state can hide a wave that arrives too slowly.
const startRows = 1000

// firstTuning guesses every number from the readings, and makes a knob of each that the user has not fixed.
func (a *assimilation) firstTuning() tuning {
	t := tuning{rig: Rig{Sensors: slices.Clone(a.Sensors), Noise: make([]float64, len(a.Sensors))}}
	t.rig.Setting = Setting{Params: map[string]float64{}, Drivers: map[string]Driver{}}
	for i := range t.rig.Sensors {
		t.rig.Sensors[i].Offset = 0
	}
	for _, u := range a.domain.Unknowns() {
		t.rig.Setting.Params[u.Name] = u.Start
		t.knobs = append(t.knobs, knob{u, learnedKnob, func(rig *Rig, v float64) { rig.Setting.Params[u.Name] = v }})
	}
	kinds := a.sensorKinds()
	a.guessForcing(&t, kinds[0])
	a.guessDrivers(&t)
	for _, kind := range kinds {
		a.guessNoise(&t, kind, len(kinds) == 1)
	}
	fitting := len(t.knobs) > 0
	a.guessStart(&t, kinds, t.seeksSpeed() || fitting && len(a.Times) <= startRows)
	if wanted := a.options.Offsets; wanted == nil && fitting && a.couldShowOffsets() || wanted != nil && *wanted {
		for _, kind := range kinds {
			a.guessOffsets(&t, kind)
		}
	}
	return t
}

// lengthRange spans from what the mesh can barely tell from white to nearly uniform.
func (d *Domain) lengthRange() (least, most float64) {
	return d.Extent() / (3 * math.Pow(float64(min(d.Problem.Size, RankLimit)), 1/float64(d.Mesh.Dim))), d.Extent() / 2
}

// forcingGuess is a forcing that could explain a good part of the change from row to row.
func (a *assimilation) forcingGuess(kind sensorKind) float64 {
	guess := 0.5 * kind.step() / kind.unit / math.Sqrt(a.gap)
	if a.domain.order == 2 {
		guess *= 0.1 / a.gap
	}
	return guess
}

func (a *assimilation) guessForcing(t *tuning, kind sensorKind) {
	d, given := a.domain, a.domain.Physics.Noise
	if given.Process != nil {
		t.rig.Setting.Process = *given.Process
	} else {
		guess := a.forcingGuess(kind)
		t.add(noiseKnob, "process", guess, 1e-7*guess, 1e5*guess, func(rig *Rig, v float64) { rig.Setting.Process = v })
	}
	switch {
	case given.Length != nil:
		t.rig.Setting.Length = *given.Length
	case d.Mesh != nil && t.rig.Setting.Process == 0:
		t.rig.Setting.Length = d.DefaultLength()
	case d.Mesh != nil:
		least, most := d.lengthRange()
		t.add(noiseKnob, "length", d.DefaultLength(), least, most, func(rig *Rig, v float64) { rig.Setting.Length = v })
	}
}

func (a *assimilation) guessDrivers(t *tuning) {
	for _, name := range a.domain.Drivers {
		i := sensorIndex(a.Sensors, name)
		s, gain := a.surveys[i], math.Abs(cmp.Or(a.Sensors[i].Gain, 1))
		gap := a.gap * float64(len(a.Times)) / float64(s.count)
		t.rig.Setting.Drivers[name] = Driver{RateSD: 2 * s.step() / gain / gap}
		change := func(edit func(*Driver, float64)) func(*Rig, float64) {
			return func(rig *Rig, v float64) {
				driver := rig.Setting.Drivers[name]
				edit(&driver, v)
				rig.Setting.Drivers[name] = driver
			}
		}
		jolt := 0.5 * s.bend() / gain / math.Pow(gap, 1.5)
		t.add(noiseKnob, "jolt of "+name, jolt, 1e-7*jolt, 1e3*jolt, change(func(d *Driver, v float64) { d.Jolt = v }))
		t.add(shapeKnob, "memory of "+name, 20*gap, gap/2, gap*float64(s.count+20), change(func(d *Driver, v float64) { d.Memory = v }))
	}
}

// guessNoise gives noise.observation to the sensors that read in the field's units, or to all if they are alike.
func (a *assimilation) guessNoise(t *tuning, kind sensorKind, alone bool) {
	set := func(rig *Rig, v float64) {
		for _, i := range kind.sensors {
			rig.Noise[i] = v
		}
	}
	sensor, size := a.Sensors[kind.sensors[0]], kind.size(kind.mean)
	switch given := a.domain.Physics.Noise.Observation; {
	case given != nil && (alone || cmp.Or(sensor.Quantity, Value) == Value):
		set(&t.rig, *given)
	case kind.count == 0: // all held out, so their noise is judged from their own roughness
		var own []survey
		for i := range a.Sensors {
			own = append(own, surveySensor(a.whole, i))
		}
		set(&t.rig, pooled(own, kind.sensors).bend()/math.Sqrt(6))
	default:
		t.add(noiseKnob, "noise of "+sensor.Name, min(kind.bend()/3, size/3), kind.leastNoise(), 10*kind.size(kind.level), set)
	}
}

func (a *assimilation) guessStart(t *tuning, kinds []sensorKind, fit bool) {
	d, kind := a.domain, kinds[0]
	level, size := kind.level/math.Copysign(kind.unit, a.Sensors[kind.sensors[0]].Gain), kind.size(kind.level)/kind.unit
	if d.Mesh == nil { // each variable is its own kind, and all share one prior
		for _, other := range kinds[1:] {
			if other.count > 0 {
				size = max(size, other.size(kind.level)/other.unit)
			}
		}
	}
	t.rig.Setting.Start = Start{Level: level, SD: 2 * size}
	if !fit || d.Mesh == nil {
		return
	}
	least, most := d.lengthRange()
	t.add(shapeKnob, "first size", size, size/1000, 100*size, func(rig *Rig, v float64) { rig.Setting.Start.SD = v })
	t.add(shapeKnob, "first length", d.DefaultLength(), least, most/2, func(rig *Rig, v float64) { rig.Setting.Start.Length = v })
}

// couldShowOffsets reports whether the sensors have enough readings to tell an offset from noise.
func (a *assimilation) couldShowOffsets() bool {
	const fewestReadings, mostSensors = 20, 128
	total := 0
	for _, s := range a.surveys {
		total += s.count
	}
	return total >= fewestReadings*len(a.used) && len(a.Sensors) <= mostSensors
}

func (a *assimilation) guessOffsets(t *tuning, kind sensorKind) {
	if kind.count == 0 {
		return
	}
	first, size := len(t.rig.Setting.Offsets), kind.size(kind.level)
	for _, i := range kind.sensors {
		t.rig.Setting.Offsets = append(t.rig.Setting.Offsets, 0)
		t.rig.Sensors[i].Offset = len(t.rig.Setting.Offsets)
	}
	t.add(offsetKnob, "offset of "+a.Sensors[kind.sensors[0]].Name, size/5, 1e-4*size, 100*max(size, math.Abs(kind.mean)), func(rig *Rig, v float64) {
		for i := range kind.sensors {
			rig.Setting.Offsets[first+i] = v
		}
	})
}

// withoutOffsets takes the offsets out of the state altogether.
func (t tuning) withoutOffsets() tuning {
	t = t.only(learnedKnob, noiseKnob, shapeKnob)
	t.rig.Setting.Offsets = nil
	for i := range t.rig.Sensors {
		t.rig.Sensors[i].Offset = 0
	}
	return t
}
