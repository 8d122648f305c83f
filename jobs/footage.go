package jobs

import (
	"cmp"
	"context"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// checkFootage refuses a video whose times or first states the physics cannot take.
func checkFootage(d *statfem.Domain, video *dataset.VideoSummary) error {
	if video.Initial {
		if err := model.CheckInitial(d, video.Dim, video.Points, video.Extent); err != nil {
			return err
		}
	}
	if video.Time.LongestStep == 0 {
		return nil
	}
	return fault.Within("physics", d.CheckStep(video.Time.LongestStep))
}

// checkSensors refuses a table, if id names one, that cannot go with a video filmed at these times. It returns the table's size.
func (in *inputs) checkSensors(ctx context.Context, id string, d *statfem.Domain, dynamics model.Dynamics, filmed dataset.Timing) (int64, error) {
	if id == "" {
		return 0, nil
	}
	record, err := in.datasetInfo(ctx, "sensors", id, dataset.KindTable)
	if err != nil {
		return 0, err
	}
	if cmp.Or(dynamics, model.Physics) != model.Physics {
		return 0, fault.Invalid("sensors", "dynamics %q has no field in its state for a sensor to read", dynamics)
	}
	if read := record.Table.Time; read.End < filmed.Start || read.Start > filmed.End {
		return 0, fault.Invalid("sensors", "were read from t = %g to %g, and the video runs from %g to %g; they must share a clock",
			read.Start, read.End, filmed.Start, filmed.End)
	}
	return record.Bytes, model.CheckSensors(d, record.Table.Sensors)
}

// footage loads a video and a table of sensors, either of which may be left out, with the physics that they go with.
func (in *inputs) footage(ctx context.Context, video, sensors string, physics *statfem.Physics) (data model.Data, err error) {
	if video != "" {
		loaded, err := in.loadDataset(ctx, "dataset", video, dataset.KindVideo)
		if err != nil {
			return data, err
		}
		data.Video = loaded.Video
	}
	if sensors != "" {
		loaded, err := in.loadDataset(ctx, "sensors", sensors, dataset.KindTable)
		if err != nil {
			return data, err
		}
		data.Sensors = loaded.Table
	}
	data.Domain, err = in.domain(ctx, physics)
	return data, err
}
