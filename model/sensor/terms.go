package sensor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// sizePrice is the gain in log likelihood for which the model takes on one more fitted size. Chance gives that much about once in four hundred records.
	sizePrice = 4
	// slightGain, for each reading past those of a short record, narrows the misses by a percent. In a long record of real data every term gains that much.
	slightGain, shortRecord = 0.01, 1500
	// mostStates is the most sensors of a kind that are each given a drift, a gain, a position or a tone.
	mostStates = 32
)

// price is that of a term with so many fitted numbers.
func (f *fitter) price(numbers int) float64 {
	return max(sizePrice*math.Sqrt(float64(numbers)), slightGain*(f.working.readings()-shortRecord))
}

// termMoves offers each term that the hypothesis lacks, at sizes around those that the record could just show.
func (f *fitter) termMoves(ctx context.Context, h hypothesis, d diagnosis) (moves []move) {
	offer := func(sure bool, starts ...hypothesis) {
		if len(starts) > 0 {
			if name := starts[0].latestTerm(); !h.has(name) {
				moves = append(moves, move{name: name, starts: starts, sure: sure})
			}
		}
	}
	for i := range f.kinds {
		k := &f.kinds[i]
		if k.count < fewestReadings {
			continue
		}
		surprise := f.surprise(k, d)
		sized := func(build func(size float64) hypothesis, shares ...float64) (starts []hypothesis) {
			for _, share := range shares {
				starts = append(starts, build(share*surprise))
			}
			return starts
		}
		drifts := func(name string, sharing [][]int) []hypothesis {
			slow := f.gap * max(float64(len(f.record.times)/len(f.Clips))/4, 8)
			return append(sized(func(sd float64) hypothesis { return f.withDrift(h, k, name, sharing, sd, 2*f.gap) }, 0.3, 1),
				sized(func(sd float64) hypothesis { return f.withDrift(h, k, name, sharing, sd, slow) }, 0.3, 1.5, 8)...)
		}
		if k.own != nil && f.Offsets == nil {
			offer(false, sized(func(sd float64) hypothesis { return f.withOffsets(h, k, k.own, sd, false) }, 0.2, 2, 20)...)
		}
		if len(k.sensors) > 1 {
			offer(false, drifts("shared noise", [][]int{k.sensors})...)
		}
		offer(false, f.curves(h, k, surprise)...)
		if k.own == nil || len(k.own) > mostStates {
			continue
		}
		offer(false, drifts("drift", slices.Collect(slices.Chunk(k.own, 1)))...)
		for _, start := range f.jumps(h, k) {
			moves = append(moves, move{name: start.latestTerm(), starts: []hypothesis{start}, anywhere: true})
		}
		for _, kind := range []ErrorKind{Gain, Position} {
			// Two sensors cannot say which of them is off, nor that it is not the parameters.
			if len(k.own) >= fewestWitnesses && (kind == Gain || f.domain.Mesh != nil) {
				offer(false, sized(func(sd float64) hypothesis { return f.withProducts(h, k, kind, sd/k.swing()) }, 0.2, 2)...)
			}
		}
		for _, starts := range f.tones(ctx, h, k, d, surprise) {
			offer(true, starts)
		}
	}
	offer(true, f.ownNoise(h, d)...)
	for _, edges := range f.edgeSets(h) {
		offer(false, f.openings(h, edges)...)
	}
	return moves
}

func (f *fitter) termName(what string, k *kind) string {
	if len(f.kinds) == 1 {
		return what
	}
	return what + " of " + k.name
}

// withErrors adds a term of errors, whose size is fitted.
func withErrors(h hypothesis, t term, errors []Error, sd, least, most float64) hypothesis {
	h = h.clone()
	for _, e := range errors {
		e.term = t.name
		h.rig.Errors = append(h.rig.Errors, e)
	}
	if own := errors[0]; h.largestOffset > 0 && len(own.Sensors) == 1 && (own.Kind == Offset || own.Kind == Drift) {
		most = max(h.largestOffset, 2*least)
	}
	h.terms = append(h.terms, t)
	h.addLevel(errorKnob, t.name, sizeKnob+t.name, sd, least, most, setErrors(t.name, func(e *Error, v float64) { e.SD = v }))
	return h
}

func setErrors(term string, edit func(*Error, float64)) func(*Rig, float64) {
	return func(rig *Rig, v float64) {
		for i := range rig.Errors {
			if rig.Errors[i].term == term {
				edit(&rig.Errors[i], v)
			}
		}
	}
}

func (f *fitter) withOffsets(h hypothesis, k *kind, sensors []int, sd float64, fixed bool) hypothesis {
	var errors []Error
	for _, sensor := range sensors {
		errors = append(errors, Error{Kind: Offset, Sensors: []int{sensor}})
	}
	size := k.size(k.level)
	return withErrors(h, term{name: f.termName("offsets", k), price: sizePrice, fixed: fixed}, errors, sd, 1e-4*size, 100*max(size, math.Abs(k.mean)))
}

// withDrift gives each set of sensors an error that wanders, and forgets its past in a time that is fitted.
func (f *fitter) withDrift(h hypothesis, k *kind, name string, sharing [][]int, sd, memory float64) hypothesis {
	var errors []Error
	for _, sensors := range sharing {
		errors = append(errors, Error{Kind: Drift, Sensors: sensors})
	}
	name = f.termName(name, k)
	h = withErrors(h, term{name: name, price: f.price(2)}, errors, sd, k.leastNoise()/100, 10*k.size(k.mean))
	h.addLevel(errorKnob, name, "memory of the "+name, memory, f.gap/5, 3*f.gap*float64(len(f.record.times)),
		setErrors(name, func(e *Error, v float64) { e.Decay = 1 / v }))
	return h
}

// withProducts gives each sensor an error of gain, or of position, that changes its readings by about this share.
func (f *fitter) withProducts(h hypothesis, k *kind, kind ErrorKind, share float64) hypothesis {
	// The errors enter to first order, which holds only while they are slight.
	unit, axes, most := 1.0, 1, 0.2
	if kind == Position {
		unit, axes = f.domain.Extent()/float64(len(k.own)), f.domain.Dim()
	}
	var errors []Error
	for _, sensor := range k.own {
		for axis := range axes {
			errors = append(errors, Error{Kind: kind, Sensors: []int{sensor}, Pivot: f.surveys[sensor].mean, Axis: axis})
		}
	}
	return withErrors(h, term{name: f.termName(string(kind)+"s", k), price: f.price(1)}, errors, share*unit, 1e-6*unit, most*unit)
}

// curves offers a response that the sensors of a kind share, bent a little each way. The field's scale matters to a nonlinear
// equation, and sites have one only if they are Curved.
func (f *fitter) curves(h hypothesis, k *kind, surprise float64) (starts []hypothesis) {
	// A curve changes the field's units, so it must narrow the misses by a good part: 3%.
	const clearGain, clearOfNoise = 0.03, 20
	site := f.Sensors[k.sensors[0]].Site
	// A known start, or a formula for what is read, states the units, and a curve would pass off a wrong equation as the instrument's fault.
	if !f.domain.Linear() || k.high-k.low < clearOfNoise*surprise || site || f.domain.Experiment.Initial != nil || len(f.domain.Experiment.Reads) > 0 {
		return nil
	}
	name := f.termName("curved response", k)
	if k.own != nil && f.Offsets == nil && !h.has(f.termName("offsets", k)) { // the curve moves the level of rest
		h = f.withOffsets(h, k, k.own, surprise, false)
	}
	for _, bend := range [][2]float64{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {clearOfNoise, 0}, {-clearOfNoise, 0}} {
		t := term{name: name, price: max(f.price(4), clearGain*f.working.readings())}
		starts = append(starts, withResponse(h, k, t, bend[0]*surprise/k.swing(), bend[1]*surprise/k.swing()))
	}
	return starts
}

// ownNoise offers a noise level of their own to the few sensors whose misses are much larger or smaller than the others'.
func (f *fitter) ownNoise(h hypothesis, d diagnosis) []hypothesis {
	const mostOdd, clearly = 4, 1.25
	var odd []int
	misses := map[int]moments{}
	gain := func(sensor int) float64 {
		misfit := math.Pow(misses[sensor].rms(), 2)
		return misses[sensor].count * (misfit - 1 - math.Log(misfit)) / 2
	}
	for _, k := range f.kinds {
		for _, sensor := range k.own {
			misses[sensor] = momentsOf(f.columns[sensor], func(k int) float64 { return d.innovation[k] })
			taken := slices.ContainsFunc(h.knobs, func(k knob) bool { return k.Name == ownNoiseKnob+f.Sensors[sensor].Name })
			if len(k.own) > 1 && !taken && math.Abs(math.Log(misses[sensor].rms())) > math.Log(clearly) && gain(sensor) > 2*sizePrice {
				odd = append(odd, sensor)
			}
		}
	}
	if len(odd) == 0 || f.domain.Physics.Noise.Observation != nil {
		return nil
	}
	slices.SortStableFunc(odd, func(p, q int) int { return cmp.Compare(gain(q), gain(p)) })
	odd = odd[:min(len(odd), mostOdd, len(misses)-1)]
	h = h.clone()
	name := fmt.Sprint("own noise ", len(h.terms))
	h.terms = append(h.terms, term{name: name, price: 2 * f.price(1) * float64(len(odd))})
	for _, sensor := range odd {
		noise := h.rig.Noise[sensor]
		least := max(min(f.surveys[sensor].leastNoise(), noise), noise/30)
		h.addLevel(noiseKnob, name, ownNoiseKnob+f.Sensors[sensor].Name, noise*misses[sensor].rms(), least, 1e4*noise, func(rig *Rig, v float64) { rig.Noise[sensor] = v })
	}
	return []hypothesis{h}
}

const ownNoiseKnob, sizeKnob = "own noise of ", "size of the "

// edgeSets lists what may be made unknown together: each end of an interval, or all that are left of a plane's edges.
func (f *fitter) edgeSets(h hypothesis) [][]string {
	left := slices.DeleteFunc(f.domain.Unlisted(), func(edge string) bool { return slices.Contains(h.rig.Unknown, edge) })
	if len(left) > 0 && f.domain.Dim() > 1 {
		return [][]string{left}
	}
	return slices.Collect(slices.Chunk(left, 1))
}

// openings offers some edges as unknown, moving as much as the sensors do, or much less.
func (f *fitter) openings(h hypothesis, edges []string) (starts []hypothesis) {
	open, err := f.withUnknown(h, slices.Concat(h.rig.Unknown, edges))
	if err != nil {
		return nil
	}
	t := term{name: "unknown " + strings.Join(edges, ", "), price: f.price(2 * len(edges)), edges: edges}
	for _, share := range []float64{1, 0.03} {
		s := open.clone()
		s.terms = append(s.terms, t)
		for _, name := range open.domain.Edges {
			if !slices.Contains(h.domain.Edges, name) {
				f.guessEdge(&s, t.name, name, share)
			}
		}
		starts = append(starts, s)
	}
	return starts
}

// withUnknown returns the hypothesis with just these unlisted edges unknown.
func (f *fitter) withUnknown(h hypothesis, edges []string) (_ hypothesis, err error) {
	before := loudUnit(h.domain, h.rig)
	h = h.clone()
	h.rig.Unknown = edges
	if h.domain, err = h.rig.domain(f.domain); err != nil {
		return h, err
	}
	for name := range h.rig.Setting.Edges {
		if !slices.Contains(h.domain.Edges, name) {
			delete(h.rig.Setting.Edges, name)
		}
	}
	if after := loudUnit(h.domain, h.rig); after != before && before > 0 {
		h.loud = slices.Clone(h.loud)
		for row := range h.loud {
			h.loud[row] *= after / before
		}
	}
	return h, nil
}
