package sensor

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// dynamics is a System's, with the errors that change in time, and with events.
type dynamics struct {
	*Instrument
	moving bool // some error changes in time
	// events are keyed by the time at which their step ends.
	events map[float64]event

	lock   sync.Mutex
	joined map[joinKey]kalman.Transition
}

// event is a step with more than the usual forcing.
type event struct {
	// louder is the variance that it adds, as a multiple of the usual.
	louder float64
	// release marks the last of a run of them, at which every tone starts again. afresh forgets the field too.
	release, afresh bool
	// from and to are the step's rows, if a sensor jumps between them.
	from, to int
}

// joinKey is a linear System's transition, which it keeps, and its gap to the precision of time stamps.
type joinKey struct {
	transition *float64
	gap        float32
}

// Dynamics moves the whole state, the errors included.
func (in *Instrument) Dynamics() kalman.Dynamics { return in.dynamics(nil) }

func (in *Instrument) dynamics(events map[float64]event) kalman.Dynamics {
	moving := slices.ContainsFunc(in.Rig.Errors, func(e Error) bool { return e.Kind == Drift || e.Kind == Tone })
	if !moving && len(events) == 0 || in.System.Rank() == 0 {
		return in.System
	}
	return &dynamics{Instrument: in, moving: moving, events: events, joined: map[joinKey]kalman.Transition{}}
}

func (d *dynamics) Linear() bool { return d.System.Linear() }

func (d *dynamics) Step(ctx context.Context, mean []float64, from, to float64) (kalman.Transition, error) {
	t, err := d.System.Step(ctx, mean, from, to)
	if err != nil {
		return t, err
	}
	if d.moving {
		t = d.join(t, float32(to-from))
		d.moveErrors(mean, t.F)
	}
	if e, found := d.events[to]; found {
		t.Q = d.disturb(t.Q, e)
	}
	return t, nil
}

// moveErrors applies F's leading blocks, in which no error is tied to more than its neighbour.
func (d *dynamics) moveErrors(mean []float64, f dense.Blocks) {
	for first, block := range f.All {
		for i, count := 0, min(block.Rows, d.errorStates-first); i < count; i++ {
			x := mean[first+i:]
			if i+1 == count || block.At(i, i+1) == 0 {
				x[0] *= block.At(i, i)
				continue
			}
			x[0], x[1] = block.At(i, i)*x[0]+block.At(i, i+1)*x[1], block.At(i+1, i)*x[0]+block.At(i+1, i+1)*x[1]
			i++
		}
		if first+block.Rows >= d.errorStates {
			return
		}
	}
}

// join puts the errors' steps in the place of the constants that the System holds for them.
func (d *dynamics) join(t kalman.Transition, gap float32) kalman.Transition {
	const mostKept = 64
	key := joinKey{&t.F.Data[0], gap}
	d.lock.Lock()
	defer d.lock.Unlock()
	if joined, found := d.joined[key]; found {
		return joined
	}
	var moves, noises []kalman.Matrix
	for _, e := range d.Rig.Errors {
		move, noise := e.step(float64(gap))
		moves, noises = append(moves, move), append(noises, noise)
	}
	joined := kalman.Transition{F: d.lead(t.F, moves), Q: d.lead(t.Q, noises)}
	if shaft := t.F.Shaft(); shaft > 0 {
		joined.F = joined.F.WithShaft(shaft)
	}
	if len(d.joined) == mostKept {
		clear(d.joined)
	}
	if d.Linear() {
		d.joined[key] = joined
	}
	return joined
}

// lead replaces the errors' rows and columns of b with blocks of their own.
func (d *dynamics) lead(b dense.Blocks, blocks []kalman.Matrix) dense.Blocks {
	for first, block := range b.All {
		if skip := max(d.errorStates-first, 0); skip < block.Rows {
			blocks = append(blocks, block.Slice(skip, block.Rows, skip, block.Rows))
		}
	}
	sizes := make([]int, len(blocks))
	for i, block := range blocks {
		sizes[i] = block.Rows
	}
	led := dense.NewBlocks(sizes)
	for _, block := range led.All {
		block.CopyFrom(blocks[0])
		blocks = blocks[1:]
	}
	return led
}

// step is an error's exact transition across a gap.
func (e Error) step(gap float64) (move, noise kalman.Matrix) {
	keep, lost := math.Exp(-e.Decay*gap), -math.Expm1(-2*e.Decay*gap)
	if e.Kind != Tone {
		return dense.From(1, 1, []float64{keep}), dense.From(1, 1, []float64{e.SD * e.SD * lost})
	}
	gained := e.Wander * e.Wander * gap
	if e.Decay > 0 {
		gained *= lost / (2 * e.Decay * gap)
	}
	sin, cos := math.Sincos(2 * math.Pi * e.Frequency * gap)
	return dense.From(2, 2, []float64{keep * cos, keep * sin, -keep * sin, keep * cos}), dense.From(2, 2, []float64{gained, 0, 0, gained})
}

// disturb returns the noise of a step with an event in it.
func (d *dynamics) disturb(q dense.Blocks, e event) dense.Blocks {
	restarted, state := make([]float64, q.Side()), 0
	if e.afresh {
		prior := d.System.Prior(nil, nil).Cov
		for i := d.errorStates; i < len(restarted); i++ {
			restarted[i] = prior.At(i, i)
		}
	}
	for _, own := range d.Rig.Errors {
		if own.Kind == Tone && (e.release || e.afresh) {
			restarted[state], restarted[state+1] = own.SD*own.SD, own.SD*own.SD
		} else if own.jump.within(e.from, e.to) {
			restarted[state] = own.jump.sd * own.jump.sd
		}
		state += own.states()
	}
	q.Data = slices.Clone(q.Data)
	for first, block := range q.All {
		if skip := max(d.errorStates-first, 0); skip < block.Rows {
			block.Slice(skip, block.Rows, skip, block.Rows).Scale(1 + e.louder)
		}
		for i := range block.Rows {
			block.Set(i, i, block.At(i, i)+restarted[first+i])
		}
	}
	return q
}
