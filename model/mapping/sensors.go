package mapping

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// readings is Data from a fit to sensors, with its account of their faults.
type readings struct {
	fit   *sensor.Fit
	clips int
	reads bool
}

// Records implements Data.
func (r readings) Records(ctx context.Context, t Trial) (*statfem.System, []Record, error) {
	in, err := r.fit.Moved(ctx, t.Domain, t.Params, t.Domain.Order()*t.Modes, t.OpenLoop)
	if err != nil {
		return nil, nil, err
	}
	records := make([]Record, r.clips)
	for clip := range records {
		space, err := r.fit.StateSpace(ctx, in, clip, nil)
		if err != nil {
			return nil, nil, err
		}
		records[clip] = Record{space.Model, space.Observer, clip}
	}
	return in.System, records, nil
}

// Retuned implements Data.
func (r readings) Retuned(ctx context.Context, t Trial, m Misses) (_ Data, settled bool, err error) {
	const slight = 0.002 // for each reading, which narrows the misses by as much
	var gain float64
	r.fit, gain, err = r.fit.Retuned(ctx, t.Domain, t.Params, t.Domain.Order()*t.Modes)
	return r, gain < 1+slight*float64(m.Count), err
}

// ReadsEquation implements Data.
func (r readings) ReadsEquation() bool { return r.reads }

func readsEquation(d *statfem.Domain, sensors []sensor.Sensor) bool {
	return slices.ContainsFunc(sensors, func(s sensor.Sensor) bool {
		return s.Formula != "" || s.Quantity == statfem.Flux || s.Quantity == statfem.Acceleration || s.Quantity == statfem.Rate && d.Order() == 1
	})
}

// CheckSensors is Check for a table.
func CheckSensors(d *statfem.Domain, sensors []sensor.Sensor, rows int) error {
	if len(d.Physics.Maps) > 0 && d.Dim() == 2 && readsEquation(d, sensors) {
		return fault.Invalid("maps", "on a plane, a map cannot be learned from sensors that read a flux, a formula or the highest time derivative")
	}
	return Check(d, rows)
}

// Assimilate is fit.Assimilate for a physics that may ask for maps. It learns those first, and then fits the field with their shapes.
func Assimilate(ctx context.Context, d *statfem.Domain, model sensor.Model, ahead []float64) (*fit.Assimilated, map[string]*Map, error) {
	if len(d.Physics.Maps) == 0 {
		found, err := fit.Assimilate(ctx, d, model, ahead)
		return found, nil, err
	}
	const mapShare = 0.7
	within := func(from, to float64) sensor.Model {
		part := model
		if model.Progress != nil {
			part.Progress = func(stage string, done float64) { model.Progress(stage, from+(to-from)*done) }
		}
		return part
	}
	result, err := FromSensors(ctx, d, within(0, mapShare))
	if err != nil {
		return nil, nil, err
	}
	last := within(mapShare, 0.95)
	last.Local, last.Guess = true, result.Params
	found, err := fit.Assimilate(ctx, result.Domain, last, ahead)
	if err != nil {
		return nil, nil, err
	}
	result.Amend(&found.Report)
	found.Evidence.Notes = found.Report.Notes
	return found, result.Maps, nil
}

// FromSensors learns the domain's maps from a table.
//
// A uniform fit comes first, and finds the sensors' faults. It blames them for any flaw too, as a layer that conducts poorly looks much like a
// sensor that lies deeper. So the maps are fitted without such terms; and if there were any, again with those that the evidence still wants.
func FromSensors(ctx context.Context, d *statfem.Domain, model sensor.Model) (*Result, error) {
	report := func(string, float64) {}
	if model.Progress != nil {
		report = model.Progress
	}
	part := func(from, to float64) func(float64) {
		return func(done float64) { report("mapping", from+(to-from)*done) }
	}
	fitSensors := func(d *statfem.Domain, progress func(float64)) (*sensor.Fit, error) {
		model.Progress = func(_ string, done float64) { progress(done) }
		fitted, err := model.Fit(ctx, d)
		found, _ := fitted.(*sensor.Fit)
		return found, err
	}
	fitMaps := func(from *sensor.Fit, start *Result, progress func(float64)) (result *Result, err error) {
		rig, open := from.Rig(nil), d
		if len(rig.Unknown) > 0 {
			if open, err = d.WithUnknown(rig.Unknown...); err != nil {
				return nil, err
			}
		}
		// The maps also carry a known start to the first row, before the smoother begins.
		early := d.Dim() == 1 && d.Experiment.Initial != nil && d.Experiment.Start < model.Clips[0].Times[0]
		data := readings{from, len(model.Clips), early || readsEquation(d, model.Sensors)}
		if result, err = learn(ctx, open, data, infer.Values(rig.Setting.Params), start, progress); err != nil {
			return nil, err
		}
		result.Domain, err = d.Shaped(result.Domain.Physics.Shapes)
		return result, err
	}
	uniform, err := fitSensors(d, part(0, 0.3))
	if err != nil {
		return nil, err
	}
	plain, blamed, err := uniform.Plain()
	if err != nil {
		return nil, err
	}
	result, err := fitMaps(plain, nil, part(0.3, 0.6))
	if err != nil || !blamed {
		return result, err
	}
	model.Local, model.Guess = true, result.Params
	shaped, err := fitSensors(result.Domain, part(0.6, 0.8))
	if err != nil {
		return nil, err
	}
	height := func(f *sensor.Fit) float64 { return f.Posterior().LogLikelihood() - f.Price() }
	if height(uniform) > height(shaped)-result.price {
		return fitMaps(uniform, nil, part(0.8, 1))
	}
	return fitMaps(shaped, result, part(0.8, 1))
}
