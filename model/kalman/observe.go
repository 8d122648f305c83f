package kalman

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Observer gives the filter its readings, row by row. It is used by many passes at once.
type Observer interface {
	// Observe fills in o for a row, given the state's mean from the earlier rows. o is as this pass's last call left it.
	Observe(row int, mean []float64, o *Observation)
}

// Observation is one row's readings, as a linear function of the state near its mean. Their errors are independent.
type Observation struct {
	// Seen names the sensors that have a reading, and the other fields have an entry or a row for each.
	Seen []int
	// Miss is the reading less what the mean leads one to expect, and Noise the reading's positive variance.
	Miss, Noise []float64
	// C is the readings' derivative in the uncertain entries of the state.
	C Matrix
	// Kept says that C is as the last call left it, which saves some work.
	Kept bool

	held      []int // the sensors whose rows Select last put in C
	condensed bool
}

// Select makes C the rows of a readout that Seen names, cut to the covariance's rank.
func (o *Observation) Select(readout Readout, rank int) {
	if o.Kept = !readout.Turns && o.held != nil && slices.Equal(o.held, o.Seen); o.Kept {
		return
	}
	o.held = append(o.held[:0], o.Seen...)
	o.C.Resize(len(o.Seen), rank)
	for i, sensor := range o.Seen {
		copy(o.C.Row(i), readout.C.Row(sensor))
	}
}

// Value is one entry of Mean.
func (r Readout) Value(i int, mean []float64) float64 {
	r = r.At(mean)
	value := kernel.Dot(r.C.Row(i), mean[:r.C.Cols])
	if r.Tail != nil {
		value += r.Tail.RowDot(i, mean[r.C.Cols:])
	}
	if r.Shift != nil {
		value += r.Shift[i]
	}
	return value
}

// table observes a matrix of readings through a model's Sensors.
type table struct {
	sensors  Sensors
	readings Matrix
	rank     int
}

// Observer returns the model's Sensors with their readings, which have a row for each time and a column for each sensor.
func (m Model) Observer(readings Matrix) Observer {
	return table{m.Sensors, readings, m.Prior.Cov.Rows}
}

func (t table) Observe(row int, mean []float64, o *Observation) {
	o.Seen, o.Noise = o.Seen[:0], o.Noise[:0]
	o.Miss = slices.Grow(o.Miss[:0], t.readings.Cols)[:t.readings.Cols]
	for sensor, v := range t.readings.Row(row) {
		if math.IsNaN(v) {
			continue
		}
		if len(o.Seen) == 0 {
			t.sensors.Readout = t.sensors.At(mean)
			t.sensors.Mean(o.Miss, mean)
		}
		o.Miss[len(o.Seen)] = v - o.Miss[sensor]
		o.Seen, o.Noise = append(o.Seen, sensor), append(o.Noise, t.sensors.Noise[sensor])
	}
	o.Miss = o.Miss[:len(o.Seen)]
	o.Select(t.sensors.Readout, t.rank)
}
