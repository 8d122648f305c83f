// Package pdestest is the conformance suite that every equation should pass,
// whether it is built in or registered by another module.
package pdestest

import (
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Run checks the registered equation with this name, in each of its dimensions.
func Run(t *testing.T, name string) {
	t.Helper()
	e, err := pdes.Lookup(name)
	if err == nil {
		e, err = pdes.Resolve(name, e.Formulas)
	}
	if err != nil {
		t.Fatal(err)
	}
	dimensions := e.Dimensions
	if e.Meshless() {
		dimensions = []int{0}
	}
	for _, dim := range dimensions {
		t.Run(fmt.Sprintf("%dD", dim), func(t *testing.T) {
			for _, err := range Check(e, dim) {
				t.Error(err)
			}
		})
	}
}

// Check returns what is wrong with an equation in dim dimensions, or 0 for no mesh.
func Check(e *pdes.Equation, dim int) (faults []error) {
	s := subject{e, dim}
	for _, check := range []func() error{s.described, s.massIsPositive, s.parametersAct, s.jacobianMatches, s.wellPosed} {
		if err := check(); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

type subject struct {
	*pdes.Equation
	dim int
}

// params moves the example values that are zero, so that every term is present.
func (s subject) params() map[string]pdes.Value {
	params := s.Examples(s.dim)
	for _, p := range s.Params {
		if _, applies := params[p.Name]; applies && p.Example == 0 {
			params[p.Name] = pdes.Value{Number: nudged(p, 0)}
		}
	}
	return params
}

// nudged is another value within the parameter's bounds.
func nudged(p pdes.Param, value float64) float64 {
	step := min(math.Abs(value)/4, (p.Max-p.Min)/4)
	if value == 0 {
		step = min(0.3, (p.Max-p.Min)/4)
	}
	if value+step > p.Max {
		return value - step
	}
	return value + step
}

// build assembles the equation on a unit domain, with one condition on every side or none.
func (s subject) build(params map[string]pdes.Value, elements int, condition *pdes.Boundary) (p *pdes.Problem, o *pdes.Operators, err error) {
	var mesh *fem.Mesh
	switch s.dim {
	case 1:
		mesh, err = fem.Interval(0, 1, 3*elements, false)
	case 2:
		mesh, err = fem.Rectangle(0, 0, 1, 1, elements, elements)
	}
	if err != nil {
		return nil, nil, err
	}
	boundary := map[string]pdes.Boundary{}
	if condition != nil {
		for _, name := range mesh.BoundaryNames() {
			boundary[name] = pdes.Boundary{Fields: map[string]pdes.Boundary{s.FieldNames()[0]: *condition}}
		}
	}
	if p, err = pdes.NewProblem(s.Equation, mesh, params, boundary); err != nil {
		return nil, nil, err
	}
	o, err = p.Assemble(nil)
	return p, o, err
}

func (s subject) described() error {
	if s.Title == "" || s.Formula == "" {
		return fmt.Errorf("%s needs a title and a formula", s.Name)
	}
	for _, p := range s.Params {
		if p.Doc == "" || p.Unit == "" && s.Formulas == nil {
			return fmt.Errorf("%s needs a description and a unit", p.Name)
		}
	}
	return nil
}

func (s subject) massIsPositive() error {
	_, o, err := s.build(s.params(), 3, nil)
	if err != nil {
		return err
	}
	m := denseOf(o.M)
	if !mat.EqualApprox(m, m.T(), 1e-12*mat.Norm(m, 1)) || !new(mat.Cholesky).Factorize(mat.NewSymDense(o.M.Rows, o.M.Dense())) {
		return fmt.Errorf("the mass matrix of %s is not symmetric and positive definite", s.Name)
	}
	return nil
}

// parametersAct checks that each parameter changes the operators, and in the
// same way as a number, an override and a formula.
func (s subject) parametersAct() error {
	base := s.params()
	problem, o, err := s.build(base, 3, nil)
	if err != nil {
		return err
	}
	for name, value := range base {
		p, _ := problem.Bounds(name)
		other, changed := nudged(p, value.Number), maps.Clone(base)
		overridden, err := problem.Assemble(map[string]float64{name: other})
		if err != nil {
			return err
		}
		if slices.Equal(flatten(o), flatten(overridden)) {
			return fmt.Errorf("%s has no effect", name)
		}
		changed[name] = pdes.Value{Formula: fmt.Sprintf("%.17e + 0*%s", other, []string{"pi", "x", "y"}[s.dim])}
		_, byFormula, err := s.build(changed, 3, nil)
		if err != nil {
			return err
		}
		if !slices.Equal(flatten(overridden), flatten(byFormula)) {
			return fmt.Errorf("%s acts differently as a number and as a formula", name)
		}
	}
	return nil
}

// flatten lists everything that the operators hold, with N at a fixed field.
func flatten(o *pdes.Operators) []float64 {
	all := slices.Concat(o.M.Values, o.A.Values, o.B, o.G.Values)
	if o.D != nil {
		all = append(all, o.D.Values...)
	}
	term := make([]float64, len(o.B))
	if o.Nonlinear != nil {
		o.Nonlinear.Eval(someField(len(term)), term, nil)
	}
	return append(all, term...)
}

// someField lies near ½, where roots and logarithms of it are defined.
func someField(n int) []float64 {
	rng, u := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range u {
		u[i] = 0.3 + 0.4*rng.Float64()
	}
	return u
}

func (s subject) jacobianMatches() error {
	p, o, err := s.build(s.params(), 3, nil)
	if err != nil || o.Nonlinear == nil {
		return err
	}
	const step = 1e-6
	u, jacobian := someField(p.Size), p.Pattern()
	above, below := make([]float64, p.Size), make([]float64, p.Size)
	o.Nonlinear.Eval(u, above, jacobian.Values)
	tolerance := 1e-6 * (floats.Norm(jacobian.Values, math.Inf(1)) + floats.Norm(above, math.Inf(1)))
	for j, value := range u {
		u[j] = value + step
		o.Nonlinear.Eval(u, above, nil)
		u[j] = value - step
		o.Nonlinear.Eval(u, below, nil)
		u[j] = value
		for i := range u {
			if got, want := jacobian.At(i, j), (above[i]-below[i])/(2*step); !(math.Abs(got-want) <= tolerance) {
				return fmt.Errorf("the Jacobian has %g at (%d, %d), and differences give %g: does the nonlinear term drop an imaginary part?", got, i, j, want)
			}
		}
	}
	return nil
}

var conditions = map[pdes.BoundaryKind]*pdes.Boundary{
	pdes.ByValue:     {Value: new(1.0)},
	pdes.ByFlux:      {Flux: new(1.0)},
	pdes.ByOpening:   {Open: true},
	pdes.BySensor:    {Sensor: "gauge"},
	pdes.BySupport:   {Support: pdes.Clamped},
	pdes.ByInference: {Unknown: true},
	pdes.ByTransfer:  {Transfer: new(1.0)},
}

// wellPosed checks that nothing grows faster as the mesh is refined, under each
// kind of boundary. A wrong sign, or a missing boundary condition, does.
func (s subject) wellPosed() error {
	for _, kind := range s.Boundaries {
		var growth [2]float64
		var noise float64
		for i, elements := range []int{4, 8} {
			p, o, err := s.build(s.params(), elements, conditions[kind])
			if err != nil {
				return err
			}
			for _, rate := range Rates(p, o) {
				growth[i], noise = max(growth[i], real(rate)), max(noise, 1e-6*cmplx.Abs(rate))
			}
		}
		if !(growth[1] <= 1.5*growth[0]+noise) {
			return fmt.Errorf("with %q boundaries the fastest growth rate goes from %g to %g as the mesh is halved, so the problem is ill posed", kind, growth[0], growth[1])
		}
	}
	return nil
}

// Rates returns the s for which the operators' linear part has a solution
// exp(s·t) with its held unknowns at zero, or NaN if there is no telling.
// It is for small meshes.
func Rates(p *pdes.Problem, o *pdes.Operators) []complex128 {
	var free []int
	for i := range p.Size {
		if !slices.ContainsFunc(p.Held, func(h pdes.Held) bool { return h.Unknown == i }) {
			free = append(free, i)
		}
	}
	n, order := len(free), p.Equation.Order
	system := mat.NewDense(order*n, order*n, nil)
	for i := range (order - 1) * n {
		system.Set(i, n+i, 1)
	}
	for k, operator := range []*sparse.Matrix{o.A, o.D}[:order] {
		block := system.Slice((order-1)*n, order*n, k*n, (k+1)*n).(*mat.Dense)
		if block.Solve(denseOf(o.M.Select(free)), denseOf(operator.Select(free))) != nil {
			return []complex128{cmplx.NaN()}
		}
		block.Scale(-1, block)
	}
	var eigen mat.Eigen
	if !eigen.Factorize(system, mat.EigenNone) {
		return []complex128{cmplx.NaN()}
	}
	return eigen.Values(nil)
}

func denseOf(m *sparse.Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Dense()) }
