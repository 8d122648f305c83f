package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// filmedDomain checks a training's physics, with what its camera reads and the inputs of a table of sensors, if there is one.
func (in *inputs) filmedDomain(ctx context.Context, train *TrainSpec, sensors string) (*statfem.Domain, error) {
	var run statfem.Experiment
	if train.Reads != "" {
		run.Reads = map[string]string{"camera": train.Reads}
	}
	if sensors != "" {
		record, err := in.datasetInfo(ctx, "sensors", sensors, dataset.KindTable)
		if err == nil && len(record.Table.Inputs) > 0 {
			var loaded *dataset.Dataset
			if loaded, err = in.loadDataset(ctx, "sensors", sensors, dataset.KindTable); err == nil {
				for _, input := range loaded.Table.Inputs {
					run.Inputs = append(run.Inputs, statfem.Input{Name: input.Name, Times: input.Times, Values: input.Values})
				}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	d, err := in.domain(ctx, &train.Physics, run)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Field == "reads.camera" {
		return nil, fault.At("reads", err)
	}
	return d, err
}

// videoInfo returns the summary of a spec's dataset, and its size in memory.
func (in *inputs) videoInfo(ctx context.Context, id string, d *statfem.Domain) (*dataset.VideoSummary, float64, error) {
	record, err := findInput(ctx, in, in.service.datasets, "dataset", id)
	if err != nil || record.Kind == dataset.KindVideo {
		return record.Video, float64(record.Bytes), err
	}
	loaded, err := in.loadVideo(ctx, id, d)
	if err != nil {
		return nil, 0, err
	}
	const bytesPerPixel = 5
	return loaded.Summary.Video, float64(record.Bytes) + bytesPerPixel*float64(loaded.Summary.Video.Frames*loaded.Video.FrameSize()), nil
}

// loadVideo reads a spec's dataset. On an interval, a table of positions by times is a video one pixel high.
func (in *inputs) loadVideo(ctx context.Context, id string, d *statfem.Domain) (*dataset.Dataset, error) {
	if record, err := findInput(ctx, in, in.service.datasets, "dataset", id); err != nil || record.Kind != dataset.KindTable || d.Dim() != 1 {
		return in.loadDataset(ctx, "dataset", id, dataset.KindVideo)
	}
	table, err := in.loadDataset(ctx, "dataset", id, dataset.KindTable)
	if err != nil {
		return nil, err
	}
	low, high := d.Mesh.Bounds()
	profiles, err := table.Profiles(ctx, low[0], high[0])
	if err != nil {
		return nil, fault.At("dataset", err)
	}
	profiles.Summary.Notes = slices.Concat(table.Summary.Notes, profiles.Summary.Notes)
	return profiles, nil
}

// checkFootage refuses a video whose times or first states the physics cannot take.
func checkFootage(d *statfem.Domain, filmed *dataset.VideoSummary) error {
	if filmed.Initial {
		if err := tune.CheckInitial(d, filmed.Dim, filmed.Points, filmed.Extent); err != nil {
			return err
		}
	}
	if err := d.CheckTimes([]float64{filmed.Time.Start, filmed.Time.End}); err != nil {
		return err
	}
	if filmed.Time.LongestStep == 0 {
		return nil
	}
	return fault.Within("physics", d.CheckStep(filmed.Time.LongestStep))
}

// checkSensors refuses a table, if id names one, that cannot go with a video filmed at these times. It returns the table's size in memory.
func (in *inputs) checkSensors(ctx context.Context, id string, d *statfem.Domain, dynamics kvae.Dynamics, filmed dataset.Timing) (float64, error) {
	if id == "" {
		return 0, nil
	}
	record, err := in.datasetInfo(ctx, "sensors", id, dataset.KindTable)
	if err != nil {
		return 0, err
	}
	if cmp.Or(dynamics, kvae.Physics) != kvae.Physics {
		return 0, fault.Invalid("sensors", "dynamics %q has no field in its state for a sensor to read", dynamics)
	}
	table := record.Table
	if read := table.Time; read.End < filmed.Start || read.Start > filmed.End {
		return 0, fault.Invalid("sensors", "were read from t = %g to %g, and the video runs from %g to %g; they must share a clock",
			read.Start, read.End, filmed.Start, filmed.End)
	}
	sensors, err := adapt.Sensors(d, table.Sensors)
	if err == nil && len(sensors)+len(d.Drivers) > 0 {
		err = sensor.Check(d, sensors, nil)
	}
	const bytesPerCell = 64
	return float64(record.Bytes) + bytesPerCell*float64(table.Rows)*float64(len(sensors)), fault.At("sensors", err)
}

// footage loads a video and a table of sensors, either of which may be left out, with the physics that they go with. It returns their uploads' notes too.
func (in *inputs) footage(ctx context.Context, filmed, sensors string, train *TrainSpec) (data video.Data, notes []string, err error) {
	if data.Domain, err = in.filmedDomain(ctx, train, sensors); err != nil {
		return data, nil, err
	}
	if filmed != "" {
		loaded, err := in.loadVideo(ctx, filmed, data.Domain)
		if err != nil {
			return data, nil, err
		}
		data.Footage, notes = adapt.Footage(loaded.Video), loaded.Summary.Notes
	}
	if sensors != "" {
		loaded, err := in.loadDataset(ctx, "sensors", sensors, dataset.KindTable)
		if err != nil {
			return data, nil, err
		}
		table := loaded.Table
		data.Table = &video.Table{Times: table.Times, Readings: dense.From(len(table.Times), len(table.Sensors), table.Dense())}
		if data.Table.Sensors, err = adapt.Sensors(data.Domain, table.Sensors); err != nil {
			return data, nil, fault.At("sensors", err)
		}
		notes = append(notes, loaded.Summary.Notes...)
	}
	return data, notes, nil
}
