package dataset

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// refineTimes restores the seconds, or their fractions, that stamps have lost: several rows then share
// each stamp. The rows are in order of time, and stay so.
func (r *rowReader) refineTimes(rows []int) error {
	lists := [][]int{rows}
	if r.long() {
		lists = r.series(rows)
	}
	repeats, restored, step := 0, false, 0.0
	for _, list := range lists {
		shared := r.sharedTimes(list)
		times := r.timesOf(list)
		tick := r.resolution(times)
		usual, _ := forwardSteps(times)
		switch {
		case tick == 0 || r.meta.TrustTimes || r.looksLong != nil:
			repeats += shared
			continue
		// A few repeats are rows that were logged twice, and rows that share stamps which lie far apart were read together.
		case shared >= 4 && 10*shared >= len(list) && usual <= tick:
			if at := spread(times, tick); at >= 0 {
				return refuse("line %d, column %q: several rows share each stamp, as when a spreadsheet drops the seconds, and their number does not tell their times. Give dt if the rows are evenly spaced, or trust_times if they are readings of one moment", r.lineOf[list[at]], r.names[r.time])
			}
		case !straighten(times, tick):
			repeats += shared
			continue
		}
		for i, row := range list {
			r.raw.Times[row] = times[i]
		}
		restored = true
		step, _ = forwardSteps(times)
	}
	if restored {
		r.note("the stamps are too coarse for the rows, which were taken to be evenly spaced, %.4g s apart: dt or trust_times says otherwise", step)
		slices.SortStableFunc(rows, r.byTime)
	}
	if repeats > 0 && r.looksLong == nil {
		r.note("%d rows repeat the time before them, and were kept as separate readings", repeats)
	}
	return nil
}

// sharedTimes counts the rows that read a sensor again at the time of the row before.
func (r *rowReader) sharedTimes(rows []int) (count int) {
	for i := 1; i < len(rows); i++ {
		if r.raw.Times[rows[i]] != r.raw.Times[rows[i-1]] {
			continue
		}
		for column := range r.raw.Row(rows[i]) {
			if column < max(1, len(r.sensors)) && !math.IsNaN(r.raw.at(rows[i-1], column)) {
				count++
				break
			}
		}
	}
	return count
}

// resolution is the day, minute or second to which a clock's times were cut, or 0.
func (r *rowReader) resolution(times []float64) float64 {
	const unixTime = 1e9 // seconds since 1970 have been past this since 2001
	if len(times) < 2 || r.clock.stamps == nil && !r.clock.elapsed && times[0] < unixTime {
		return 0
	}
	for _, tick := range []float64{secondsPerDay, 60, 1} {
		if !slices.ContainsFunc(times, func(t float64) bool { return math.Mod(t-times[0], tick) != 0 }) {
			return tick
		}
	}
	return 0
}

// straighten restores an even rate that is no whole number of ticks, such as a row every 90 s with stamps in minutes.
func straighten(times []float64, tick float64) bool {
	// Rows that were lost at random fall as evenly as this with a chance of about n!/nⁿ: 1 in 2,800 for ten.
	const fewestOdd = 10
	usual, _ := forwardSteps(times)
	odd := 0
	for i := range times[1:] {
		if times[i+1]-times[i] != usual {
			odd++
		}
	}
	if odd < fewestOdd || tick == secondsPerDay {
		return false
	}
	step, earliest, latest := fitRate(evenTimes(len(times), 1), times)
	if latest-earliest > 1.05*tick {
		return false
	}
	for i := range times {
		times[i] = latest + step*float64(i)
	}
	return true
}

// fitRate fits a line to the stamps of some rows, and returns its step and the range of the first row's time that they imply.
func fitRate(rows, stamps []float64) (step, earliest, latest float64) {
	_, step = stat.LinearRegression(rows, stamps, nil, false)
	earliest, latest = math.Inf(1), math.Inf(-1)
	for i, row := range rows {
		earliest, latest = min(earliest, stamps[i]-step*row), max(latest, stamps[i]-step*row)
	}
	return step, earliest, latest
}

// spread gives rows that share stamps times of their own. It returns -1, or a row whose time cannot be told.
func spread(times []float64, tick float64) int {
	if tick == secondsPerDay { // rows of one day need not be spread over all of it
		return 0
	}
	for from, to := 0, 1; from < len(times); from, to = to, to+1 {
		for to < len(times) && times[to]-times[to-1] <= tick {
			to++
		}
		if at := spreadRun(times[from:to], tick); at >= 0 {
			return from + at
		}
	}
	return -1
}

// spreadRun does so for stamps of which none is skipped. The first and last may have only some of their rows.
func spreadRun(times []float64, tick float64) int {
	// The first row of each stamp but the first was read within a step of that stamp.
	var firsts, stamps, counts []float64
	for i := 1; i < len(times); i++ {
		if times[i] != times[i-1] {
			firsts, stamps = append(firsts, float64(i)), append(stamps, times[i]-times[0])
		}
	}
	if len(firsts) == len(times)-1 {
		return -1
	}
	if len(firsts) < 2 {
		return 0
	}
	for i := range firsts[1:] {
		counts = append(counts, firsts[i+1]-firsts[i])
	}
	usual := slices.Sorted(slices.Values(counts))[len(counts)/2]
	for i, count := range slices.Concat([]float64{max(firsts[0], usual)}, counts, []float64{max(float64(len(times))-firsts[len(firsts)-1], usual)}) {
		// An even rate puts n or n+1 rows in each stamp, and a sketch that times itself by delays wanders by a few per cent.
		if math.Abs(count-usual) > max(1, 0.03*usual) {
			return int(append([]float64{0}, firsts...)[i])
		}
	}
	step, earliest, latest := fitRate(firsts, stamps)
	zero := times[0]
	if latest-earliest < 1.5*step { // one rate explains every stamp, to within its own rounding and the fit's
		for i := range times {
			times[i] = zero + latest + step*float64(i)
		}
		return -1
	}
	next := 1
	for i := range times {
		if next+1 < len(firsts) && float64(i) >= firsts[next] {
			next++
		}
		times[i] = zero + stamps[next-1] + tick*(float64(i)-firsts[next-1])/counts[next-1]
	}
	return -1
}
