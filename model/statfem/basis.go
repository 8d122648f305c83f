package statfem

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// basis maps between the nodal state y and the coordinates s: first each swing's
// value and rate, then the modes from smooth to rough, each followed by its rate if the equation is second order.
type basis struct {
	modes   *fem.Modes
	owners  []int        // the field of each mode
	vectors dense.Matrix // the modes, one a column
	expand  dense.Matrix // y = fixed + expand·s
	reduce  dense.Matrix // s = reduce·(y − fixed)
	fixed   []float64    // the held values as given, carried smoothly into the domain
	white   func() dense.Matrix
}

// bases keeps what is dear to find, for a Domain and its copies with room for cycles.
type bases struct {
	sync.Mutex
	modal    *basis // with only its modes filled in
	byCycles map[string]*basis
	motions  motions
}

// loadBasis finds the modes the first time they are needed: all of them on a small mesh, the leading ones on a large.
func (d *Domain) loadBasis(ctx context.Context) (*basis, error) {
	kept := d.bases
	kept.Lock()
	defer kept.Unlock()
	if kept.modal == nil {
		modal, err := d.findModes(ctx)
		if err != nil {
			return nil, err
		}
		kept.modal, kept.byCycles = modal, map[string]*basis{}
	}
	key := fmt.Sprint(d.cycles)
	if kept.byCycles[key] == nil {
		b := *kept.modal
		if err := b.assemble(d); err != nil {
			return nil, err
		}
		kept.byCycles[key] = &b
	}
	return kept.byCycles[key], nil
}

func (d *Domain) findModes(ctx context.Context) (*basis, error) {
	n, count := d.Problem.Size, d.states()/d.order
	if d.large() {
		count = d.rankLimit / d.order
	}
	b := &basis{}
	if d.Mesh == nil {
		b.modes = &fem.Modes{Wavenumber2: make([]float64, n), Vectors: dense.Identity(n).Data}
		for variable := range n {
			b.owners = append(b.owners, variable)
		}
	} else {
		var err error
		if b.modes, b.owners, err = d.fieldModes(ctx, count); err != nil {
			return nil, err
		}
	}
	b.vectors = dense.From(n, count, b.modes.Vectors)
	b.white = sync.OnceValue(func() dense.Matrix {
		modal := dense.New(count, count)
		dense.MulT(dense.Set, modal, b.vectors, sparseProduct(sparse.Repeat(d.Problem.Space.White(), len(d.Fields())), b.vectors))
		return modal
	})
	return b, nil
}

// fixedFor is fixed for these values of the held unknowns.
func (b *basis) fixedFor(d *Domain, held []float64) ([]float64, error) {
	if slices.EqualFunc(d.held, held, func(h heldUnknown, value float64) bool { return h.value == value }) {
		return b.fixed, nil
	}
	lifted, err := d.lift(1, func(i int, values []float64) { values[0] = held[i] })
	return append(lifted.Data, make([]float64, d.nodalSize()-lifted.Rows)...), err
}

func (b *basis) assemble(d *Domain) error {
	n, drivers := d.Problem.Size, len(d.Drivers)
	lifts, err := d.lift(1+drivers, func(i int, values []float64) {
		if h := d.held[i]; h.driver < 0 {
			values[0] = h.value
		} else {
			values[1+h.driver] = 1
		}
	})
	if err != nil {
		return err
	}
	first := 2 * d.swings()
	size := first + d.order*b.vectors.Cols
	b.fixed, b.expand, b.reduce = make([]float64, d.nodalSize()), dense.New(d.nodalSize(), size), dense.New(size, d.nodalSize())
	column(b.fixed[:n]).CopyFrom(lifts.Slice(0, n, 0, 1))
	weights := sparseProduct(d.mass(), b.vectors).Transposed()
	for part := range d.order {
		for i := range n {
			row := b.expand.Row(part*n + i)
			for k, v := range b.vectors.Row(i) {
				row[first+d.order*k+part] = v
			}
			for j, v := range lifts.Row(i)[1:] {
				row[2*j+part] = v
			}
		}
		for k := range weights.Rows {
			copy(b.reduce.Row(first + d.order*k + part)[part*n:], weights.Row(k))
		}
	}
	for i := 2 * drivers; i < first; i++ {
		b.expand.Set(d.order*n+i-drivers, i, 1)
		b.reduce.Set(i, d.order*n+i-drivers, 1)
	}
	// A driver is read where it stands, and its lift is taken out of what the modes see.
	overlap := dense.Product(weights, lifts)
	for j := range drivers {
		own := d.held[slices.IndexFunc(d.held, func(h heldUnknown) bool { return h.driver == j })]
		places := [2]int{own.index, d.order*n + j}
		b.expand.Set(places[1], 2*j+1, 1)
		for part, place := range places {
			b.reduce.Set(2*j+part, place, 1)
			for k := 0; part < d.order && k < overlap.Rows; k++ {
				b.reduce.Set(first+d.order*k+part, place, b.reduce.At(first+d.order*k+part, place)-overlap.At(k, 1+j))
			}
		}
	}
	// In second order, a cycle's rate is lifted into the field's as its driver's is.
	for c := 0; d.order == 2 && c < len(d.cycles); c++ {
		j, swing := d.cycles[c], d.swings()-len(d.cycles)+c
		b.expand.Slice(n, 2*n, 2*swing+1, 2*swing+2).CopyFrom(lifts.Slice(0, n, 1+j, 2+j))
		for k := range overlap.Rows {
			b.reduce.Set(first+2*k+1, 2*n+d.rateIndex(swing), -overlap.At(k, 1+j))
		}
	}
	return nil
}

// lift returns the smoothest fields, one a column, that take the values which set gives each held unknown.
func (d *Domain) lift(count int, set func(held int, values []float64)) (dense.Matrix, error) {
	fields := dense.New(d.Problem.Size, count)
	for i, held := range d.held {
		set(i, fields.Row(held.index))
	}
	if fields.Norm() == 0 {
		return fields, nil
	}
	derivatives := d.Problem.Equation.Derivatives
	energy := sparse.Repeat(d.Problem.Space.Roughness(derivatives), len(d.Fields()))
	for f, size := 0, d.fieldSize(); f < len(d.Fields()); f++ {
		if !slices.ContainsFunc(d.held, func(h heldUnknown) bool { return h.index/size == f }) { // nothing else would keep it at zero
			from, to := energy.Start[f*size], energy.Start[(f+1)*size]
			copy(energy.Values[from:to], d.mass().Values[from:to])
		}
	}
	if derivatives > 1 { // a beam that is held at one point can still turn about it
		kernel.Axpy(math.Pow(d.Extent(), -4), d.mass().Values, energy.Values)
	}
	for _, held := range d.held {
		_, row := energy.Row(held.index)
		clear(row)
		energy.Values[energy.Find(held.index, held.index)] = 1
	}
	lu := d.plan().NewLU()
	if err := lu.Factor(energy.Values); err != nil {
		return fields, err
	}
	lu.Solve(fields.Data, count)
	return fields, nil
}

// sparseProduct returns a·b.
func sparseProduct(a *sparse.Matrix, b dense.Matrix) dense.Matrix {
	product := dense.New(a.Rows, b.Cols)
	if b.Cols > 0 {
		a.Mul(product.Data, b.Packed().Data, b.Cols)
	}
	return product
}
