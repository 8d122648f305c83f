package infer

import "math"

// Axis is a parameter's line of positions, as Maximise searches it, for an optimiser of another kind.
type Axis struct {
	Parameter
	// Low and High are the bounds, as positions.
	Low, High float64
}

// NewAxes settles each parameter's scale and bounds. size gives the scale of one that is guessed as zero.
func NewAxes(parameters []Parameter, size func(start []float64, index int, p Parameter) float64) ([]Axis, error) {
	settled, err := newSearchAxes(parameters, size)
	axes := make([]Axis, len(settled))
	for j, a := range settled {
		axes[j] = Axis{a.Parameter, a.low, a.high}
	}
	return axes, err
}

func (a Axis) search() searchAxis { return searchAxis{a.Parameter, a.Low, a.High} }

// Position is where a value lies.
func (a Axis) Position(value float64) float64 { return a.search().position(value) }

// Value is that at a position, or at the bound which the position is beyond.
func (a Axis) Value(position float64) float64 { return a.search().value(position) }

// Stretch is the derivative of Value.
func (a Axis) Stretch(position float64) float64 { return a.search().stretch(position) }

// Within reports whether a value is short of the furthest that a search goes, which stands for an open end.
func (a Axis) Within(value float64) bool { return math.Abs(value) < searchReach*a.Scale }

// Guesses lists, in rising order, the positions that a scan tries.
func (a Axis) Guesses() []float64 { return a.search().guesses() }
