package pdes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

var registry = struct {
	sync.RWMutex
	byName map[string]*Equation
}{byName: map[string]*Equation{}}

var (
	equationName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	paramName    = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	// reserved names have a meaning of their own in formulas.
	reserved = []string{"x", "y", "t", "u", "pi"}
)

// Register adds an equation, usually from an init function. It panics if the
// name is taken or the declaration is at fault, as that is a mistake in the program.
func Register(e Equation) {
	if err := e.complete(); err != nil {
		panic(fmt.Sprintf("pdes: equation %q: %v", e.Name, err))
	}
	registry.Lock()
	defer registry.Unlock()
	if registry.byName[e.Name] != nil {
		panic(fmt.Sprintf("pdes: equation %q is registered twice", e.Name))
	}
	registry.byName[e.Name] = &e
}

// All lists the registered equations by name. The one with Formulas only
// describes the user's own equation, which [Resolve] or [Custom] builds.
func All() []*Equation {
	registry.RLock()
	defer registry.RUnlock()
	return slices.SortedFunc(maps.Values(registry.byName), func(a, b *Equation) int { return cmp.Compare(a.Name, b.Name) })
}

// Lookup finds a registered equation.
func Lookup(name string) (*Equation, error) {
	var names []string
	for _, e := range All() {
		if e.Name == name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return nil, fault.Invalid("pde", "unknown equation %q; the equations are %s", name, strings.Join(names, ", "))
}

// Resolve returns the equation that a spec's pde and equation fields ask for.
func Resolve(name string, formulas *Formulas) (*Equation, error) {
	switch {
	case formulas == nil && name == CustomName:
		return nil, errNoFormulas
	case formulas == nil:
		return Lookup(name)
	case name == CustomName || name == "":
		return Custom(*formulas)
	}
	return nil, fault.Invalid("equation", "formulas go with the pde %q, not with %q", CustomName, name)
}

// complete checks a declaration and fills in its defaults.
func (e *Equation) complete() error {
	switch {
	case !equationName.MatchString(e.Name):
		return errors.New("a name is lower-case letters, digits and hyphens")
	case e.Order != 1 && e.Order != 2:
		return errors.New("the order must be 1 or 2")
	case (e.Weak == nil && e.Coupled == nil) == (e.Lumped == nil), e.Weak != nil && e.Coupled != nil:
		return errors.New("it needs one of Weak, Coupled and Lumped")
	case (e.Coupled != nil) != (len(e.Fields) > 1):
		return errors.New("it needs two or more Fields with Coupled, and only then")
	case e.Meshless() != (len(e.Variables) > 0) || e.Meshless() != (len(e.Dimensions) == 0):
		return errors.New("it needs Dimensions with Weak, or Variables with Lumped")
	}
	if err := e.checkFields(); err != nil {
		return err
	}
	e.Params = append([]Param{}, e.Params...)
	example := Values{params: e.Params, numbers: make([]float64, len(e.Params))}
	for i, p := range e.Params {
		if !paramName.MatchString(p.Name) || slices.Contains(reserved, p.Name) || slices.Contains(e.Fields, p.Name) || e.paramIndex(p.Name) != i {
			return fmt.Errorf("the parameter name %q is malformed, reserved or repeated", p.Name)
		}
		if !(p.Min < p.Max) || !finite(p.Max-p.Min) || !p.allows(p.Example) || !p.Required && !p.allows(p.Default) {
			return fmt.Errorf("%s needs finite bounds around its example and default", p.Name)
		}
		example.numbers[i] = p.Example
	}
	e.Derivatives = cmp.Or(e.Derivatives, 1)
	if e.Meshless() {
		e.Dimensions, e.Boundaries = []int{}, []BoundaryKind{}
		e.Nonlinear = e.Nonlinear || e.Lumped(example).Force != nil
		return nil
	}
	e.Nonlinear = e.Nonlinear || e.Formulas == nil && !e.forms(example).linear()
	return e.completeElement()
}

// Quantities are what a sensor's formula may read besides the fields.
var Quantities = []string{"rate", "acceleration", "strain", "flux"}

func (e *Equation) checkFields() error {
	if len(e.Fields) > fem.MaxFields {
		return fmt.Errorf("%d fields are more than the limit of %d", len(e.Fields), fem.MaxFields)
	}
	for i, name := range e.Fields {
		taken := name != "u" && slices.Contains(slices.Concat(reserved, conditionKeys, Quantities), name)
		if !paramName.MatchString(name) || len(name) > 64 || taken || slices.Index(e.Fields, name) != i {
			return fmt.Errorf("the field name %.70q is malformed, reserved or repeated", name)
		}
	}
	return nil
}

func (e *Equation) completeElement() error {
	e.Element = cmp.Or(e.Element, fem.Linear)
	if e.Boundaries == nil {
		e.Boundaries = []BoundaryKind{ByValue, ByFlux, BySensor}
	}
	if slices.Contains(e.Boundaries, ByFlux) && !slices.Contains(e.Boundaries, ByTransfer) {
		e.Boundaries = append(slices.Clip(e.Boundaries), ByTransfer)
	}
	if !slices.Contains(e.Boundaries, ByInference) {
		e.Boundaries = append(slices.Clip(e.Boundaries), ByInference)
	}
	for _, dim := range e.Dimensions {
		if !e.Element.Supports(dim) {
			return fmt.Errorf("there is no %q element in %d dimensions", e.Element, dim)
		}
	}
	if e.Element != fem.Hermite && (e.Derivatives != 1 || slices.Contains(e.Boundaries, BySupport)) {
		return errors.New("second derivatives and supports need Hermite elements")
	}
	return nil
}
