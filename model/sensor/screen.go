package sensor

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// The screen marks what would ruin a first fit, from each sensor's readings alone. It only suspects:
// all but the absurd are put to the fitted model later, and believed again if that bears them out.

const (
	// Overload is past any reading in any unit that is in use, and below the codes that meters give for an overload.
	Overload = 1e30
	// medianReach is the readings to each side in a running median, and so the longest run of spikes that it sees through.
	medianReach = 5
	// suspectLevel is in robust standard deviations. A median of eleven readings gives these only roughly, so it is well above WildLevel.
	suspectLevel = 8
)

// suspects are readings of one sensor that repeat one value, and stand or fall together.
type suspects []int32

// screen returns the doubts, or nil if there are none, and the groups among them.
func (f *fitter) screen(heldOut []bool) (doubts []doubt, groups []suspects) {
	r, doubts := f.record, make([]doubt, len(f.record.value))
	var left []int32
	for sensor, column := range f.columns {
		keep := func(column []int32) []int32 {
			return slices.DeleteFunc(column, func(k int32) bool { return doubts[k] != believed })
		}
		mark := func(why doubt, found ...suspects) {
			for _, group := range found {
				for _, k := range group {
					doubts[k] = why
				}
			}
			groups, left = append(groups, found...), keep(left)
		}
		for _, k := range column {
			if math.Abs(r.value[k]) > Overload {
				doubts[k] = absurd
			}
		}
		if left = keep(append(left[:0], column...)); f.Sensors[sensor].Site || heldOut[sensor] || len(left) < fewestReadings {
			continue
		}
		for _, sign := range []float64{1, -1} {
			// A code may lie beyond the level at which the sensor clips.
			for pile := r.pile(left, sign); pile != nil; pile = r.pile(left, sign) {
				mark(piled, pile)
			}
		}
		mark(stuck, r.runs(left)...)
		// The few that are left of a dead sensor stand or fall with the rest, as an offset would explain them whatever they read.
		if last := len(groups) - 1; len(left) < min(fewestReadings, len(column)/10) && last >= 0 && int(r.sensor[groups[last][0]]) == sensor {
			for _, k := range left {
				doubts[k] = stuck
			}
			groups[last], left = append(groups[last], left...), left[:0]
		}
		r.markSpikes(left, doubts)
		r.markPlateaus(left, doubts)
		left = keep(left)
		for _, sign := range []float64{1, -1} { // or a spike may
			if pile := r.pile(left, sign); pile != nil {
				mark(piled, pile)
			}
		}
	}
	if !slices.ContainsFunc(doubts, func(d doubt) bool { return d != believed }) {
		return nil, nil
	}
	if t := (trust{doubts: doubts, silent: heldOut}); !t.takesAny(r) { // nothing is left to judge the suspects by
		for _, k := range slices.Concat(groups...) {
			doubts[k] = believed
		}
		return doubts, nil
	}
	return doubts, groups
}

// pile returns the readings at the greatest value, or for a negative sign the least, if there are far more of them than at the next two.
// A coarse converter gives those about as often, and a fine one gives each once. A value that recurs, and lies further from the rest than they span, is a pile too.
func (r *record) pile(column []int32, sign float64) (pile suspects) {
	values, counts := [3]float64{math.Inf(-1), math.Inf(-1), math.Inf(-1)}, [3]int{}
	far := math.Inf(1)
	for _, k := range column {
		v := sign * r.value[k]
		far = min(far, v)
		for place := 0; v >= values[2] && place < len(values); place++ {
			if v > values[place] {
				copy(values[place+1:], values[place:])
				copy(counts[place+1:], counts[place:])
				values[place], counts[place] = v, 0
			}
			if v == values[place] {
				counts[place]++
				break
			}
		}
	}
	apart := counts[0] > 1 && counts[2] > 0 && values[0]-values[1] > values[1]-far
	if counts[1] == 0 || !apart && counts[0] <= 3*max(counts[1], counts[2]) {
		return nil
	}
	for _, k := range column {
		if sign*r.value[k] == values[0] {
			pile = append(pile, k)
		}
	}
	return pile
}

// runs returns the stretches of one value that chance would give less than once in a thousand records, at the rate at which the sensor repeats itself elsewhere.
func (r *record) runs(column []int32) (runs []suspects) {
	repeats := 0
	for i := 1; i < len(column); i++ {
		if r.value[column[i]] == r.value[column[i-1]] {
			repeats++
		}
	}
	for first, end := 0, 0; repeats > 0 && first < len(column); first = end {
		for end = first + 1; end < len(column) && r.value[column[end]] == r.value[column[first]]; end++ {
		}
		own := end - first - 1
		rate := float64(repeats-own+1) / float64(len(column)-own+1)
		if own > 1 && math.Pow(rate, float64(own))*float64(len(column)) < 1e-3 {
			runs = append(runs, slices.Clone(column[first:end]))
		}
	}
	return runs
}

// markSpikes is Hampel's filter, run only where a reading has jumped.
func (r *record) markSpikes(column []int32, doubts []doubt) {
	const sampled, width = 256, 2*medianReach + 1
	if len(column) < width {
		return
	}
	var steps []float64
	for i := 1; i < len(column); i += len(column)/sampled + 1 {
		if step := math.Abs(r.value[column[i]] - r.value[column[i-1]]); step > 0 {
			steps = append(steps, step)
		}
	}
	usual := stats.Deviation * median(steps) / math.Sqrt2
	var window [width]float64
	for i, next := 1, 0; i < len(column); i++ {
		if !(math.Abs(r.value[column[i]]-r.value[column[i-1]]) > suspectLevel*usual) {
			continue
		}
		for next = max(next, i-medianReach); next < min(i+medianReach, len(column)); next++ {
			first := min(max(next-medianReach, 0), len(column)-width)
			for j := range window {
				window[j] = r.value[column[first+j]]
			}
			middle := median(window[:])
			for j := range window {
				window[j] = math.Abs(window[j] - middle)
			}
			if k := column[next]; math.Abs(r.value[k]-middle) > suspectLevel*max(usual, stats.Deviation*median(window[:])) {
				doubts[k] = spike
			}
		}
	}
}

// markPlateaus marks the short runs, too long for the running median, into which a lively and smooth
// reading leaps by more than its whole range, and from which it leaps back, as at a bad contact.
func (r *record) markPlateaus(column []int32, doubts []doubt) {
	const share, leapRows = 20, 2
	longest := len(column) / share
	if longest <= medianReach {
		return
	}
	values := make([]float64, len(column))
	for i, k := range column {
		values[i] = r.value[k]
	}
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[longest], sorted[len(sorted)-1-longest]
	if !(high-low > suspectLevel*robustScale(len(values)-1, func(i int) float64 { return values[i+1] - values[i] })) {
		return
	}
	for last := 0; last+leapRows < len(values); last++ {
		leap := values[last+leapRows] - values[last]
		if math.Abs(leap) <= high-low || values[last] < low-(high-low)/2 || values[last] > high+(high-low)/2 {
			continue
		}
		// A pulse goes on rising, and a plateau stays where the leap took it.
		end := last + leapRows
		for end < len(values) && end-last <= longest && math.Abs(values[end]-values[last+leapRows]) < math.Abs(leap)/2 {
			end++
		}
		if end-last > medianReach && end+1 < len(values) && math.Abs(values[end+1]-values[last]) < math.Abs(leap)/2 {
			for _, k := range column[last+1 : end+1] {
				doubts[k] = spike
			}
			last = end
		}
	}
}

// median sorts the values. It is zero for none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
