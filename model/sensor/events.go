package sensor

import (
	"cmp"
	"math"
	"slices"
)

// The forcing has heavy tails in time: a step, or a stretch of them, may have a level of its own. The smoother's gradient in each
// step's Q says where. With a the squared size of the random steps in a stretch and b what it should be, their variance wants to be
// a/b times as large, for a gain of ν(a/b − 1 − ln a/b)/2, where ν is the degrees of freedom that the data see: b, or at least one.

// eventPrice is the log likelihood that an event must gain: the odds against any one row, and a thousand to one against any event.
func eventPrice(rows int) float64 { return math.Log(1000 * float64(max(rows, 1))) }

// bursts returns the runs of rows that share a level above the usual.
func bursts(loud []float64) (runs []interval) {
	for row, level := range loud {
		if level > 0 && (row == 0 || level != loud[row-1]) {
			runs = append(runs, interval{row, row})
		}
		if level > 0 {
			runs[len(runs)-1].end++
		}
	}
	return runs
}

// rescale returns how many times the variance of some rows' steps wants to be, and what that would gain.
func (d diagnosis) rescale(rows interval) (factor, gain float64) {
	var found, expected float64
	for row := rows.first; row < rows.end; row++ {
		found, expected = found+d.found[row], expected+d.expected[row]
	}
	if !(found > 0 && expected > 0) {
		return 1, 0
	}
	ratio, freedom := found/expected, max(expected, 1)
	return max(1+(ratio-1)*freedom/expected, 0), freedom * (ratio - 1 - math.Log(ratio)) / 2
}

// allowsEvents is false where the user has fixed the forcing.
func (f *fitter) allowsEvents() bool { return f.domain.Physics.Noise.Process == nil }

// impulses returns the rows whose step alone is worth an event, and is the most so nearby, best first.
// One event makes its whole surroundings look unlikely, so only those comparable with the best are offered at once.
func (f *fitter) impulses(h hypothesis, d diagnosis) (rows []int) {
	if !f.allowsEvents() {
		return nil
	}
	ratios := make([]float64, len(d.found))
	// At the last row an event cannot be told from wild readings, and those are the likelier.
	for row, expected := range d.expected[:len(d.expected)-1] {
		if expected > 0 {
			ratios[row] = d.found[row] / expected
		}
	}
	scale := max(1, robustScale(len(ratios), func(row int) float64 { return math.Sqrt(ratios[row]) }))
	least := max(2*eventPrice(len(ratios))*scale*scale, slices.Max(ratios)/10)
	for first := 0; first < len(ratios); first++ {
		best := first
		for ; first < len(ratios) && ratios[first] > least; first++ {
			if ratios[first] > ratios[best] {
				best = first
			}
		}
		if ratios[best] > least && ratios[best] == slices.Max(ratios[max(best-spikeReach, 0):min(best+spikeReach+1, len(ratios))]) {
			rows = append(rows, best)
		}
	}
	slices.SortStableFunc(rows, func(p, q int) int { return cmp.Compare(ratios[q], ratios[p]) })
	// More than one in fifty rows are no longer events, but the forcing itself.
	return rows[:min(len(rows), max(0, len(ratios)/50+3-len(bursts(h.loud))))]
}

// louder returns the hypothesis with each stretch's variance as the diagnosis wants it.
func (f *fitter) louder(h hypothesis, d diagnosis, stretches []interval) hypothesis {
	unit, loud := loudUnit(h.domain, h.rig), make([]float64, len(f.record.times))
	copy(loud, h.loud)
	for _, rows := range stretches {
		factor, _ := d.rescale(rows)
		level := max((unit+slices.Max(loud[rows.first:rows.end]))*factor-unit, 0)
		for row := rows.first; row < rows.end; row++ {
			loud[row] = level
		}
	}
	h.loud = loud
	return h
}

// relevel takes a step towards the best level for each event that is well off it.
func (f *fitter) relevel(h *hypothesis, d diagnosis) bool {
	const worthAStep = 2
	off := slices.DeleteFunc(bursts(h.loud), func(rows interval) bool {
		_, gain := d.rescale(rows)
		return gain < worthAStep
	})
	if len(off) > 0 {
		*h = f.louder(*h, d, off)
	}
	return len(off) > 0
}

// stretches returns those, among the rows that are loud or those that are not, whose variance would gain by this factor.
func (d diagnosis) stretches(h hypothesis, loud bool, factor float64) []interval {
	scores := make([]float64, len(d.found))
	for row := range scores {
		if scores[row] = math.Inf(-1); h.isLoud(row) == loud {
			scores[row] = (d.found[row]*(1-1/factor) - d.expected[row]*math.Log(factor)) / 2
		}
	}
	return gainful(scores, eventPrice(len(scores)))
}

// eventMoves offers strikes, stretches that are forced more than the rest, and stretches that are forced less.
func (f *fitter) eventMoves(h hypothesis, d diagnosis) (moves []move) {
	// contrast only has to find the stretches, whose levels are then fitted. In a free swing under a forcing that is too large, a/b is 1/4.
	const contrast = 3
	offer := func(name string, h hypothesis) {
		moves = append(moves, move{name: name, starts: []hypothesis{h}, sure: true, anywhere: true})
	}
	var strikes []interval
	for _, row := range f.impulses(h, d) {
		strikes = append(strikes, interval{row, row + 1})
	}
	if len(strikes) > 0 {
		offer("strikes", f.louder(h, d, strikes))
	}
	if !f.allowsEvents() || hasSignals(h.domain) { // a boundary that moves more by day than by night is no event
		return moves
	}
	if loud := d.stretches(h, false, contrast); len(loud) > 0 {
		offer("loud stretches", f.louder(h, d, loud))
	}
	for _, among := range []bool{false, true} {
		quiet := d.stretches(h, among, 1.0/contrast)
		if len(quiet) == 0 {
			continue
		}
		// The usual level becomes that of the quiet stretches, so the other rows must keep theirs.
		next := h
		next.loud = make([]float64, len(d.found))
		for row := range next.loud {
			if h.isLoud(row) {
				next.loud[row] = h.loud[row]
			} else if !among {
				next.loud[row] = loudUnit(h.domain, h.rig)
			}
		}
		for _, rows := range quiet {
			clear(next.loud[rows.first:rows.end])
		}
		offer(map[bool]string{false: "quiet stretches", true: "shorter events"}[among], next)
	}
	return moves
}
