package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
)

// ObserveFile appends a table or a clip to a twin. It is read like the file that was fitted, but for
// what the JSON in meta says. If start is not nil, the file's times are shifted to begin there.
func (t *Twins) ObserveFile(ctx context.Context, id string, upload Upload, meta []byte, start *float64) (Observed, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return Observed{}, err
	}
	if len(meta) > 0 {
		var own dataset.Meta
		if err := strict.Decode(meta, &own); err != nil {
			return Observed{}, fault.Within("meta", err)
		} else if own.Sensors != nil {
			record.Meta.Sensors = nil // or the two sets would be merged
		}
		_ = strict.Decode(meta, &record.Meta) // it has just been read
	}
	content, err := t.service.ReadUpload(ctx, upload, record.Meta)
	if err != nil {
		return Observed{}, err
	}
	read := record.clipRows
	if record.Rig != nil {
		read = record.tableRows
	}
	rows, err := read(content)
	if err == nil {
		err = record.align(rows.times, content.Summary.Table, start)
	}
	if err != nil {
		return Observed{}, err
	}
	return t.append(ctx, record, rows)
}

func (r twinRecord) clipRows(content *dataset.Dataset) (twinRows, error) {
	video := content.Video
	if video == nil || len(video.Clips) != 1 {
		return twinRows{}, fault.Invalid("file", "this twin takes the frames of one clip")
	}
	if err := r.Picture.Check(adapt.Footage(video).Picture); err != nil {
		return twinRows{}, fault.Within("file", err)
	}
	rows, err := r.newRows("file", len(video.Clips[0].Times))
	rows.times, rows.pixels = video.Clips[0].Times, video.Clips[0].Pixels
	return rows, err
}

func (r twinRecord) tableRows(content *dataset.Dataset) (twinRows, error) {
	table := content.Table
	if table == nil {
		return twinRows{}, fault.Invalid("file", "this twin takes a table of readings, not a %s", content.Summary.Kind)
	}
	rows, err := r.newRows("file", len(table.Times))
	if err != nil {
		return rows, err
	}
	rows.times = table.Times
	values := table.Dense()
	for from, sensor := range table.Sensors {
		to := slices.IndexFunc(r.Sensors, func(s TwinSensor) bool { return s.Name == sensor.Name })
		if to < 0 {
			return rows, fault.Invalid("file", "the twin has no sensor %.80q", sensor.Name)
		}
		for row := range table.Times {
			rows.readings[row*len(r.Sensors)+to] = values[row*len(table.Sensors)+from]
		}
	}
	return rows, nil
}

// align puts a file's times on the twin's clock. Stamps are read as seconds from each file's own first one.
func (r twinRecord) align(times []float64, table *dataset.TableSummary, start *float64) error {
	first, zero := 0.0, 0.0
	switch {
	case start != nil:
		first, zero = times[0], *start
	case table == nil || table.Time.Origin == "" && r.Origin == "":
	case table.Time.Origin == "" || r.Origin == "":
		return fault.Invalid("start", "is needed, as only one of this file and the fitted one has dates: give the twin's time of the first row")
	default:
		own, _ := time.Parse(time.RFC3339Nano, table.Time.Origin) // both were written by the reader
		fitted, _ := time.Parse(time.RFC3339Nano, r.Origin)
		zero = own.Sub(fitted).Seconds()
	}
	for i := range times {
		times[i] = times[i] - first + zero
	}
	return nil
}
