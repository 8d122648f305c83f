package statfem

import (
	"cmp"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// knownShare is the standard deviation of a first state that was given, against that of one that was not.
const knownShare = 0.0063

// Prior is the belief at the first row. initial and rate are the space's unknowns, as from
// Project; either may be nil, and is then as uncertain as the Setting's Start says.
func (s *System) Prior(initial, rate []float64) kalman.State {
	sd := func(given []float64) float64 {
		if given == nil {
			return s.Setting.Start.SD
		}
		return knownShare * s.Setting.Start.SD
	}
	return kalman.State{Mean: s.Mean(initial, rate), Cov: s.Cov(sd(initial), sd(rate))}
}

// Mean is the state with this field and rate. Without a field it is the Start's level, and without a rate it is at rest.
// Boundaries with a fixed value take that value.
func (s *System) Mean(initial, rate []float64) []float64 {
	d := s.Domain
	y := make([]float64, d.nodalSize())
	field, top, drivers := d.split(column(y))
	if initial == nil {
		initial = s.level()
	}
	copy(field.Data, initial)
	if d.order == 2 {
		copy(top.Data, rate)
	}
	// One driver has one value and one rate, which its first unknown gives.
	values := make([]float64, len(d.Drivers))
	for _, held := range slices.Backward(d.held) {
		if held.driver >= 0 {
			values[held.driver] = field.Data[held.index]
			drivers.Data[held.driver] = float64(d.order-1) * top.Data[held.index]
		}
	}
	for _, held := range d.held {
		value, rate := held.value, 0.0
		if held.driver >= 0 {
			value, rate = values[held.driver], drivers.Data[held.driver]
		}
		top.Data[held.index] = rate
		field.Data[held.index] = value
	}
	if len(d.Edges) > 0 {
		outside, _ := d.Problem.Outside() // the System was built from it
		for signal := range outside.Trace.Rows {
			drivers.Data[d.rateIndex(len(d.Drivers)+signal)-1] = outside.Trace.RowDot(signal, field.Data)
		}
	}
	mean := make([]float64, s.Size())
	if s.onNodes {
		copy(mean[s.coordinates:], y)
		return mean
	}
	kernel.Axpy(-1, s.basis.fixed, y)
	dense.MulVec(mean[len(s.Setting.Offsets):], s.reduce(), y)
	return mean
}

// level is the field at the Start's level, bent to meet the fixed boundaries within about a correlation length.
func (s *System) level() []float64 {
	d, level := s.Domain, s.Setting.Start.Level
	if d.Mesh == nil {
		return slices.Repeat([]float64{level}, d.Problem.Size)
	}
	field := d.Problem.Space.Project(func(fem.Point) float64 { return level })
	if s.basis.modes == nil || !slices.ContainsFunc(d.held, func(h heldUnknown) bool { return h.driver < 0 && h.value != field[h.index] }) {
		return field
	}
	// What the modes must add to the lifted boundaries is smoothed by the prior's own kernel.
	coordinates, y := make([]float64, s.basis.reduce.Rows), make([]float64, d.nodalSize())
	copy(y, field)
	kernel.Axpy(-1, s.basis.fixed, y)
	dense.MulVec(coordinates, s.basis.reduce, y)
	spectrum := s.startSpectrum()
	for k, v := range spectrum {
		coordinates[2*d.swings()+d.order*k] *= v / spectrum[0]
	}
	dense.MulVec(y, s.basis.expand, coordinates)
	kernel.Axpy(1, s.basis.fixed, y)
	return y[:len(field)]
}

// Cov is the covariance of a first state that is smooth at the Start's length. Both standard
// deviations are in the field's units: a mode's rate varies by rateSD times its frequency.
func (s *System) Cov(sd, rateSD float64) kalman.Matrix {
	if s.rank == 0 {
		return kalman.Matrix{}
	}
	var variances []float64
	for _, offset := range s.Setting.Offsets {
		variances = append(variances, offset*offset)
	}
	for j, w := range s.nodal.swings {
		size := sd
		if j >= s.nodal.drivers { // a known first state says nothing of what lies outside it
			size = s.Setting.Start.SD
		}
		variances = append(variances, squared(w.share*size+w.sd), squared(w.rateSD))
	}
	for k, v := range s.startSpectrum()[:s.modes] {
		variances = append(variances, sd*sd*v)
		if s.Domain.order == 2 {
			// A free body has modes of no frequency, which may drift as fast as the first true one swings.
			frequency := s.frequencies[k]
			if next := k + s.Domain.Problem.Equation.Derivatives; k < 2 && next < len(s.frequencies) && frequency < 0.01*s.frequencies[next] {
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
