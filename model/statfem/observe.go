package statfem

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Quantity is what a probe reads.
type Quantity string

// The quantities. An empty one is Value.
const (
	Value Quantity = "value"
	// Rate is the time derivative, which a second-order equation carries.
	Rate Quantity = "rate"
	// Strain is ∂u/∂x, or for a beam the curvature ∂²u/∂x².
	Strain Quantity = "strain"
)

// Probe is one reading of the field.
type Probe struct {
	At       fem.Point `json:"at"`
	Quantity Quantity  `json:"quantity,omitempty"`
	// Variable takes the place of At for an equation with no mesh. If empty it is the first.
	Variable string `json:"variable,omitempty"`
	// Gain multiplies the reading, as a gauge's distance from a beam's neutral axis does. Zero stands for 1.
	Gain float64 `json:"gain,omitempty"`
	// Offset, if positive, adds the Setting's Offsets[Offset-1] to the reading.
	Offset int `json:"offset,omitempty"`
	// Cubic reads from the cubic through the four nearest vertices. Linear elements on a line are far more
	// accurate at their vertices than between them, where they cut the top off every peak. Elsewhere it changes nothing.
	Cubic bool `json:"cubic,omitempty"`
}

// CheckProbe refuses a probe that is off the mesh or reads what the equation does not have.
func (d *Domain) CheckProbe(probe Probe) error {
	_, err := d.stencils([]Probe{probe})
	return err
}

// stencils returns the weights with which each probe reads the nodal state.
func (d *Domain) stencils(probes []Probe) (*sparse.Matrix, error) {
	if slices.ContainsFunc(probes, func(p Probe) bool { return p.Cubic }) {
		return d.cubicStencils(probes)
	}
	equation, weights := d.Problem.Equation, sparse.NewBuilder(len(probes), d.nodalSize())
	// Interpolating costs a pass over the mesh, so all the probes of one derivative go together.
	type placed struct {
		probe, first int
		gain         float64
	}
	var points [3][]fem.Point
	var owners [3][]placed
	for i, probe := range probes {
		first, derivative, gain := 0, 0, cmp.Or(probe.Gain, 1)
		switch quantity := cmp.Or(probe.Quantity, Value); {
		case quantity == Rate && d.order == 2:
			first = d.Problem.Size
		case quantity == Strain && d.Mesh != nil:
			derivative = equation.Derivatives
		case quantity != Value:
			return nil, fault.Invalid("", "%s has no %s to read", equation.Name, quantity)
		}
		if d.Mesh == nil {
			variable := slices.Index(equation.Variables, cmp.Or(probe.Variable, equation.Variables[0]))
			if variable < 0 {
				return nil, fault.Invalid("", "%s has no variable %q, only %s", equation.Name, probe.Variable, strings.Join(equation.Variables, ", "))
			}
			weights.Add(i, first+variable, gain)
			continue
		}
		if probe.Variable != "" {
			return nil, fault.Invalid("", "%s is read at positions, and has no variable %q", equation.Name, probe.Variable)
		}
		points[derivative], owners[derivative] = append(points[derivative], probe.At), append(owners[derivative], placed{i, first, gain})
	}
	for derivative, points := range points {
		if len(points) == 0 {
			continue
		}
		shapes, err := d.Problem.Space.Interpolate(points, derivative)
		if err != nil {
			return nil, err
		}
		for row, owner := range owners[derivative] {
			unknowns, values := shapes.Row(row)
			for k, unknown := range unknowns {
				weights.Add(owner.probe, owner.first+unknown, owner.gain*values[k])
			}
		}
	}
	return weights.Build(), nil
}

// Observe returns the map from the state to what the probes read.
func (s *System) Observe(probes []Probe) (kalman.Readout, error) {
	weights, err := s.Domain.stencils(probes)
	if err != nil {
		return kalman.Readout{}, err
	}
	readout := kalman.Readout{C: dense.New(len(probes), s.coordinates)}
	expand, offsets := s.expand(), len(s.Setting.Offsets)
	for i, probe := range probes {
		row := readout.C.Slice(i, i+1, offsets, s.coordinates)
		unknowns, values := weights.Row(i)
		for k, unknown := range unknowns {
			row.AddScaled(values[k], expand.Slice(unknown, unknown+1, 0, expand.Cols))
		}
		if probe.Offset > 0 {
			readout.C.Set(i, probe.Offset-1, 1)
		}
	}
	if s.onNodes {
		readout.Tail = weights
	} else {
		readout.Shift = sparseProduct(weights, column(s.basis.fixed)).Data
	}
	return readout, nil
}

// Vertices returns the map from the state to the field at the mesh's vertices, or to the variables of an equation with no mesh.
func (s *System) Vertices() (kalman.Readout, error) {
	d := s.Domain
	probes := make([]Probe, d.Outputs())
	for i := range probes {
		if d.Mesh == nil {
			probes[i].Variable = d.Problem.Equation.Variables[i]
		} else {
			probes[i].At = d.Mesh.Vertices[i]
		}
	}
	return s.Observe(probes)
}
