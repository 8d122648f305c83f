package statfem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
)

const (
	newtonIterations = 12
	newtonTolerance  = 1e-7 // on the last correction, after which the error is about its square
	factorsKept      = 4    // step sizes whose factors a linear equation keeps
	shortestSubstep  = 1.0 / (1 << 24)
	mostSubsteps     = 100_000
)

var errNewton = errors.New("the Newton solve did not converge")

// stepper moves the nodal state by the one-leg θ scheme, E d = h f(y + θ d), which at
// θ = ½ is Crank-Nicolson on a linear equation and keeps the energy of a nonlinear one.
// It is the scratch space of one call to Step.
type stepper struct {
	*System
	nodal   *nodal // the System's, unless it changes with time
	timed   *timed
	drive   *drive
	mass    *implicit
	theta   float64
	scratch []float64

	solvers  []*implicit // the latest first
	jacobian *sparse.Matrix
	// constant is the field 1, weighted by the mass and scaled to unit size.
	constant []float64
	// stiffest is the largest entry of A.
	stiffest float64

	change, firstChange, at, correction, pushed, term []float64
	tangent                                           *tangent
}

func newStepper(s *System) *stepper {
	d := s.Domain
	vector := func() []float64 { return make([]float64, d.nodalSize()) }
	w := &stepper{System: s, nodal: s.nodal, theta: d.Physics.Scheme.implicitness(), scratch: make([]float64, max(d.nodalSize(), s.coordinates))}
	if d.Problem.Timing != pdes.Steady {
		if w.startTiming(); !s.onNodes {
			w.drive = s.newDrive()
		}
	}
	w.change, w.firstChange, w.at, w.correction, w.pushed = vector(), vector(), vector(), vector(), vector()
	w.term, w.constant, w.jacobian = make([]float64, d.Problem.Size), make([]float64, d.Problem.Size), s.nodal.A
	w.stiffest = floats.Norm(s.nodal.A.Values, math.Inf(1))
	if !d.Linear() {
		w.jacobian = s.nodal.A.Zeros()
	}
	if d.Mesh != nil && s.onNodes {
		one := slices.Repeat(d.Problem.Space.Project(func(fem.Point) float64 { return 1 }), len(d.Fields()))
		d.mass().Mul(w.constant, one, 1)
		column(w.constant).Scale(1 / math.Sqrt(kernel.Dot(one, w.constant)))
	}
	return w
}

// cross moves y from one time to another, and calls after, if not nil, with the length of each substep taken.
func (w *stepper) cross(ctx context.Context, y []float64, from, to float64, after func(h float64)) error {
	if w.timed != nil {
		return w.advanceInPieces(ctx, y, from, to, after)
	}
	gap := roundGap(to - from)
	if w.Linear() && w.atRest(y, gap) {
		return nil
	}
	return w.advance(ctx, y, gap, w.Domain.Physics.Substeps, after)
}

// advance moves y across a gap in count substeps, or if that is zero in as many as it needs.
func (w *stepper) advance(ctx context.Context, y []float64, gap float64, count int, after func(h float64)) error {
	commit := func(h float64) {
		kernel.Axpy(1, w.change, y)
		if after != nil {
			after(h)
		}
	}
	if count == 0 {
		return w.advanceAdaptively(ctx, y, gap, commit)
	}
	for range count {
		if err := cmp.Or(ctx.Err(), w.attempt(ctx, y, gap/float64(count), newtonIterations)); err != nil {
			return fmt.Errorf("%w in steps of %.3g; leave substeps out to have them chosen", err, gap/float64(count))
		}
		commit(gap / float64(count))
	}
	return nil
}

// attempt solves for the change in y over a step h, and leaves that step's matrix factored.
func (w *stepper) attempt(ctx context.Context, y []float64, h float64, iterations int) error {
	if w.timed != nil {
		if err := w.prepare(ctx, y, h); err != nil {
			return err
		}
	}
	clear(w.change)
	for iteration := range iterations {
		copy(w.at, y)
		kernel.Axpy(w.theta, w.change, w.at)
		w.force(w.correction, w.at, true)
		column(w.correction).Scale(h)
		if w.timed != nil {
			w.pullHeld(w.correction, y, h)
		}
		if iteration > 0 {
			w.nodal.inertia(w.pushed, w.change)
			kernel.Axpy(-1, w.pushed, w.correction)
		}
		if err := w.factor(ctx, w.theta*h); err != nil {
			return fmt.Errorf("an implicit step failed: %w", err)
		}
		w.solvers[0].solve(column(w.correction), w.scratch)
		kernel.Axpy(1, w.correction, w.change)
		if iteration == 0 {
			copy(w.firstChange, w.change)
		}
		if w.nodal.Nonlinear == nil || w.theta == 0 {
			return nil
		}
		if size := w.norm(w.correction, h); size <= newtonTolerance*w.scale(y) {
			return nil
		} else if math.IsNaN(size) {
			break
		}
	}
	return errNewton
}

// force overwrites dst with f(y) and, if it is to differentiate, the jacobian with that of A y + N(y).
func (w *stepper) force(dst, y []float64, differentiate bool) {
	w.nodal.affineForce(dst, y, w.scratch)
	if w.Linear() {
		return
	}
	var jacobian []float64
	if differentiate {
		jacobian = w.jacobian.Values
	}
	if clear(jacobian); w.nodal.Nonlinear != nil {
		w.nodal.Nonlinear.Eval(y[:len(w.term)], w.term, jacobian)
		w.nodal.addLoad(dst, -1, w.term, w.scratch)
	}
	kernel.Axpy(1, w.nodal.A.Values[:len(jacobian)], jacobian)
}

// solveMass overwrites y with E⁻¹ y.
func (w *stepper) solveMass(ctx context.Context, y dense.Matrix, scratch []float64) error {
	if w.mass == nil || w.Domain.Problem.Timing == pdes.Changing {
		mass := w.nodal.newImplicit()
		if err := mass.factor(ctx, 0, w.nodal.A); err != nil {
			return err
		}
		w.mass = mass
	}
	w.mass.solve(y, scratch)
	return nil
}

// factor puts the solver for E + c𝒜 first in line.
func (w *stepper) factor(ctx context.Context, c float64) error {
	kept := 1
	if w.Linear() {
		kept = factorsKept
	}
	found := slices.IndexFunc(w.solvers, func(s *implicit) bool { return w.Linear() && s.c == c })
	if found < 0 {
		if len(w.solvers) < kept {
			w.solvers = append(w.solvers, w.nodal.newImplicit())
		}
		found = len(w.solvers) - 1
		if err := w.solvers[found].factor(ctx, c, w.jacobian); err != nil {
			w.solvers = w.solvers[:found]
			return err
		}
	}
	solver := w.solvers[found]
	copy(w.solvers[1:], w.solvers[:found])
	w.solvers[0] = solver
	return nil
}

// norm is the root-mean-square size of a change in the field, with that in its rate acting for a time h.
func (w *stepper) norm(change []float64, h float64) float64 {
	square := w.square(change[:len(w.term)])
	if w.Domain.order == 2 {
		square += h * h * w.square(change[len(w.term):2*len(w.term)])
	}
	return math.Sqrt(square)
}

// scale is the size of the field's variation, before or after the attempt.
// A constant counts for little, so that kelvin is as accurate as Celsius.
func (w *stepper) scale(y []float64) float64 {
	variation := func(field []float64) float64 {
		return w.square(field) - (1-1e-4)*math.Pow(kernel.Dot(w.constant, field), 2)
	}
	end := w.at[:len(w.term)]
	copy(end, y)
	kernel.Axpy(1, w.change[:len(end)], end)
	size := math.Sqrt(max(variation(y[:len(end)]), variation(end)))
	if w.timed != nil {
		return max(size, w.timed.least)
	}
	return size
}

func (w *stepper) square(field []float64) float64 {
	w.Domain.mass().Mul(w.term, field, 1)
	return kernel.Dot(field, w.term)
}

// atRest reports whether the forces on y cancel to within rounding, which spares a large mesh its solves.
func (w *stepper) atRest(y []float64, gap float64) bool {
	w.nodal.affineForce(w.correction, y, w.scratch)
	field, top, drivers := w.Domain.split(column(w.correction))
	size := column(y[:field.Rows]).Norm()
	if drivers.Norm() > 0 || w.Domain.order == 2 && gap*field.Norm() > 1e-13*size {
		return false
	}
	return top.Norm() <= 1e-13*size*w.stiffest
}
