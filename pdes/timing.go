package pdes

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
)

// Timing says how much of a problem changes with time. Each kind includes those before it.
type Timing int

// The kinds of Timing.
const (
	Steady Timing = iota
	// Scaled is a load and held values that are fixed shapes, each times a number that changes.
	Scaled
	// Moving is a load or held values that change their shape.
	Moving
	// Changing is matrices, or a nonlinear term, that change.
	Changing
)

func (p *Problem) findTiming() Timing {
	c := p.coefficients
	if len(c.parts) == 0 {
		return Steady
	}
	parts, timing := c.partNames(), Scaled
	for _, s := range p.sides {
		if s.amounts[transferAmount].Uses(parts...) {
			return Changing
		}
		for _, f := range s.amounts {
			if !f.Affine(parts...) {
				timing = Moving
			}
		}
	}
	if c.custom != nil {
		return max(timing, c.custom.timing(c.fields, parts))
	}
	timed := make([]bool, len(c.sources))
	for i, source := range c.sources {
		if timed[i] = source.Uses(parts...); !source.Affine(parts...) {
			timing = Moving
		}
	}
	return max(timing, p.Equation.timing(timed))
}

func (p *parsedFields) timing(fields, parts []string) Timing {
	timing := Scaled
	for _, field := range p.fields {
		for slot, f := range field.formulas {
			if f.Uses(parts...) && (slot < reactionSlot || field.nonlinear[slot] || f.Couples(fields, parts)) {
				return Changing
			} else if !f.Affine(parts...) {
				timing = Moving
			}
		}
	}
	return timing
}

// timing finds out by trial what becomes of the form when some of the parameters change.
func (e *Equation) timing(changes []bool) Timing {
	var laws, loads [3][]float64
	for trial := range laws {
		v := Values{params: e.Params}
		for i, p := range e.Params {
			// No value is zero or equal to another, so that no term hides or cancels.
			step := min(math.Abs(cmp.Or(p.Example, 1)), (p.Max-p.Min)/2) / float64(7+i)
			if p.Example+3*step > p.Max {
				step = -step
			}
			if v.numbers = append(v.numbers, p.Example+step); changes[i] {
				v.numbers[i] += float64(trial) * step
			}
		}
		laws[trial], loads[trial] = e.sample(v)
	}
	if !slices.Equal(laws[0], laws[1]) || !slices.Equal(laws[0], laws[2]) {
		return Changing
	}
	for i, middle := range loads[1] {
		if !(math.Abs(loads[0][i]+loads[2][i]-2*middle) <= 1e-12*math.Abs(middle)) {
			return Moving
		}
	}
	return Scaled
}

// sample evaluates every integrand for arguments that are in no way special.
func (e *Equation) sample(p Values) (law, load []float64) {
	if e.Meshless() {
		system := e.Lumped(p)
		law = slices.Concat(slices.Concat(system.Damping...), slices.Concat(system.Stiffness...))
		if system.Force != nil {
			u, force := make([]complex128, len(e.Variables)), make([]complex128, len(e.Variables))
			for i := range u {
				u[i] = complex(0.4+0.07*float64(i), 0)
			}
			system.Force(u, force)
			for _, f := range force {
				law = append(law, real(f))
			}
		}
		return law, append(slices.Clone(system.Load), make([]float64, len(e.Variables)-len(system.Load))...)
	}
	u, v := fem.Shape{Value: 0.43, Grad: fem.Vector{X: 0.71, Y: 0.29}, XX: 0.57}, fem.Shape{Value: 0.83, Grad: fem.Vector{X: 0.31, Y: 0.67}, XX: 0.19}
	all := e.forms(p)
	at, factors := make([]fem.Jet, len(e.FieldNames())), make([]fem.Jet, len(e.FieldNames()))
	for i := range at {
		at[i] = fem.Jet{Value: complex(0.4+0.07*float64(i), 0), X: 0.71, Y: 0.29}
	}
	if all.nonlinear != nil {
		all.nonlinear(at, factors)
	} else if term := all.blocks[0].Nonlinear; term != nil {
		factors[0].Value, factors[0].X, factors[0].Y = term(at[0].Value, at[0].X, at[0].Y)
	}
	for _, f := range factors {
		law = append(law, real(f.Value), real(f.X), real(f.Y))
	}
	for _, form := range all.blocks {
		for _, bilinear := range []fem.Bilinear{form.Mass, form.Damping, form.Stiffness, form.Forcing} {
			if bilinear != nil {
				law = append(law, bilinear(u, v))
			}
		}
		for _, edge := range []EdgeForm{form.Edge, form.Open} {
			if edge != nil {
				law = append(law, edge(u, v, fem.Vector{X: 0.6, Y: 0.8}), edge(u, v, fem.Vector{X: -0.6, Y: -0.8}))
			}
		}
		if load = append(load, 0); form.Load != nil {
			load[len(load)-1] = form.Load(v)
		}
	}
	return law, load
}
