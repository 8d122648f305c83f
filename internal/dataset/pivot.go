package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// site identifies a long table's sensor: by its label, its position or both.
type site struct {
	label int32
	x, y  float64
}

// site returns a row's sensor, and false if a cell of its position is missing.
func (r *rowReader) site(row int) (site, bool) {
	var s site
	if r.labels != nil {
		s.label = r.labels[row]
	}
	if r.x >= 0 {
		s.x = r.raw.at(row, 1)
	}
	if r.y >= 0 {
		s.y = r.raw.at(row, 2)
	}
	return s, !math.IsNaN(s.x + s.y)
}

// longSensors lists the sensors of some rows by position, and maps each site to its column.
func (r *rowReader) longSensors(order []int) ([]Sensor, map[site]int, error) {
	labels := make([]string, len(r.labelIndex))
	for name, label := range r.labelIndex {
		labels[label] = name
	}
	for _, name := range sortedKeys(r.meta.Sensors) {
		if _, found := r.labelIndex[name]; !found {
			return nil, nil, fault.Invalid("meta.sensors."+name, "column %q never names it; it names %s", r.names[r.roles.name], listed(labels))
		}
	}
	var sites []site
	columns, unplaced := map[site]int{}, 0
	for _, row := range order {
		s, placed := r.site(row)
		if !placed {
			unplaced++
			continue
		}
		if _, seen := columns[s]; seen {
			continue
		}
		if len(r.meta.Sensors) > 0 {
			if _, wanted := r.meta.Sensors[labels[s.label]]; !wanted {
				continue
			}
		}
		if columns[s], sites = 0, append(sites, s); len(sites) > MaxSensors {
			return nil, nil, tooManySensors()
		}
	}
	if unplaced > 0 {
		r.note("%d rows have no position, and were left out", unplaced)
	}
	// A sensor is held here, in the table, and as JSON in the stored form, the catalogue and the answer.
	if err := r.reserveTable(8 * sensorBytes * float64(len(sites))); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(sites, func(a, b site) int {
		return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.y, b.y), cmp.Compare(a.label, b.label))
	})
	sensors, named := make([]Sensor, len(sites)), make([]bool, len(labels))
	for i, s := range sites {
		var err error
		if sensors[i], err = r.sensorAt(s, labels); err != nil {
			return nil, nil, err
		}
		if r.labels != nil && named[s.label] {
			return nil, nil, fault.Invalid("meta.columns.sensor", "sensor %q has more than one position: leave this column out to make a sensor of each position", sensors[i].Name)
		}
		if columns[s] = i; r.labels != nil {
			named[s.label] = true
		}
	}
	return sensors, columns, nil
}

func (r *rowReader) sensorAt(s site, labels []string) (Sensor, error) {
	name, position := fmt.Sprintf("x=%v", s.x), []float64{s.x}
	if r.y >= 0 {
		name, position = fmt.Sprintf("x=%v y=%v", s.x, s.y), []float64{s.x, s.y}
	}
	if r.labels != nil {
		name = labels[s.label]
	}
	placement := r.meta.Sensors[name]
	if r.x >= 0 && placement.Position == nil {
		placement.Position = position
	}
	return placement.sensor(name)
}

// pivot turns a long table's rows, in order of time, into a row for each time.
// A sensor that is read twice at one time gets a second row.
func (r *rowReader) pivot(order []int) (*Table, error) {
	sensors, columns, err := r.longSensors(order)
	if err != nil {
		return nil, err
	}
	type cell struct {
		row, sensor int
		value       float64
	}
	var times []float64
	// free holds each sensor's first row that has no reading of it yet.
	cells, free, first := make([]cell, 0, len(order)), make([]int, len(sensors)), 0
	for _, row := range order {
		s, _ := r.site(row)
		sensor, kept := columns[s]
		if !kept {
			continue
		}
		if times != nil && r.raw.Times[row] != times[first] {
			first = len(times)
		}
		at := max(free[sensor], first)
		if at == len(times) {
			times = append(times, r.raw.Times[row])
		}
		cells, free[sensor] = append(cells, cell{at, sensor, r.raw.at(row, 0)}), at+1
	}
	if times == nil {
		return nil, refuse("no row has both a time and a position")
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Or(a.row-b.row, a.sensor-b.sensor) })
	table := &Table{Sensors: sensors}
	table.reserve(len(times), len(cells))
	for _, c := range cells {
		if c.row == len(table.Times) {
			table.AddRow(times[c.row])
		}
		table.AddReading(c.sensor, c.value)
	}
	return table, nil
}

func tooManySensors() error {
	return tooLarge("a table may have at most %d sensors, and this one has more distinct positions or names", MaxSensors)
}
