package pdes

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Course is a problem through time, at one set of parameters. Unless its Timing is Changing, its operators
// at any time are Base, with Loads·a added to B and Held·a to the held values, for some amplitudes a.
// It is for one goroutine at a time.
type Course struct {
	// Base is the operators at the start if the Timing is Changing.
	Base        *Operators
	Loads, Held *sparse.Matrix

	problem   *Problem
	variables []float64
	spans     []formula.Span
}

// Course assembles the problem with numbers in place of the given values of those parameters.
func (p *Problem) Course(ctx context.Context, numbers map[string]float64) (*Course, error) {
	variables, err := p.coefficients.inputs(numbers)
	if err != nil {
		return nil, err
	}
	c := &Course{problem: p, variables: variables}
	if c.Base, err = p.assemble(ctx, variables, everything); err != nil {
		return nil, err
	}
	switch p.Timing {
	case Scaled:
		return c, c.separateParts(ctx)
	case Moving: // every entry is an amplitude
		loads, held := sparse.NewBuilder(p.Size, p.Size+len(p.Held)), sparse.NewBuilder(len(p.Held), p.Size+len(p.Held))
		for i := range p.Size {
			loads.Add(i, i, 1)
		}
		for i, h := range p.Held {
			if h.Timed {
				held.Add(i, p.Size+i, 1)
				c.Base.Held[i] = 0
			}
		}
		clear(c.Base.B)
		c.Loads, c.Held = loads.Build(), held.Build()
	default:
		c.Loads, c.Held = sparse.NewBuilder(p.Size, 0).Build(), sparse.NewBuilder(len(p.Held), 0).Build()
	}
	return c, nil
}

// separateParts makes an amplitude of each part.
func (c *Course) separateParts(ctx context.Context) error {
	const large = 0x1p60 // so that a part's share is not lost in the rounding of the rest
	p := c.problem
	parts := c.variables[p.coefficients.firstPart():]
	clear(parts)
	rest, err := p.assemble(ctx, c.variables, scrutiny{})
	if err != nil {
		return err
	}
	c.Base.B, c.Base.Held = rest.B, rest.Held
	loads, held := sparse.NewBuilder(p.Size, len(parts)), sparse.NewBuilder(len(p.Held), len(parts))
	for j := range parts {
		parts[j] = large
		with, err := p.assemble(ctx, c.variables, scrutiny{})
		if parts[j] = 0; err != nil {
			return err
		}
		add := func(to *sparse.Builder, with, without []float64) {
			for i, v := range with {
				if v != without[i] {
					to.Add(i, j, (v-without[i])/large)
				}
			}
		}
		add(loads, with.B, rest.B)
		add(held, with.Held, rest.Held)
	}
	c.Loads, c.Held = loads.Build(), held.Build()
	return nil
}

// Clone returns a copy for another goroutine.
func (c *Course) Clone() *Course {
	return &Course{Base: c.Base, Loads: c.Loads, Held: c.Held, problem: c.problem, variables: slices.Clone(c.variables)}
}

// Amplitudes overwrites dst with those at a time. There is one for each column of Loads.
func (c *Course) Amplitudes(ctx context.Context, dst []float64, time float64) error {
	if err := c.setTime(time); err != nil {
		return err
	}
	if c.problem.Timing != Moving {
		copy(dst, c.variables[c.problem.coefficients.firstPart():])
		return nil
	}
	o, err := c.problem.assemble(ctx, c.variables, scrutiny{bounds: true})
	if err == nil {
		copy(dst[copy(dst, o.B):], o.Held)
	}
	return err
}

// Operators assembles the problem at a time.
func (c *Course) Operators(ctx context.Context, time float64) (*Operators, error) {
	if err := c.setTime(time); err != nil {
		return nil, err
	}
	return c.problem.assemble(ctx, c.variables, everything)
}

// HeldAt overwrites dst with the value of each held unknown at a time.
func (c *Course) HeldAt(dst []float64, time float64) error {
	err := c.setTime(time)
	c.problem.heldValues(dst, c.variables)
	return err
}

func (c *Course) setTime(time float64) error {
	s := &c.problem.coefficients.scope
	s.setTime(c.variables, time)
	if allFinite(c.variables[s.firstPart():]) {
		return nil
	}
	// A part may lie in a branch that is not taken, as log(t) does in "x < t ? log(t) : 0".
	if err := c.problem.checkValues(c.variables); err != nil || c.problem.Timing != Scaled {
		return err
	}
	return fault.Invalid(s.parts[slices.IndexFunc(c.variables[s.firstPart():], func(v float64) bool { return !finite(v) })].field, "the formula is not finite at t = %g", time)
}

// CheckTimes refuses formulas that are not finite at any of these times, or out of bounds at some of them:
// at all where that is cheap, and otherwise at as many as a moment allows.
func (p *Problem) CheckTimes(times []float64) error {
	if p.Timing == Steady {
		return nil
	}
	variables, err := p.coefficients.inputs(nil)
	c, points := &Course{problem: p, variables: variables}, 1+4*len(p.sides)
	if p.Space != nil && (p.coefficients.varies || p.Space.Mesh.Dim == 2) {
		points += 3 * p.Space.Mesh.Cells()
	}
	const mostPoints = 2_000_000
	stride := 1 + len(times)*points/mostPoints
	for i := 0; err == nil && i < len(times); i++ {
		if err = c.setTime(times[i]); err == nil && (i+1)%stride == 0 {
			err = p.checkValues(variables)
		}
	}
	return err
}
