package jobs

import (
	"encoding/json"
	"math"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Moment is a time on a twin's clock, or else a stamp such as 2024-01-31 14:05:00. In JSON it is a number or a string.
type Moment struct {
	Time  float64
	Stamp string
}

// MarshalJSON writes the time or the stamp.
func (m Moment) MarshalJSON() ([]byte, error) {
	if m.Stamp != "" {
		return json.Marshal(m.Stamp)
	}
	return json.Marshal(m.Time)
}

// UnmarshalJSON reads a time or a stamp.
func (m *Moment) UnmarshalJSON(text []byte) error {
	*m = Moment{}
	if json.Unmarshal(text, &m.Time) != nil && (json.Unmarshal(text, &m.Stamp) != nil || m.Stamp == "") {
		return fault.Invalid("", "must be a number or a date stamp, not %.40s", text)
	}
	return nil
}

// timeOf puts a moment on the twin's clock. A stamp that has no date is given the one that is nearest to a time.
func (r twinRecord) timeOf(m Moment, near float64) (float64, error) {
	if m.Stamp == "" {
		return m.Time, nil
	}
	seconds, err := dataset.ParseClock(r.Origin).ParseStamp(m.Stamp, r.Meta.Dates, near)
	if err != nil {
		return 0, fault.Invalid("", "%v", err)
	}
	return seconds, nil
}

// date is a time as a stamp. It is empty if the twin has no origin, or the time is off any calendar.
func (r twinRecord) date(seconds float64) string {
	const threeThousandYears = 1e11
	switch clock := dataset.ParseClock(r.Origin); {
	case clock.Kind == dataset.Numbers || math.Abs(seconds) > threeThousandYears:
		return ""
	case clock.Kind == dataset.TimesOfDay:
		return clock.Date(seconds).Format(time.TimeOnly + ".999999")
	default:
		return clock.Date(seconds).Format(time.RFC3339Nano)
	}
}

// shift returns what to add to the times of a table, whose first is given, to put them on the twin's clock.
func (r twinRecord) shift(own dataset.Clock, first, now float64) (float64, error) {
	clock := dataset.ParseClock(r.Origin)
	shift, err := own.Shift(clock)
	if err != nil {
		return 0, fault.Invalid("start", "is needed, as only one of this file and the fitted one has dates: give the twin's time of the first row")
	}
	// Where a date is unknown, a file that starts as the fitted one did is that file, grown. Any other starts on the nearest day.
	if day := 24 * time.Hour.Seconds(); shift != 0 && (own.Kind == dataset.TimesOfDay || clock.Kind == dataset.TimesOfDay) {
		shift += day * math.Round((now-first-shift)/day)
	}
	return shift, nil
}
