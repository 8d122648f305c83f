package sensor

import (
	"math"
	"slices"
)

// trace is one sensor's readings in a clip, with the least change that counts as a swing and not as hum or a higher mode.
type trace struct {
	rows   []int
	values []float64
	stroke float64
}

func strokeOf(low, high float64) float64 { return (high - low) / 3 }

// trace keeps the repeated values that lie near the rest, since a coarse sensor reads only one in a hold.
func (f *fitter) trace(sensor, clip int, t trust) trace {
	r, s := f.record, f.surveys[sensor]
	line := trace{stroke: strokeOf(s.low, s.high)}
	for _, k := range f.columns[sensor] {
		v, row := r.value[k], int(r.row[k])
		repeated := t.doubts != nil && (t.doubts[k] == stuck || t.doubts[k] == piled) && v > s.low-line.stroke && v < s.high+line.stroke
		if r.clipOf(row) == clip && (t.takes(r, int(k)) || repeated) {
			line.rows, line.values = append(line.rows, row), append(line.values, v)
		}
	}
	return line
}

// turn is where a trace turns back: the extreme value, and the first place that is a stroke away from it.
type turn struct {
	extreme float64
	left    int
}

func (t trace) turns() (turns []turn) {
	low, high, way := math.Inf(1), math.Inf(-1), 0
	for i, v := range t.values {
		switch low, high = min(low, v), max(high, v); {
		case way >= 0 && v < high-t.stroke:
			turns, low, way = append(turns, turn{high, i}), v, -1
		case way <= 0 && v > low+t.stroke:
			turns, high, way = append(turns, turn{low, i}), v, 1
		}
	}
	// A swing that dies away never leaves its last turn by a stroke. One that is only cut short has no such time to spare.
	if len(turns) > 0 {
		last, extreme := turns[len(turns)-1].left, low
		if way > 0 {
			extreme = high
		}
		if at := last + slices.Index(t.values[last:], extreme); len(turns) > 1 && len(t.values)-at > 2*(at-turns[len(turns)-2].left) {
			turns = append(turns, turn{extreme, at})
		}
	}
	return turns
}

// period is that of a trace's first two to four cycles, if they are regular. White noise turns at nearly every row, and drift unevenly.
func (t trace) period(times []float64) (period float64, regular bool) {
	const fewestRows, uneven = 5, 1.5
	turns := t.turns()
	if turns = turns[:min(len(turns), 9)]; len(turns) < 5 {
		return 0, false
	}
	var periods []float64
	for i, later := range turns[2:] {
		if later.left-turns[i].left < fewestRows {
			return 0, false
		}
		periods = append(periods, times[t.rows[later.left]]-times[t.rows[turns[i].left]])
	}
	return median(periods), slices.Max(periods) < uneven*slices.Min(periods)
}
