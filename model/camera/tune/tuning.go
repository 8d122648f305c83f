// Package tune fits the plainest model of a camera's readings: the equation, a random forcing, and white noise.
//
// It checks nothing, and gives no intervals. It is quick enough to be repeated while a network trains, for which it is the
// prior, and it finds the scale at which readings in no particular unit obey the equation, from which the full fit starts.
// The readings are of about unit size.
package tune

import (
	"maps"
	"math"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Problem is the sites at which a camera reads some physics.
type Problem struct {
	Domain *statfem.Domain
	Sites  []statfem.Probe
	// Step is the usual time between frames.
	Step float64
	// Starts is nil where the first states are not known.
	Starts *Starts
}

// Record is the readings of some frames of one clip.
type Record struct {
	Times    []float64
	Readings kalman.Matrix
	// Initial and Rate are the first row's state as the space's unknowns, or nil where it is not known.
	Initial, Rate []float64
}

// Tuning holds all that is fitted.
type Tuning struct {
	// Params are the learned parameters.
	Params map[string]float64
	// The field at a site is Offset + Scale × its reading.
	Scale, Offset float64
	// Process, Observation and Jolt are the noise in the forcing, the readings and the boundaries
	// that move, in units of Scale. Length is the forcing's. The physics' own noise overrides them.
	Process, Observation, Jolt, Length float64
	Start                              Start
}

// Start is the belief about a first state. Its standard deviations are in units of the Tuning's Scale.
type Start struct {
	// Spread is how far a state that is not known may stray, and Error how far one that is known may be from its reading.
	Spread, Error float64
	// Length is the correlation length of both.
	Length float64
}

// BroadStart suits any clip whose features are no finer than length.
func BroadStart(length float64) Start { return Start{Spread: 2, Error: 0.01, Length: length} }

func (t Tuning) clone() Tuning {
	t.Params = maps.Clone(t.Params)
	return t
}

// Setting is the physics' part of a tuning. noise is the standard deviation of a reading, in the field's units.
func (p *Problem) Setting(t Tuning) (setting statfem.Setting, noise float64) {
	or := func(fixed *float64, fitted float64) float64 {
		if fixed != nil {
			return *fixed
		}
		return fitted
	}
	size, given := math.Abs(t.Scale), p.Domain.Physics.Noise
	setting = statfem.Setting{
		Params: t.Params, Process: or(given.Process, t.Process*size), Length: or(given.Length, t.Length), Sampling: p.Step, Gap: p.Step, MaxRank: p.Rank(),
		Start:   statfem.Start{Level: t.Offset, SD: t.Start.Spread * size, Length: t.Start.Length},
		Drivers: map[string]statfem.Driver{}, Edges: map[string]statfem.Driver{},
	}
	moving := statfem.Driver{Jolt: t.Jolt * size, RateSD: 0.3 * size / p.Step}
	for _, name := range p.Domain.Drivers {
		setting.Drivers[name] = moving
	}
	for _, name := range p.Domain.Edges {
		setting.Edges[name] = moving
	}
	return setting, or(given.Observation, t.Observation*size)
}

// coarseRank is enough states to tell one peak of the likelihood from another.
const coarseRank = 32

// Rank keeps no more uncertain modes than the sites could tell apart. It is zero where all are cheap.
func (p *Problem) Rank() int {
	if p.Domain.Linear() && p.Domain.Dim() < 2 {
		return 0
	}
	return p.Domain.Order() * max(len(p.Domain.Fields()), 1) * max(len(p.Sites), coarseRank)
}
