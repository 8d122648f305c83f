package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// EquationFixesScale reports whether only one scale of the field might fit the equation: one that is nonlinear, or has sources or two boundary values.
func (p *Problem) EquationFixesScale() bool {
	if !p.Domain.Linear() || len(p.heldValues()) > 1 || p.Domain.Problem.Timing != pdes.Steady {
		return true
	}
	operators, err := p.Domain.Problem.Assemble(nil)
	return err == nil && floats.Norm(operators.B, 1) > 0
}

// FeelsOffset reports whether a linear equation, with these parameters, tells a field from the same plus a constant.
func (p *Problem) FeelsOffset(params map[string]float64) bool {
	operators, err := p.Domain.Problem.Assemble(params)
	if err != nil || len(p.Domain.Problem.Held) > 0 {
		return true
	}
	const rounding = 1e-9
	pull := make([]float64, operators.A.Rows)
	operators.A.Mul(pull, slices.Repeat([]float64{1}, operators.A.Cols), 1)
	return floats.Norm(pull, 1) > rounding*floats.Norm(operators.A.Values, 1)
}

// heldValues lists the different values at which boundaries hold the field, in order.
func (p *Problem) heldValues() (values []float64) {
	for _, held := range p.Domain.Problem.Held {
		if held.Sensor == "" {
			values = append(values, held.Value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// scaleKnobs are the field's offset and, where the equation could fix it, its scale. Known first states fix both.
func (p *Problem) scaleKnobs(from Tuning) []knob {
	if p.Starts != nil {
		return nil
	}
	// The prior keeps the offset in place where the equation is blind to it.
	knobs := []knob{{infer.Parameter{Name: "the offset", Scale: 1, Noise: true, PriorSD: 30}, func(t *Tuning, v float64) {
		t.Offset = from.Offset + v*math.Abs(from.Scale)
	}}}
	if !p.EquationFixesScale() {
		return knobs
	}
	return append(knobs, knob{infer.Parameter{Name: "the scale", Start: 1, Log: true}, func(t *Tuning, v float64) { t.Scale = from.Scale * v }})
}

// Levelled returns the tuning with the offset, and if there are two the scale, that the boundaries' values suggest.
func (p *Problem) Levelled(t Tuning) Tuning {
	if held := p.heldValues(); len(held) > 0 {
		if t.Offset = stat.Mean(held, nil); len(held) > 1 {
			t.Scale = (held[len(held)-1] - held[0]) / 2
		}
	}
	return t
}

// guessScales returns the tunings from which to seek the scale and offset: one for each sign, if that matters.
func (p *Problem) guessScales(t Tuning) []Tuning {
	if p.Starts != nil {
		return []Tuning{t}
	}
	if t = p.Levelled(t); !p.EquationFixesScale() {
		return []Tuning{t}
	}
	flipped := t
	flipped.Scale = -t.Scale
	return []Tuning{t, flipped}
}

// Regauged sets the scale and offset by regression of some readings on the values that the field is known to have had.
// It reports false, and changes nothing, if they correlate by less than least.
func (t Tuning) Regauged(known, read []float64, least float64) (Tuning, bool) {
	var x, y []float64
	for i, v := range read {
		if !math.IsNaN(v + known[i]) {
			x, y = append(x, known[i]), append(y, v)
		}
	}
	if len(x) < 3 || !(math.Abs(stat.Correlation(x, y, nil)) > least) {
		return t, false
	}
	level, gain := stat.LinearRegression(x, y, nil, false)
	t.Scale, t.Offset = 1/gain, -level/gain
	return t, true
}
