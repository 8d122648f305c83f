package pdes

import (
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
)

// Bounds wide enough for any quantity in raw SI units.
const (
	Tiny = 1e-20 // the Min of a parameter that must be positive
	Huge = 1e20
)

// Equation describes an equation to users, and holds its weak form.
type Equation struct {
	Name    string  `json:"name" example:"heat"`
	Title   string  `json:"title" example:"Heat conduction"`
	Formula string  `json:"equation" example:"u_t = div(diffusivity grad u)"`
	Params  []Param `json:"parameters"`
	// Order is 1 or 2: the highest time derivative.
	Order int `json:"order" example:"1"`
	// Dimensions lists the meshes it works on. It is empty for an equation with no mesh.
	Dimensions []int `json:"dimensions" example:"1,2"`
	// Boundaries lists the conditions it takes: value, flux and sensor unless it says otherwise. Transfer and unknown are added on registration.
	Boundaries []BoundaryKind `json:"boundaries" swaggertype:"array,string" enums:"value,flux,open,sensor,support,transfer,unknown"`
	// Element is linear unless it says otherwise.
	Element fem.Element `json:"element,omitempty" swaggertype:"string" enums:"linear,hermite"`
	// Derivatives is 2 for an equation whose energy is in u_xx, like a beam's, and otherwise 1.
	Derivatives int `json:"-"`
	// Variables names the unknowns of an equation with no mesh.
	Variables []string `json:"variables,omitempty"`
	// Fields names the fields of an equation that has several. Otherwise the field is u.
	Fields []string `json:"fields,omitempty"`
	// Flat marks an equation that has no radial or axisymmetric form.
	Flat bool `json:"-"`
	// Nonlinear is worked out on registration.
	Nonlinear bool `json:"nonlinear"`
	// Formulas is set for the user's own equation. In the registry it is an example.
	Formulas *Formulas `json:"formulas,omitempty"`

	// Weak gives the weak form where the parameters have the values p.
	Weak func(p Values) Form `json:"-" swaggerignore:"true"`
	// Coupled takes its place in an equation with several Fields.
	Coupled func(p Values) CoupledForm `json:"-" swaggerignore:"true"`
	// Lumped takes its place in an equation with no mesh.
	Lumped func(p Values) System `json:"-" swaggerignore:"true"`

	custom *custom
}

// Param declares one parameter.
type Param struct {
	Name string `json:"name" example:"diffusivity"`
	// Unit is in SI, with u for the field's unit. Any consistent units work.
	Unit string  `json:"unit" example:"m²/s"`
	Doc  string  `json:"description"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	// Default is the value of a parameter that is neither required nor given.
	Default  float64 `json:"default"`
	Required bool    `json:"required"`
	// Example is a typical value on a domain of size 1.
	Example float64 `json:"example"`
	// Planar marks a parameter that only has a meaning in two dimensions.
	Planar bool `json:"planar,omitempty"`
	// Oscillatory marks a speed or frequency, in which a likelihood has many peaks.
	Oscillatory bool `json:"oscillatory,omitempty"`
}

// Form is a weak form. With u′ for the time derivative, and for every test function v,
//
//	order 1:  Mass(u′,v)                 + Stiffness(u,v) + Nonlinear(u,v) = Load(v) + Forcing(ξ,v)
//	order 2:  Mass(u″,v) + Damping(u′,v) + Stiffness(u,v) + Nonlinear(u,v) = Load(v) + Forcing(ξ,v)
//
// where ξ is the random forcing. Mass and Forcing are u·v when nil, and the others zero.
// A flux q through a boundary adds q·v to the load there.
type Form struct {
	Mass, Damping, Stiffness, Forcing fem.Bilinear
	Load                              fem.Load
	Nonlinear                         fem.Term
	// Edge is added to the stiffness along the whole boundary.
	Edge EdgeForm
	// Open is added along open boundaries: to the damping in order 2, and otherwise to the stiffness.
	Open EdgeForm
}

// EdgeForm is an integrand on a boundary, whose normal points outward.
type EdgeForm func(u, v fem.Shape, normal fem.Vector) float64

// System is an equation with no mesh:
//
//	order 1:  u′              + Stiffness·u = Load + Force(u) + ξ
//	order 2:  u″ + Damping·u′ + Stiffness·u = Load + Force(u) + ξ
//
// Whatever is nil is zero. Force fills f, and is written as a [fem.Term] is.
type System struct {
	Damping, Stiffness [][]float64
	Load               []float64
	Force              func(u, f []complex128)
}

// Values holds the parameters' values at one point.
type Values struct {
	params  []Param
	numbers []float64
	// A custom equation is evaluated from all the problem's variables.
	variables []float64
	custom    *parsedFields
}

// Get returns a parameter's value. It panics on a name that the equation does not declare.
func (v Values) Get(name string) float64 {
	for i := range v.params {
		if v.params[i].Name == name {
			return v.numbers[i]
		}
	}
	panic(fmt.Sprintf("pdes: the equation declares no parameter %q", name))
}

// Complex is Get for use in a nonlinear term.
func (v Values) Complex(name string) complex128 { return complex(v.Get(name), 0) }

// Linear reports whether the equation is linear in its field.
func (e *Equation) Linear() bool { return !e.Nonlinear }

// Meshless reports whether the equation has variables in place of a mesh.
func (e *Equation) Meshless() bool { return e.Lumped != nil }

// FieldNames lists the fields, or the variables of an equation with no mesh.
func (e *Equation) FieldNames() []string {
	if e.Meshless() {
		return e.Variables
	} else if len(e.Fields) == 0 {
		return []string{"u"}
	}
	return e.Fields
}

// Examples returns a typical value for each parameter that applies in dim dimensions.
func (e *Equation) Examples(dim int) map[string]Value {
	params := map[string]Value{}
	for _, p := range e.Params {
		if dim == 2 || !p.Planar {
			params[p.Name] = Value{Number: p.Example}
		}
	}
	return params
}

func (e *Equation) paramIndex(name string) int {
	return slices.IndexFunc(e.Params, func(p Param) bool { return p.Name == name })
}

func (e *Equation) paramNames() []string {
	names := make([]string, len(e.Params))
	for i, p := range e.Params {
		names[i] = p.Name
	}
	return names
}
