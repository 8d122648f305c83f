package statfem

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// read is a probe's formula, whose further names are its measures.
type read struct {
	pdes.Expression
	measures []measure
	// steady means that it is affine in the measures, with factors that never change.
	steady bool
}

// measures lists what a formula may read at a sensor: c, rate_c, flux_c, c_x and so on for each field c. The first field's quantities also go by their bare names.
func (d *Domain) measures() map[string]measure {
	named := map[string]measure{}
	for field, name := range d.Problem.Equation.FieldNames() {
		for _, quantity := range pdes.Quantities {
			if named[quantity+"_"+name] = (measure{field, Quantity(quantity)}); field == 0 {
				named[quantity] = measure{field, Quantity(quantity)}
			}
		}
		named[name+"_x"], named[name+"_y"] = measure{field, slopeX}, measure{field, slopeY}
	}
	named["u"] = measure{0, Value}
	for field, name := range d.Problem.Equation.FieldNames() {
		named[name] = measure{field, Value}
	}
	return named
}

func (d *Domain) parseRead(text string) (*read, error) {
	names, err := formula.Names(text)
	if err != nil {
		return nil, err
	}
	r, known, used := &read{}, d.measures(), []string{}
	for _, name := range names {
		m, isMeasure := known[name]
		if !isMeasure {
			continue
		}
		if _, given := d.Physics.Params[name]; given || slices.ContainsFunc(d.Experiment.Inputs, func(in Input) bool { return in.Name == name }) {
			return nil, fault.Invalid("", "%s is both what the sensor reads and a parameter or input: rename that", name)
		} else if err := d.checkMeasure(m); err != nil {
			return nil, err
		}
		r.measures, used = append(r.measures, m), append(used, name)
	}
	if r.Expression, err = d.Problem.Expression(text, used...); err != nil {
		return nil, fault.Invalid("", "%v; a sensor may also read %s, rate, acceleration, strain and flux", err, d.Problem.Equation.FieldNames())
	}
	if len(used) == 0 {
		return nil, fault.Invalid("", "the formula reads nothing of the field: use %s, rate, acceleration, strain or flux", d.Problem.Equation.FieldNames()[0])
	}
	r.steady = r.Steady(used...)
	return r, nil
}

// checkRead refuses a formula that is not finite at one of the times, whatever the field.
func (d *Domain) checkRead(text string, times []float64) error {
	r, err := d.parseRead(text)
	if err != nil {
		return err
	}
	variables, err := d.Problem.Variables(nil)
	if err != nil {
		return err
	}
	var point fem.Point
	if d.Mesh != nil {
		point = d.Mesh.Vertices[len(d.Mesh.Vertices)/2]
	}
	for _, time := range times {
		variables.SetTime(time)
		finite := func(level complex128) bool {
			value := real(r.At(variables, point, slices.Repeat([]complex128{level}, len(r.measures))...))
			return !math.IsNaN(value - value)
		}
		if !slices.ContainsFunc([]complex128{0.3, -0.3, 1e9, -1e9}, finite) {
			return fault.Invalid("", "the formula is not finite at t = %g", time)
		} else if !r.Timed() {
			break
		}
	}
	return nil
}

// gauges is how some probes read a System.
type gauges struct {
	*System
	probePlan
	probes         []Probe
	variables      pdes.Variables
	weights, paces *sparse.Matrix
	fluxChanges    bool

	// plain gives the readings without what the paces add.
	plain kalman.Readout
}

// newGauges leaves out the System. Where the probes areSums, the weights include their gains.
func (d *Domain) newGauges(probes []Probe, numbers map[string]float64) (g *gauges, err error) {
	g = &gauges{probes: slices.Clone(probes)}
	if g.probePlan, err = d.planProbes(probes); err != nil {
		return nil, err
	}
	if g.variables, err = d.Problem.Variables(numbers); err != nil {
		return nil, err
	}
	if g.weights, g.paces, err = d.stencils(g.readings, g.variables); err != nil {
		return nil, err
	}
	g.fluxChanges = d.Problem.Timing == pdes.Changing && slices.ContainsFunc(g.readings, func(r reading) bool { return r.quantity == Flux })
	if g.areSums() {
		for i, probe := range probes {
			_, values := g.weights.Row(i)
			column(values).Scale(cmp.Or(probe.Gain, 1))
		}
	}
	return g, nil
}

// areSums reports whether each probe is a fixed sum of the nodal state.
func (g *gauges) areSums() bool {
	return len(g.paces.Values) == 0 && !g.fluxChanges && !slices.ContainsFunc(g.reads, func(r *read) bool { return r != nil })
}

func (g *gauges) readout() (kalman.Readout, error) {
	g.plain = g.readoutOf(g.weights)
	paced, turns, timed := len(g.paces.Values) > 0, g.fluxChanges, false
	for _, r := range g.reads {
		turns, timed = turns || r != nil && !r.steady, timed || r != nil && r.Timed()
	}
	turns = turns || paced && !g.Linear()
	readout, err := g.linearised(g.Mean(nil, nil), dense.Matrix{})
	if err != nil || !turns && !timed && !g.hasNodes() && (!paced || !g.Domain.Timed()) {
		return readout, err
	}
	fixed := readout.C
	if turns {
		fixed = dense.Matrix{}
	}
	readout.Near = func(mean []float64) kalman.Readout {
		near, err := g.linearised(mean, fixed)
		if err != nil { // the filter reports what is not finite
			return kalman.Readout{C: readout.C, Shift: slices.Repeat([]float64{math.NaN()}, len(g.probes))}
		}
		if near.Turns = turns; turns { // the caller may have given the offsets other weights
			rows, offsets := len(g.probes), len(g.Setting.Offsets)
			near.C.Slice(0, rows, 0, offsets).CopyFrom(readout.C.Slice(0, rows, 0, offsets))
		}
		return near
	}
	readout.Turns = turns
	return readout, nil
}

// linearised returns the affine readout that agrees with the probes at a mean. c is its C, if that is known.
func (g *gauges) linearised(mean []float64, c dense.Matrix) (kalman.Readout, error) {
	variables, plain := g.variables.Clone(), g.plain
	if _, _, clock := g.parts(mean); len(clock) > 0 {
		variables.SetTime(clock[0])
	}
	if g.fluxChanges {
		weights, _, err := g.Domain.stencils(g.readings, variables)
		if err != nil {
			return kalman.Readout{}, err
		}
		plain = g.readoutOf(weights)
	}
	values, slopes := make([]float64, len(g.readings)), plain.C
	plain.Mean(values, mean)
	if len(g.paces.Values) > 0 {
		if slopes = (dense.Matrix{}); c.Rows == 0 {
			slopes = plain.C.Clone()
		}
		if err := g.addPaces(values, slopes, mean); err != nil {
			return kalman.Readout{}, err
		}
	}
	readout := kalman.Readout{C: c, Shift: make([]float64, len(g.probes))}
	if c.Rows == 0 {
		readout.C = dense.New(len(g.probes), g.coordinates)
	}
	var at []complex128
	for i, probe := range g.probes {
		first, r, gain := g.first[i], g.reads[i], cmp.Or(probe.Gain, 1)
		if r == nil {
			if readout.Shift[i] = gain * values[first]; c.Rows == 0 {
				kernel.Axpy(gain, slopes.Row(first), readout.C.Row(i))
			}
			continue
		}
		at = at[:0]
		for _, v := range values[first:][:len(r.measures)] {
			at = append(at, complex(v, 0))
		}
		readout.Shift[i] = gain * real(r.At(variables, probe.At, at...))
		for k := 0; c.Rows == 0 && k < len(at); k++ {
			at[k] += 1i
			if slope := imag(r.At(variables, probe.At, at...)); !math.IsNaN(slope - slope) { // as a root's is not at zero
				kernel.Axpy(gain*slope, slopes.Row(first+k), readout.C.Row(i))
			}
			at[k] -= 1i
		}
	}
	offsets := len(g.Setting.Offsets)
	for i := range readout.Shift {
		readout.Shift[i] -= kernel.Dot(readout.C.Row(i)[offsets:], mean[offsets:g.coordinates])
	}
	return readout, nil
}

// addPaces adds what the nodal state's rate of change gives to the readings' values and, if it has rows, to their slopes.
func (g *gauges) addPaces(values []float64, slopes dense.Matrix, mean []float64) error {
	w, ctx := g.steppers.Get().(*stepper), context.Background() // the filter looks at its own between rows
	defer g.steppers.Put(w)
	_, _, clock := g.parts(mean)
	g.Nodal(w.at, mean)
	if w.timed != nil {
		if err := w.setTime(ctx, clock[0]); err != nil {
			return err
		}
	}
	w.force(w.correction, w.at, slopes.Rows > 0)
	if w.timed != nil && clock[1] > 0 {
		if err := w.paceHeld(w.correction, clock[0], clock[1]/1024); err != nil {
			return err
		}
	}
	if err := w.solveMass(ctx, column(w.correction), w.scratch); err != nil {
		return err
	}
	g.paces.AddMul(values, 1, w.correction, 1)
	if slopes.Rows == 0 || g.coordinates == 0 {
		return nil
	}
	expand := g.expand().Packed()
	moved, scratch := dense.New(expand.Rows, expand.Cols), make([]float64, len(expand.Data))
	w.nodal.linearForce(moved, expand, w.jacobian, scratch)
	err := w.solveMass(ctx, moved, scratch)
	g.addWeighted(slopes, g.paces, moved)
	return err
}

// paceHeld overwrites the held rows of a force with the highest time derivative of the boundaries' values, by differences just before a time.
func (w *stepper) paceHeld(force []float64, time, step float64) error {
	d, values := w.Domain, &w.timed.held
	for i := range values {
		if err := w.timed.course.HeldAt(values[i], time-(float64(i)+0x1p-10)*step); err != nil {
			return err
		}
	}
	_, top, _ := d.split(column(force))
	for i, held := range d.Problem.Held {
		if held.Timed && d.order == 1 {
			top.Data[held.Unknown] = (3*values[0][i] - 4*values[1][i] + values[2][i]) / (2 * step)
		} else if held.Timed {
			top.Data[held.Unknown] = (values[0][i] - 2*values[1][i] + values[2][i]) / (step * step)
		}
	}
	return nil
}
