package dataset

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// timeReader reads the time of each row.
type timeReader struct {
	// At most one of these is set. With none, the times are numbers.
	stamps           *stamps
	elapsed, untimed bool
	// serial is set when the stamps are a spreadsheet's numbers of days.
	serial bool
	// periods are the spans after which such a clock starts again.
	periods []float64
}

// counterPeriods are those of counters of 16 and 32 bits, the second also as seconds of milliseconds
// or microseconds, and of the seconds in a day.
var counterPeriods = []float64{1 << 16, 1 << 32, (1 << 32) / 1e3, (1 << 32) / 1e6, secondsPerDay}

// chooseClock looks at the time column's sampled cells to see how it is written.
func (r *rowReader) chooseClock() {
	example, c := withColons(r.example(r.time), r.clockDigits), &r.clock
	start := func(example string) { c.stamps = newStamps(example, r.meta.Dates, time.UTC) }
	switch {
	case r.time < 0 || r.meta.DT != nil && r.meta.Window == nil && !r.long():
		c.untimed = true
		return
	case r.parts != nil:
		start("")
		r.note("the times were put together from the columns %q to %q", r.names[r.time], r.names[r.parts[len(r.parts)-1]])
	case r.holdsCompactStamps(r.time):
		start(example)
		r.note("times such as %s in column %q were read as stamps, here %s", example, r.names[r.time], expandCompact(example))
	case !r.meta.TrustTimes && r.holdsSerialDates():
		start("")
		c.serial = true
		r.note("times such as %s were read as a spreadsheet's dates, so the times are in seconds: trust_times keeps them as numbers", example)
	case !anyStamp.MatchString(example):
		c.periods = counterPeriods
	case r.date >= 0:
		start(r.example(r.date))
	case clockOnly.MatchString(example) && r.isStopwatch(example):
		if c.elapsed, c.periods = true, []float64{secondsPerDay}; strings.Count(example, ":") == 1 {
			c.periods = []float64{3600}
			r.note("times such as %q were read as minutes and seconds", example)
		}
	default:
		if start(example); clockOnly.MatchString(example) {
			if c.periods = []float64{secondsPerDay}; r.all(r.time, twelveHours.MatchString) {
				c.periods = []float64{secondsPerDay / 2, secondsPerDay}
			}
			if strings.Count(example, ":") == 1 {
				r.note("times such as %q were read as hours and minutes", example)
			}
		}
	}
	if r.clockDigits > 0 {
		r.note("times such as %s were read as the time of day, here %s", r.example(r.time), example)
	}
	if r.fraction >= 0 {
		r.note("column %q was added to the times, as fractions of a second", r.names[r.fraction])
	}
}

// isStopwatch tells elapsed times from the time of day.
func (r *rowReader) isStopwatch(example string) bool {
	if strings.Count(example, ":") == 1 {
		return strings.ContainsAny(example, ".,")
	}
	seconds, ok := stopwatch(example)
	return ok && (seconds == 0 || seconds >= secondsPerDay)
}

// readTime returns a row's time. That of a stamp is only its fraction of a second, as the
// rest is known once the last row has settled the order of day and month.
func (r *rowReader) readTime(at row) (seconds float64, err error) {
	c, cell := &r.clock, withColons(at.cell(r.time), r.clockDigits)
	if c.untimed {
		return float64(len(r.raw.Times)) * *r.meta.DT, nil
	}
	if r.fraction >= 0 {
		if seconds = eitherMark(at.cell(r.fraction)) / r.perSecond; !(seconds >= 0 && seconds < 1) {
			return 0, fmt.Errorf("has %.20q for its fraction of a second", at.cell(r.fraction))
		}
	}
	switch {
	case r.parts != nil:
		return seconds, c.stamps.add(joinParts(at, r.parts))
	case c.serial:
		if days := eitherMark(cell); isSerialDate(days) {
			return 0, c.stamps.add(spreadsheetStamp(dayZero1900, math.Round(days*secondsPerDay)/secondsPerDay))
		}
		return 0, errNotStamp
	case c.stamps != nil && r.date >= 0:
		return seconds, c.stamps.add(strings.TrimSuffix(expandCompact(at.cell(r.date)), " 00:00:00") + " " + cell)
	case c.stamps != nil:
		return seconds, c.stamps.add(cell)
	case c.elapsed:
		elapsed, ok := stopwatch(cell)
		if !ok {
			return 0, errNotStamp
		}
		return seconds + elapsed, nil
	}
	numbers := r.notation
	numbers.sentinels = nil
	number, err := numbers.parse(r.bare(at, r.time))
	if err != nil || math.IsNaN(number) {
		return 0, errNotTime
	}
	return number + seconds, nil
}

func joinParts(at row, columns []int) string {
	parts := []any{"", "", "", "00", "00", "00"}
	for i, column := range columns {
		cell := at.cell(column)
		if i == 0 && len(cell) == 2 {
			cell = "20" + cell
		} else if len(cell) == 1 || strings.IndexAny(cell, ".,") == 1 {
			cell = "0" + cell
		}
		parts[i] = cell
	}
	return fmt.Sprintf("%s-%s-%s %s:%s:%s", parts...)
}
