package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

const (
	datePattern  = `(\d{1,4}[-/]\d{1,2}[-/]\d{1,4}|\d{1,4}\.\d{1,2}\.\d{2,4}|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})`
	clockPattern = `\d{1,4}:(\d\d?:\d\d?(:\d{3})?|\d\d)([.,]\d+)?( ?[AaPp][Mm])?( ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?))?`
)

var (
	dateOnly  = regexp.MustCompile(`^` + datePattern + `$`)
	clockOnly = regexp.MustCompile(`^` + clockPattern + `$`)
	anyStamp  = regexp.MustCompile(`^(` + datePattern + `([T ]` + clockPattern + `)?|` + clockPattern + `|\d{8}[T _]\d{4}(\d\d(\.\d+)?)?Z?|\w{3} \w{3} +\d\d? \d\d:\d\d:\d\d \d{4})$`)
	// eitherOrder matches a date that may start with its day or with its month.
	eitherOrder = regexp.MustCompile(`^\d{1,2}[-/]\d{1,2}[-/]`)

	// compact matches YYYYMMDD, with as much of hhmmss as follows it.
	compact           = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:[T _-]?(\d\d)(\d\d)?(\d\d(?:\.\d+)?)?Z?)?$`)
	colonMilliseconds = regexp.MustCompile(`(:\d\d:\d\d):(\d{3})\b`)

	errNotStamp = errors.New("is not a date or time like those above it")
	errNotTime  = errors.New("is not a time: write a number with the decimal mark of the others, or a stamp such as 2024-01-31 14:05:00")
)

// stampLayouts lists the layouts of dates, with or without a time, and of times alone.
func stampLayouts(dayFirst bool) []string {
	dates := []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2 Jan 2006", "2-Jan-2006", "2-Jan-06",
		"2 January 2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "1/2/2006", "1/2/06", "1-2-2006", "1-2-06"}
	if dayFirst {
		copy(dates[len(dates)-4:], []string{"2/1/2006", "2/1/06", "2-1-2006", "2-1-06"})
	}
	layouts := append(slices.Clone(dates), time.ANSIC)
	for _, clock := range []string{"15:4:5", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM", "3:04:05 pm", "3:04 pm"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
			layouts = append(layouts, clock+zone, "2006-1-2T"+clock+zone)
			for _, date := range dates {
				layouts = append(layouts, date+" "+clock+zone)
			}
		}
	}
	return layouts
}

// calendar reads a column of stamps as seconds since its first, under one order of day and month.
type calendar struct {
	// layouts has the one that last fitted first.
	layouts []string
	first   time.Time
	zone    *time.Location
	seconds []float64
}

func (c *calendar) add(cell string) bool {
	// Some loggers end a day at 24:00.
	days := 0
	if strings.Contains(cell, " 24:00") {
		cell, days = strings.Replace(cell, " 24:00", " 00:00", 1), 1
	}
	for i, layout := range c.layouts {
		stamp, err := time.ParseInLocation(layout, cell, c.zone)
		if err != nil {
			continue
		}
		if days > 0 {
			stamp = stamp.AddDate(0, 0, days)
		}
		c.layouts[0], c.layouts[i] = layout, c.layouts[0]
		if c.seconds == nil {
			c.first = stamp
		}
		if (stamp.Year() == 0) != (c.first.Year() == 0) {
			return false
		}
		c.seconds = append(c.seconds, secondsBetween(c.first, stamp))
		return true
	}
	return false
}

// stamps reads a column of stamps under each order of day and month that still fits them all.
type stamps struct {
	calendars []*calendar
	example   string
}

func newStamps(example, dates string, zone *time.Location) *stamps {
	s := &stamps{example: example, calendars: []*calendar{{zone: zone, layouts: stampLayouts(dates == "day-first")}}}
	if dates == "" && eitherOrder.MatchString(example) {
		s.calendars = append(s.calendars, &calendar{zone: zone, layouts: stampLayouts(true)})
	}
	return s
}

func (s *stamps) add(cell string) error {
	if cell = expandCompact(cell); strings.Count(cell, ":") == 3 {
		cell = colonMilliseconds.ReplaceAllString(cell, "$1.$2")
	}
	fitting := s.calendars[:0]
	for _, c := range s.calendars {
		if c.add(cell) {
			fitting = append(fitting, c)
		}
	}
	if len(fitting) == 0 {
		return errNotStamp
	}
	s.calendars = fitting
	return nil
}

// zoned reports whether the stamps give their offset from UTC.
func (s *stamps) zoned() bool { return strings.ContainsAny(s.calendars[0].layouts[0], "ZUG") }

// finish adds to each time the seconds since the first stamp, and returns the clock that starts there.
func (s *stamps) finish(column string, times []float64) (Clock, error) {
	one, other := s.calendars[0], s.calendars[len(s.calendars)-1]
	if !slices.Equal(one.seconds, other.seconds) {
		return Clock{}, fault.Invalid("meta.dates", `column %q: %q could start with its day or its month, and no row tells which: give "day-first" or "month-first"`, column, s.example)
	}
	for i, seconds := range one.seconds {
		times[i] += seconds
	}
	if one.first.Year() == 0 || !one.first.Equal(other.first) {
		return timeOfDay(one.first), nil
	}
	return Clock{Dates, one.first}, nil
}

// expandCompact rewrites a stamp such as 202401311405 as 2024-01-31 14:05:00, and leaves anything else.
func expandCompact(cell string) string {
	if len(cell) < 8 || strings.Trim(cell[:8], numerals) != "" {
		return cell
	}
	parts := compact.FindStringSubmatch(cell)
	if parts == nil {
		return cell
	}
	return fmt.Sprintf("%s-%s-%s %02s:%02s:%02s", parts[1], parts[2], parts[3], parts[4], parts[5], parts[6])
}

// stopwatch reads elapsed times that no clock shows: 25:00:00 in hours, and 01:30.5 in minutes.
func stopwatch(cell string) (float64, bool) {
	parts := strings.Split(strings.ReplaceAll(cell, ",", "."), ":")
	if len(parts) < 2 || len(parts) > 3 {
		return 0, false
	}
	elapsed, err := time.ParseDuration(strings.Join([]string{"0" + strings.Join(parts[:len(parts)-2], ""), "h", parts[len(parts)-2], "m", parts[len(parts)-1], "s"}, ""))
	return elapsed.Seconds(), err == nil
}
