package statfem

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Initial is a first state. In JSON it is a formula of the position and the parameters, a number, a list with a
// value for each of the mesh's vertices or the equation's variables, or an object with one of those for each field.
type Initial struct {
	Formula string
	Values  []float64
	Fields  map[string]*Initial

	vertices []fem.Point // those of Values, where they are not the Domain's own
}

// MarshalJSON writes the formula, the values or the fields.
func (i Initial) MarshalJSON() ([]byte, error) {
	switch {
	case i.Fields != nil:
		return json.Marshal(i.Fields)
	case i.Values != nil:
		return json.Marshal(i.Values)
	}
	return json.Marshal(i.Formula)
}

// UnmarshalJSON reads any of the forms.
func (i *Initial) UnmarshalJSON(text []byte) error {
	var number float64
	var values []*float64
	switch *i = (Initial{}); {
	case json.Unmarshal(text, &i.Formula) == nil:
	case json.Unmarshal(text, &number) == nil:
		i.Formula = strconv.FormatFloat(number, 'e', -1, 64)
	case json.Unmarshal(text, &values) == nil && !slices.Contains(values, nil):
		i.Values = make([]float64, len(values))
		for k, v := range values {
			i.Values[k] = *v
		}
	case json.Unmarshal(text, &i.Fields) != nil || slices.ContainsFunc(slices.Collect(maps.Values(i.Fields)), func(f *Initial) bool { return f == nil || f.Fields != nil }):
		return errors.New("must be a formula, a number, a list of numbers, or an object with one of those for each field")
	}
	return nil
}

// Listed reports whether any of it is a list of values, which ties it to one mesh.
func (i *Initial) Listed() bool {
	return i != nil && (i.Values != nil || slices.ContainsFunc(slices.Collect(maps.Values(i.Fields)), (*Initial).Listed))
}

// formulas adds its formulas to texts, each by its field in the spec.
func (i *Initial) formulas(field string, texts map[string]string) {
	switch {
	case i == nil || i.Values != nil:
	case i.Fields == nil:
		texts[field] = i.Formula
	default:
		for name, own := range i.Fields {
			own.formulas(field+"."+name, texts)
		}
	}
}

// placed returns a copy that remembers where its values stand, so that it serves on other meshes too.
func (i *Initial) placed(d *Domain) *Initial {
	if !i.Listed() || d.Mesh == nil {
		return i
	}
	copied := &Initial{Values: i.Values, Fields: maps.Clone(i.Fields), vertices: d.Mesh.Vertices}
	for name, own := range i.Fields {
		copied.Fields[name] = own.placed(d)
	}
	return copied
}

// Covers reports whether it gives a field.
func (i *Initial) Covers(field string) bool {
	return i != nil && (i.Fields == nil || i.Fields[field] != nil)
}

// FirstState returns a first state and its rate as the Domain's unknowns, with numbers in place of the given values of
// those parameters. One that is nil stays nil, and a field that is left out is zero. A refusal's field is "initial", "initial_rate" or under those.
func (d *Domain) FirstState(initial, initialRate *Initial, numbers map[string]float64) (field, rate []float64, err error) {
	if initialRate != nil && d.order == 1 {
		return nil, nil, fault.Invalid("initial_rate", "%s is of first order in time, so the field alone is its state", d.Physics.PDE)
	}
	if field, err = initial.unknowns(d, numbers); err != nil {
		return nil, nil, fault.Within("initial", err)
	}
	rate, err = initialRate.unknowns(d, numbers)
	return field, rate, fault.Within("initial_rate", err)
}

func (i *Initial) unknowns(d *Domain, numbers map[string]float64) ([]float64, error) {
	fields := d.Problem.Equation.FieldNames()
	switch {
	case i == nil:
		return nil, nil
	case d.Mesh == nil && i.Values != nil:
		if len(i.Values) != len(fields) {
			return nil, fault.Invalid("", "%s has %d variables, not %d", d.Physics.PDE, len(fields), len(i.Values))
		}
		return slices.Clone(i.Values), nil
	case i.Fields == nil && (i.Values == nil || len(fields) == 1):
		one, err := i.oneField(d, numbers)
		return slices.Repeat(one, len(fields)), err
	case i.Fields == nil:
		return nil, fault.Invalid("", "say which of the fields %s the values are for, as in {%q: [...]}", strings.Join(fields, ", "), fields[0])
	}
	all := make([]float64, d.Problem.Size)
	for _, name := range slices.Sorted(maps.Keys(i.Fields)) {
		index, err := d.fieldIndex(name)
		if err != nil {
			return nil, fault.Within(name, err)
		}
		one, err := i.Fields[name].oneField(d, numbers)
		if err != nil {
			return nil, fault.Within(name, err)
		}
		copy(all[index*d.fieldSize():], one)
	}
	return all, nil
}

func (i *Initial) oneField(d *Domain, numbers map[string]float64) ([]float64, error) {
	if i.Values != nil {
		return i.resample(d)
	}
	expression, err := d.Problem.Expression(i.Formula)
	if err != nil {
		return nil, err
	}
	variables, err := d.Problem.Variables(numbers)
	if err != nil {
		return nil, err
	}
	evaluate := func(p fem.Point) float64 {
		value := real(expression.At(variables, p))
		if math.IsNaN(value-value) && err == nil {
			err = fault.Invalid("", "the formula gives %g at %g", value, p[:d.Dim()])
		}
		return value
	}
	if d.Mesh == nil {
		value := evaluate(fem.Point{})
		return []float64{value}, err
	}
	values := d.Problem.Space.Project(evaluate)
	return values, err
}

func (i *Initial) resample(d *Domain) ([]float64, error) {
	if d.Mesh == nil {
		return nil, fault.Invalid("", "one variable takes a number or a formula")
	}
	vertices := i.vertices
	if vertices == nil {
		vertices = d.Mesh.Vertices
	}
	seamOnce := d.Mesh.Periodic && d.Mesh.Dim == 1 && len(i.Values) == len(vertices)-1
	if len(i.Values) != len(vertices) && !seamOnce {
		return nil, fault.Invalid("", "has %d values, and the mesh has %d vertices", len(i.Values), len(vertices))
	}
	resample, err := d.Resampler(vertices[:len(i.Values)])
	if err != nil {
		return nil, err
	}
	return resample(i.Values)[:d.fieldSize()], nil
}
