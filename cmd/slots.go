package cmd

import (
	"cmp"

	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// slots are the places in a spec where ids go. Those that its kind lacks are nil.
// Each method that places a dataset reports whether the spec takes it.
type slots struct {
	dataset, sensors *string
	datasets         *[]string
	physics          *statfem.Physics
	candidates       map[string]statfem.Physics
	needsData        bool
}

func (r recipe) slots() slots {
	switch {
	case r.Train != nil:
		return slots{dataset: &r.Train.Dataset, sensors: &r.Train.Sensors, physics: &r.Train.Physics, needsData: true}
	case r.Assimilate != nil:
		return slots{dataset: &r.Assimilate.Dataset, datasets: &r.Assimilate.Datasets, physics: &r.Assimilate.Physics, needsData: true}
	case r.Compare != nil:
		return slots{dataset: &r.Compare.Dataset, datasets: &r.Compare.Datasets, candidates: r.Compare.Candidates, needsData: true}
	case r.Simulate != nil:
		return slots{dataset: &r.Simulate.Dataset, physics: &r.Simulate.Physics}
	case r.Forecast != nil:
		return slots{dataset: &r.Forecast.Dataset, sensors: &r.Forecast.Sensors}
	}
	return slots{}
}

func (s slots) lacksData() bool {
	return s.needsData && *s.dataset == "" && (s.datasets == nil || *s.datasets == nil)
}

// placeFile takes one of so many files. A simulation's may be its mesh.
func (s slots) placeFile(record jobs.Dataset, index, files int) bool {
	switch {
	case record.Mesh != nil && !s.needsData:
		return s.placeMesh(record)
	case files > 1 && s.datasets != nil:
		*s.dataset, *s.datasets = "", append((*s.datasets)[:index], record.ID)
	case files == 1 && s.dataset != nil:
		if *s.dataset = record.ID; s.datasets != nil {
			*s.datasets = nil
		}
	default:
		return false
	}
	return true
}

func (s slots) placeSensors(record jobs.Dataset) bool {
	if s.sensors != nil {
		*s.sensors = record.ID
	}
	return s.sensors != nil
}

func (s slots) placeMesh(record jobs.Dataset) bool {
	place := func(physics *statfem.Physics) {
		physics.Mesh = cmp.Or(physics.Mesh, new(statfem.MeshSpec))
		physics.Mesh.Dataset = record.ID
	}
	for name, physics := range s.candidates {
		place(&physics)
		s.candidates[name] = physics
	}
	if s.physics != nil {
		place(s.physics)
	}
	return s.physics != nil || s.candidates != nil
}
