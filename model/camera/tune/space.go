package tune

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Space is the state-space model behind the readings, at one Tuning.
type Space struct {
	// Blind starts from a state that is not known. It is all that a space needs whose records never have one that is.
	Blind    kalman.Model
	informed kalman.Model
	system   *statfem.System
	// knownSD is the standard deviation of a first state that is known.
	knownSD float64
}

// Space assembles a tuning.
func (p *Problem) Space(ctx context.Context, t Tuning) (*Space, error) {
	return p.space(ctx, t, p.Rank())
}

func (p *Problem) space(ctx context.Context, t Tuning, rank int) (*Space, error) {
	setting, noise := p.Setting(t)
	setting.MaxRank = rank
	system, err := p.Domain.System(ctx, setting)
	if err != nil {
		return nil, err
	}
	probes := slices.Clone(p.Sites)
	for i := range probes {
		probes[i].Gain = 1 / t.Scale
	}
	readout, err := system.Observe(probes)
	if err != nil {
		return nil, err
	}
	if readout.Shift == nil {
		readout.Shift = make([]float64, len(probes))
	}
	for i := range readout.Shift {
		readout.Shift[i] -= t.Offset / t.Scale
	}
	sensors := kalman.Sensors{Readout: readout, Noise: slices.Repeat([]float64{noise * noise / (t.Scale * t.Scale)}, len(probes))}
	return &Space{
		Blind:  kalman.Model{Dynamics: system, Prior: system.Prior(nil, nil), Sensors: sensors},
		system: system, knownSD: t.Start.Error * math.Abs(t.Scale),
	}, nil
}

// Share works out the gains once for all the records that are timed like the first of their kind here.
func (s *Space) Share(ctx context.Context, records []Record) error {
	for _, kind := range []*kalman.Model{&s.Blind, &s.informed} {
		alike := func(r Record) bool { return (r.Initial != nil) == (kind == &s.informed) }
		first := slices.IndexFunc(records, alike)
		if first < 0 || !slices.ContainsFunc(records[first+1:], alike) {
			continue
		}
		var err error
		if *kind, err = s.Model(records[first]).ShareGains(ctx, records[first].Readings); err != nil {
			return err
		}
	}
	return nil
}

// Model returns the filter's model for one record.
func (s *Space) Model(r Record) kalman.Model {
	m := s.Blind
	switch {
	case s.system != nil && s.system.Domain.Timed() && r.Initial == nil:
		m.Prior.Mean = s.system.PriorAt(r.Times[0], nil, nil).Mean
	case r.Initial == nil:
	case s.informed.Dynamics != nil:
		m = s.informed
		m.Prior.Mean = s.system.PriorAt(r.Times[0], r.Initial, r.Rate).Mean
	default:
		m = kalman.Model{Dynamics: m.Dynamics, Sensors: m.Sensors, Prior: Known(s.system, r.Times[0], r.Initial, r.Rate, s.knownSD)}
	}
	m.Times = r.Times
	return m
}

// Known is the belief about the state at a time, which was measured to within sd. Without a rate, that is as uncertain as ever.
func Known(system *statfem.System, time float64, initial, rate []float64, sd float64) kalman.State {
	rateSD := sd
	if rate == nil {
		rateSD = system.Setting.Start.SD
	}
	return kalman.State{Mean: system.PriorAt(time, initial, rate).Mean, Cov: system.Cov(sd, rateSD)}
}
