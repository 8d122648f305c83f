package statfem

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// MaxSensors is the most sensors in one record. The filter's work grows as their cube.
const MaxSensors = 1024

// Sensor is a named Probe.
type Sensor struct {
	Name string `json:"name"`
	Probe
}

// Record is what some sensors read.
type Record struct {
	Sensors []Sensor
	// Times never decrease.
	Times []float64
	// Readings has a row for each time and a column for each sensor, with NaN where one is missing.
	Readings kalman.Matrix
}

// Rig is a Setting with the sensors that watch it. With its Domain, it is all that a filter needs.
type Rig struct {
	Setting Setting  `json:"setting"`
	Sensors []Sensor `json:"sensors"`
	// Noise is the standard deviation of each sensor's readings.
	Noise []float64 `json:"noise"`
}

func (r Rig) clone() Rig {
	r.Setting.Params, r.Setting.Drivers = maps.Clone(r.Setting.Params), maps.Clone(r.Setting.Drivers)
	r.Setting.Offsets, r.Sensors, r.Noise = slices.Clone(r.Setting.Offsets), slices.Clone(r.Sensors), slices.Clone(r.Noise)
	return r
}

// Model returns the rig's state-space model at these times, from an unknown first state.
func (r Rig) Model(ctx context.Context, d *Domain, times []float64) (kalman.Model, *System, error) {
	system, err := d.System(ctx, r.Setting)
	if err != nil {
		return kalman.Model{}, nil, err
	}
	probes, variances := make([]Probe, len(r.Sensors)), make([]float64, len(r.Sensors))
	for i, sensor := range r.Sensors {
		probes[i], variances[i] = sensor.Probe, r.Noise[i]*r.Noise[i]
	}
	readout, err := system.Observe(probes)
	sensors := kalman.Sensors{Readout: readout, Noise: variances}
	return kalman.Model{Dynamics: system, Times: times, Prior: system.Prior(nil, nil), Sensors: sensors}, system, err
}

// CheckSensors refuses sensors that this domain cannot use, and a holdout that leaves nothing to fit.
// A refusal's field is "dataset", "holdout" or under "physics".
func (d *Domain) CheckSensors(sensors []Sensor, holdout []string) error {
	if len(sensors) > MaxSensors {
		return fault.Limit("dataset", "it has %d sensors, and the limit is %d", len(sensors), MaxSensors)
	}
	for _, sensor := range sensors {
		if err := d.CheckProbe(sensor.Probe); err != nil {
			return fault.Invalid("dataset", "sensor %q: %v", sensor.Name, err)
		}
	}
	for _, side := range slices.Sorted(maps.Keys(d.Physics.Boundary)) {
		name := d.Physics.Boundary[side].Sensor
		if name == "" {
			continue
		}
		if i := sensorIndex(sensors, name); i < 0 {
			return fault.Invalid("physics.boundary."+side+".sensor", "%s", noSuchSensor(sensors, name))
		} else if cmp.Or(sensors[i].Quantity, Value) != Value {
			return fault.Invalid("physics.boundary."+side+".sensor", "%q reads %s, but a boundary is driven by a value", name, sensors[i].Quantity)
		}
	}
	for i, name := range holdout {
		switch {
		case sensorIndex(sensors, name) < 0:
			return fault.Invalid("holdout", "%s", noSuchSensor(sensors, name))
		case slices.Contains(d.Drivers, name):
			return fault.Invalid("holdout", "%q drives a boundary, so the fit needs it", name)
		case slices.Contains(holdout[:i], name):
			return fault.Invalid("holdout", "%q is listed twice", name)
		}
	}
	if len(holdout) == len(sensors) {
		return fault.Invalid("holdout", "no sensor is left to fit")
	}
	return nil
}

func sensorIndex(sensors []Sensor, name string) int {
	return slices.IndexFunc(sensors, func(s Sensor) bool { return s.Name == name })
}

func noSuchSensor(sensors []Sensor, name string) string {
	var names []string
	for _, sensor := range sensors[:min(len(sensors), 20)] {
		names = append(names, sensor.Name)
	}
	return fmt.Sprintf("there is no sensor %.80q; the sensors include %.80q", name, names)
}

// column yields one sensor's readings, with their rows.
func (r Record) column(sensor int) func(yield func(row int, value float64) bool) {
	return func(yield func(int, float64) bool) {
		for row := range r.Times {
			if v := r.Readings.At(row, sensor); !math.IsNaN(v) && !yield(row, v) {
				return
			}
		}
	}
}

// rows views the rows from first up to end.
func (r Record) rows(first, end int) Record {
	return Record{r.Sensors, r.Times[first:end], r.Readings.Slice(first, end, 0, len(r.Sensors))}
}

// without returns a copy in which these sensors read nothing.
func (r Record) without(sensors []int) Record {
	r.Readings = r.Readings.Clone()
	for _, sensor := range sensors {
		r.Readings.Slice(0, len(r.Times), sensor, sensor+1).Fill(math.NaN())
	}
	return r
}
