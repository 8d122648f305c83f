package nn

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// State is everything that a network has learned. Its layout is the same on all processors.
type State struct {
	Weights []float32
	// Momentum and Variance are Adam's, and Steps counts its steps. A model that
	// will train no further needs none of them.
	Momentum, Variance []float32
	Steps              int
	PixelVariance      float64
}

// State copies the network's state.
func (n *Network) State() State {
	return State{slices.Clone(n.weights), slices.Clone(n.momentum), slices.Clone(n.variance), n.steps, n.pixelVariance}
}

// Restore takes on the state of a network of the same Spec, and abandons any step in progress.
func (n *Network) Restore(s State) error {
	switch {
	case len(s.Weights) != len(n.weights):
		return fault.Invalid("weights", "there are %d, but the network has %d", len(s.Weights), len(n.weights))
	case len(s.Momentum) != len(s.Variance) || (len(s.Momentum) != 0 && len(s.Momentum) != len(s.Weights)) || s.Steps < 0:
		return fault.Invalid("momentum", "the optimiser's state does not fit the weights")
	case !finite(s.Weights...) || !finite(s.Momentum...) || !finite(s.Variance...):
		return fault.Invalid("weights", "some are not finite")
	case !(s.PixelVariance > 0) || math.IsInf(s.PixelVariance, 0):
		return fault.Invalid("pixel_variance", "must be positive and finite, not %v", s.PixelVariance)
	}
	copy(n.weights, s.Weights)
	copy(n.momentum, s.Momentum)
	copy(n.variance, s.Variance)
	n.steps, n.pixelVariance, n.encoded = s.Steps, s.PixelVariance, nil
	if len(s.Momentum) == 0 {
		clear(n.momentum)
		clear(n.variance)
		n.steps = 0
	}
	n.dropGradient()
	n.prepare()
	return nil
}
