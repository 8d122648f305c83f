package observe

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// StateSpace is one record as the filter takes it.
type StateSpace struct {
	// Model's Times are the record's, and then any at which a forecast is wanted. Observer sees nothing at those.
	Model    kalman.Model
	Observer kalman.Observer
	// Shown, if not nil, gives each of the Model's rows its row in the bands, or -1. It lets a model take a time's readings a few at once.
	Shown []int
	// Readouts are what bands are wanted of. By custom the first is the field at the mesh's vertices.
	Readouts []kalman.Readout
	// Watch, if not nil, is shown whatever a caller of Smooth visits.
	Watch func(kalman.Smoothed)
}

// StateSpaces builds a record's state space with the parameters at the given values. From it package fit makes bands and forecasts.
type StateSpaces func(ctx context.Context, values infer.Values) (StateSpace, error)

// Parameters describes those that a domain's physics learns, with their bounds and priors.
func Parameters(d *statfem.Domain) []infer.Parameter {
	var parameters []infer.Parameter
	for _, name := range d.Physics.Learn {
		param, _ := d.Problem.Bounds(name)
		if bounds := d.Physics.Bounds[name]; bounds != nil {
			param.Min, param.Max = max(param.Min, bounds[0]), min(param.Max, bounds[1])
		}
		prior := d.Physics.Priors[name]
		parameters = append(parameters, infer.Parameter{
			Name: name, Start: d.Physics.Params[name].Number, Min: param.Min, Max: param.Max, Log: param.Min > 0,
			ManyPeaks: param.Oscillatory, PriorMean: prior.Mean, PriorSD: prior.SD,
		})
	}
	return parameters
}

// Smooth visits the rows that are shown, under their numbers in the bands.
func (s StateSpace) Smooth(ctx context.Context, want kalman.Want) (kalman.Filtered, error) {
	if s.Shown != nil {
		want.Skip = func(row int) bool { return s.Shown[row] < 0 }
	}
	if visit := want.Visit; visit != nil {
		want.Visit = func(smoothed kalman.Smoothed) {
			if s.Shown != nil {
				smoothed.Row = s.Shown[smoothed.Row]
			}
			if visit(smoothed); s.Watch != nil {
				s.Watch(smoothed)
			}
		}
	}
	return s.Model.Smooth(ctx, s.Observer, want)
}
