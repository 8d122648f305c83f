package render

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

// dateTicks marks an axis of seconds since an epoch at round times, in the epoch's zone.
type dateTicks struct{ epoch time.Time }

// Ticks implements plot.Ticker.
func (d dateTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	const most, minute, hour, day = 6, 60, 3600, 86400
	step := math.Ceil((high-low)/most/(365.25*day)) * 365.25 * day
	for _, round := range []float64{182 * day, 91 * day, 28 * day, 14 * day, 7 * day, 2 * day, day, 12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 15 * minute, 5 * minute, 2 * minute, minute, 30, 15, 5, 2, 1} {
		if round*most >= high-low {
			step = round
		}
	}
	layout := "15:04:05"
	switch {
	case high-low < 2:
		return plot.DefaultTicks{}.Ticks(low, high)
	case step >= day:
		layout = "2006-01-02"
	case high-low > day/2:
		layout = "Jan 2 15:04"
	case step >= minute:
		layout = "15:04"
	}
	hours, minutes, seconds := d.epoch.Clock()
	midnight := -float64(hours*hour+minutes*minute+seconds) - float64(d.epoch.Nanosecond())/1e9
	for at := midnight + step*math.Ceil((low-midnight)/step); at <= high && len(ticks) <= most; at += step {
		ticks = append(ticks, plot.Tick{Value: at, Label: time.Unix(d.epoch.Unix()+int64(math.Ceil(at)), 0).In(d.epoch.Location()).Format(layout)})
	}
	return ticks
}
