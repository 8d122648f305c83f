package statfem

import (
	"cmp"
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// knownShare is the standard deviation of a first state that was given, against that of one that was not.
const knownShare = 0.0063

// Prior is PriorAt the Experiment's Start.
func (s *System) Prior(initial, rate []float64) kalman.State {
	return s.PriorAt(s.Domain.Experiment.Start, initial, rate)
}

// PriorAt is the belief at the time of a first row. initial and rate are the problem's unknowns, as from
// FirstState; either may be nil, and is then as uncertain as the Setting's Start says.
func (s *System) PriorAt(time float64, initial, rate []float64) kalman.State {
	return kalman.State{Mean: s.meanAt(time, initial, rate), Cov: s.Cov(s.doubt(initial != nil), s.doubt(rate != nil))}
}

func (s *System) doubt(known bool) float64 {
	if known {
		return knownShare * s.Setting.Start.SD
	}
	return s.Setting.Start.SD
}

// First is the belief at a time, before any reading, from what the Experiment says of its start.
func (s *System) First(ctx context.Context, time float64) (kalman.State, error) {
	d, e := s.Domain, s.Domain.Experiment
	initial, rate, err := d.FirstState(e.Initial, e.InitialRate, s.Setting.Params)
	if err != nil {
		return kalman.State{}, err
	}
	names, size := d.Problem.Equation.FieldNames(), d.fieldSize()
	for f, name := range names {
		if initial != nil && !e.Initial.Covers(name) {
			copy(initial[f*size:][:size], s.level()[f*size:])
		}
	}
	first := kalman.State{Mean: s.meanAt(e.Start, initial, rate), Cov: s.cov(func(field int) (sd, rateSD float64) {
		return s.doubt(e.Initial.Covers(names[field])), s.doubt(e.InitialRate.Covers(names[field]))
	})}
	if initial != nil {
		s.freeDrivers(first.Cov)
	}
	if time <= e.Start {
		return first, nil
	}
	var later kalman.State
	err = kalman.Predict(ctx, kalman.Model{Dynamics: s, Times: []float64{e.Start, time}, Prior: first}, func(_ int, state kalman.State) { later = state.Clone() })
	return later, err
}

// freeDrivers lets each driven boundary jump at the start, as when a bath is put on, and leaves the field within as it was.
func (s *System) freeDrivers(cov kalman.Matrix) {
	d, offsets := s.Domain, len(s.Setting.Offsets)
	for j := range d.Drivers {
		y, jump := make([]float64, d.nodalSize()), dense.New(1, s.coordinates)
		for _, held := range d.held {
			if held.driver == j {
				y[held.index] = s.Setting.Start.SD
			}
		}
		dense.MulVec(jump.Data[offsets:], s.reduce(), y)
		dense.MulT(dense.Add, cov, jump.Slice(0, 1, 0, s.rank), jump.Slice(0, 1, 0, s.rank))
	}
}

// Mean is the state at the Experiment's Start with this field and rate. Without a field it is the Start's level, and
// without a rate it is at rest. Boundaries with a steady value take that value.
func (s *System) Mean(initial, rate []float64) []float64 {
	return s.meanAt(s.Domain.Experiment.Start, initial, rate)
}

func (s *System) meanAt(time float64, initial, rate []float64) []float64 {
	d := s.Domain
	y := make([]float64, d.nodalSize())
	field, top, z := d.split(column(y))
	if copy(field.Data, initial); initial == nil {
		copy(field.Data, s.level())
	}
	if d.order == 2 {
		copy(top.Data, rate)
	}
	// One driver has one value and one rate, which its first unknown gives.
	values := make([]float64, len(d.Drivers))
	for _, held := range slices.Backward(d.held) {
		if held.driver >= 0 {
			values[held.driver] = field.Data[held.index]
			z.Data[held.driver] = float64(d.order-1) * top.Data[held.index]
		}
	}
	now := slices.Clone(s.nodal.Held)
	if d.heldMoves() {
		_ = s.course.Clone().HeldAt(now, time) // the first step reports a formula that fails
	}
	for i, held := range d.held {
		value, rate := now[i], 0.0
		if held.driver >= 0 {
			value, rate = values[held.driver], z.Data[held.driver]
		} else if d.Problem.Held[i].Timed && initial != nil {
			continue // it takes hold just after the start
		}
		top.Data[held.index] = rate
		field.Data[held.index] = value
	}
	if len(d.Edges) > 0 {
		outside, _ := d.Problem.Outside() // the System was built from it
		for signal := range outside.Trace.Rows {
			z.Data[d.rateIndex(len(d.Drivers)+signal)-1] = outside.Trace.RowDot(signal, field.Data)
		}
	}
	mean := make([]float64, s.Size())
	coordinates, nodes, clock := s.parts(mean)
	if copy(nodes, y); len(clock) > 0 {
		clock[0] = time
	}
	if s.onNodes {
		return mean
	}
	kernel.Axpy(-1, s.fixed, y)
	dense.MulVec(coordinates[len(s.Setting.Offsets):], s.reduce(), y)
	if len(nodes) > 0 {
		dense.MulVec(y, s.expand(), coordinates[len(s.Setting.Offsets):])
		kernel.Axpy(-1, y, nodes)
	}
	return mean
}

// level is each field at its level, bent to meet the steady boundaries within about a correlation length.
func (s *System) level() (field []float64) {
	d := s.Domain
	for f := range d.Problem.Equation.FieldNames() {
		if level := s.field(f).Level; d.Mesh == nil {
			field = append(field, level)
		} else {
			field = append(field, d.Problem.Space.Project(func(fem.Point) float64 { return level })...)
		}
	}
	bent := false
	for i, held := range d.held {
		bent = bent || held.driver < 0 && s.nodal.Held[i] != field[held.index]
	}
	if s.basis.modes == nil || !bent || d.heldMoves() {
		return field
	}
	// What the modes must add to the lifted boundaries is smoothed by the prior's own kernel.
	coordinates, y := make([]float64, s.basis.reduce.Rows), make([]float64, d.nodalSize())
	copy(y, field)
	kernel.Axpy(-1, s.fixed, y)
	dense.MulVec(coordinates, s.basis.reduce, y)
	spectrum := s.startSpectrum()
	for k, v := range spectrum {
		coordinates[2*d.swings()+d.order*k] *= v / spectrum[0]
	}
	dense.MulVec(y, s.basis.expand, coordinates)
	kernel.Axpy(1, s.fixed, y)
	return y[:len(field)]
}

// Cov is the covariance of a first state that is smooth at the Start's length. Both standard
// deviations are in the field's units: a mode's rate varies by rateSD times its frequency.
func (s *System) Cov(sd, rateSD float64) kalman.Matrix {
	return s.cov(func(int) (float64, float64) { return sd, rateSD })
}

func (s *System) cov(doubt func(field int) (sd, rateSD float64)) kalman.Matrix {
	if s.rank == 0 {
		return kalman.Matrix{}
	}
	d := s.Domain
	var variances []float64
	for _, offset := range s.Setting.Offsets {
		variances = append(variances, offset*offset)
	}
	for j, w := range s.nodal.swings {
		size, _ := doubt(w.field)
		if j >= s.nodal.drivers { // a known first state says nothing of what lies outside it
			size = s.Setting.Start.SD
		}
		variances = append(variances, squared(w.share*size*s.field(w.field).Size+w.sd), squared(w.rateSD))
	}
	rigid := max(1, len(d.Fields())) * d.Problem.Equation.Derivatives
	for k, v := range s.startSpectrum()[:s.modes] {
		sd, rateSD := doubt(s.basis.owners[k])
		v *= squared(s.field(s.basis.owners[k]).Size)
		variances = append(variances, sd*sd*v)
		if d.order == 2 {
			// A free body has modes of no frequency, which may drift as fast as the first true one swings.
			frequency := s.frequencies[k]
			if next := k + rigid; k < max(2, rigid) && next < len(s.frequencies) && frequency < 0.01*s.frequencies[next] {
				frequency = s.frequencies[next]
			}
			variances = append(variances, squared(rateSD*frequency)*v)
		}
	}
	return dense.Diagonal(variances[:s.rank])
}

func (s *System) startSpectrum() []float64 {
	return s.spectrum(cmp.Or(s.Setting.Start.Length, s.Domain.DefaultLength()))
}
