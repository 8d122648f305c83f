package dataset

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// A clock that wraps, or that daylight saving moves, has one repair. One that was reset has none,
// as nothing tells how long the logger was off.

// slack is how much longer than the record's longest step a step may be and still count as unbroken.
// It allows for a row or two being lost just there, and a reset lands so close by chance about
// once in as many times as a period has steps.
const slack = 3

// forwardSteps returns the usual and the longest step between rows, of those that go forward.
func forwardSteps(times []float64) (usual, longest float64) {
	var steps []float64
	for i := 1; i < len(times); i++ {
		if step := times[i] - times[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return 0, 0
	}
	slices.Sort(steps)
	return stats.UsualGap(steps), steps[len(steps)-1]
}

// descents counts the steps that go back, and those that go forward.
func descents(times []float64) (back, forward int) {
	for i := 1; i < len(times); i++ {
		if times[i] < times[i-1] {
			back++
		} else if times[i] > times[i-1] {
			forward++
		}
	}
	return back, forward
}

// newestFirst tells a file that is written backwards from a shuffled one, in which half of the steps go back.
func newestFirst(times []float64) bool {
	back, forward := descents(times)
	return back > 3*forward
}

// unwrap carries on a clock that starts again after one of its periods, or that moves by an hour for daylight saving.
func (r *rowReader) unwrap(zero Clock) {
	local := zero.Kind == Dates && r.clock.stamps != nil && !r.clock.stamps.zoned()
	if !local && slices.IsSorted(r.raw.Times) {
		return
	}
	rows := indices(len(r.raw.Times))
	lists := r.blocks(rows)
	if lists == nil {
		lists = [][]int{rows}
	}
	repairs := 0
	for _, list := range lists {
		times := r.timesOf(list)
		if newestFirst(times) && len(times) > 2 {
			slices.Reverse(times)
			slices.Reverse(list)
		}
		usual, longest := forwardSteps(times)
		longest = cmp.Or(longest, 3600) // two rows, on either side of midnight
		offset := 0.0
		for i := 1; i < len(times); i++ {
			step := times[i] - times[i-1]
			jump, cause := wrapOf(step, longest, r.clock.periods), "starts again"
			if local {
				jump, cause = daylightSaving(zero, times[i-1], step, usual), "moves by an hour for daylight saving"
			}
			if offset += jump; jump != 0 {
				if repairs++; repairs == 1 {
					r.note("the clock %s at line %d, so %g was added to the later times, and likewise wherever it does so again", cause, r.lineOf[list[i]], jump)
				}
			}
			r.raw.Times[list[i]] += offset
		}
	}
}

// wrapOf returns the period that makes an ordinary step of one that goes back, or 0.
func wrapOf(step, longest float64, periods []float64) float64 {
	for _, period := range periods {
		if step < -period/2 && step+period > 0 && step+period <= slack*longest {
			return period
		}
	}
	return 0
}

func indices(count int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = i
	}
	return list
}

// daylightSaving returns what undoes a step that is an hour off the usual one, when clocks are
// changed: in the small hours of a Sunday in spring or autumn. With rows over half an hour apart,
// that cannot be told from a lost or repeated row.
func daylightSaving(zero Clock, before, step, usual float64) float64 {
	const hour = 3600
	if usual > hour/2 || math.Abs(math.Abs(step-usual)-hour) > usual/2 {
		return 0
	}
	due := zero.Date(before + 1.5*usual)
	onTheHour := float64(60*due.Minute()+due.Second()) <= 2*usual
	seasons := []time.Month{time.March, time.April, time.September, time.October, time.November}
	if due.Weekday() != time.Sunday || due.Hour() > 4 || !onTheHour || !slices.Contains(seasons, due.Month()) {
		return 0
	}
	return -math.Copysign(hour, step-usual)
}

// arrange returns the rows in order of time, without those that a second download repeats.
// It refuses a clock that goes back, unless the rows are only out of order.
func (r *rowReader) arrange(rows []int) ([]int, error) {
	if slices.IsSortedFunc(rows, r.byTime) {
		return rows, nil
	}
	reversed := newestFirst(r.timesOf(rows))
	if reversed {
		slices.Reverse(rows)
	}
	if !r.meta.TrustTimes && r.looksLong == nil {
		rows = r.withoutRepeats(rows)
		if at := r.firstReset(rows); at >= 0 {
			return nil, refuse("line %d, column %q: the clock goes back, as when a logger is reset, and nothing tells how long it was off. Split the file there, or give dt if the rows are evenly spaced in the file's order, or trust_times if the times are right and the rows are to be sorted", r.lineOf[at], r.names[r.time])
		}
	}
	unsorted := func(list []int) bool { return !slices.IsSortedFunc(list, r.byTime) }
	if blocks := r.blocks(rows); reversed || blocks == nil && unsorted(rows) || slices.ContainsFunc(blocks, unsorted) {
		r.note("the rows were not in order of time, and were sorted")
	}
	slices.SortStableFunc(rows, r.byTime)
	return rows, nil
}

// blocks returns each sensor's rows if a long table gives all of one sensor's and then the next one's, or else nil.
func (r *rowReader) blocks(rows []int) [][]int {
	if !r.long() {
		return nil
	}
	lists := r.series(rows)
	scattered := func(own []int) bool { return slices.Max(own)-slices.Min(own) >= 2*len(own)-1 && len(own) > 1 }
	if 2*len(lists) > len(rows) || slices.ContainsFunc(lists, scattered) {
		return nil
	}
	return lists
}

func (r *rowReader) timesOf(rows []int) []float64 {
	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = r.raw.Times[row]
	}
	return times
}

// withoutRepeats drops each stretch that goes back and then repeats, time for time and reading for reading,
// the rows up to the latest so far.
func (r *rowReader) withoutRepeats(rows []int) []int {
	times, kept, dropped := r.raw.Times, make([]int, 0, len(rows)), 0
	for i := 0; i < len(rows); i++ {
		if n := len(kept); n > 0 && times[rows[i]] < times[kept[n-1]] {
			from, _ := slices.BinarySearchFunc(kept, times[rows[i]], func(row int, time float64) int { return cmp.Compare(times[row], time) })
			if again := min(n-from, len(rows)-i); again > 0 && slices.EqualFunc(kept[from:from+again], rows[i:i+again], r.sameRow) {
				i, dropped = i+again-1, dropped+again
				continue
			}
		}
		kept = append(kept, rows[i])
	}
	if dropped > 0 {
		r.note("%d rows repeat earlier ones exactly, and were left out", dropped)
	}
	return kept
}

func (r *rowReader) sameRow(a, b int) bool {
	aColumns, aValues := r.raw.cells(a)
	bColumns, bValues := r.raw.cells(b)
	return r.raw.Times[a] == r.raw.Times[b] && slices.Equal(aColumns, bColumns) && slices.Equal(aValues, bValues) && (r.labels == nil || r.labels[a] == r.labels[b])
}

// firstReset returns a row at which a sensor's clock goes back in a way that sorting would hide, or -1.
func (r *rowReader) firstReset(rows []int) int {
	if !r.long() && resetIn(r.timesOf(rows)) < 0 {
		return -1
	}
	for _, own := range r.series(rows) {
		if at := resetIn(r.timesOf(own)); at >= 0 {
			return own[at]
		}
	}
	return -1
}

// series lists each sensor's rows, in the order given.
func (r *rowReader) series(rows []int) [][]int {
	lists, sites := make([][]int, len(r.sensors)), map[site]int{}
	for _, row := range rows {
		if !r.long() {
			for column := range r.raw.Row(row) {
				if column < len(lists) {
					lists[column] = append(lists[column], row)
				}
			}
		} else if s, placed := r.site(row); placed {
			if _, seen := sites[s]; !seen {
				sites[s], lists = len(lists), append(lists, nil)
			}
			lists[sites[s]] = append(lists[sites[s]], row)
		}
	}
	return lists
}

// resetIn returns where times go back without being merely out of order, or -1. They are merely out of order if
// they are shuffled, if neighbours changed places, or if sorting joins the pieces with neither overlap nor hole.
func resetIn(times []float64) int {
	back, forward := descents(times)
	if back == 0 {
		return -1
	}
	order := indices(len(times))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	seamless, neighbours, ties := true, true, 0
	usual, _ := forwardSteps(times)
	for i, from := range order {
		neighbours = neighbours && from-i <= 1 && i-from <= 1
		if i > 0 && from != order[i-1]+1 {
			// Two runs that overlap leave steps of half the usual one or less.
			step := times[from] - times[order[i-1]]
			seamless = seamless && step > 0.6*usual && step <= slack*usual
			if step == 0 {
				ties++
			}
		}
	}
	// A shuffle sends half of the steps back, and a clock that is reset does so once in a run.
	if shuffled := back > 1 && 3*back > back+forward; neighbours && ties < 2 || seamless || forward == 0 || shuffled {
		return -1
	}
	at := 1
	for times[at] >= times[at-1] {
		at++
	}
	return at
}
