package statfem

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// basis maps between the nodal state y and the coordinates s: first each driver's
// value and rate, then the modes from smooth to rough, each followed by its rate if the equation is second order.
type basis struct {
	modes   *fem.Modes
	vectors dense.Matrix // the modes, one a column
	expand  dense.Matrix // y = fixed + expand·s
	reduce  dense.Matrix // s = reduce·(y − fixed)
	fixed   []float64    // the held values, carried smoothly into the domain
	white   func() dense.Matrix
}

// loadBasis finds the modes the first time they are needed: all of them on a small mesh, the leading ones on a large.
func (d *Domain) loadBasis(ctx context.Context) (*basis, error) {
	d.basisLock.Lock()
	defer d.basisLock.Unlock()
	if d.basis != nil {
		return d.basis, nil
	}
	n, count := d.Problem.Size, d.states()/d.order
	if d.large() {
		count = d.rankLimit / d.order
	}
	b := &basis{}
	if d.Mesh == nil {
		b.modes = &fem.Modes{Wavenumber2: make([]float64, n), Vectors: dense.Identity(n).Data}
	} else {
		held := make([]int, len(d.held))
		for i, h := range d.held {
			held[i] = h.index
		}
		var err error
		if b.modes, err = d.Problem.Space.Modes(ctx, held, d.Problem.Equation.Derivatives, count); err != nil {
			return nil, err
		}
	}
	b.vectors = dense.From(n, count, b.modes.Vectors)
	fixGauge(b.vectors, b.modes.Wavenumber2)
	b.white = sync.OnceValue(func() dense.Matrix {
		modal := dense.New(count, count)
		dense.MulT(dense.Set, modal, b.vectors, sparseProduct(d.Problem.Space.White(), b.vectors))
		return modal
	})
	if err := b.assemble(d); err != nil {
		return nil, err
	}
	d.basis = b
	return b, nil
}

func (b *basis) assemble(d *Domain) error {
	n, drivers := d.Problem.Size, len(d.Drivers)
	lifts, err := d.lift(1+drivers, func(h heldUnknown, values []float64) {
		if h.driver < 0 {
			values[0] = h.value
		} else {
			values[1+h.driver] = 1
		}
	})
	if err != nil {
		return err
	}
	size := 2*drivers + d.order*b.vectors.Cols
	b.fixed, b.expand, b.reduce = make([]float64, d.nodalSize()), dense.New(d.nodalSize(), size), dense.New(size, d.nodalSize())
	column(b.fixed[:n]).CopyFrom(lifts.Slice(0, n, 0, 1))
	weights := sparseProduct(d.mass(), b.vectors).Transposed()
	for part := range d.order {
		for i := range n {
			row := b.expand.Row(part*n + i)
			for k, v := range b.vectors.Row(i) {
				row[2*drivers+d.order*k+part] = v
			}
			for j, v := range lifts.Row(i)[1:] {
				row[2*j+part] = v
			}
		}
		for k := range weights.Rows {
			copy(b.reduce.Row(2*drivers + d.order*k + part)[part*n:], weights.Row(k))
		}
	}
	// A driver is read where it stands, and its lift is taken out of what the modes see.
	overlap := dense.Product(weights, lifts)
	for j := range drivers {
		first := d.held[slices.IndexFunc(d.held, func(h heldUnknown) bool { return h.driver == j })]
		places := [2]int{first.index, d.order*n + j}
		b.expand.Set(places[1], 2*j+1, 1)
		for part, place := range places {
			b.reduce.Set(2*j+part, place, 1)
			for k := 0; part < d.order && k < overlap.Rows; k++ {
				b.reduce.Set(2*drivers+d.order*k+part, place, b.reduce.At(2*drivers+d.order*k+part, place)-overlap.At(k, 1+j))
			}
		}
	}
	return nil
}

// lift returns the smoothest fields, one a column, that take the values which set gives each held unknown.
func (d *Domain) lift(count int, set func(h heldUnknown, values []float64)) (dense.Matrix, error) {
	fields := dense.New(d.Problem.Size, count)
	for _, held := range d.held {
		set(held, fields.Row(held.index))
	}
	if fields.Norm() == 0 {
		return fields, nil
	}
	derivatives := d.Problem.Equation.Derivatives
	energy := d.Problem.Space.Roughness(derivatives)
	energy = energy.With(slices.Clone(energy.Values))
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

// fixGauge settles what an eigensolver leaves open, the sign of each mode and the rotation
// among modes of one wavenumber, so that a stored state means the same field on every machine.
func fixGauge(vectors dense.Matrix, wavenumber2 []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	probes := dense.New(4, vectors.Rows)
	for i := range probes.Data {
		probes.Data[i] = float64(random.Uint64()>>40)/(1<<23) - 1
	}
	seen := dense.Product(probes, vectors)
	for first, end := 0, 0; first < vectors.Cols; first = end {
		for end = first + 1; end < min(vectors.Cols, first+probes.Rows) && wavenumber2[first] > 0 && wavenumber2[end] < (1+1e-9)*wavenumber2[first]; end++ {
		}
		turn := seen.Slice(0, end-first, first, end).Clone()
		for i := range turn.Rows {
			for j := range i {
				kernel.Axpy(-kernel.Dot(turn.Row(i), turn.Row(j)), turn.Row(j), turn.Row(i))
			}
			turn.Slice(i, i+1, 0, turn.Cols).Scale(1 / math.Sqrt(kernel.Dot(turn.Row(i), turn.Row(i))))
		}
		cluster := vectors.Slice(0, vectors.Rows, first, end)
		cluster.CopyFrom(dense.Product(cluster, turn.Transposed()))
	}
}

// sparseProduct returns a·b.
func sparseProduct(a *sparse.Matrix, b dense.Matrix) dense.Matrix {
	product := dense.New(a.Rows, b.Cols)
	if b.Cols > 0 {
		a.Mul(product.Data, b.Packed().Data, b.Cols)
	}
	return product
}
