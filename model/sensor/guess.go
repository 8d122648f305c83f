package sensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// startRows is the longest record for which the first state's size and smoothness are always fitted. A longer one
// does as well with broad guesses, unless a speed is sought: a broad first state can hide a wave that arrives too slowly.
const startRows = 1000

// fewestCovered is the modes of a line that are uncertain after a known start. They hold a forcing that varies over a thirtieth of it, which a few sensors cannot tell from a rougher one.
const fewestCovered = 24

const processKnob, lengthKnob = "process noise", "length of the forcing"

// guess takes every number from the readings, and makes a knob of each that the user has not fixed.
func (f *fitter) guess(h hypothesis) hypothesis {
	h.domain, h.rig = f.domain, Rig{Sensors: f.Sensors, Noise: make([]float64, len(f.Sensors))}
	h.rig.Setting = statfem.Setting{Gap: f.gap, MaxRank: f.MaxRank, Params: map[string]float64{}, Drivers: map[string]statfem.Driver{}, Edges: map[string]statfem.Driver{}}
	for _, p := range observe.Parameters(f.domain) {
		if guess, given := f.Guess[p.Name]; given {
			p.Scale, p.Start = math.Abs(p.Start), guess
		}
		h.add(knob{p, learnedKnob, "", func(rig *Rig, v float64) { rig.Setting.Params[p.Name] = v }})
	}
	// A finer mesh is for the mean's sake. What is uncertain in a rod is smooth within a few rows, unless cover finds otherwise.
	if d := f.domain; d.Dim() == 1 && (d.Experiment.Initial != nil || d.MeshIsFree() && d.Order() == 1 && d.Linear()) {
		h.rig.Setting.Covered = max(fewestCovered, 2*len(f.Sensors))
	}
	f.guessForcing(&h)
	for _, name := range f.domain.Drivers {
		i := index(f.Sensors, name)
		s := f.surveys[i]
		if s.count < 3 || s.varied == 0 {
			s = f.kindOf[i].survey
			s.count = len(f.record.times)
		}
		f.guessSignal(&h, "", name, s, math.Abs(cmp.Or(f.Sensors[i].Gain, 1)), func(rig *Rig) map[string]statfem.Driver { return rig.Setting.Drivers })
	}
	for _, name := range f.domain.Edges {
		f.guessEdge(&h, "", name, 1)
	}
	for i := range f.kinds {
		f.guessNoise(&h, &f.kinds[i])
		f.guessScale(&h, &f.kinds[i])
	}
	fitting := len(h.knobs) > 0
	// An event starts from the same prior, and may be far larger than the first state.
	f.guessStart(&h, len(f.record.events) == len(f.holds) && (h.seeksSpeed() || fitting && len(f.record.times) <= startRows))
	f.guessFields(&h)
	for i := range f.kinds {
		// Offsets are there from the first, as an oscillator about a level of 50 cannot be found without them.
		if k := &f.kinds[i]; f.Offsets == nil && fitting && k.own != nil {
			h = f.withOffsets(h, k, k.own, k.size(k.level)/5, false)
		} else if f.Offsets != nil && *f.Offsets && k.count > 0 && !f.Sensors[k.sensors[0]].Site && len(k.sensors) <= MaxOffsets {
			h = f.withOffsets(h, k, k.sensors, k.size(k.level)/5, true)
		}
	}
	return h
}

// lengthRange spans from what the mesh can barely tell from white to nearly uniform.
func lengthRange(d *statfem.Domain) (least, most float64) {
	return d.Extent() / (3 * math.Pow(float64(min(d.Problem.Size, statfem.RankLimit)), 1/float64(d.Mesh.Dim))), d.Extent() / 2
}

// forcingGuess is a forcing that could explain a good part of the change from row to row.
func (f *fitter) forcingGuess() float64 {
	guess := 0.5 * f.kinds[0].step() / f.kinds[0].unit / math.Sqrt(f.gap)
	if f.domain.Order() == 2 {
		guess *= 0.1 / f.gap
	}
	return guess
}

// leastForcing is none to speak of. It is not zero, so that an event can be a multiple of it.
func (f *fitter) leastForcing() float64 { return 1e-7 * f.forcingGuess() }

func (f *fitter) guessForcing(h *hypothesis) {
	d, given := f.domain, f.domain.Physics.Noise
	if given.Process != nil {
		h.rig.Setting.Process = *given.Process
	} else {
		guess := f.forcingGuess()
		h.addLevel(forcingKnob, "", processKnob, guess, f.leastForcing(), 1e5*guess, func(rig *Rig, v float64) { rig.Setting.Process = v })
	}
	switch {
	case given.Length != nil:
		h.rig.Setting.Length = *given.Length
	case d.Mesh != nil && h.rig.Setting.Process == 0:
		h.rig.Setting.Length = d.DefaultLength()
	case d.Mesh != nil:
		least, most := lengthRange(d)
		h.addLevel(forcingKnob, "", lengthKnob, d.DefaultLength(), least, most, func(rig *Rig, v float64) { rig.Setting.Length = v })
	}
}

// guessSignal describes a boundary that moves as the surveyed readings do, over a gain.
func (f *fitter) guessSignal(h *hypothesis, term, name string, s survey, gain float64, signals func(*Rig) map[string]statfem.Driver) {
	gap := f.gap * max(1, float64(len(f.record.times))/float64(max(s.count, 1)))
	signals(&h.rig)[name] = statfem.Driver{RateSD: 2 * s.step() / gain / gap}
	change := func(edit func(*statfem.Driver, float64)) func(*Rig, float64) {
		return func(rig *Rig, v float64) {
			signal := signals(rig)[name]
			edit(&signal, v)
			signals(rig)[name] = signal
		}
	}
	jolt := 0.5 * s.bend() / gain / math.Pow(gap, 1.5)
	h.addLevel(forcingKnob, term, "jolt of "+name, jolt, 1e-7*jolt, 1e4*jolt, change(func(d *statfem.Driver, v float64) { d.Jolt = v }))
	h.addLevel(shapeKnob, term, "memory of "+name, 20*gap, gap/2, f.gap*float64(len(f.record.times)+20), change(func(d *statfem.Driver, v float64) { d.Memory = v }))
}

// guessEdge describes an unknown edge that moves by a share of what the sensors do.
func (f *fitter) guessEdge(h *hypothesis, term, name string, share float64) {
	k := f.kinds[0]
	f.guessSignal(h, term, name, k.survey, k.unit/share, func(rig *Rig) map[string]statfem.Driver { return rig.Setting.Edges })
	edge := h.rig.Setting.Edges[name]
	edge.Length = f.domain.DefaultLength()
	h.rig.Setting.Edges[name] = edge
}

// guessNoise gives noise.observation to the sensors that read in the field's units, or to all if they are alike.
func (f *fitter) guessNoise(h *hypothesis, k *kind) {
	set := func(rig *Rig, v float64) {
		for _, i := range k.sensors {
			rig.Noise[i] = v
		}
	}
	switch given := f.domain.Physics.Noise.Observation; {
	case given != nil && (len(f.kinds) == 1 || k.Direct && f.Sensors[k.sensors[0]].Formula == ""):
		set(&h.rig, *given)
	case k.count == 0: // all held out, so their noise is judged from their own roughness
		own := make([]survey, len(f.Sensors))
		for _, i := range k.sensors {
			own[i] = f.survey(f.columns[i], trust{doubts: h.doubts})
		}
		set(&h.rig, pooled(own, k.sensors).bend()/math.Sqrt(6))
	default:
		h.addLevel(noiseKnob, "", "noise of "+k.name, min(k.bend(), k.size(k.mean))/3, k.leastNoise(), 10*k.size(k.level), set)
	}
}

// guessScale gives sites the offset and gain that they share.
func (f *fitter) guessScale(h *hypothesis, k *kind) {
	if !f.Sensors[k.sensors[0]].Site || f.Scale == Calibrated {
		return
	}
	h.rig.Errors = append(h.rig.Errors, Error{Kind: Offset, Sensors: k.sensors, SD: 10 * k.size(0)})
	if f.Scale == Scaled && !slices.ContainsFunc(h.knobs, func(k knob) bool { return k.Name == SiteGain }) {
		h.add(knob{infer.Parameter{Name: SiteGain, Start: 1}, learnedKnob, "", func(rig *Rig, v float64) {
			rig.Sensors = slices.Clone(f.Sensors)
			for i, s := range rig.Sensors {
				if s.Site {
					rig.Sensors[i].Gain = cmp.Or(v, math.SmallestNonzeroFloat32) * cmp.Or(s.Gain, 1)
				}
			}
		}})
	}
}

func (f *fitter) guessStart(h *hypothesis, fit bool) {
	d, k := f.domain, f.kinds[0]
	level, size := k.Level, k.size(k.level)/k.unit
	if d.Mesh == nil { // each variable is its own kind, and all share one prior
		for _, other := range f.kinds[1:] {
			if other.count > 0 {
				size = max(size, other.size(k.level)/other.unit)
			}
		}
	}
	h.rig.Setting.Start = statfem.Start{Level: level, SD: 2 * size}
	h.rig.Breadth = h.rig.Setting.Start.SD
	if !fit || d.Mesh == nil {
		return
	}
	least, most := lengthRange(d)
	h.addLevel(shapeKnob, startTerm, "first size", size, size/1000, 100*size, func(rig *Rig, v float64) { rig.Setting.Start.SD = v })
	h.addLevel(shapeKnob, startTerm, "first length", d.DefaultLength(), least, most/2, func(rig *Rig, v float64) { rig.Setting.Start.Length = v })
}

// startTerm marks the knobs of the first state.
const startTerm = "first state"
