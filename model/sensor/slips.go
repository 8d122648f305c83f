package sensor

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// A wave that enters at a driven boundary reaches a sensor in the same phase if it takes a whole period more or less. Where the
// equation is only roughly right, the likelihood tells such speeds apart by details that mean nothing, and by hundreds of nats.
// They are therefore compared by how much of the record each explains open loop.

// slipTie is the factor within which two speeds leave equally much unexplained. No real wave's equation is right to better than that.
const slipTie = 3

// trySlips returns the fit at the shortest delay that explains the record, and the other speeds that do about as well.
func (f *fitter) trySlips(ctx context.Context, h hypothesis) (_ hypothesis, tied []infer.Values) {
	const negligible = 1e-3
	name, speeds := f.slips(h)
	unexplained := func(h hypothesis) float64 {
		share, _ := f.explained(ctx, f.openLoop(h), f.overview)
		return max(1-share, negligible)
	}
	fits, own := []hypothesis{h}, h.rig.Setting.Params[name]
	for _, speed := range speeds {
		// Where the wave is damped within a period there is no valley between the two, and no second peak.
		slipped := h.at(infer.Values{name: speed})
		if !(f.try(ctx, slipped, f.working) > f.try(ctx, h.at(infer.Values{name: 2 / (1/speed + 1/own)}), f.working)) {
			continue
		}
		if slipped, err := f.scramble(ctx, slipped, f.working, h.lively(every), 2*trialSteps); err == nil && math.Abs(math.Log(slipped.rig.Setting.Params[name]/own)) > sameLine {
			fits = append(fits, slipped)
		}
	}
	if len(fits) == 1 {
		return h, nil
	}
	slices.SortStableFunc(fits, func(p, q hypothesis) int { return cmp.Compare(f.preference(ctx, p), f.preference(ctx, q)) })
	shares := make([]float64, len(fits))
	for i, fit := range fits {
		shares[i] = unexplained(fit)
	}
	var good []hypothesis
	for i, fit := range fits {
		if shares[i] < slipTie*slices.Min(shares) && shares[i] < most {
			good = append(good, fit)
		}
	}
	if good == nil {
		return h, nil
	}
	for _, other := range good[1:] {
		tied = append(tied, learnedAt(other, [][]float64{other.posterior.Peak()})...)
	}
	return good[0], tied
}

// slips returns a speed's name, and its values that would change the delay from a driver to the nearest sensor by whole periods.
func (f *fitter) slips(h hypothesis) (name string, speeds []float64) {
	i := slices.IndexFunc(h.knobs, func(k knob) bool { return k.ManyPeaks })
	if i < 0 || len(f.domain.Drivers) == 0 || f.Local || h.knobs[i].Start == 0 {
		return "", nil
	}
	k, driver, distance := h.knobs[i], index(f.Sensors, f.domain.Drivers[0]), math.Inf(1)
	for _, sensor := range f.free(h, false) {
		from, to := f.Sensors[driver].At, f.Sensors[sensor].At
		if apart := math.Hypot(to[0]-from[0], to[1]-from[1]); apart > 0 {
			distance = min(distance, apart)
		}
	}
	lines, _ := f.readingLines(h, &kind{sensors: []int{driver}})
	if len(lines) == 0 || math.IsInf(distance, 1) {
		return "", nil
	}
	delay, period := distance/math.Abs(k.Start), 1/lines[0].frequency
	shortest := math.Mod(delay, period)
	for _, other := range []float64{shortest, shortest + period} {
		if speed := math.Copysign(distance/other, k.Start); math.Abs(other-delay) > period/2 && speed > k.Min && speed < k.Max {
			speeds = append(speeds, speed)
		}
	}
	return k.Name, speeds
}
