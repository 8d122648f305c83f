package pdes

import (
	"context"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Operators is a problem at one time, as ordinary differential equations in all its unknowns, held ones too:
//
//	order 1:  M u′        + A u + N(u) = B + G ξ
//	order 2:  M u″ + D u′ + A u + N(u) = B + G ξ
//
// where ξ is the unknowns of the forcing field. The matrices and the Jacobian
// of N share one pattern, which includes the diagonal.
type Operators struct {
	// D is nil in order 1.
	M, D, A *sparse.Matrix
	B       []float64
	G       *sparse.Matrix
	// Held is the value of each of the problem's held unknowns.
	Held []float64
	// Incoming has a column for each signal of the unknown edges: the load from its value or, if the equation radiates, its rate.
	Incoming *sparse.Matrix
	// Nonlinear is N, and nil for a linear equation.
	Nonlinear Nonlinear
}

// Nonlinear is the part of an equation that is not linear in its unknowns.
type Nonlinear interface {
	// Eval overwrites term with N(u) and, unless it is nil, jacobian with the
	// values of N's derivative. It does not allocate, and goroutines may call it at once.
	Eval(u, term, jacobian []float64)
}

// Assemble builds the operators at the start, with numbers in place of the given values of
// those parameters. The caller owns the result. Goroutines may call it at once.
func (p *Problem) Assemble(numbers map[string]float64) (*Operators, error) {
	variables, err := p.coefficients.inputs(numbers)
	if err != nil {
		return nil, err
	}
	return p.assemble(context.Background(), variables, everything)
}

// scrutiny says how much of the operators is wanted, and whether the variables are real ones that must give values in bounds.
type scrutiny struct{ matrices, bounds bool }

var everything = scrutiny{matrices: true, bounds: true}

func (p *Problem) assemble(ctx context.Context, variables []float64, want scrutiny) (*Operators, error) {
	assemble := p.assembleWeak
	if p.Equation.Meshless() {
		assemble = p.assembleLumped
	}
	o, err := assemble(ctx, variables, want)
	if err != nil {
		return nil, err
	}
	if o.Nonlinear != nil && p.Equation.Linear() {
		return nil, fmt.Errorf("%s has a nonlinear term that it lacked at its example values: it must set Nonlinear", p.Equation.Name)
	}
	o.Held = make([]float64, len(p.Held))
	p.heldValues(o.Held, variables)
	infinite := func(m *sparse.Matrix) bool { return m != nil && !allFinite(m.Values) }
	if !allFinite(o.B) || !allFinite(o.Held) || slices.ContainsFunc([]*sparse.Matrix{o.M, o.D, o.A, o.G}, infinite) {
		return nil, fault.Invalid("params", "these parameters give %s a coefficient that is infinite or not a number%s", p.Equation.Name, p.coefficients.where(variables, false))
	}
	if p.Equation.Order == 1 {
		o.D = nil
	}
	return o, nil
}

// assembly gathers the operators of a weak form, as a matrix of the space for each pair of fields.
type assembly struct {
	*Problem
	variables  []float64
	fields     int
	m, d, a, g []*sparse.Matrix // none where only the load is wanted
	load       []float64
	// latest is the form at the last point asked for, which serves for all where nothing varies.
	latest forms
}

func (p *Problem) assembleWeak(ctx context.Context, variables []float64, want scrutiny) (*Operators, error) {
	s := &assembly{Problem: p, variables: variables, fields: p.Size / p.Space.Size(), load: make([]float64, p.Size)}
	for k := 0; want.matrices && k < s.fields*s.fields; k++ {
		s.m, s.d, s.a, s.g = append(s.m, p.Space.Zeros()), append(s.d, p.Space.Zeros()), append(s.a, p.Space.Zeros()), append(s.g, p.Space.Zeros())
	}
	terms := weakTerms{quadrature: p.Space.Interior()}
	for k, point := range terms.quadrature.Points {
		if k%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if k == 0 || p.coefficients.varies {
			values := p.coefficients.at(variables, point)
			if err := p.coefficients.check(values); err != nil && want.bounds {
				return nil, err
			}
			if s.latest = p.Equation.forms(values); want.matrices && (p.Equation.Nonlinear || !s.latest.linear()) {
				terms.add(s.latest)
			}
		}
		s.add(terms.quadrature, k)
	}
	s.addSides()
	o := &Operators{B: s.load}
	if !want.matrices {
		return o, nil
	}
	if terms.single != nil || terms.coupled != nil {
		o.Nonlinear = terms
	}
	outline := p.outline()
	for k, point := range outline.Points {
		for block, form := range s.formsAt(point) {
			addEdge(s.a[block], outline, k, form.Edge)
		}
	}
	var err error
	o.Incoming, err = s.addUnknownEdges()
	o.M, o.D, o.A, o.G = sparse.Stack(s.fields, s.m), sparse.Stack(s.fields, s.d), sparse.Stack(s.fields, s.a), sparse.Stack(s.fields, s.g)
	return o, err
}

func (s *assembly) formsAt(point fem.Point) []Form {
	if s.coefficients.varies {
		s.latest = s.Equation.forms(s.coefficients.at(s.variables, point))
	}
	return s.latest.blocks
}

// own is the index of the block that joins a field to itself.
func (s *assembly) own(field int) int { return field*s.fields + field }

// add adds the latest form's share at one point.
func (s *assembly) add(q *fem.Quadrature, k int) {
	for field := range s.fields {
		if load := s.latest.blocks[s.own(field)].Load; load != nil {
			q.AddVector(s.load[field*s.Space.Size():], k, load)
		}
	}
	for block := range s.m {
		form := &s.latest.blocks[block]
		if block%(s.fields+1) == 0 {
			q.AddMatrix(s.m[block], k, orProduct(form.Mass))
			q.AddMatrix(s.g[block], k, orProduct(form.Forcing))
		} else if form.Mass != nil {
			q.AddMatrix(s.m[block], k, form.Mass)
		}
		if form.Damping != nil {
			q.AddMatrix(s.d[block], k, form.Damping)
		}
		if form.Stiffness != nil {
			q.AddMatrix(s.a[block], k, form.Stiffness)
		}
	}
}

// addSides adds the fluxes, the transfers and the open boundaries.
func (s *assembly) addSides() {
	absorbing := s.a
	if s.Equation.Order == 2 {
		absorbing = s.d
	}
	for _, side := range s.sides {
		if !side.crossed() {
			continue
		}
		q := side.quadrature()
		for k, point := range q.Points {
			transfer := side.amount(transferAmount, s.variables, point)
			flux := side.amount(fluxAmount, s.variables, point) + transfer*side.amount(ambientAmount, s.variables, point)
			q.AddVector(s.load[side.field*s.Space.Size():], k, func(v fem.Shape) float64 { return flux * v.Value })
			if s.a == nil {
				continue
			}
			q.AddMatrix(s.a[s.own(side.field)], k, func(u, v fem.Shape) float64 { return transfer * u.Value * v.Value })
			for block := side.field * s.fields; side.Open && block < (side.field+1)*s.fields; block++ {
				addEdge(absorbing[block], q, k, s.formsAt(point)[block].Open)
			}
		}
	}
}

func addEdge(m *sparse.Matrix, q *fem.Quadrature, k int, form EdgeForm) {
	if form != nil {
		q.AddMatrix(m, k, func(u, v fem.Shape) float64 { return form(u, v, q.Normals[k]) })
	}
}

func orProduct(form fem.Bilinear) fem.Bilinear {
	if form == nil {
		return fem.Product
	}
	return form
}

// weakTerms is the nonlinear term at each point, or one for all.
type weakTerms struct {
	quadrature *fem.Quadrature
	single     []fem.Term
	coupled    []fem.CoupledTerm
}

func (w *weakTerms) add(f forms) {
	switch single := f.blocks[0].Nonlinear; {
	case f.nonlinear != nil:
		w.coupled = append(w.coupled, f.nonlinear)
	case len(f.blocks) > 1:
		w.coupled = append(w.coupled, func(_, _ []fem.Jet) {})
	case single != nil:
		w.single = append(w.single, single)
	default:
		w.single = append(w.single, func(_, _, _ complex128) (f, fx, fy complex128) { return 0, 0, 0 })
	}
}

func (w weakTerms) Eval(u, term, jacobian []float64) {
	if w.coupled != nil {
		w.quadrature.Coupled(w.coupled, u, term, jacobian)
	} else {
		w.quadrature.Nonlinear(w.single, u, term, jacobian)
	}
}
