package statfem

import (
	"cmp"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Quantity is what a probe reads.
type Quantity string

// The quantities. An empty one is Value.
const (
	Value Quantity = "value"
	// Rate is the time derivative, and Acceleration the second, which only a second-order equation has.
	// The highest is what the equation gives, without its random forcing.
	Rate         Quantity = "rate"
	Acceleration Quantity = "acceleration"
	// Strain is ∂u/∂x, or for a beam the curvature ∂²u/∂x².
	Strain Quantity = "strain"
	// Flux is along x, in the equation's units: what spreads, and what a flow carries.
	Flux Quantity = "flux"

	// A formula may also read a field's gradient.
	slopeX, slopeY Quantity = "x", "y"
)

// Probe is one reading of the field.
type Probe struct {
	At       fem.Point `json:"at"`
	Quantity Quantity  `json:"quantity,omitempty"`
	// Variable names the field that is read, or for an equation with no mesh the variable. If empty it is the first.
	Variable string `json:"variable,omitempty"`
	// Formula, if not empty, takes the place of Quantity and Variable. One that uses t or an input must be among the Experiment's Reads.
	Formula string `json:"formula,omitempty"`
	// Gain multiplies the reading, as a gauge's distance from a beam's neutral axis does. Zero stands for 1.
	Gain float64 `json:"gain,omitempty"`
	// Cubic reads from the cubic through the four nearest vertices. Linear elements on a line are far more
	// accurate at their vertices than between them, where they cut the top off every peak. Elsewhere it changes nothing.
	Cubic bool `json:"cubic,omitempty"`
}

// measure is one quantity of one field.
type measure struct {
	field    int
	quantity Quantity
}

// reading is a measure at a point. Each probe reads one, or a formula of several.
type reading struct {
	measure
	at    fem.Point
	cubic bool
}

// CheckProbe refuses a probe that is off the mesh or reads what the equation does not have.
func (d *Domain) CheckProbe(probe Probe) error { return d.CheckProbes([]Probe{probe}) }

// CheckProbes checks many probes for the price of one.
func (d *Domain) CheckProbes(probes []Probe) error {
	plan, err := d.planProbes(probes)
	points := make([]fem.Point, len(probes))
	for i := 0; err == nil && i < len(probes); i++ {
		if points[i] = probes[i].At; plan.reads[i] != nil && plan.reads[i].Timed() && !d.Timed() {
			err = fault.Invalid("", "a formula of the time must be among the experiment's reads")
		}
	}
	if err == nil && d.Mesh != nil {
		_, err = d.Problem.Space.Interpolate(points, 0)
	}
	return err
}

func (d *Domain) checkMeasure(m measure) error {
	switch m.quantity {
	case Value, Rate:
		return nil
	case Flux:
		return d.checkFlux()
	case Acceleration:
		if d.order == 2 {
			return nil
		}
	case Strain, slopeX, slopeY:
		if d.Dim() == 2 || d.Dim() == 1 && m.quantity != slopeY {
			return nil
		}
	}
	return fault.Invalid("", "%s has no %s to read", d.Problem.Equation.Name, m.quantity)
}

// probePlan is the readings that some probes need: those of probe i start at first[i].
type probePlan struct {
	readings []reading
	first    []int
	reads    []*read // nil for a probe with no formula
}

func (d *Domain) planProbes(probes []Probe) (probePlan, error) {
	plan, parsed := probePlan{reads: make([]*read, len(probes))}, map[string]*read{}
	for i, probe := range probes {
		plan.first = append(plan.first, len(plan.readings))
		if probe.Formula == "" {
			field, err := d.fieldIndex(probe.Variable)
			m := measure{field, cmp.Or(probe.Quantity, Value)}
			if err := cmp.Or(err, d.checkMeasure(m)); err != nil {
				return plan, err
			}
			plan.readings = append(plan.readings, reading{m, probe.At, probe.Cubic})
			continue
		}
		if parsed[probe.Formula] == nil {
			var err error
			if parsed[probe.Formula], err = d.parseRead(probe.Formula); err != nil {
				return plan, err
			}
		}
		plan.reads[i] = parsed[probe.Formula]
		for _, m := range plan.reads[i].measures {
			plan.readings = append(plan.readings, reading{m, probe.At, probe.Cubic})
		}
	}
	return plan, nil
}

// stencils returns the weights with which each reading is made from the nodal state, and from its rate of change.
func (d *Domain) stencils(readings []reading, variables pdes.Variables) (ofState, ofPace *sparse.Matrix, err error) {
	state, pace := sparse.NewBuilder(len(readings), d.nodalSize()), sparse.NewBuilder(len(readings), d.nodalSize())
	// Interpolating costs a pass over the mesh, so all the readings of one derivative go together.
	type placed struct {
		into       *sparse.Builder
		row, first int
		share      float64
	}
	var points [3][]fem.Point
	var owners [3][]placed
	nodes := d.cubicNodes()
	for i, r := range readings {
		owner, derivative := placed{state, i, r.field * d.fieldSize(), 1}, 0
		switch hermite := d.Problem.Equation.Element == fem.Hermite; {
		case r.quantity == Rate && d.order == 1:
			owner.into = pace
		case r.quantity == Rate:
			owner.first += d.Problem.Size
		case r.quantity == Acceleration:
			owner.into, owner.first = pace, owner.first+d.Problem.Size
		case r.quantity == Strain && len(d.Fields()) == 1:
			derivative = d.Problem.Equation.Derivatives
		case r.quantity == slopeX && hermite:
			derivative = 1
		case r.quantity != Value:
			if err := d.addRecovered(state, i, r, variables); err != nil {
				return nil, nil, err
			}
			continue
		}
		switch {
		case d.Mesh == nil:
			owner.into.Add(i, owner.first, 1)
		case r.cubic && derivative == 0 && nodes != nil && nodes[0] <= r.at[0] && r.at[0] <= nodes[len(nodes)-1]:
			first, shares := CubicTaps(nodes, r.at[0])
			for k := range shares {
				owner.share = shares[k]
				points[derivative], owners[derivative] = append(points[derivative], fem.Point{nodes[first+k]}), append(owners[derivative], owner)
			}
		default:
			points[derivative], owners[derivative] = append(points[derivative], r.at), append(owners[derivative], owner)
		}
	}
	for derivative, points := range points {
		if len(points) == 0 {
			continue
		}
		shapes, err := d.Problem.Space.Interpolate(points, derivative)
		if err != nil {
			return nil, nil, err
		}
		for row, owner := range owners[derivative] {
			unknowns, values := shapes.Row(row)
			for k, unknown := range unknowns {
				owner.into.Add(owner.row, owner.first+unknown, owner.share*values[k])
			}
		}
	}
	return state.Build(), pace.Build(), nil
}

// addRecovered adds the weights of a gradient or a flux.
func (d *Domain) addRecovered(weights *sparse.Builder, row int, r reading, variables pdes.Variables) error {
	samples, err := d.Problem.Space.Recover(r.at)
	for _, sample := range samples {
		of := func(field int, u fem.Shape) float64 {
			if field != r.field {
				return 0
			} else if r.quantity == slopeY {
				return u.Grad.Y
			}
			return u.Grad.X
		}
		if r.quantity == Flux {
			of = d.Problem.Flux(variables, r.field, sample.Point)
		}
		for field := range d.Fields() {
			for k, shape := range sample.Shapes {
				weights.Add(row, field*d.fieldSize()+sample.Unknowns[k], sample.Weight*of(field, shape))
			}
		}
	}
	return err
}

// Observe returns the map from the state to what the probes read.
func (s *System) Observe(probes []Probe) (kalman.Readout, error) {
	g, err := s.Domain.newGauges(probes, s.Setting.Params)
	if err != nil {
		return kalman.Readout{}, err
	}
	if g.System = s; !g.areSums() {
		return g.readout()
	}
	return s.readoutOf(g.weights), nil
}

// readoutOf is the map from the state to weighted sums of the nodal state.
func (s *System) readoutOf(weights *sparse.Matrix) kalman.Readout {
	readout := kalman.Readout{C: dense.New(weights.Rows, s.coordinates)}
	s.addWeighted(readout.C, weights, s.expand())
	if s.hasNodes() {
		readout.Tail = weights
	} else {
		readout.Shift = sparseProduct(weights, column(s.fixed)).Data
	}
	return readout
}

// addWeighted adds weights·nodal to the columns of dst that are not offsets.
func (s *System) addWeighted(dst dense.Matrix, weights *sparse.Matrix, nodal dense.Matrix) {
	for i := range weights.Rows {
		row := dst.Slice(i, i+1, len(s.Setting.Offsets), s.coordinates)
		unknowns, values := weights.Row(i)
		for k, unknown := range unknowns {
			row.AddScaled(values[k], nodal.Slice(unknown, unknown+1, 0, nodal.Cols))
		}
	}
}

// Vertices returns the map from the state to the first field at the mesh's vertices, or to the variables of an equation with no mesh.
func (s *System) Vertices() (kalman.Readout, error) { return s.FieldVertices("") }

// FieldVertices is Vertices for a field by its name.
func (s *System) FieldVertices(field string) (kalman.Readout, error) {
	d := s.Domain
	probes := make([]Probe, d.Outputs())
	for i := range probes {
		if d.Mesh == nil {
			probes[i].Variable = d.Problem.Equation.Variables[i]
		} else {
			probes[i] = Probe{At: d.Mesh.Vertices[i], Variable: field}
		}
	}
	readout, err := s.Observe(probes)
	if index, _ := d.fieldIndex(field); err == nil {
		readout.Widen = s.widen(readout, index)
	}
	return readout, err
}

// AllVertices returns Vertices, and then the same for each further field.
func (s *System) AllVertices() (readouts []kalman.Readout, err error) {
	for _, field := range s.Domain.Problem.Equation.FieldNames()[:max(1, len(s.Domain.Fields()))] {
		readout, err := s.FieldVertices(field)
		if err != nil {
			return nil, err
		}
		readouts = append(readouts, readout)
	}
	return readouts, nil
}
