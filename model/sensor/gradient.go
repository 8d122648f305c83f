package sensor

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// keepGradient stops the offsets from swallowing a steady gradient, which they do whenever the stated boundaries cannot sustain it.
// Instruments' offsets have nothing to do with where they are. So if they line up along an axis, they are held to the size of their
// scatter about that line, and so is any drift. An unknown edge, or else the forcing, must then carry the gradient.
func (f *fitter) keepGradient(ctx context.Context, h hypothesis) (_ hypothesis, changed bool) {
	const clearOfNoise = 3
	k := &f.kinds[0]
	i := slices.IndexFunc(h.knobs, func(knob knob) bool { return knob.Name == sizeKnob+f.termName("offsets", k) })
	if i < 0 || h.largestOffset > 0 || f.Offsets != nil {
		return h, false
	}
	in, err := f.working.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return h, false
	}
	m, o, err := in.pass(ctx, f.record, f.working.views[0], h.trust)
	if err != nil {
		return h, false
	}
	filtered, err := m.Filter(ctx, o)
	for axis := 0; axis < f.domain.Dim() && err == nil; axis++ {
		var places, offsets []float64
		for sensor, offset := range in.Offsets(filtered.Last) {
			if offset != nil && f.kindOf[sensor] == k && offset.Determined {
				places, offsets = append(places, f.Sensors[sensor].At[axis]), append(offsets, offset.Estimate)
			}
		}
		freedom := float64(len(places) - 2)
		if freedom < 1 {
			break
		}
		unexplained, size := 1-math.Pow(stat.Correlation(places, offsets, nil), 2), stat.StdDev(offsets, nil)
		byChance := 0.01
		if size > gross*k.swing() { // few instruments are off by that much, so less evidence will do
			byChance = 0.05
		}
		chance := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - byChance/2)
		if (1-unexplained)*freedom > chance*chance*unexplained && size > clearOfNoise*h.rig.Noise[k.own[0]] {
			h = h.clone()
			h.largestOffset = max(size*math.Sqrt(unexplained*(freedom+1)/freedom), 2*h.knobs[i].Min)
			for j, knob := range h.knobs {
				if j == i || knob.Name == sizeKnob+f.termName("drift", k) {
					h.knobs[j].Start, h.knobs[j].Max = min(knob.Start, h.largestOffset), max(h.largestOffset, 2*knob.Min)
				}
			}
			h, err = f.climb(ctx, h.at(infer.Values{processKnob: f.forcingGuess()}), f.working, every, settleSteps)
			return h, err == nil
		}
	}
	return h, false
}
