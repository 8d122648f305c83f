package dataset

import (
	"math"
	"regexp"
	"slices"
)

var (
	positionName = regexp.MustCompile(`^(?i)(x|z|r|pos|position|depth|height|distance|radius|location)([ _]?[(\[].*|_[cm]?m)?$`)
	valueName    = regexp.MustCompile(`^(?i)(u|value|reading|measurement)( ?[(\[].*)?$`)
)

// guessLong returns the columns that would make a long table of one that was uploaded with no roles, or nil.
// In a long table the times repeat or go back, and some other column tells those rows apart.
func (r *rowReader) guessLong(rows []int) *Columns {
	if r.long() || len(r.meta.Sensors) > 0 || r.clock.untimed {
		return nil
	}
	back, forward := descents(r.timesOf(rows))
	var keys, others []string
	for column, sensor := range r.sensors {
		if back+forward < len(rows)-1 || back > 0 {
			if r.tellsApart(rows, func(row int) float64 { return r.raw.at(row, column) }) {
				keys = append(keys, sensor.Name)
				continue
			}
		}
		others = append(others, sensor.Name)
	}
	guess := &Columns{Time: r.names[r.time]}
	pick := func(names []string, pattern *regexp.Regexp) string {
		return names[max(0, slices.IndexFunc(names, pattern.MatchString))]
	}
	x, y := slices.Index(others, "x"), slices.Index(others, "y")
	switch {
	case r.labels != nil && forward < len(rows)-1 && r.tellsApart(rows, func(row int) float64 { return float64(r.labels[row]) }) && !slices.ContainsFunc(keys, positionName.MatchString):
		guess.Sensor = r.names[r.labelColumn]
	case keys != nil:
		guess.X = pick(keys, positionName)
	case x >= 0 && y >= 0 && len(others) == 3 && slices.ContainsFunc(others, valueName.MatchString):
		guess.X, guess.Y = "x", "y"
	case len(others) == 2 && slices.ContainsFunc(others, positionName.MatchString) && slices.ContainsFunc(others, valueName.MatchString):
		guess.X = pick(others, positionName) // a sensor that moves
	default:
		return nil
	}
	if others = slices.DeleteFunc(others, func(name string) bool { return name == guess.X || name == guess.Y }); len(others) == 0 {
		return nil
	}
	guess.Value = pick(others, valueName)
	return guess
}

// tellsApart reports whether a key has several values that each recur at later and later times,
// either in a block each or in turns.
func (r *rowReader) tellsApart(rows []int, key func(row int) float64) bool {
	times, latest := r.raw.Times, map[float64]float64{}
	changes, stalls := 0, 0
	for i, row := range rows {
		k := key(row)
		if last, seen := latest[k]; math.IsNaN(k) || seen && times[row] <= last || len(latest) > min(len(rows)/2, MaxSensors) {
			return false
		}
		if latest[k] = times[row]; i > 0 && k != key(rows[i-1]) {
			if changes++; times[row] <= times[rows[i-1]] {
				stalls++
			}
		}
	}
	// With two sensors in turn, every second change of key is also a step in time.
	return changes > 0 && 2*stalls >= changes && len(latest) <= len(rows)/2
}
