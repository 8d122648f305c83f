package jobs

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Initial is a first state. In JSON it is a formula of x, y and pi, a number, or
// a list with a value for each of the mesh's vertices or the equation's variables.
type Initial struct {
	Formula string
	Values  []float64
}

// MarshalJSON writes the formula or the values.
func (i Initial) MarshalJSON() ([]byte, error) {
	if i.Values != nil {
		return json.Marshal(i.Values)
	}
	return json.Marshal(i.Formula)
}

// UnmarshalJSON reads a formula, a number or a list of numbers.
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
	default:
		return errors.New("must be a formula, a number or a list of numbers")
	}
	return nil
}

// firstState returns a spec's initial and initial_rate as the domain's unknowns. One that is nil stays nil.
func firstState(d *statfem.Domain, initial, initialRate *Initial) (field, rate []float64, err error) {
	if initialRate != nil && d.Order() == 1 {
		return nil, nil, fault.Invalid("initial_rate", "%s is of first order in time, so the field alone is its state", d.Physics.PDE)
	}
	if field, err = initial.unknowns(d); err != nil {
		return nil, nil, fault.Within("initial", err)
	}
	rate, err = initialRate.unknowns(d)
	return field, rate, fault.Within("initial_rate", err)
}

func (i *Initial) unknowns(d *statfem.Domain) ([]float64, error) {
	if i == nil {
		return nil, nil
	}
	if i.Values != nil {
		return i.resample(d)
	}
	var variables []string
	if d.Mesh != nil {
		variables = []string{"x", "y"}[:d.Mesh.Dim]
	}
	parsed, err := formula.Parse(i.Formula, variables)
	if err != nil {
		return nil, err
	}
	evaluate := func(p fem.Point) float64 {
		value := parsed.Eval(p[:len(variables)])
		if math.IsNaN(value-value) && err == nil {
			err = fault.Invalid("", "the formula gives %g at %g", value, p[:len(variables)])
		}
		return value
	}
	if d.Mesh == nil {
		values := slices.Repeat([]float64{evaluate(fem.Point{})}, d.Problem.Size)
		return values, err
	}
	values := d.Problem.Space.Project(evaluate)
	return values, err
}

func (i *Initial) resample(d *statfem.Domain) ([]float64, error) {
	points := make([]fem.Point, len(i.Values))
	if d.Mesh != nil {
		seamOnce := d.Mesh.Periodic && d.Mesh.Dim == 1 && len(points) == d.Outputs()-1
		if len(points) != d.Outputs() && !seamOnce {
			return nil, fault.Invalid("", "has %d values, and the mesh has %d vertices", len(points), d.Outputs())
		}
		copy(points, d.Mesh.Vertices)
	}
	resample, err := d.Resampler(points)
	if err != nil {
		return nil, err
	}
	return resample(i.Values), nil
}
