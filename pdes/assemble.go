package pdes

import (
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Operators is a problem as ordinary differential equations in all its unknowns, held ones too:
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

// Assemble builds the operators, with numbers in place of the given values of
// those parameters. The caller owns the result. Goroutines may call it at once.
func (p *Problem) Assemble(numbers map[string]float64) (*Operators, error) {
	inputs, err := p.coefficients.inputs(numbers)
	if err != nil {
		return nil, err
	}
	assemble := p.assembleWeak
	if p.Equation.Meshless() {
		assemble = p.assembleLumped
	}
	o, err := assemble(inputs)
	if err != nil {
		return nil, err
	}
	if o.Nonlinear != nil && p.Equation.Linear() {
		return nil, fmt.Errorf("%s has a nonlinear term that it lacked at its example values: it must set Nonlinear", p.Equation.Name)
	}
	for _, values := range [][]float64{o.M.Values, o.D.Values, o.A.Values, o.B, o.G.Values} {
		if slices.ContainsFunc(values, func(v float64) bool { return !finite(v) }) {
			return nil, fault.Invalid("params", "these parameters give %s a coefficient that is infinite or not a number", p.Equation.Name)
		}
	}
	if p.Equation.Order == 1 {
		o.D = nil
	}
	return o, nil
}

func (p *Problem) assembleWeak(inputs []float64) (*Operators, error) {
	space, q := p.Space, p.Space.Interior()
	o := &Operators{M: space.Zeros(), D: space.Zeros(), A: space.Zeros(), B: make([]float64, p.Size), G: space.Zeros()}
	var form Form
	var terms []fem.Term
	for k, point := range q.Points {
		if k == 0 || p.coefficients.varies {
			values := p.coefficients.at(inputs, point)
			if err := p.coefficients.check(values); err != nil {
				return nil, err
			}
			if form = p.Equation.Weak(values); p.Equation.Nonlinear || form.Nonlinear != nil {
				terms = append(terms, orNoTerm(form.Nonlinear))
			}
		}
		o.add(q, k, &form)
	}
	if terms != nil {
		o.Nonlinear = weakTerms{q, terms}
	}
	formAt := func(point fem.Point) Form {
		if p.coefficients.varies {
			return p.Equation.Weak(p.coefficients.at(inputs, point))
		}
		return form
	}
	p.addBoundaries(o, formAt)
	return o, p.addUnknownEdges(o, formAt)
}

// add adds a form's share at one point.
func (o *Operators) add(q *fem.Quadrature, k int, form *Form) {
	q.AddMatrix(o.M, k, orProduct(form.Mass))
	q.AddMatrix(o.G, k, orProduct(form.Forcing))
	if form.Damping != nil {
		q.AddMatrix(o.D, k, form.Damping)
	}
	if form.Stiffness != nil {
		q.AddMatrix(o.A, k, form.Stiffness)
	}
	if form.Load != nil {
		q.AddVector(o.B, k, form.Load)
	}
}

func (p *Problem) addBoundaries(o *Operators, formAt func(fem.Point) Form) {
	outline := p.outline()
	for k, point := range outline.Points {
		addEdge(o.A, outline, k, formAt(point).Edge)
	}
	absorbing := o.A
	if p.Equation.Order == 2 {
		absorbing = o.D
	}
	for _, c := range p.crossings {
		q := c.quadrature()
		for k, point := range q.Points {
			if c.open {
				addEdge(absorbing, q, k, formAt(point).Open)
			} else {
				q.AddVector(o.B, k, func(v fem.Shape) float64 { return c.flux * v.Value })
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

func orNoTerm(term fem.Term) fem.Term {
	if term == nil {
		return func(_, _, _ complex128) (f, fx, fy complex128) { return 0, 0, 0 }
	}
	return term
}

type weakTerms struct {
	quadrature *fem.Quadrature
	terms      []fem.Term
}

func (w weakTerms) Eval(u, term, jacobian []float64) {
	w.quadrature.Nonlinear(w.terms, u, term, jacobian)
}
