package sensor

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Rig is every fitted number of the physics and the instrument. With its Domain, it is all that a filter needs.
type Rig struct {
	// Setting has no Offsets: the Errors take their place.
	Setting statfem.Setting
	// Breadth, if positive, is a standard deviation about the Start's level that covers the field at any time.
	Breadth float64
	// Unknown names the edges that the physics does not list, and that the fit found to be unknown.
	Unknown []string
	Sensors []Sensor
	// Noise is the standard deviation of each sensor's readings.
	Noise []float64
	// Errors are the leading entries of the state, in order.
	Errors    []Error
	Responses []Response
}

// ErrorKind says how an Error enters the readings.
type ErrorKind string

// The kinds of error.
const (
	// Offset is a constant that is added.
	Offset ErrorKind = "offset"
	// Drift is added too, and wanders with a standard deviation of SD, forgetting its past at the rate Decay.
	Drift ErrorKind = "drift"
	// Tone is a sine of this Frequency, such as hum or another mode. It starts at SD, fades at the rate Decay,
	// and gains Wander for each root unit of time. It has two states.
	Tone ErrorKind = "tone"
	// Jump is an offset that is next to nothing until some row, and constant after it.
	Jump ErrorKind = "jump"
	// Gain multiplies the reading's distance from Pivot.
	Gain ErrorKind = "gain"
	// Position moves the sensor along an Axis.
	Position ErrorKind = "position"
)

// Error is one of the instrument's, as a state with a normal prior of standard deviation SD.
type Error struct {
	Kind ErrorKind
	// Sensors all have this same error.
	Sensors                      []int
	SD, Decay, Frequency, Wander float64
	Pivot                        float64
	Axis                         int

	term string // that it belongs to, during a fit
	jump jump
}

func (e Error) states() int {
	if e.Kind == Tone {
		return 2
	}
	return 1
}

// clone shares only what no fit changes in place.
func (r Rig) clone() Rig {
	r.Setting.Params, r.Setting.Drivers, r.Setting.Edges = maps.Clone(r.Setting.Params), maps.Clone(r.Setting.Drivers), maps.Clone(r.Setting.Edges)
	r.Setting.Fields = maps.Clone(r.Setting.Fields)
	r.Noise, r.Errors, r.Responses = slices.Clone(r.Noise), slices.Clone(r.Errors), slices.Clone(r.Responses)
	return r
}

// Instrument is a Rig, assembled on a Domain. It is safe for concurrent use.
type Instrument struct {
	Rig    Rig
	System *statfem.System
	// Readout is what each sensor reads, with the errors that are added, before its response and without errors of gain or position.
	Readout kalman.Readout

	errorStates int
	products    [][]product // for each sensor, if any has one
	slopes      [2]kalman.Readout
	curves      []*curve // for each sensor, if any has one
}

// product is an error that multiplies something that is read of the field.
type product struct {
	state int
	*Error
}

// Instrument assembles the rig. d is the domain of the user's physics.
func (r Rig) Instrument(ctx context.Context, d *statfem.Domain) (*Instrument, error) {
	d, err := r.domain(d)
	if err != nil {
		return nil, err
	}
	return r.assemble(ctx, d)
}

// domain makes the rig's unknown edges unknown.
func (r Rig) domain(d *statfem.Domain) (*statfem.Domain, error) {
	if len(r.Unknown) == 0 {
		return d, nil
	}
	return d.WithUnknown(r.Unknown...)
}

func (r Rig) assemble(ctx context.Context, d *statfem.Domain) (*Instrument, error) {
	setting := r.Setting
	setting.Offsets = nil
	for _, e := range r.Errors {
		setting.Offsets = append(setting.Offsets, slices.Repeat([]float64{e.SD}, e.states())...)
	}
	in := &Instrument{Rig: r, errorStates: len(setting.Offsets)}
	var err error
	if in.System, err = d.System(ctx, setting); err != nil {
		return nil, err
	}
	if in.Readout, err = in.System.Observe(probesOf(r.Sensors)); err != nil {
		return nil, err
	}
	if in.Readout.Near != nil { // which keeps the C that it was made with
		in.Readout.C = in.Readout.C.Clone()
	}
	state := 0
	for i, e := range r.Errors {
		if e.Kind == Position && in.slopes[e.Axis].C.Rows == 0 {
			if in.slopes[e.Axis], err = in.slope(e.Axis); err != nil {
				return nil, err
			}
		}
		for _, sensor := range e.Sensors {
			if e.Kind != Gain && e.Kind != Position {
				in.Readout.C.Set(sensor, state, 1)
				continue
			}
			if in.products == nil {
				in.products = make([][]product, len(r.Sensors))
			}
			in.products[sensor] = append(in.products[sensor], product{state, &r.Errors[i]})
		}
		state += e.states()
	}
	if near := in.Readout.Near; near != nil && in.errorStates > 0 {
		added := in.Readout.C.Slice(0, len(r.Sensors), 0, in.errorStates).Clone()
		in.Readout.Near = func(mean []float64) kalman.Readout {
			at := near(mean)
			at.C = at.C.Clone()
			at.C.Slice(0, added.Rows, 0, added.Cols).CopyFrom(added)
			return at
		}
	}
	for _, response := range r.Responses {
		if in.curves == nil {
			in.curves = make([]*curve, len(r.Sensors))
		}
		c := newCurve(response)
		for _, sensor := range response.Sensors {
			in.curves[sensor] = c
		}
	}
	return in, nil
}

// nudge is the share of the mesh's extent over which a slope is taken.
const nudge = 1e-3

// slope reads the field a nudge further along an axis, less a nudge back. A sensor at the mesh's edge stays put on that side.
func (in *Instrument) slope(axis int) (kalman.Readout, error) {
	d, count := in.System.Domain, len(in.Rig.Sensors)
	low, high := d.Mesh.Bounds()
	probes := slices.Repeat(probesOf(in.Rig.Sensors), 2)
	for i := range count {
		ahead, behind := &probes[i], &probes[count+i]
		ahead.At[axis], behind.At[axis] = min(ahead.At[axis]+nudge*d.Extent(), high[axis]), max(behind.At[axis]-nudge*d.Extent(), low[axis])
		ahead.Gain = cmp.Or(ahead.Gain, 1) / (ahead.At[axis] - behind.At[axis])
		behind.Gain = ahead.Gain
	}
	return in.System.Observe(probes)
}

// factor is what an error of gain or position multiplies, given what the sensor would read without it.
func (in *Instrument) factor(p product, sensor int, plain float64, mean []float64) float64 {
	if p.Kind == Gain {
		return plain - p.Pivot
	}
	return in.slopes[p.Axis].Value(sensor, mean) - in.slopes[p.Axis].Value(len(in.Rig.Sensors)+sensor, mean)
}

// straight is what a sensor reads of a state before its response bends it.
func (in *Instrument) straight(sensor int, mean []float64) float64 {
	plain := in.Readout.Value(sensor, mean)
	value := plain
	if in.products != nil {
		for _, p := range in.products[sensor] {
			value += mean[p.state] * in.factor(p, sensor, plain, mean)
		}
	}
	return value
}

// Expect returns what a sensor would read of a state, without its noise, and how many times a change in the Readout that changes by.
func (in *Instrument) Expect(sensor int, mean []float64) (value, slope float64) {
	if value = in.straight(sensor, mean); in.curves == nil || in.curves[sensor] == nil {
		return value, 1
	}
	return in.curves[sensor].bend(value)
}

// Linear reports whether the Readout is all that the sensors read.
func (in *Instrument) Linear() bool { return in.products == nil && in.curves == nil }

// straighten undoes a sensor's response. stretch is the derivative.
func (in *Instrument) straighten(sensor int, reading float64) (value, stretch float64) {
	if in.curves == nil || in.curves[sensor] == nil {
		return reading, 1
	}
	return in.curves[sensor].straighten(reading)
}

// Offsets returns what a belief says of each sensor's offset, or nil for one that has none.
func (in *Instrument) Offsets(belief kalman.State) []*infer.Estimate {
	offsets, state := make([]*infer.Estimate, len(in.Rig.Sensors)), 0
	for _, e := range in.Rig.Errors {
		for _, sensor := range e.Sensors {
			if mean, sd := belief.Mean[state], math.Sqrt(max(belief.Cov.At(state, state), 0)); e.Kind == Offset {
				offsets[sensor] = &infer.Estimate{Estimate: mean, Lower: mean - stats.Band90*sd, Upper: mean + stats.Band90*sd, Determined: sd < 0.9*e.SD}
			}
		}
		state += e.states()
	}
	return offsets
}
