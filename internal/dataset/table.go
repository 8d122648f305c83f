package dataset

import (
	"iter"
	"math"
	"slices"
)

// Table is a record of sensor readings. A row holds only the readings that it has.
type Table struct {
	Sensors []Sensor
	// Times never decrease. A time that was logged twice has two rows, and a row may have no readings.
	Times []float64
	// Clock says whether Times are plain numbers, or seconds from a known moment.
	Clock Clock
	// Inputs are in order of name.
	Inputs []Input

	// Row i has the sensors and values from starts[i] up to the next row's start.
	starts, sensors []int32
	values          []float64
}

// AddRow appends a row. Its values, if any, are those of the sensors in order, with NaN for a missing one.
func (t *Table) AddRow(time float64, values ...float64) {
	t.Times, t.starts = append(t.Times, time), append(t.starts, int32(len(t.values)))
	for sensor, value := range values {
		t.AddReading(sensor, value)
	}
}

// AddReading adds to the last row, after the readings of earlier sensors. A NaN is left out.
func (t *Table) AddReading(sensor int, value float64) {
	if !math.IsNaN(value) {
		t.sensors, t.values = append(t.sensors, int32(sensor)), append(t.values, value)
	}
}

func (t *Table) reserve(rows, readings int) {
	t.Times, t.starts = slices.Grow(t.Times, rows), slices.Grow(t.starts, rows)
	t.sensors, t.values = slices.Grow(t.sensors, readings), slices.Grow(t.values, readings)
}

// Row yields a row's readings as the sensor's index and its value, which is finite, in order of sensor.
func (t *Table) Row(row int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		sensors, values := t.cells(row)
		for i, sensor := range sensors {
			if !yield(int(sensor), values[i]) {
				return
			}
		}
	}
}

func (t *Table) cells(row int) (sensors []int32, values []float64) {
	start, end := int(t.starts[row]), len(t.values)
	if row+1 < len(t.starts) {
		end = int(t.starts[row+1])
	}
	return t.sensors[start:end], t.values[start:end]
}

// at returns one reading, or NaN.
func (t *Table) at(row, sensor int) float64 {
	sensors, values := t.cells(row)
	if i, found := slices.BinarySearch(sensors, int32(sensor)); found {
		return values[i]
	}
	return math.NaN()
}

// Readings counts the readings of all rows.
func (t *Table) Readings() int { return len(t.values) }

// Dense returns [row][sensor], with NaN where a reading is missing. For a long table,
// that may be thousands of times larger than the table.
func (t *Table) Dense() []float64 {
	cells := slices.Repeat([]float64{math.NaN()}, len(t.Times)*len(t.Sensors))
	for row := range t.Times {
		for sensor, value := range t.Row(row) {
			cells[row*len(t.Sensors)+sensor] = value
		}
	}
	return cells
}

// sensorBytes is about what a Sensor takes, with its name and position.
const sensorBytes = 128

func (t *Table) bytes() int64 {
	size := 12*len(t.Times) + 12*len(t.values) + sensorBytes*len(t.Sensors)
	for _, input := range t.Inputs {
		size += 16 * len(input.Times)
	}
	return int64(size)
}

func countPresent(values []float64) (count int) {
	for _, v := range values {
		if !math.IsNaN(v) {
			count++
		}
	}
	return count
}
