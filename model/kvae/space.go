package kvae

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// startGaugeNoise is the error that is assumed in a sparsely measured first state, in units of the field's size.
const startGaugeNoise = 0.02

// space is the state-space model behind the encoder's output, at one Tuning.
type space struct {
	// blind starts from a state that is not known, and informed from one that is.
	blind, informed kalman.Model
	// atSites maps the state to the encoder's values.
	atSites kalman.Readout
	// system is nil unless the dynamics are the physics.
	system *statfem.System
	// precision bounds the curvature of the log-likelihood in one of the encoder's readings.
	precision float64
	// knownSD is the standard deviation of a first state that is known.
	knownSD float64
}

func (f *footage) space(ctx context.Context, t Tuning, maxRank int) (*space, error) {
	switch f.dynamics {
	case Learned:
		return t.Linear.space(f.step), nil
	case None:
		return unrelatedSpace(f.sites.count), nil
	}
	system, err := f.Domain.System(ctx, f.setting(t, maxRank))
	if err != nil {
		return nil, err
	}
	readout, err := f.sites.observe(system, f.gauges.probes, t)
	if err != nil {
		return nil, err
	}
	_, _, observation := t.Noise(f.Domain.Physics.Noise)
	variance := observation * observation / (t.Scale * t.Scale)
	noise := slices.Repeat([]float64{variance}, f.sites.count)
	for i, probe := range f.gauges.probes {
		sd := startGaugeNoise * t.Scale
		if i < f.gauges.sensors() {
			sd = t.Gauge * t.Scale
		}
		noise = append(noise, math.Pow(sd*f.unitOf(probe, t), 2))
	}
	s := &space{system: system, precision: 1 / variance, atSites: readout, knownSD: t.Start.Error * math.Abs(t.Scale)}
	if len(f.gauges.probes) > 0 {
		if s.atSites, err = f.sites.observe(system, nil, t); err != nil {
			return nil, err
		}
	}
	s.blind = kalman.Model{Dynamics: system, Prior: system.Prior(nil, nil), Sensors: kalman.Sensors{Readout: readout, Noise: noise}}
	return s, nil
}

func (f *footage) setting(t Tuning, maxRank int) statfem.Setting {
	size := math.Abs(t.Scale)
	setting := statfem.Setting{Params: t.Params, Sampling: f.step, MaxRank: maxRank}
	setting.Start = statfem.Start{Level: t.Offset, SD: t.Start.Spread * size, Length: t.Start.Length}
	setting.Process, setting.Length, _ = t.Noise(f.Domain.Physics.Noise)
	for _, name := range f.Domain.Drivers {
		if setting.Drivers == nil {
			setting.Drivers = map[string]statfem.Driver{}
		}
		setting.Drivers[name] = statfem.Driver{Jolt: t.Jolt * size, RateSD: 0.3 * size / f.step}
	}
	return setting
}

// unitOf is the typical size of what a probe reads, against that of the field.
func (f *footage) unitOf(probe statfem.Probe, t Tuning) float64 {
	switch probe.Quantity {
	case statfem.Rate:
		return 0.3 / f.step
	case statfem.Strain:
		return math.Pow(t.Start.Length, -float64(f.Domain.Problem.Equation.Derivatives))
	}
	return 1
}

// share works out the gains once for all the records that are timed like the first of their kind here.
func (s *space) share(ctx context.Context, records []record) error {
	for _, kind := range []*kalman.Model{&s.blind, &s.informed} {
		alike := func(r record) bool { return (r.initial != nil) == (kind == &s.informed) }
		first := slices.IndexFunc(records, alike)
		if first < 0 || !slices.ContainsFunc(records[first+1:], alike) {
			continue
		}
		var err error
		if *kind, err = s.model(records[first]).ShareGains(ctx, records[first].readings); err != nil {
			return err
		}
	}
	return nil
}

// model returns the filter's model for one record.
func (s *space) model(r record) kalman.Model {
	m := s.blind
	switch {
	case r.initial == nil:
	case s.informed.Dynamics != nil:
		m = s.informed
		m.Prior.Mean = s.system.Mean(r.initial, r.rate)
	default:
		rateSD := s.knownSD
		if r.rate == nil {
			rateSD = s.system.Setting.Start.SD
		}
		prior := kalman.State{Mean: s.system.Mean(r.initial, r.rate), Cov: s.system.Cov(s.knownSD, rateSD)}
		m = kalman.Model{Dynamics: m.Dynamics, Sensors: m.Sensors, Prior: prior}
	}
	m.Times = r.times
	return m
}

// pull writes the gradient of a record's log-likelihood in its encoded frames, and returns the log-likelihood.
func (s *space) pull(ctx context.Context, r record, gradient dense.Matrix) (float64, error) {
	all := gradient
	if r.frameRows != nil {
		all = dense.New(r.readings.Rows, r.readings.Cols)
	}
	filtered, err := kalman.Smooth(ctx, s.model(r), r.readings, kalman.Want{Gradient: all, Brief: true})
	for frame, row := range r.frameRows {
		copy(gradient.Row(frame), all.Row(row))
	}
	return filtered.LogLikelihood, err
}

// means smooths a record, and returns each readout's values at its wanted rows.
func (s *space) means(ctx context.Context, r record, readouts ...kalman.Readout) ([]dense.Matrix, error) {
	all := make([]dense.Matrix, len(readouts))
	for i, readout := range readouts {
		all[i] = dense.New(r.readings.Rows, readout.C.Rows)
	}
	_, err := kalman.Smooth(ctx, s.model(r), r.readings, kalman.Want{Visit: func(row kalman.Smoothed) {
		for i, readout := range readouts {
			readout.Mean(all[i].Row(row.Row), row.Mean)
		}
	}})
	for i := range all {
		all[i] = r.wanted(all[i])
	}
	return all, err
}
