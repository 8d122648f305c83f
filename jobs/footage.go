package jobs

import (
	"cmp"
	"context"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// checkFootage refuses a video whose times or first states the physics cannot take.
func checkFootage(d *statfem.Domain, video *dataset.VideoSummary) error {
	if video.Initial {
		if err := kvae.CheckInitial(d, video.Dim, video.Points, video.Extent); err != nil {
			return err
		}
	}
	if video.Time.LongestStep == 0 {
		return nil
	}
	return fault.Within("physics", d.CheckStep(video.Time.LongestStep))
}

// checkSensors refuses a table, if id names one, that cannot go with a video filmed at these times. It returns the table's size.
func (in *inputs) checkSensors(ctx context.Context, id string, d *statfem.Domain, dynamics kvae.Dynamics, filmed dataset.Timing) (int64, error) {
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
	if read := record.Table.Time; read.End < filmed.Start || read.Start > filmed.End {
		return 0, fault.Invalid("sensors", "were read from t = %g to %g, and the video runs from %g to %g; they must share a clock",
			read.Start, read.End, filmed.Start, filmed.End)
	}
	sensors, err := adapt.Sensors(d, record.Table.Sensors)
	if err == nil {
		err = sensor.Check(d, sensors, nil)
	}
	return record.Bytes, fault.At("sensors", err)
}

// footage loads a video and a table of sensors, either of which may be left out, with the physics that they go with.
func (in *inputs) footage(ctx context.Context, video, sensors string, physics *statfem.Physics) (data kvae.Data, err error) {
	if data.Domain, err = in.domain(ctx, physics); err != nil {
		return data, err
	}
	if video != "" {
		loaded, err := in.loadDataset(ctx, "dataset", video, dataset.KindVideo)
		if err != nil {
			return data, err
		}
		data.Video = adapt.Footage(loaded.Video)
	}
	if sensors != "" {
		loaded, err := in.loadDataset(ctx, "sensors", sensors, dataset.KindTable)
		if err != nil {
			return data, err
		}
		placed, err := adapt.Sensors(data.Domain, loaded.Table.Sensors)
		if err != nil {
			return data, fault.At("sensors", err)
		}
		table := loaded.Table
		data.Sensors = &kvae.Table{Times: table.Times, Readings: dense.From(len(table.Times), len(placed), table.Dense())}
		for _, sensor := range placed {
			data.Sensors.Probes = append(data.Sensors.Probes, sensor.Probe)
		}
	}
	return data, nil
}
