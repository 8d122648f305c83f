package jobs

import (
	"context"
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/twin"
)

// FileOptions say how a twin takes a file. It is otherwise read like the one that was fitted.
type FileOptions struct {
	// Meta is JSON that overrides the fitted file's, key by key.
	Meta []byte
	// Start, if set, is where the file's times are shifted to begin.
	Start *Moment
	// Inputs are those that the file does not log, on the twin's clock.
	Inputs Series
}

// ObserveFile appends a table or a clip to a twin.
func (t *Twins) ObserveFile(ctx context.Context, id string, upload Upload, options FileOptions) (Observed, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return Observed{}, err
	}
	if len(options.Meta) > 0 {
		var own dataset.Meta
		if err := strict.Decode(options.Meta, &own); err != nil {
			return Observed{}, fault.Within("meta", err)
		}
		if own.Sensors != nil {
			record.Meta.Sensors = nil // or the two sets would be merged
		}
		if own.Inputs != nil {
			record.Meta.Inputs = nil
		}
		_ = strict.Decode(options.Meta, &record.Meta) // it has just been read
	}
	content, err := t.service.ReadUpload(ctx, upload, record.Meta)
	if err != nil {
		return Observed{}, err
	}
	rows, read := twinRows{field: "file", inputs: Series{}}, t.clipRows
	if record.Rig != nil {
		read = t.tableRows
	}
	rows.notes = slices.Clone(content.Summary.Notes)
	if err := read(ctx, record, content, options.Start, &rows); err != nil {
		return Observed{}, err
	}
	if _, err := options.Inputs.after(nil); err != nil {
		return Observed{}, err
	}
	maps.Copy(rows.inputs, options.Inputs)
	return t.append(ctx, record, rows)
}

// placement returns the function that puts a file's times, of which the first is given, on the twin's clock.
func (t *Twins) placement(ctx context.Context, record twinRecord, clock dataset.Clock, first float64, start *Moment) (func(float64) float64, error) {
	now, err := t.now(ctx, record)
	if err != nil {
		return nil, err
	}
	if start == nil {
		shift, err := record.shift(clock, first, now)
		return func(time float64) float64 { return time + shift }, err
	}
	begin, err := record.timeOf(*start, now)
	return func(time float64) float64 { return time - first + begin }, fault.Within("start", err)
}

func (t *Twins) clipRows(ctx context.Context, record twinRecord, content *dataset.Dataset, start *Moment, rows *twinRows) error {
	if content.Table != nil { // of positions by times, as a training on an interval may have had
		position, err := t.position(ctx, record)
		if err != nil {
			return err
		}
		if d := position.follower.Domain; d.Dim() == 1 {
			low, high := d.Mesh.Bounds()
			if content, err = content.Profiles(ctx, low[0], high[0]); err != nil {
				return fault.At("file", err)
			}
		}
	}
	video := content.Video
	if video == nil || len(video.Clips) != 1 {
		return fault.Invalid("file", "this twin takes the frames of one clip")
	}
	rows.footage = adapt.Footage(video)
	if err := record.Picture.Check(rows.footage.Picture); err != nil {
		return fault.Within("file", err)
	}
	times := video.Clips[0].Times
	if err := checkBatchRows("file", len(times)); err != nil {
		return err
	}
	place, err := t.placement(ctx, record, dataset.Clock{}, times[0], start)
	for i := 0; err == nil && i < len(times); i++ {
		rows.addRow(place(times[i]), nil)
	}
	return err
}

func (t *Twins) tableRows(ctx context.Context, record twinRecord, content *dataset.Dataset, start *Moment, rows *twinRows) error {
	table := content.Table
	if table == nil {
		return fault.Invalid("file", "this twin takes a table of readings, not a %s", content.Summary.Kind)
	}
	if err := checkBatchRows("file", len(table.Times)); err != nil {
		return err
	}
	if err := reserveReadings(ctx, "file", table.Readings()); err != nil {
		return err
	}
	columns := record.columns()
	for _, sensor := range table.Sensors {
		if _, known := columns[sensor.Name]; !known {
			return fault.Invalid("file", "the twin has no sensor %.80q", sensor.Name)
		}
	}
	place, err := t.placement(ctx, record, table.Clock, table.Times[0], start)
	if err != nil {
		return err
	}
	for row, time := range table.Times {
		var readings []twin.Reading
		for sensor, value := range table.Row(row) {
			readings = append(readings, twin.Reading{Sensor: columns[table.Sensors[sensor].Name], Value: value, Variance: 1})
		}
		rows.addRow(place(time), readings)
	}
	for _, input := range table.Inputs {
		for i, time := range input.Times {
			rows.addInput(input.Name, place(time), input.Values[i])
		}
	}
	return nil
}
