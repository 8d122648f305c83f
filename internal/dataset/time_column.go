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
	regexp.MustCompile(`^(?i)(x-axis|x_value|zeit|temps|tiempo|tempo|tijd|ms|msec|millis|milliseconds|micros|seconds|date)( ?[(\[].*)?$`),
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
	// clockDigits is 4 or 6 for times of day that are written as hhmm or hhmmss.
	clockDigits int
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
	date := find(func(column int) bool {
		return holds(dateOnly)(column) || len(l.example(column)) == 8 && l.holdsCompactStamps(column)
	})
	if r.clockDigits = l.countClockDigits(r.time, date >= 0); holds(clockOnly)(r.time) || r.clockDigits > 0 {
		r.date = date
	} else if holds(dateOnly)(r.time) && l.all(r.time, dateOnly.MatchString) {
		if clock := find(holds(clockOnly)); clock >= 0 {
			r.time, r.date = clock, r.time
		}
	}
	if len(r.parts) == len(partNames) || holds(anyStamp)(r.time) && l.all(r.time, wholeSeconds.MatchString) || l.countsSecondsTwice(r.time) {
		for perSecond, pattern := range fractionNames {
			isFraction := func(cell string) bool { return eitherMark(cell) < perSecond }
			if column := find(named(pattern)); column >= 0 && l.all(column, isFraction) && (r.fraction < 0 || perSecond < r.perSecond) {
				r.fraction, r.perSecond = column, perSecond
			}
		}
	}
}

// twelveHours matches what a clock of twelve hours shows, when it does not say AM or PM.
var twelveHours = regexp.MustCompile(`^(0?[1-9]|1[0-2]):[\d:.,]+$`)

var wholeSeconds = regexp.MustCompile(`\d:\d\d?:\d\d?([.,]0+)?($|[^.,:\d])|^` + datePattern + `$`)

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

// wholeNumbers returns a column's sampled cells, or nil unless they are all whole numbers.
func (l *layout) wholeNumbers(column int) (numbers []float64) {
	if !l.all(column, func(cell string) bool {
		numbers = append(numbers, eitherMark(cell))
		return strings.Trim(cell, numerals) == ""
	}) {
		return nil
	}
	return numbers
}

// countsSecondsTwice recognises whole seconds that several rows share.
func (l *layout) countsSecondsTwice(column int) bool {
	numbers := l.wholeNumbers(column)
	_, forward := descents(numbers)
	return forward < len(numbers)-1
}

// countClockDigits recognises hhmmss, or beside a date hhmm, by their steps: as numbers they leap by 40 at each carry.
func (l *layout) countClockDigits(column int, dated bool) int {
	numbers := l.wholeNumbers(column)
	if numbers == nil || slices.Max(numbers) > 240000 || slices.Max(numbers) <= 2400 && !dated {
		return 0
	}
	counted := make([]float64, len(numbers))
	for i, number := range numbers {
		n := int(number)
		if n%100 >= 60 || n/100%100 >= 60 {
			return 0
		}
		counted[i] = float64(n/10000*3600 + n/100%100*60 + n%100)
	}
	unevenSteps := func(times []float64) (count int) {
		usual, _ := forwardSteps(times)
		for i := range times[1:] {
			if math.Abs(times[i+1]-times[i]-usual) > 1 { // a stamp's own rounding
				count++
			}
		}
		return count
	}
	switch raw := unevenSteps(numbers); {
	case raw < 2 || 2*unevenSteps(counted) >= raw:
		return 0
	case slices.Max(numbers) <= 2400:
		return 4
	}
	return 6
}

// withColons rewrites 90500 as 09:05:00.
func withColons(cell string, digits int) string {
	if digits == 0 {
		return cell
	}
	cell = fmt.Sprintf("%0*s00", digits, cell)
	return cell[:2] + ":" + cell[2:4] + ":" + cell[4:max(6, len(cell)-2)]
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
