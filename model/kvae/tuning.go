package kvae

import (
	"maps"
	"math"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Tuning holds all that is fitted beside the networks' weights.
type Tuning struct {
	// Params are the learned parameters.
	Params map[string]float64
	// The field at a site is Offset + Scale × the encoder's output.
	Scale, Offset float64
	// Process, Observation, Gauge and Jolt are the noise in the forcing, the encoder, the sensors and
	// the driven boundaries, in units of Scale. Length is the forcing's. The physics' own noise overrides them.
	Process, Observation, Gauge, Jolt, Length float64
	Start                                     Start
	// Linear takes the place of the equation and the noise levels under learned dynamics.
	Linear *LinearSystem
}

// Start is the belief about a first state. Its standard deviations are in units of the Tuning's Scale.
type Start struct {
	// Spread is how far a state that is not known may stray, and Error how far one that is known may be from the encoder's reading.
	Spread, Error float64
	// Length is the correlation length of both.
	Length float64
}

// broadStart suits any clip whose features are no finer than length.
func broadStart(length float64) Start { return Start{Spread: 2, Error: 0.01, Length: length} }

func (t Tuning) clone() Tuning {
	t.Params = maps.Clone(t.Params)
	return t
}

// Noise returns the process, length and observation in force, in the field's units.
func (t Tuning) Noise(given statfem.Noise) (process, length, observation float64) {
	or := func(fixed *float64, fitted float64) float64 {
		if fixed != nil {
			return *fixed
		}
		return fitted
	}
	size := math.Abs(t.Scale)
	return or(given.Process, t.Process*size), or(given.Length, t.Length), or(given.Observation, t.Observation*size)
}
