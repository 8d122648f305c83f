package infer

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// searchReach is how many times off a guess may be. It keeps every value and interval finite.
const searchReach = 1e9

// searchAxis gives a parameter a position free of units, on which a step of one is a large change.
type searchAxis struct {
	Parameter
	low, high float64 // the bounds, as positions
}

func (a searchAxis) position(value float64) float64 {
	if a.Log {
		return math.Log(value)
	}
	return math.Asinh(value / a.Scale)
}

func (a searchAxis) value(position float64) float64 {
	if position <= a.low {
		return a.Min
	}
	if position >= a.high {
		return a.Max
	}
	if a.Log {
		return math.Exp(position)
	}
	return a.Scale * math.Sinh(position)
}

// stretch is the derivative of value.
func (a searchAxis) stretch(position float64) float64 {
	if a.Log {
		return math.Exp(position)
	}
	return a.Scale * math.Cosh(position)
}

func (a searchAxis) clamp(position float64) float64 { return min(max(position, a.low), a.high) }

// guesses lists, in rising order, the positions that a scan tries.
func (a searchAxis) guesses() []float64 {
	reach, spacing := 3, math.Log(10)/2
	switch {
	case a.Noise:
		reach, spacing = 1, math.Log(5)
	case a.ManyPeaks:
		reach, spacing = 36, math.Log(12)/36
	}
	size := math.Abs(a.Start)
	if size == 0 {
		size, spacing = a.Scale, 2*spacing
	}
	var positions []float64
	add := func(value float64) {
		p := a.position(min(max(value, a.Min), a.Max))
		if len(positions) == 0 || p > positions[len(positions)-1] {
			positions = append(positions, p)
		}
	}
	for i := reach; i >= -reach && !a.Log; i-- {
		add(-size * math.Exp(float64(i)*spacing))
	}
	for i := -reach; i <= reach; i++ {
		add(size * math.Exp(float64(i)*spacing))
	}
	return positions
}

func positions(axes []searchAxis, values []float64) []float64 {
	at := make([]float64, len(axes))
	for j, a := range axes {
		at[j] = a.position(min(max(values[j], a.Min), a.Max))
	}
	return at
}

// newSearchAxes settles each parameter's scale and bounds. size gives the scale of one that is guessed as zero.
func newSearchAxes(parameters []Parameter, size func(start []float64, index int, p Parameter) float64) ([]searchAxis, error) {
	start := make([]float64, len(parameters))
	axes := make([]searchAxis, len(parameters))
	for i, u := range parameters {
		if u.Min == 0 && u.Max == 0 {
			u.Min, u.Max = math.Inf(-1), math.Inf(1)
		}
		if !(u.Min < u.Max) || math.IsNaN(u.Start) || math.IsInf(u.Start, 0) {
			return nil, fault.Invalid(u.Name, "cannot search from %g between %g and %g", u.Start, u.Min, u.Max)
		}
		u.Start = min(max(u.Start, u.Min), u.Max)
		u.Log = u.Log && u.Start > 0
		axes[i].Parameter, start[i] = u, u.Start
	}
	for i := range axes {
		a := &axes[i]
		if a.Scale == 0 {
			a.Scale = math.Abs(a.Start)
		}
		if a.Scale == 0 {
			a.Scale = size(start, i, a.Parameter)
		}
		a.Min, a.Max = max(a.Min, -searchReach*a.Scale), min(a.Max, searchReach*a.Scale)
		if a.Log {
			a.Min = max(a.Min, a.Scale/searchReach)
		}
		a.low, a.high = a.position(a.Min), a.position(a.Max)
	}
	return axes, nil
}

// noticeableSize finds how far a parameter guessed as zero must move to change
// the innovations by a fair part of their size. It stands in for the unit.
func noticeableSize(ctx context.Context, evaluate Evaluator, start []float64, index int, u Parameter) float64 {
	const wanted = 0.3
	room := u.Max
	if room == 0 {
		room = u.Min
	}
	base := newTrial(ctx, evaluate, start)
	if base.err != nil {
		return min(1, math.Abs(room))
	}
	values := append([]float64(nil), start...)
	small, large := -20.0, min(20, math.Log10(math.Abs(room))) // powers of ten
	noticed := false
	for large-small > 0.5 {
		middle := (small + large) / 2
		values[index] = math.Copysign(math.Pow(10, middle), room)
		if moved := newTrial(ctx, evaluate, values); moved.err != nil || moved.distance(base) > wanted {
			large, noticed = middle, true
		} else {
			small = middle
		}
	}
	if !noticed {
		return min(1, math.Abs(room))
	}
	return math.Pow(10, large)
}
