package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// The limits on one batch of a twin's observations.
const (
	MaxBatchRows = 100_000
	// MaxBatchCells bounds its rows times the twin's sensors.
	MaxBatchCells = 2_000_000
)

// Observations is a batch of rows for a twin, in order of time.
type Observations struct {
	Rows []Observation `json:"rows"`
}

// Observation is what was seen at one time: readings, or for a video's twin a frame.
type Observation struct {
	Time *float64 `json:"time" example:"12.5"`
	// Readings is keyed by sensor. One that is left out or null is missing.
	Readings map[string]*float64 `json:"readings,omitempty"`
	// Frame is base64 of the pixels, a byte each, by row from the top, then column, then channel.
	Frame []byte `json:"frame,omitempty" swaggertype:"string" format:"byte"`
}

// twinRows is a batch as it was sent. It has readings, in the order of the twin's sensors, or else pixels.
type twinRows struct {
	field           string // at which the request gave it
	times, readings []float64
	pixels          []uint8
}

func (r twinRecord) newRows(field string, count int) (twinRows, error) {
	switch limit := min(MaxBatchRows, MaxBatchCells/max(len(r.Sensors), 1)); {
	case count == 0:
		return twinRows{}, fault.Invalid(field, "the batch is empty")
	case count > limit:
		return twinRows{}, fault.Limit(field, "the batch has %d rows, and this twin takes up to %d at once", count, limit)
	case r.Rig == nil:
		return twinRows{field: field}, nil
	}
	return twinRows{field: field, readings: slices.Repeat([]float64{math.NaN()}, count*len(r.Sensors))}, nil
}

func (r twinRecord) columns() map[string]int {
	columns := make(map[string]int, len(r.Sensors))
	for i, sensor := range r.Sensors {
		columns[sensor.Name] = i
	}
	return columns
}

func (r twinRows) check() error {
	const largest = 1e100
	for i, time := range r.times {
		switch {
		case !(math.Abs(time) < largest):
			return fault.Invalid(r.field, "the time %g is out of range", time)
		case i > 0 && (time < r.times[i-1] || time == r.times[i-1] && r.readings == nil):
			return fault.Invalid(r.field, "time %v follows %v; the rows must be in order of time", time, r.times[i-1])
		}
	}
	if i := slices.IndexFunc(r.readings, func(v float64) bool { return math.Abs(v) >= largest }); i >= 0 {
		return fault.Invalid(r.field, "the reading %g is out of range", r.readings[i])
	}
	return nil
}

func (r twinRows) digest() string {
	numbers, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(r.times, r.readings)) // floats always encode
	hash := sha256.New()
	hash.Write(numbers)
	hash.Write(r.pixels)
	return hex.EncodeToString(hash.Sum(nil))
}

func (r twinRows) video(p camera.Picture) *camera.Footage {
	return camera.FromBytes(p, []camera.Clip{{Times: r.times}}, [][][]uint8{slices.Collect(slices.Chunk(r.pixels, p.Size()))})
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
	rows, err := record.newRows("rows", len(batch.Rows))
	if err != nil {
		return Observed{}, err
	}
	columns := record.columns()
	for i, row := range batch.Rows {
		if err := rows.add(record.Picture, columns, row); err != nil {
			return Observed{}, fault.Within(fmt.Sprintf("rows.%d", i), err)
		}
	}
	return t.append(ctx, record, rows)
}

func (r *twinRows) add(picture *camera.Picture, columns map[string]int, row Observation) error {
	switch {
	case row.Time == nil:
		return fault.Invalid("time", "is required")
	case picture == nil && row.Frame != nil:
		return fault.Invalid("frame", "this twin takes readings, not frames")
	case picture != nil && row.Readings != nil:
		return fault.Invalid("readings", "this twin takes frames, not readings")
	case picture != nil && len(row.Frame) != picture.Width*picture.Height*picture.Channels:
		return fault.Invalid("frame", "has %d bytes, and a frame of %v has %d", len(row.Frame), picture, picture.Width*picture.Height*picture.Channels)
	}
	for name, value := range row.Readings {
		column, known := columns[name]
		if !known {
			return fault.Invalid("readings", "the twin has no sensor %.80q", name)
		}
		if value != nil {
			r.readings[len(r.times)*len(columns)+column] = *value
		}
	}
	r.times, r.pixels = append(r.times, *row.Time), append(r.pixels, row.Frame...)
	return nil
}
