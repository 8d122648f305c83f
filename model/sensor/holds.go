package sensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// A hand that holds a structure still is a steady force, which a random forcing fits far worse than a limp spring or a drifting
// sensor does. So holds are found from the readings alone. Their rows have no say in the fit, which starts afresh at each release.

// swingsFreely reports whether a domain is a structure that no boundary or load drives.
func swingsFreely(d *statfem.Domain) bool { return d.Order() == 2 && !hasSignals(d) && !d.Timed() }

// markHolds doubts the readings of a free structure while it is pulled aside and held, and makes each release an event.
func (f *fitter) markHolds(h *hypothesis) {
	d, r := f.domain, f.record
	if !swingsFreely(d) || !f.allowsEvents() {
		return
	}
	liveliest := slices.MaxFunc(f.kinds[0].sensors, func(p, q int) int { return cmp.Compare(f.surveys[p].varied, f.surveys[q].varied) })
	for clip := range r.clips {
		if startsKnown(d, r.clips[clip]) {
			continue
		}
		for _, rows := range f.holdsOf(f.trace(liveliest, clip, h.trust), h.trust) {
			f.holds, r.events = append(f.holds, rows), append(r.events, rows.end)
		}
	}
	if f.holds == nil {
		return
	}
	slices.Sort(r.events)
	doubts := make([]doubt, len(r.value))
	copy(doubts, h.doubts)
	for k := range doubts {
		if doubts[k] == believed && f.isHeld(int(r.row[k])) {
			doubts[k] = held
		}
	}
	// Nothing is left in a hold to bear out what the screen suspects there.
	for i, group := range h.groups {
		h.groups[i] = slices.DeleteFunc(group, func(k int32) bool { return f.isHeld(int(r.row[k])) })
	}
	h.doubts, h.groups = doubts, slices.DeleteFunc(h.groups, func(group suspects) bool { return len(group) == 0 })
}

func (f *fitter) isHeld(row int) bool {
	return slices.ContainsFunc(f.holds, func(rows interval) bool { return rows.first <= row && row < rows.end })
}

// holdsOf finds where a trace stays at a turn for longer than the whole period that follows, as no free swing does.
func (f *fitter) holdsOf(t trace, believed trust) (holds []interval) {
	// The first swing from a release is at least as long as the second, and that from a strike about half as long.
	const released = 0.75
	r, turns := f.record, t.turns()
	for i := 0; i+2 < len(turns); i++ {
		first, end := turns[i].left, turns[i].left
		for first > 0 && math.Abs(t.values[first-1]-turns[i].extreme) <= t.stroke {
			first--
		}
		swing := interval{t.rows[end], t.rows[turns[i+2].left]}
		release, period := r.times[swing.first], r.times[swing.end]-r.times[swing.first]
		if release-r.times[t.rows[first]] <= period {
			continue
		}
		for first+1 < end && release-r.times[t.rows[first]] > 2*period { // what is earlier may be a slow pull
			first++
		}
		level := median(slices.Clone(t.values[first:end]))
		aside := math.Abs(level-turns[i+1].extreme) > released*math.Abs(turns[i+2].extreme-turns[i+1].extreme)
		// A rate reads the same in a hold as at rest.
		if (aside || f.Sensors[f.kinds[0].sensors[0]].Quantity == statfem.Rate) && f.stiller(interval{t.rows[first], swing.first}, swing, believed) {
			holds = append(holds, interval{t.rows[t.pullBefore(first, end, level)], swing.first})
		}
	}
	for _, last := range turns[max(len(turns)-2, 0):] {
		if rows, found := t.dwarfingHold(r.times, last); found {
			return append(holds, rows)
		}
	}
	return holds
}

// dwarfingHold finds a hold before a swing that is too small to make turns beside it. An accelerometer on a pendulum
// reads the whole tilt in the hand, and little of the free swing.
func (t trace) dwarfingHold(times []float64, at turn) (rows interval, found bool) {
	rest := median(slices.Clone(t.values[at.left:]))
	aside := func(i int) bool { return math.Abs(t.values[i]-at.extreme) < math.Abs(t.values[i]-rest) }
	end := len(t.values)
	for end > 0 && !aside(end-1) {
		end--
	}
	first, drop := end, slices.IndexFunc(t.values[end:], func(v float64) bool { return (v-rest)*(at.extreme-rest) <= 0 })
	for first > 0 && aside(first-1) {
		first--
	}
	if first == end || drop < 0 {
		return rows, false
	}
	free := t.values[end+drop:]
	small := trace{t.rows[end+drop:], free, strokeOf(slices.Min(free), slices.Max(free))}
	period, swings := small.period(times)
	if !swings {
		return rows, false
	}
	// A slow decay beside a hum takes longer than half a period to come to rest.
	release := times[t.rows[end]]
	if release-times[t.rows[first]] <= period || times[small.rows[0]]-release > period/2 {
		return rows, false
	}
	return interval{t.rows[t.pullBefore(first, end, median(slices.Clone(t.values[first:end])))], small.rows[0]}, true
}

// pullBefore follows the pull that led to a hold back to its start, where the trace turns by more than it wavers in the hold.
func (t trace) pullBefore(first, end int, level float64) int {
	middle := t.values[first+(end-first)/4 : end-(end-first)/4]
	waver, farthest := slices.Max(middle)-slices.Min(middle), 0.0
	for ; first > 0; first-- {
		distance := math.Abs(t.values[first-1] - level)
		if farthest = max(farthest, distance); distance < farthest-waver {
			break
		}
	}
	return first
}

// stiller reports whether the leading sensors together move under a third as much in some rows as in others.
// One that is stuck, or a lull between beats, does not pass for a hold then.
func (f *fitter) stiller(still, swing interval, t trust) bool {
	variation := func(rows interval) (sum float64) {
		for _, sensor := range f.kinds[0].sensors {
			from, _ := slices.BinarySearch(f.columns[sensor], int32(f.record.starts[rows.first]))
			to, _ := slices.BinarySearch(f.columns[sensor], int32(f.record.starts[rows.end]))
			sum += f.survey(f.columns[sensor][from:to], t).scatter
		}
		return sum / float64(rows.end-rows.first)
	}
	return 9*variation(still) < variation(swing)
}

// shown is the trust under which a field is drawn. It follows the readings of a hold, with a forcing
// that can change the rate by its usual size in one step.
func (f *fitter) shown(t trust) trust {
	if f.holds == nil {
		return t
	}
	doubts, loud := slices.Clone(t.doubts), make([]float64, len(f.record.times))
	copy(loud, t.loud)
	for k, why := range doubts {
		if why == held {
			doubts[k] = believed
		}
	}
	level := math.Pow(f.kinds[0].step()/f.kinds[0].unit/f.gap, 2) / f.gap
	for _, rows := range f.holds {
		for row := rows.first; row < rows.end; row++ {
			loud[row] = level
		}
	}
	t.doubts, t.loud = doubts, loud
	return t
}

// cut divides some rows into parts with about as many rows outside the holds.
func (f *fitter) cut(rows interval, parts int) (all []interval) {
	var free []int
	for row := rows.first; row < rows.end; row++ {
		if !f.isHeld(row) {
			free = append(free, row)
		}
	}
	free = append(free, rows.end)
	for i := range parts {
		all = append(all, interval{free[i*(len(free)-1)/parts], free[(i+1)*(len(free)-1)/parts]})
	}
	return all
}
