package jobs

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// nameUnits completes a domain's units. It refuses a unit of time that the files found so far contradict, as that would mislabel every rate.
func (in *inputs) nameUnits(ctx context.Context, d *statfem.Domain) (err error) {
	if d.Physics.Units, err = d.NamedUnits(); err != nil {
		return fault.Within("physics", err)
	}
	unit := d.Physics.Units["t"]
	if slices.Contains([]string{"", "s", "sec", "second", "seconds"}, unit) {
		return nil
	}
	for _, input := range in.found {
		if input.Kind != catalogue.Datasets {
			continue
		}
		record, err := in.service.Dataset(ctx, input.ID)
		if err != nil {
			return err
		}
		if keepsSeconds(record) {
			return fault.Invalid("physics.units.t", "the times of %q are in seconds, and naming a unit converts nothing: name s, or give meta.dt in %s", record.Name, unit)
		}
	}
	return nil
}

// keepsSeconds reports whether a dataset's times come from date stamps or from a video's own clock.
func keepsSeconds(record Dataset) bool {
	stamped := record.Table != nil && (record.Table.Time.Origin != "" || record.Table.TimeOfDay != "")
	return record.Meta.DT == nil && (stamped || slices.Contains([]string{"gif", "mp4", "mov", "webm", "avi"}, record.Format))
}
