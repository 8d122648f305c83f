package dataset

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// describeTimes summarises lists of sorted times, none of them empty.
func describeTimes(lists ...[]float64) Timing {
	timing, gaps, steps := Timing{Start: math.Inf(1), End: math.Inf(-1)}, stats.Gaps(lists...), 0
	for _, times := range lists {
		timing.Start, timing.End, steps = min(timing.Start, times[0]), max(timing.End, times[len(times)-1]), steps+len(times)-1
	}
	if timing.Even = len(gaps) == steps; len(gaps) > 0 {
		timing.Step, timing.LongestStep = stats.UsualGap(gaps), gaps[len(gaps)-1]
		timing.Even = timing.Even && timing.LongestStep-gaps[0] <= 1e-3*timing.Step
	}
	return timing
}

// evenTimes returns 0, dt, 2 dt and so on.
func evenTimes(count int, dt float64) []float64 {
	times := make([]float64, count)
	for i := range times {
		times[i] = float64(i) * dt
	}
	return times
}

// firstNotIncreasing returns the index of the first time that is not usable and later than the one before, or -1.
func firstNotIncreasing(times []float64) int {
	for i, time := range times {
		if !usable(time) || i > 0 && time <= times[i-1] {
			return i
		}
	}
	return -1
}

// usable reports whether a number and its square are finite.
func usable(v float64) bool { return math.Abs(v) <= 1e150 }

// extent returns x0, y0, x1, y1.
func extent(points [][2]float64) []float64 {
	box := []float64{points[0][0], points[0][1], points[0][0], points[0][1]}
	for _, p := range points {
		box[0], box[1], box[2], box[3] = min(box[0], p[0]), min(box[1], p[1]), max(box[2], p[0]), max(box[3], p[1])
	}
	return box
}
