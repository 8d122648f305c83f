package dataset

import (
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Merge puts several tables on the first one's clock, with one row for each time that they share. A sensor whose name is
// taken gets the number of its table, as in head#2. A refusal's field is the index of a table.
func Merge(tables []*Table) (*Table, error) {
	merged, taken := &Table{Clock: tables[0].Clock}, map[string]bool{}
	shifts, firsts := make([]float64, len(tables)), make([]int, len(tables))
	for i, t := range tables {
		var err error
		if shifts[i], err = t.Clock.Shift(merged.Clock); err != nil {
			return nil, fault.Invalid(fmt.Sprint(i), "of this table and the first, %v", err)
		}
		firsts[i] = len(merged.Sensors)
		for _, sensor := range t.Sensors {
			for taken[sensor.Name] {
				sensor.Name += fmt.Sprint("#", i+1)
			}
			merged.Sensors, taken[sensor.Name] = append(merged.Sensors, sensor), true
		}
		for _, in := range t.Inputs {
			if slices.ContainsFunc(merged.Inputs, func(other Input) bool { return other.Name == in.Name }) {
				return nil, fault.Invalid(fmt.Sprint(i), "an earlier table has an input %q too: name each once", in.Name)
			}
			in.Times = slices.Clone(in.Times)
			for k := range in.Times {
				in.Times[k] += shifts[i]
			}
			merged.Inputs = append(merged.Inputs, in)
		}
	}
	for next := make([]int, len(tables)); ; {
		var due []int // the tables whose next row comes first
		var time float64
		for i, t := range tables {
			if len(t.Sensors) == 0 || next[i] == len(t.Times) {
				continue
			}
			if own := t.Times[next[i]] + shifts[i]; due == nil || own < time {
				due, time = append(due[:0], i), own
			} else if own == time {
				due = append(due, i)
			}
		}
		if due == nil {
			break
		}
		merged.AddRow(time)
		for _, i := range due {
			for sensor, value := range tables[i].Row(next[i]) {
				merged.AddReading(firsts[i]+sensor, value)
			}
			next[i]++
		}
	}
	if len(merged.Times) == 0 {
		return nil, fault.Invalid("", "none of the tables has a sensor")
	}
	return merged, nil
}

// Summary describes the table's rows, sensors and clock, and says nothing of a file.
func (t *Table) Summary() *TableSummary {
	summary := &TableSummary{Rows: len(t.Times), Sensors: t.Sensors, Time: describeTimes(t.Times), Missing: len(t.Times)*len(t.Sensors) - t.Readings()}
	summary.setClock(t.Clock)
	for _, input := range t.Inputs {
		summary.Inputs = append(summary.Inputs, input.InputSummary)
	}
	return summary
}
