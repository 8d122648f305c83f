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
	fits := []hypothesis{h}
	for _, s := range f.slips(ctx, h) {
		name, speed, own := s.name, s.speed, h.rig.Setting.Params[s.name]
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
		shares[i] = f.unexplained(ctx, fit, f.overview)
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

// slip is a speed's value that would change a delay by whole periods.
type slip struct {
	name  string
	speed float64
}

// slips returns those of each speed, for the delay from each driver.
func (f *fitter) slips(ctx context.Context, h hypothesis) (all []slip) {
	knobs := slices.DeleteFunc(slices.Clone(h.knobs), func(k knob) bool { return !k.ManyPeaks || k.Start == 0 })
	if len(knobs) == 0 || f.Local {
		return nil
	}
	for _, name := range f.domain.Drivers {
		driver, nearest, furthest := index(f.Sensors, name), math.Inf(1), 0.0
		for _, sensor := range f.free(h, false) {
			from, to := f.Sensors[driver].At, f.Sensors[sensor].At
			if apart := math.Hypot(to[0]-from[0], to[1]-from[1]); apart > 0 {
				nearest, furthest = min(nearest, apart), max(furthest, apart)
			}
		}
		lines, _ := f.readingLines(h, &kind{sensors: []int{driver}})
		if len(lines) == 0 || furthest == 0 {
			continue
		}
		for _, k := range knobs {
			speeds := shortestDelays(k, nearest, 1/lines[0].frequency)
			if len(knobs) > 1 {
				speeds = f.crestsOfDelay(ctx, h, k, furthest, 1/lines[0].frequency)
			}
			for _, speed := range speeds {
				if !slices.ContainsFunc(all, func(s slip) bool { return s.name == k.Name && math.Abs(s.speed/speed-1) < sameLine }) {
					all = append(all, slip{k.Name, speed})
				}
			}
		}
	}
	return all
}

// shortestDelays returns the other speeds that cross a distance in the same phase, within two periods.
func shortestDelays(k knob, distance, period float64) (speeds []float64) {
	delay := distance / math.Abs(k.Start)
	shortest := math.Mod(delay, period)
	for _, other := range []float64{shortest, shortest + period} {
		if speed := math.Copysign(distance/other, k.Start); math.Abs(other-delay) > period/2 && speed > k.Min && speed < k.Max {
			speeds = append(speeds, speed)
		}
	}
	return speeds
}

// crestsOfDelay serves one of several speeds, which holds over an unknown part of the distance. It
// steps the delay by an eighth of a period over the whole distance, and returns the two likeliest other peaks.
func (f *fitter) crestsOfDelay(ctx context.Context, h hypothesis, k knob, distance, period float64) []float64 {
	const perPeriod, periods = 8, 8
	var speeds, heights []float64
	for step := -perPeriod * periods; step <= perPeriod*periods; step++ {
		delay := distance/math.Abs(k.Start) + period*float64(step)/perPeriod
		if speed := math.Copysign(distance/delay, k.Start); delay > 0 && speed > k.Min && speed < k.Max {
			speeds, heights = append(speeds, speed), append(heights, f.try(ctx, h.at(infer.Values{k.Name: speed}), f.working))
		}
	}
	var crests []int
	for i := 1; i+1 < len(speeds); i++ {
		if heights[i] > heights[i-1] && heights[i] >= heights[i+1] && math.Abs(speeds[i]/k.Start-1) > sameLine {
			crests = append(crests, i)
		}
	}
	slices.SortStableFunc(crests, func(i, j int) int { return cmp.Compare(heights[j], heights[i]) })
	var best []float64
	for _, i := range crests[:min(len(crests), 2)] {
		best = append(best, speeds[i])
	}
	return best
}
