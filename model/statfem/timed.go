package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// timed is what a stepper on the mesh needs besides, where the equation changes with time.
type timed struct {
	course     *pdes.Course
	amplitudes []float64
	cuts       []float64
	// now is the start of the next substep, in the piece from from to to.
	now, from, to float64
	// held has the boundaries' values at the start, middle and end of the last attempt.
	held [3][]float64
	// trend and bend are the first and second differences in time of the force across the last attempt.
	trend, bend []float64
	// least is the size that the field reaches within the piece, against which errors are judged while it grows from nothing.
	least float64
}

func (w *stepper) startTiming() {
	d, operators := w.Domain, *w.System.nodal.Operators
	operators.B = slices.Clone(operators.B)
	w.nodal = &nodal{Operators: &operators, domain: d, signals: w.System.nodal.signals}
	w.timed = &timed{
		course: w.course.Clone(), amplitudes: make([]float64, w.course.Loads.Cols),
		trend: make([]float64, d.nodalSize()), bend: make([]float64, d.nodalSize()),
	}
	for i := range w.timed.held {
		w.timed.held[i] = make([]float64, len(d.held))
	}
}

// setTime makes the stepper's equation that of a time.
func (w *stepper) setTime(ctx context.Context, time float64) (err error) {
	t := w.timed
	if w.Domain.Problem.Timing != pdes.Changing {
		err = t.course.Amplitudes(ctx, t.amplitudes, time)
		copy(w.nodal.B, t.course.Base.B)
		t.course.Loads.AddMul(w.nodal.B, 1, t.amplitudes, 1)
		return err
	}
	operators, err := t.course.Operators(ctx, time)
	if err != nil {
		return err
	}
	if w.nodal.Operators = operators; operators.Incoming != nil {
		w.nodal.signals, err = w.Domain.newSignals(w.Setting, operators.Incoming)
	}
	return err
}

// advanceInPieces crosses a gap in pieces, in each of which the formulas are smooth.
func (w *stepper) advanceInPieces(ctx context.Context, y []float64, from, to float64, after func(h float64)) (err error) {
	t, d := w.timed, w.Domain
	if t.cuts, err = t.course.Cuts(t.cuts[:0], from, to); err != nil {
		return err
	}
	commit := func(h float64) {
		t.now += h
		for i, held := range d.Problem.Held {
			if held.Timed {
				y[held.Unknown] = t.held[2][i]
			}
		}
		if after != nil {
			after(h)
		}
	}
	t.to, t.least = from, 0
	for _, cut := range t.cuts {
		t.now, t.from, t.to = t.to, t.to, cut
		if err := w.jump(ctx, y); err != nil {
			return err
		}
		substeps := int(math.Ceil(float64(d.Physics.Substeps) * (cut - t.from) / (to - from)))
		if err := w.advance(ctx, y, roundGap(cut-t.from), substeps, commit); err != nil {
			return err
		}
	}
	return nil
}

// jump takes the boundaries to their values at the start of a piece. A jump takes no time, so only the mass ties the rest of the field to it.
func (w *stepper) jump(ctx context.Context, y []float64) error {
	t, d := w.timed, w.Domain
	if err := t.course.HeldAt(t.held[0], within(t.from, t.to, 0)); err != nil {
		return err
	}
	clear(w.correction)
	_, top, _ := d.split(column(w.correction))
	for i, held := range d.Problem.Held {
		if held.Timed {
			top.Data[held.Unknown] = t.held[0][i] - y[held.Unknown]
		}
	}
	if top.Norm() == 0 {
		return nil
	}
	if err := w.solveMass(ctx, column(w.correction), w.scratch); err != nil {
		return err
	}
	kernel.Axpy(1, top.Data, y[:top.Rows])
	return nil
}

// prepare sets the equation for an attempt over a step h from y, and measures how it changes across that step.
func (w *stepper) prepare(ctx context.Context, y []float64, h float64) error {
	t := w.timed
	at := func(share float64) float64 { return within(t.from, t.to, (t.now+share*h-t.from)/(t.to-t.from)) }
	for i, values := range t.held {
		if err := t.course.HeldAt(values, at(float64(i)/2)); err != nil {
			return err
		}
	}
	clear(t.trend)
	clear(t.bend)
	if w.Domain.Physics.Substeps > 0 {
		return w.setTime(ctx, at(w.theta))
	}
	// The time at which the scheme takes the equation comes last, so that it stays set.
	for _, share := range [...]float64{0, 1.5 - w.theta, w.theta} {
		if err := w.setTime(ctx, at(share)); err != nil {
			return err
		}
		w.force(w.correction, y, false)
		kernel.Axpy(2*share-1, w.correction, t.trend)
		kernel.Axpy([...]float64{1, -2, 1}[int(2*share)], w.correction, t.bend)
	}
	return nil
}

// pullHeld overwrites the rows of a step's right-hand side that take the boundaries to their values at its end.
func (w *stepper) pullHeld(dst, y []float64, h float64) {
	d, values := w.Domain, &w.timed.held
	_, pulled, _ := d.split(column(dst))
	_, top, _ := d.split(column(y))
	for i, held := range d.Problem.Held {
		if !held.Timed {
			continue
		}
		target := values[2][i]
		if d.order == 2 {
			target = (3*values[2][i] - 4*values[1][i] + values[0][i]) / h
		}
		pulled.Data[held.Unknown] = target - top.Data[held.Unknown]
	}
}
