package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// timeNames lists the headings of a time column, the surest first.
var timeNames = []*regexp.Regexp{
	regexp.MustCompile(`^(?i:time)$`),
	regexp.MustCompile(`^t$`),
	regexp.MustCompile(`^((?i:time) ?[(\[].*|(?i:time|t)[ _/]*[(\[]?([mµu]?s|sec|seconds|min|minutes|h|hr|hours|days?)[)\]]?)$`),
	regexp.MustCompile(`^(?i)(time[ _]?stamp(_start|_end)?|date ?[ _/&-]? ?time|elapsed([ _]time)?)( ?[(\[].*)?$`),
}

// weakTimeNames count only where no column holds stamps. A capital T may well be a temperature.
var weakTimeNames = []*regexp.Regexp{
	regexp.MustCompile(`^(?i)(x-axis|x_value|zeit|temps|tiempo|tempo|tijd|millis|micros|seconds|date)( ?[(\[].*)?$`),
	regexp.MustCompile(`^T$`),
}

var (
	// partNames head the columns of a stamp that is spread over several, from the year to the second.
	partNames = []*regexp.Regexp{
		regexp.MustCompile(`^(?i:year|yyyy|yy|yr)$`), regexp.MustCompile(`^(?i:month|mon?)$|^MM$`), regexp.MustCompile(`^(?i:day|dd)$`),
		regexp.MustCompile(`^(?i:hour|hh|hr)$`), regexp.MustCompile(`^(?i:minute|min)$|^mm$`), regexp.MustCompile(`^(?i:second|sec|ss)$`),
	}
	// fractionNames head a column of the thousandths or millionths of a stamp's second.
	fractionNames = map[float64]*regexp.Regexp{
		1e3: regexp.MustCompile(`^(?i:ms|msecs?|millis|milli-?seconds?)$`), 1e6: regexp.MustCompile(`^(?i:[uµ]s|[uµ]secs?|micro-?seconds?)$`),
	}
	secondsUnit = regexp.MustCompile(`^(?i:[mµun]?s|sec|seconds?)$`)
)

// timeColumns says which columns hold the time. One that the file lacks is -1.
type timeColumns struct {
	time, date int
	// parts, if set, are the columns of the year (which is also time), the month and so on.
	parts []int
	// fraction counts the parts of a second, of which there are perSecond.
	fraction  int
	perSecond float64
}

func (c timeColumns) has(column int) bool {
	return column == c.time || column == c.date || column == c.fraction || slices.Contains(c.parts, column)
}

// findTime looks among the columns that have no other role.
func (r *roles) findTime(l *layout) {
	taken := make([]bool, len(l.names))
	for _, column := range append(r.numeric(), r.name) {
		if column >= 0 {
			taken[column] = true
		}
	}
	find := func(matches func(column int) bool) int {
		for column := range l.names {
			if column != r.time && !taken[column] && matches(column) {
				return column
			}
		}
		return -1
	}
	named := func(pattern *regexp.Regexp) func(int) bool {
		return func(column int) bool { return pattern.MatchString(l.names[column]) }
	}
	holds := func(pattern *regexp.Regexp) func(int) bool {
		return func(column int) bool { return pattern.MatchString(l.example(column)) }
	}
	try := func(matches func(column int) bool) {
		if r.time < 0 {
			r.time = find(matches)
		}
	}
	try(func(column int) bool { return column == 0 && l.dialect != nil && l.dialect.timed })
	for _, pattern := range timeNames {
		try(named(pattern))
	}
	try(holds(clockOnly))
	try(holds(anyStamp))
	if r.time < 0 {
		for _, pattern := range partNames {
			if column := find(named(pattern)); column >= 0 {
				r.parts = append(r.parts, column)
			} else {
				break
			}
		}
		if len(r.parts) < 3 {
			r.parts = nil
		} else {
			r.time = r.parts[0]
		}
	}
	try(func(column int) bool { return column == 0 && secondsUnit.MatchString(l.unit(0)) })
	for _, pattern := range weakTimeNames {
		try(named(pattern))
	}
	try(func(column int) bool { return column == 0 && len(l.example(0)) >= 12 && l.holdsCompactStamps(0) })
	if r.time < 0 {
		return
	}
	if holds(clockOnly)(r.time) {
		r.date = find(func(column int) bool {
			return holds(dateOnly)(column) || len(l.example(column)) == 8 && l.holdsCompactStamps(column)
		})
	} else if holds(dateOnly)(r.time) && l.all(r.time, dateOnly.MatchString) {
		if clock := find(holds(clockOnly)); clock >= 0 {
			r.time, r.date = clock, r.time
		}
	}
	if len(r.parts) == len(partNames) || holds(anyStamp)(r.time) && l.all(r.time, wholeSeconds.MatchString) {
		for perSecond, pattern := range fractionNames {
			isFraction := func(cell string) bool { return eitherMark(cell) < perSecond }
			if column := find(named(pattern)); column >= 0 && l.all(column, isFraction) && (r.fraction < 0 || perSecond < r.perSecond) {
				r.fraction, r.perSecond = column, perSecond
			}
		}
	}
}

var wholeSeconds = regexp.MustCompile(`\d:\d\d:\d\d([.,]0+)?($|[^.,:\d])|^` + datePattern + `$`)

// all reports whether a column's sampled cells that start with a digit, of which there must be some, all pass a test.
func (l *layout) all(column int, passes func(cell string) bool) (some bool) {
	for _, at := range l.body {
		if cell := at.cell(column); startsWithDigit(cell) && len(at.cells) >= l.usual && l.given.contentOf(at.cell(l.firstValues)) != prose {
			if some = true; !passes(cell) {
				return false
			}
		}
	}
	return some
}

// holdsCompactStamps tells YYYYMMDDhhmm and its like from numbers: every one of them is a date and a time.
func (l *layout) holdsCompactStamps(column int) bool {
	return l.all(column, func(cell string) bool {
		_, err := time.Parse(time.DateTime, expandCompact(cell))
		return err == nil && cell != expandCompact(cell)
	})
}

// isSerialDate reports whether a spreadsheet would show a number as a date from 1990 to 2100.
func isSerialDate(days float64) bool { return days > 32874 && days < 73051 }

// holdsSerialDates recognises dates that have lost their format: as days they are whole seconds,
// a logger's usual step apart, and as decimals they do not end.
func (r *rowReader) holdsSerialDates() bool {
	var seconds []float64
	endless := false
	whole := r.all(r.time, func(cell string) bool {
		days := eitherMark(cell)
		seconds, endless = append(seconds, math.Round(days*secondsPerDay)), endless || math.Abs(math.Remainder(days*1e6, 1)) > 0.01
		return isSerialDate(days) && math.Abs(math.Remainder(days*secondsPerDay, 1)) < 0.005 // the rounding of seven decimals
	})
	slices.Sort(seconds)
	step, _ := forwardSteps(seconds)
	return whole && endless && step > 0 && (step <= 60 || slices.Contains([]float64{120, 300, 600, 900, 1800, 3600}, step))
}

// timeReader reads the time of each row.
type timeReader struct {
	timeColumns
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
	example, c := r.example(r.time), &r.clock
	c.timeColumns = r.timeColumns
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
			c.periods = []float64{secondsPerDay / 2, secondsPerDay}
			if strings.Count(example, ":") == 1 {
				r.note("times such as %q were read as hours and minutes", example)
			}
		}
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
	c, cell := &r.clock, at.cell(r.time)
	if c.untimed {
		return float64(len(r.raw.Times)) * *r.meta.DT, nil
	}
	if c.fraction >= 0 {
		if seconds = eitherMark(at.cell(c.fraction)) / c.perSecond; !(seconds >= 0 && seconds < 1) {
			return 0, fmt.Errorf("has %.20q for its fraction of a second", at.cell(c.fraction))
		}
	}
	switch {
	case c.parts != nil:
		return seconds, c.stamps.add(joinParts(at, c.parts))
	case c.serial:
		if days := eitherMark(cell); isSerialDate(days) {
			return 0, c.stamps.add(spreadsheetStamp(dayZero1900, math.Round(days*secondsPerDay)/secondsPerDay))
		}
		return 0, errNotStamp
	case c.stamps != nil && c.date >= 0:
		return seconds, c.stamps.add(strings.TrimSuffix(expandCompact(at.cell(c.date)), " 00:00:00") + " " + cell)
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
	if seconds, err = numbers.parse(r.bare(at, r.time)); err != nil || math.IsNaN(seconds) {
		return 0, errNotTime
	}
	return seconds, nil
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
