package dataset

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// ClockKind says what a table's times count.
type ClockKind int

const (
	// Numbers are in the file's own unit, from its own zero.
	Numbers ClockKind = iota
	// Dates are seconds from a known date and time.
	Dates
	// TimesOfDay are seconds from a known time of day, on an unknown date.
	TimesOfDay
)

const secondsPerDay = 86400

// Clock says what a table's times mean.
type Clock struct {
	Kind ClockKind
	// Epoch is time zero, in the stamps' own zone, or UTC if they have none. With TimesOfDay its date means nothing.
	Epoch time.Time
}

func timeOfDay(at time.Time) Clock {
	return Clock{TimesOfDay, time.Date(0, 1, 1, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), time.UTC)}
}

const timeOfDayLayout = "15:04:05.999999999"

// String is the epoch as ParseClock reads it, and empty for Numbers.
func (c Clock) String() string {
	switch c.Kind {
	case Dates:
		return c.Epoch.Format(time.RFC3339Nano)
	case TimesOfDay:
		return c.Epoch.Format(timeOfDayLayout)
	default:
		return ""
	}
}

// ParseClock undoes Clock.String.
func ParseClock(epoch string) Clock {
	if at, err := time.Parse(time.RFC3339Nano, epoch); err == nil {
		return Clock{Dates, at}
	}
	if at, err := time.Parse(timeOfDayLayout, epoch); err == nil {
		return timeOfDay(at)
	}
	return Clock{}
}

// Clock is that of the table.
func (s *TableSummary) Clock() Clock { return ParseClock(s.Time.Origin + s.TimeOfDay) }

func (s *TableSummary) setClock(c Clock) {
	if c.Kind == Dates {
		s.Time.Origin = c.String()
	} else {
		s.TimeOfDay = c.String()
	}
}

// Date is the moment of a time on this clock.
func (c Clock) Date(seconds float64) time.Time {
	whole, part := math.Modf(seconds)
	return time.Unix(c.Epoch.Unix()+int64(whole), int64(c.Epoch.Nanosecond())+int64(part*1e9)).In(c.Epoch.Location()).Round(time.Microsecond)
}

func secondsBetween(from, to time.Time) float64 {
	return float64(to.Unix()-from.Unix()) + float64(to.Nanosecond()-from.Nanosecond())/1e9
}

// Shift returns what to add to times on this clock to put them on another. Plain numbers are taken
// to share their zero. Where a date is unknown, the two epochs are taken to be within half a day.
func (c Clock) Shift(onto Clock) (float64, error) {
	switch {
	case (c.Kind == Numbers) != (onto.Kind == Numbers):
		return 0, errors.New("one has dates or times of day and the other plain numbers, so they cannot be put on one clock")
	case c.Kind == TimesOfDay || onto.Kind == TimesOfDay:
		return math.Remainder(secondsBetween(timeOfDay(onto.Epoch).Epoch, timeOfDay(c.Epoch).Epoch), secondsPerDay), nil
	}
	return secondsBetween(onto.Epoch, c.Epoch), nil
}

// ParseStamp reads one stamp, in any form that a table may have, as a time on this clock. A stamp with no zone is in
// the epoch's. Where its date or the epoch's is unknown, the day is the one that puts it closest to near, such as
// the latest time so far. The order is Meta.Dates, and is needed for a stamp such as 01/02/2024.
func (c Clock) ParseStamp(text, order string, near float64) (float64, error) {
	if c.Kind == Numbers {
		return 0, fmt.Errorf("%.60q is not a number, and the table has no dates to count it from", text)
	}
	text = strings.TrimSpace(text)
	s := newStamps(text, order, c.Epoch.Location())
	if s.add(text) != nil {
		return 0, fmt.Errorf("%.60q is not a stamp such as 2024-01-31 14:05:00", text)
	}
	at := s.calendars[0].first
	if c.Kind == TimesOfDay || at.Year() == 0 {
		seconds, err := timeOfDay(at).Shift(c)
		return seconds + secondsPerDay*math.Round((near-seconds)/secondsPerDay), err
	}
	if !at.Equal(s.calendars[len(s.calendars)-1].first) {
		return 0, fmt.Errorf("%.60q could start with its day or its month: write it like 2024-01-31 14:05:00", text)
	}
	return secondsBetween(c.Epoch, at), nil
}
