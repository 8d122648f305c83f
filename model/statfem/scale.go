package statfem

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
)

// Sense is roughly how a probe answers to the fields, at the parameters as given.
type Sense struct {
	// Direct says that it reads a field's value, and not only its derivatives.
	Direct bool
	// Field is the index of the one that it answers to most, and Level the uniform value that gives the reading, if it is Direct.
	Field int
	Level float64
	// Unit is how much the reading changes with a field of size one.
	Unit float64
}

// Sense judges a probe by one of its readings, at a time, for a field that changes at a pace in radians for each unit of time.
func (d *Domain) Sense(probe Probe, value, time, pace float64) Sense {
	plan, err := d.planProbes([]Probe{probe})
	variables, failed := d.Problem.Variables(nil)
	if cmp.Or(err, failed) != nil {
		return Sense{Unit: 1}
	}
	variables.SetTime(time)
	// read gives the reading of uniform fields, with its slope in one of the measures or, for -1, in their level.
	read := func(level float64, varied int) complex128 {
		at := make([]complex128, len(plan.readings))
		for k, r := range plan.readings {
			if r.quantity == Value {
				at[k] = complex(level, 0)
			}
			if k == varied || varied < 0 && r.quantity == Value {
				at[k] += 1i
			}
		}
		if plan.reads[0] != nil {
			at[0] = plan.reads[0].At(variables, probe.At, at...)
		}
		return at[0] * complex(cmp.Or(probe.Gain, 1), 0)
	}
	var sense Sense
	if sense.Direct = slices.ContainsFunc(plan.readings, func(r reading) bool { return r.quantity == Value }); sense.Direct {
		sense.Level = solve(func(level float64) complex128 { return read(level, -1) - complex(value, 0) })
	}
	wavenumber := math.Pi / d.Extent()
	for k, r := range plan.readings {
		size := map[Quantity]float64{
			Value: 1, Rate: pace, Acceleration: pace * pace, slopeX: wavenumber, slopeY: wavenumber,
			Strain: math.Pow(wavenumber, float64(d.Problem.Equation.Derivatives)),
		}[r.quantity]
		if r.quantity == Flux {
			flux := d.Problem.Flux(variables, r.field, r.at)
			size = math.Hypot(flux(r.field, fem.Shape{Value: 1}), flux(r.field, fem.Shape{Grad: fem.Vector{X: wavenumber}}))
		}
		if unit := size * math.Abs(imag(read(sense.Level, k))); unit > sense.Unit && !math.IsInf(unit, 0) {
			sense.Field, sense.Unit = r.field, unit
		}
	}
	sense.Unit = cmp.Or(sense.Unit, 1)
	return sense
}

// solve looks for a zero of a function that gives its slope as its imaginary part: among sizes of every order, and then by Newton's method.
func solve(f func(float64) complex128) (best float64) {
	least := math.Inf(1)
	try := func(x float64) {
		if miss := math.Abs(real(f(x))); miss < least {
			best, least = x, miss
		}
	}
	try(0)
	for order := -24; order <= 24; order++ {
		try(math.Pow(10, float64(order)/2))
		try(-math.Pow(10, float64(order)/2))
	}
	for range 8 {
		y := f(best)
		try(best - real(y)/imag(y))
	}
	return best
}
