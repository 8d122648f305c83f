package dataset

import "math"

// retimed starts at zero and makes the usual step last dt. A gap of several usual steps is
// dropped frames, and stays a gap. If the file rounds its times, tick is what to; otherwise it is 0.
//
// Rounding turns even steps into two lengths a tick apart, so the usual step is their mean, not their median.
func retimed(times []float64, dt, tick float64) []float64 {
	const slack = 1 + 1e-6
	longest := 1.5 * describeTimes(times).Step * slack
	if longest < 2*tick && roundsToTwoTicks(times, tick) {
		longest = 2 * tick * slack
	}
	sum, count := 0.0, 0.0
	for i := 1; i < len(times); i++ {
		if gap := times[i] - times[i-1]; gap <= longest {
			sum, count = sum+gap, count+1
		}
	}
	out, steps := make([]float64, len(times)), 0.0
	for i := 1; i < len(times); i++ {
		steps++
		if gap := times[i] - times[i-1]; gap > min(longest, 2*tick*slack) {
			steps += max(0, math.Round(min(gap*count/sum, 1e9))-1)
		}
		out[i] = steps * dt
	}
	return out
}

// roundsToTwoTicks tells, among steps of one tick, whether those of two are rounding or dropped frames.
// Rounding recurs at intervals of two neighbouring lengths, which chance does not.
func roundsToTwoTicks(times []float64, tick float64) bool {
	intervals, total, last := map[int]int{}, 0, 0
	for i := 1; i < len(times); i++ {
		if math.Round((times[i]-times[i-1])/tick) == 2 {
			if last > 0 {
				intervals[i-last]++
				total++
			}
			last = i
		}
	}
	for length, count := range intervals {
		// A dropped frame spoils up to two intervals, so this allows for one in every eight.
		if total >= 2 && 4*(count+intervals[length+1]) >= 3*total {
			return true
		}
	}
	return false
}
