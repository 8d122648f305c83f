package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/twin"
)

// The limits on one batch of a twin's observations.
const (
	MaxBatchRows = 100_000
	// MaxBatchCells bounds its readings.
	MaxBatchCells = 2_000_000
)

// Observations is a batch of rows for a twin, in order of time.
type Observations struct {
	Rows []Observation `json:"rows"`
}

// Observation is what was seen at one time: readings, or for a video's twin a frame.
type Observation struct {
	// Time is a number, or a stamp if the twin has an origin.
	Time *Moment `json:"time" swaggertype:"number" example:"12.5"`
	// Readings is keyed by sensor, and Inputs by the names in formulas. One that is left out or null is missing.
	Readings map[string]*float64 `json:"readings,omitempty"`
	Inputs   map[string]*float64 `json:"inputs,omitempty"`
	// Frame is base64 of the pixels, by row from the top, then column, then channel. Each is a byte, or a little-endian uint16 or float32.
	Frame []byte `json:"frame,omitempty" swaggertype:"string" format:"byte"`
}

// twinRows is a batch as it was sent.
type twinRows struct {
	field string // at which the request gave it
	// rows has the readings of each in the order of the twin's sensors. Those of frames have none yet.
	rows   []twin.Row
	inputs Series
	notes  []string
	// Frames come as pixels or as footage. develop fills in the footage, and a checksum of each.
	pixels    [][]byte
	footage   *camera.Footage
	checksums []float64
}

func checkBatchRows(field string, count int) error {
	if count == 0 {
		return fault.Invalid(field, "the batch is empty")
	} else if count > MaxBatchRows {
		return fault.Limit(field, "the batch has %d rows, and a twin takes up to %d at once", count, MaxBatchRows)
	}
	return nil
}

// reserveReadings allows for each as it is sent, filtered and stored.
func reserveReadings(ctx context.Context, field string, count int) error {
	const bytesEach = 160
	if count > MaxBatchCells {
		return fault.Limit(field, "the batch has %d readings, and a twin takes up to %d at once", count, MaxBatchCells)
	}
	_, err := memory.Reserve(ctx, "the batch", bytesEach*float64(count))
	return fault.Within(field, err)
}

func (r twinRecord) columns() map[string]int {
	columns := make(map[string]int, len(r.Sensors))
	for i, sensor := range r.Sensors {
		columns[sensor.Name] = i
	}
	return columns
}

// addRow takes readings in any order.
func (r *twinRows) addRow(time float64, readings []twin.Reading) {
	slices.SortFunc(readings, func(p, q twin.Reading) int { return cmp.Compare(p.Sensor, q.Sensor) })
	r.rows = append(r.rows, twin.Row{Time: time, Readings: readings})
}

// addInput passes over an overload code, which would ruin every row after it.
func (r *twinRows) addInput(name string, time, value float64) {
	if math.Abs(value) < sensor.Overload {
		r.inputs[name] = append(r.inputs[name], [2]float64{time, value})
	} else if len(r.notes) < mostNotes {
		r.notes = append(r.notes, fmt.Sprintf("the input %s was taken as missing at time %v, where it is %g", name, time, value))
	}
}

func (r twinRows) check(frames bool) error {
	const largest = 1e100
	for i, row := range r.rows {
		huge := slices.IndexFunc(row.Readings, func(r twin.Reading) bool { return math.Abs(r.Value) >= largest })
		switch {
		case !(math.Abs(row.Time) < largest):
			return fault.Invalid(r.field, "the time %g is out of range", row.Time)
		case i > 0 && (row.Time < r.rows[i-1].Time || row.Time == r.rows[i-1].Time && frames):
			return fault.Invalid(r.field, "time %v follows %v; the rows must be in order of time", row.Time, r.rows[i-1].Time)
		case huge >= 0:
			return fault.Invalid(r.field, "the reading %g is out of range", row.Readings[huge].Value)
		}
	}
	return nil
}

func (r twinRows) digest() string {
	var packed twinEntry
	packed.setRows(r.rows)
	hash := sha256.New()
	_ = binary.Write(hash, binary.LittleEndian, []float64(slices.Concat(packed.Times, packed.Counts, packed.Sensors, packed.Readings, r.checksums))) // floats always encode
	fmt.Fprint(hash, r.inputs)
	return hex.EncodeToString(hash.Sum(nil))
}

// now is the time near which a stamp with no date is placed.
func (t *Twins) now(ctx context.Context, record twinRecord) (float64, error) {
	if record.Origin == "" {
		return 0, nil
	}
	position, err := t.position(ctx, record)
	return position.belief.Time, err
}

// Observe appends the JSON of an Observations to a twin.
func (t *Twins) Observe(ctx context.Context, id string, text []byte) (Observed, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return Observed{}, err
	}
	var batch Observations
	if err := strict.Decode(text, &batch); err != nil {
		return Observed{}, err
	}
	if err := checkBatchRows("rows", len(batch.Rows)); err != nil {
		return Observed{}, err
	}
	count := 0
	for _, row := range batch.Rows {
		count += len(row.Readings) + len(row.Inputs)
	}
	if err := reserveReadings(ctx, "rows", count); err != nil {
		return Observed{}, err
	}
	near, err := t.now(ctx, record)
	if err != nil {
		return Observed{}, err
	}
	rows, columns := twinRows{field: "rows", inputs: Series{}}, record.columns()
	for i, row := range batch.Rows {
		if err := rows.add(record, columns, row, near); err != nil {
			return Observed{}, fault.Within(fmt.Sprintf("rows.%d", i), err)
		}
		near = rows.rows[i].Time
	}
	return t.append(ctx, record, rows)
}

func (r *twinRows) add(record twinRecord, columns map[string]int, row Observation, near float64) error {
	switch picture := record.Picture; {
	case row.Time == nil:
		return fault.Invalid("time", "is required")
	case picture == nil && row.Frame != nil:
		return fault.Invalid("frame", "this twin takes readings, not frames")
	case picture != nil && row.Readings != nil:
		return fault.Invalid("readings", "this twin takes frames, not readings")
	case picture != nil && !slices.Contains([]int{picture.Size(), 2 * picture.Size(), 4 * picture.Size()}, len(row.Frame)):
		return fault.Invalid("frame", "has %d bytes, and a frame of %v has %d values of 1, 2 or 4 bytes each", len(row.Frame), picture, picture.Size())
	}
	time, err := record.timeOf(*row.Time, near)
	if err != nil {
		return fault.Within("time", err)
	}
	var readings []twin.Reading
	for name, value := range row.Readings {
		if column, known := columns[name]; !known {
			return fault.Invalid("readings", "the twin has no sensor %.80q", name)
		} else if value != nil {
			readings = append(readings, twin.Reading{Sensor: column, Value: *value, Variance: 1})
		}
	}
	for name, value := range row.Inputs {
		if !slices.Contains(record.InputNames, name) {
			return fault.Invalid("inputs", "the twin has no input %.80q", name)
		} else if value != nil {
			r.addInput(name, time, *value)
		}
	}
	r.addRow(time, readings)
	r.pixels = append(r.pixels, row.Frame)
	return nil
}
