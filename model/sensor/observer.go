package sensor

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// doubt is why a reading is not believed, or zero.
type doubt uint8

const (
	believed doubt = iota
	spike          // may be believed again on its own
	absurd
	stuck
	piled // at the least or greatest value
	stray
	held // true, but of a structure that is not free
)

func (d doubt) disbelieved() bool { return d != believed && d != held }

// trust is what is believed of a record. Its slices are replaced, never changed, and nil ones doubt nothing.
type trust struct {
	doubts []doubt // for each reading
	silent []bool  // for each sensor: it is left out whole
	// loud is the forcing's variance in the step into each row, beyond the usual, in units of loudUnit.
	loud []float64
}

func (t trust) takes(r *record, k int) bool {
	return (t.doubts == nil || t.doubts[k] == believed) && (t.silent == nil || !t.silent[r.sensor[k]])
}

func (t trust) takesAny(r *record) bool {
	for k := range r.value {
		if t.takes(r, k) {
			return true
		}
	}
	return false
}

func (t trust) isLoud(row int) bool { return t.loud != nil && t.loud[row] > 0 }

// without leaves out some sensors too.
func (t trust) without(sensors ...int) trust {
	t.silent = slices.Clone(t.silent)
	for _, sensor := range sensors {
		t.silent[sensor] = true
	}
	return t
}

// loudUnit is the usual forcing's variance, so that an event keeps its size as that is fitted.
// Where a boundary is inferred its jolts are part of the forcing too, and events are plain multiples of the whole.
func loudUnit(d *statfem.Domain, rig Rig) float64 {
	if hasSignals(d) {
		return 1
	}
	return rig.Setting.Process * rig.Setting.Process
}

func hasSignals(d *statfem.Domain) bool { return len(d.Drivers)+len(d.Edges) > 0 }

// observer shows the filter the readings of a view that takes accepts.
type observer struct {
	*Instrument
	record *record
	steps  []step
	takes  func(reading int) bool
}

func (o observer) Observe(row int, mean []float64, into *kalman.Observation) {
	into.Seen, into.Miss, into.Noise = into.Seen[:0], into.Miss[:0], into.Noise[:0]
	if row >= len(o.steps) {
		return
	}
	readout := o.Readout.At(mean)
	for k := o.steps[row].first; k < o.steps[row].end; k++ {
		if !o.takes(k) {
			continue
		}
		sensor := int(o.record.sensor[k])
		value, stretch := o.straighten(sensor, o.record.value[k])
		if o.curves != nil && o.curves[sensor] != nil && o.Rig.Sensors[sensor].Site {
			// Taken at the reading itself, the noise would grow with its own miss, and a steep curve could gain likelihood by that alone.
			_, slope := o.Expect(sensor, mean)
			stretch = 1 / slope
		}
		noise := o.Rig.Noise[sensor] * stretch
		into.Seen, into.Miss = append(into.Seen, sensor), append(into.Miss, value-readout.Value(sensor, mean))
		into.Noise = append(into.Noise, noise*noise*float64(o.record.variance[k]))
	}
	into.Select(readout, o.System.Rank())
	if o.products == nil {
		return
	}
	// What these errors multiply is taken from the earlier rows, so that a reading's own noise cannot pass for its gain.
	into.Kept = false
	for i, sensor := range into.Seen {
		plain := readout.Value(sensor, mean)
		for _, p := range o.products[sensor] {
			factor := o.factor(p, sensor, plain, mean)
			into.C.Set(i, p.state, factor)
			into.Miss[i] -= factor * mean[p.state]
		}
	}
}

// pass returns the filter's model of a view, and its observer.
func (in *Instrument) pass(ctx context.Context, r *record, v view, t trust) (kalman.Model, observer, error) {
	m := kalman.Model{Dynamics: in.acrossOutages(in.dynamics(in.events(r, v, t)), v.times), Times: v.times}
	var err error
	switch known := r.clips[v.clip].Prior; {
	case v.steps[0].row > r.first[v.clip] || !startsKnown(in.System.Domain, r.clips[v.clip]):
		m.Prior = in.System.PriorAt(v.times[0], nil, nil)
	case known != nil:
		m.Prior, err = known(in.System)
	default:
		m.Prior, err = in.System.First(ctx, v.times[0])
	}
	if err == nil && in.Rig.jumps() {
		m.Prior = in.afterJumps(m.Prior, r.first[v.clip], v.steps[0].row)
	}
	return m, observer{in, r, v.steps, func(k int) bool { return t.takes(r, k) }}, err
}

func startsKnown(d *statfem.Domain, clip Clip) bool {
	return clip.Prior != nil || d.Experiment.Initial != nil || d.Experiment.InitialRate != nil
}

// events gathers those of the rows that each of a view's steps passes.
func (in *Instrument) events(r *record, v view, t trust) map[float64]event {
	if t.loud == nil && len(r.events) == 0 && !in.Rig.jumps() {
		return nil
	}
	events, unit := map[float64]event{}, loudUnit(in.System.Domain, in.Rig)
	for i := 1; i < len(v.steps); i++ {
		from, to := v.steps[i-1].row, v.steps[i].row
		e := events[v.times[i]]
		for row := from + 1; row <= to; row++ {
			if t.isLoud(row) && unit > 0 {
				e.louder += t.loud[row] / unit / float64(to-from)
				e.release = e.release || row+1 == len(t.loud) || !t.isLoud(row+1)
			}
			_, known := slices.BinarySearch(r.events, row)
			e.afresh = e.afresh || known
		}
		if slices.ContainsFunc(in.Rig.Errors, func(e Error) bool { return e.jump.within(from, to) }) {
			e.from, e.to = from, to
		}
		if e != (event{}) {
			events[v.times[i]] = e
		}
	}
	return events
}

// Observer shows the filter a clip's readings, all believed. Its rows must not be longer than the filter should take at once.
func (in *Instrument) Observer(clip Clip) (kalman.Observer, error) {
	r, err := newRecord([]Clip{clip}, len(in.Rig.Sensors))
	if err != nil {
		return nil, err
	}
	steps := make([]step, len(r.times))
	for row := range steps {
		steps[row] = step{row, r.starts[row], r.starts[row+1]}
	}
	return observer{in, r, steps, func(int) bool { return true }}, nil
}

// StateSpace applies the rig to any clip, with every reading believed, and a forecast at the times ahead.
// Its readouts are the first field at the vertices, the Instrument's Readout, and then each further field.
func (r Rig) StateSpace(ctx context.Context, d *statfem.Domain, clip Clip, ahead []float64) (observe.StateSpace, error) {
	in, err := r.Instrument(ctx, d)
	if err != nil {
		return observe.StateSpace{}, err
	}
	return in.StateSpace(ctx, clip, ahead)
}

func (in *Instrument) stateSpace(ctx context.Context, r *record, clip int, t trust, ahead []float64) (space observe.StateSpace, err error) {
	v := r.view(r.times, r.first[clip], r.first[clip+1], 1)
	if space.Model, space.Observer, err = in.pass(ctx, r, v, t); err != nil {
		return space, err
	}
	space.Model.Times = slices.Concat(v.times, ahead)
	rows := len(r.clips[clip].Times)
	for i := 0; len(v.steps) > rows && i < len(space.Model.Times); i++ {
		switch {
		case i >= len(v.steps):
			space.Shown = append(space.Shown, rows+i-len(v.steps))
		case v.steps[i].first == r.starts[v.steps[i].row]:
			space.Shown = append(space.Shown, v.steps[i].row-r.first[clip])
		default:
			space.Shown = append(space.Shown, -1)
		}
	}
	vertices, err := in.System.AllVertices()
	if err == nil {
		space.Readouts = slices.Insert(vertices, 1, in.Readout)
	}
	return space, err
}
