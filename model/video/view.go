package video

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// view is a model at one calibration, assembled on a domain.
type view struct {
	Calibration
	gauges *gauges
	// fields map the state to each of the physics' fields at the vertices.
	fields []kalman.Readout
	// instrument is nil where the dynamics are not the physics. linear then takes its place.
	instrument *sensor.Instrument
	linear     kalman.Model
}

func (m *Model) view(ctx context.Context, c Calibration, g *gauges) (v *view, err error) {
	v = &view{Calibration: c, gauges: g}
	if m.Linear != nil {
		v.linear = m.Linear.Model()
		weights := m.Camera.(*kvae.Camera).ToVertices(g.Domain)
		weights.Scale(c.Scale)
		field := kalman.Readout{C: dense.Product(weights, m.Linear.C), Shift: slices.Repeat([]float64{c.Offset}, weights.Rows)}
		for vertex := range field.Shift {
			field.Shift[vertex] += kernel.Dot(m.Linear.Shift, weights.Row(vertex))
		}
		v.fields = []kalman.Readout{field}
		return v, nil
	}
	if v.instrument, err = c.Rig.Instrument(ctx, g.Domain); err != nil {
		return nil, err
	}
	v.fields, err = v.instrument.System.AllVertices()
	return v, err
}

// system is nil unless the dynamics are the physics.
func (v *view) system() *statfem.System {
	if v.instrument == nil {
		return nil
	}
	return v.instrument.System
}

// knownShare is how far a first state that is known may be from its reading, against one that is not.
const knownShare = 0.005

// space is a take's state space. It shows the field at the wanted times, which must hold all the take's if the dynamics are not the physics.
func (v *view) space(ctx context.Context, t take, wanted []float64) (observe.StateSpace, error) {
	if v.instrument == nil {
		m, readings := v.linear, camera.NewReading(len(wanted), t.Values.Cols).Values
		for frame, time := range t.times {
			row, _ := slices.BinarySearch(wanted, time)
			copy(readings.Row(row), t.Values.Row(frame))
		}
		m.Times = wanted
		return observe.StateSpace{Model: m, Observer: m.Observer(readings), Readouts: v.fields}, nil
	}
	clip, wantedRows := t.rows(v.Calibration, v.gauges, wanted, knownShare*v.Rig.Setting.Start.SD)
	space, err := framesOf(ctx, v.instrument, clip)
	places := slices.Repeat([]int{-1}, len(clip.Times))
	for place, row := range wantedRows {
		places[row] = place
	}
	for step, row := range space.Shown {
		if row >= 0 {
			space.Shown[step] = places[row]
		}
	}
	if space.Shown == nil {
		space.Shown = places
	}
	space.Readouts = v.fields
	return space, err
}

// framesOf is a clip's state space, in which the filter takes each frame whole. A reading that is not
// affine in the state stays with a few others, so that it is linearised in the light of those before it.
func framesOf(ctx context.Context, in *sensor.Instrument, clip sensor.Clip) (observe.StateSpace, error) {
	space, err := in.StateSpace(ctx, clip, nil)
	if err == nil && space.Shown != nil && in.Linear() && !in.Readout.Turns {
		space.Model.Times, space.Shown = clip.Times, nil
		space.Observer, err = in.Observer(clip)
	}
	space.Observer = kalman.Condensed{Observer: space.Observer}
	return space, err
}

// expect writes what the camera would read of a state.
func (v *view) expect(dst, mean []float64) {
	if v.instrument == nil {
		v.linear.Sensors.Mean(dst, mean)
		return
	}
	for site := range dst {
		value, _ := v.instrument.Expect(site, mean)
		dst[site] = (value - v.Offset) / v.Scale
	}
}

// smooth returns what the camera would read at the wanted times, in the light of a take.
func (v *view) smooth(ctx context.Context, t take, wanted []float64) (kalman.Matrix, error) {
	space, err := v.space(ctx, t, wanted)
	if err != nil {
		return kalman.Matrix{}, err
	}
	expected := dense.New(len(wanted), t.Values.Cols)
	_, err = space.Smooth(ctx, kalman.Want{Brief: true, Visit: func(s kalman.Smoothed) { v.expect(expected.Row(s.Row), s.Mean) }})
	return expected, err
}
