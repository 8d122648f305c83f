package sensor

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Clip is one run's readings, row by row. It holds only those that exist.
type Clip struct {
	// Times never decrease. A run that began before its first reading starts with an empty row.
	Times []float64
	// Events are the rows before which the field is known to have jumped. The fit starts afresh at each.
	Events []int
	// Prior gives the belief at the first row, as from System.PriorAt. If it is nil, the first state is the Experiment's, or unknown.
	Prior func(*statfem.System) (kalman.State, error)

	starts []int // of each row's readings
	cells
}

// cells are readings, one after another.
type cells struct {
	sensor   []int32
	value    []float64
	variance []float32 // over the sensor's usual one
}

// NewClip takes readings with a row for each time and a column for each sensor, and NaN where one is missing.
// variances, unless it is empty, has each reading's noise variance over that of the sensor's usual one.
func NewClip(times []float64, readings, variances kalman.Matrix) Clip {
	var c Clip
	for row, time := range times {
		c.AddRow(time)
		for sensor, value := range readings.Row(row) {
			variance := 1.0
			if variances.Rows > 0 {
				variance = variances.At(row, sensor)
			}
			c.Add(sensor, value, variance)
		}
	}
	return c
}

// AddRow begins a row.
func (c *Clip) AddRow(time float64) {
	c.Times, c.starts = append(c.Times, time), append(c.starts, len(c.value))
}

// Add puts a reading in the latest row, with its relative variance, which is usually 1. It ignores one of which either is not finite.
func (c *Clip) Add(sensor int, value, variance float64) {
	if !math.IsNaN(value-value) && variance < math.MaxFloat32 {
		c.sensor, c.value, c.variance = append(c.sensor, int32(sensor)), append(c.value, value), append(c.variance, float32(max(variance, 1e-12)))
	}
}

// Readings counts them.
func (c *Clip) Readings() int { return len(c.value) }

// record is all the clips, end to end. Rows and readings are numbered through it.
type record struct {
	cells
	clips  []Clip
	first  []int // the first row of each clip, and then the number of rows
	times  []float64
	starts []int   // the first reading of each row, and then the number of readings
	row    []int32 // of each reading
	events []int
}

func newRecord(clips []Clip, sensors int) (*record, error) {
	r := &record{clips: clips}
	for _, c := range clips {
		if len(c.Times) == 0 || len(c.starts) != len(c.Times) || !slices.IsSorted(c.Times) ||
			slices.ContainsFunc(c.sensor, func(i int32) bool { return i < 0 || int(i) >= sensors }) ||
			slices.ContainsFunc(c.Events, func(row int) bool { return row < 0 || row >= len(c.Times) }) {
			return nil, fault.Invalid("dataset", "a clip needs rows in order of time, with readings of its own sensors and events at its own rows")
		}
		for _, start := range c.starts {
			r.starts = append(r.starts, len(r.value)+start)
		}
		for _, row := range c.Events {
			r.events = append(r.events, len(r.times)+row)
		}
		r.first, r.times = append(r.first, len(r.times)), append(r.times, c.Times...)
		if len(clips) == 1 {
			r.cells = c.cells
		} else {
			r.cells = cells{append(r.sensor, c.sensor...), append(r.value, c.value...), append(r.variance, c.variance...)}
		}
	}
	slices.Sort(r.events)
	r.first, r.starts, r.row = append(r.first, len(r.times)), append(r.starts, len(r.value)), make([]int32, len(r.value))
	for row := range r.times {
		for k := r.starts[row]; k < r.starts[row+1]; k++ {
			r.row[k] = int32(row)
		}
	}
	return r, nil
}

func (r *record) clipOf(row int) int {
	next, _ := slices.BinarySearch(r.first, row+1)
	return next - 1
}

// columns lists each sensor's readings.
func (r *record) columns(sensors int) [][]int32 {
	counts, columns, all := make([]int, sensors), make([][]int32, sensors), make([]int32, len(r.value))
	for _, sensor := range r.sensor {
		counts[sensor]++
	}
	for sensor, count := range counts {
		columns[sensor], all = all[:0:count], all[count:]
	}
	for k, sensor := range r.sensor {
		columns[sensor] = append(columns[sensor], int32(k))
	}
	return columns
}

// MostAtOnce is the most readings in one step of the filter, whose work grows as their cube. A longer row takes several steps.
const MostAtOnce = 64

// view is some rows of one clip, as the filter steps through them.
type view struct {
	clip  int
	times []float64
	steps []step
}

// step is the readings from first up to end, which lie in one row.
type step struct{ row, first, end int }

// view takes every stride-th row from first up to end, at the given times, which are the record's or close to them.
func (r *record) view(times []float64, first, end, stride int) view {
	count := (end - first + stride - 1) / stride
	v := view{r.clipOf(first), make([]float64, 0, count), make([]step, 0, count)}
	for row := first; row < end; row += stride {
		for k := r.starts[row]; k == r.starts[row] || k < r.starts[row+1]; k += MostAtOnce {
			v.times, v.steps = append(v.times, times[row]), append(v.steps, step{row, k, min(k+MostAtOnce, r.starts[row+1])})
		}
	}
	return v
}

// views has one for the whole of each clip.
func (r *record) views(times []float64) (views []view) {
	for clip := range r.clips {
		views = append(views, r.view(times, r.first[clip], r.first[clip+1], 1))
	}
	return views
}
