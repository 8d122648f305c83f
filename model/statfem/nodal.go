package statfem

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// nodal is the equation as one first-order system on the mesh, E y' = f(y) = b − 𝒜 y − N(y),
// with its boundaries imposed. y is the field, then its rate if the equation is
// second order, then z, the signals. Methods that take a matrix treat each column as one y.
type nodal struct {
	*pdes.Operators
	domain *Domain
	signals
}

// nodalSize is the length of y.
func (d *Domain) nodalSize() int { return d.order*d.Problem.Size + 2*d.swings() - len(d.Drivers) }

// split views the field, the part that the equation drives (the rate, or for first order the field again), and z.
func (d *Domain) split(y dense.Matrix) (field, top, z dense.Matrix) {
	n := d.Problem.Size
	return y.Slice(0, n, 0, y.Cols), y.Slice((d.order-1)*n, d.order*n, 0, y.Cols), y.Slice(d.order*n, y.Rows, 0, y.Cols)
}

func column(values []float64) dense.Matrix { return dense.From(len(values), 1, values) }

// linearForce overwrites dst with −𝒜 y, where stiffness stands in for A. scratch is as large as y.
func (n *nodal) linearForce(dst, y dense.Matrix, stiffness *sparse.Matrix, scratch []float64) {
	d := n.domain
	field, top, z := d.split(y)
	fieldForce, topForce, zForce := d.split(dst)
	stiffness.Mul(topForce.Data, field.Data, y.Cols)
	if d.order == 2 {
		scratch = scratch[:len(top.Data)]
		n.D.Mul(scratch, top.Data, y.Cols)
		kernel.Axpy(1, scratch, topForce.Data)
		fieldForce.CopyFrom(top)
	}
	topForce.Scale(-1)
	for _, held := range d.held {
		clear(topForce.Row(held.index))
	}
	n.feed.AddMul(topForce.Data, 1, z.Data, y.Cols)
	for j, w := range n.swings {
		rate := d.rateIndex(j)
		clear(zForce.Row(rate))
		kernel.Axpy(-w.fade, z.Row(rate), zForce.Row(rate))
		if j >= n.drivers {
			kernel.Axpy(-w.stiffness, z.Row(rate-1), zForce.Row(rate))
			copy(zForce.Row(rate-1), z.Row(rate))
		}
	}
}

// addLoad adds factor·load to the driven part of a force, except where a boundary holds it.
func (n *nodal) addLoad(force []float64, factor float64, load []float64, scratch []float64) {
	_, top, _ := n.domain.split(column(force))
	copy(scratch, load)
	for _, held := range n.domain.held {
		scratch[held.index] = 0
	}
	kernel.Axpy(factor, scratch[:len(load)], top.Data)
}

// affineForce overwrites dst with b − 𝒜 y.
func (n *nodal) affineForce(dst, y, scratch []float64) {
	n.linearForce(column(dst), column(y), n.A, scratch)
	n.addLoad(dst, 1, n.B, scratch)
}

// inertia overwrites dst with E y.
func (n *nodal) inertia(dst, y []float64) {
	d := n.domain
	copy(dst, y)
	_, top, z := d.split(column(y))
	_, out, _ := d.split(column(dst))
	n.M.Mul(out.Data, top.Data, 1)
	for _, held := range d.held {
		out.Data[held.index] = top.Data[held.index]
	}
	n.follow.AddMul(out.Data, -1, z.Data, 1)
}

// implicit solves with E + c𝒜. The rate and the signals are eliminated by hand,
// which leaves one definite matrix of the mesh's size that needs no pivoting.
type implicit struct {
	*nodal
	c         float64
	stiffness *sparse.Matrix
	lu        *sparse.LU
	values    []float64
}

func (n *nodal) newImplicit() *implicit {
	return &implicit{nodal: n, lu: n.domain.plan().NewLU(), values: slices.Clone(n.M.Values)}
}

// factor prepares to solve with E + c𝒜, where stiffness stands in for A.
func (s *implicit) factor(ctx context.Context, c float64, stiffness *sparse.Matrix) error {
	s.c, s.stiffness = c, stiffness
	copy(s.values, s.M.Values)
	if s.domain.order == 2 {
		kernel.Axpy(c, s.D.Values, s.values)
		c *= c
	}
	kernel.Axpy(c, stiffness.Values, s.values)
	for _, held := range s.domain.held {
		clear(s.values[s.M.Start[held.index]:s.M.Start[held.index+1]])
		s.values[s.M.Find(held.index, held.index)] = 1
	}
	return s.lu.FactorUntil(ctx, s.values)
}

// solve overwrites y with (E + c𝒜)⁻¹ y. scratch is as large as y.
func (s *implicit) solve(y dense.Matrix, scratch []float64) {
	d := s.domain
	field, top, z := d.split(y)
	for j, w := range s.swings {
		rate := d.rateIndex(j)
		if j >= s.drivers {
			kernel.Axpy(-s.c*w.stiffness, z.Row(rate-1), z.Row(rate))
		}
		z.Slice(rate, rate+1, 0, y.Cols).Scale(1 / (1 + s.c*(w.fade+s.c*w.stiffness)))
		if j >= s.drivers {
			kernel.Axpy(s.c, z.Row(rate), z.Row(rate-1))
		}
	}
	if d.order == 2 {
		pull := dense.From(field.Rows, y.Cols, scratch)
		s.stiffness.Mul(pull.Data, field.Data, y.Cols)
		for _, held := range d.held {
			clear(pull.Row(held.index))
		}
		top.AddScaled(-s.c, pull)
	}
	s.feed.AddMul(top.Data, s.c, z.Data, y.Cols)
	s.follow.AddMul(top.Data, 1, z.Data, y.Cols)
	s.lu.Solve(top.Data, y.Cols)
	if d.order == 2 {
		field.AddScaled(s.c, top)
	}
}
