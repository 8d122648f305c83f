package pdes

import (
	"context"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// assembleLumped builds the operators of an equation with no mesh, in a full pattern.
func (p *Problem) assembleLumped(_ context.Context, variables []float64, want scrutiny) (*Operators, error) {
	values := p.coefficients.at(variables, fem.Point{})
	if err := p.coefficients.check(values); err != nil && want.bounds {
		return nil, err
	}
	n, system := p.Size, p.Equation.Lumped(values)
	identity := p.Pattern()
	for i := range n {
		identity.Values[i*n+i] = 1
	}
	matrix := func(rows [][]float64) *sparse.Matrix {
		m := identity.Zeros()
		for i, row := range rows {
			copy(m.Values[i*n:][:n], row)
		}
		return m
	}
	o := &Operators{M: identity, D: matrix(system.Damping), A: matrix(system.Stiffness), B: make([]float64, n), G: identity.With(slices.Clone(identity.Values))}
	copy(o.B, system.Load)
	if p.Equation.Nonlinear || system.Force != nil {
		o.Nonlinear = &lumpedForce{force: system.Force, scratch: sync.Pool{New: func() any { return new(make([]complex128, 2*n)) }}}
	}
	return o, nil
}

// lumpedForce is N(u) = −force(u), differentiated by the complex step.
type lumpedForce struct {
	force   func(u, f []complex128)
	scratch sync.Pool
}

func (l *lumpedForce) Eval(u, term, jacobian []float64) {
	scratch := l.scratch.Get().(*[]complex128)
	defer l.scratch.Put(scratch)
	n := len(*scratch) / 2
	nudged, f := (*scratch)[:n], (*scratch)[n:]
	for j := range nudged {
		nudged[j] = complex(u[j], 0)
	}
	for j := range nudged {
		nudged[j] = complex(u[j], fem.Step)
		if clear(f); l.force != nil {
			l.force(nudged, f)
		}
		nudged[j] = complex(u[j], 0)
		if jacobian == nil {
			break
		}
		for i := range f {
			jacobian[i*n+j] = -imag(f[i]) / fem.Step
		}
	}
	for i := range f {
		term[i] = -real(f[i])
	}
}
