package pdes

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

// Held is an unknown that a boundary fixes: at a value, or at the readings of Sensor if that is set.
type Held struct {
	Unknown int
	// Value is that at the start, with the parameters as given.
	Value  float64
	Sensor string
	// Timed marks a value that changes with time.
	Timed bool

	point  fem.Point
	values []*formula.Formula // of the boundaries that meet there
}

// Driven is a boundary that follows a sensor.
type Driven struct {
	Sensor string
	// Field is the index of the field that is driven, and Place the field of the spec that says so.
	Field int
	Place string
}

// side is one field's condition on one boundary, ready to assemble.
type side struct {
	condition
	boundary, place string
	field           int
	// amounts are its value, flux, transfer and ambient, each zero if it has none.
	amounts    [len(amounts)]*formula.Formula
	quadrature func() *fem.Quadrature
}

// The places of a side's amounts.
const (
	valueAmount = iota
	fluxAmount
	transferAmount
	ambientAmount
)

var amounts = [...]Param{
	{Name: "value", Unit: "u", Min: -Huge * Huge, Max: Huge * Huge},
	{Name: "flux", Min: -Huge * Huge, Max: Huge * Huge},
	{Name: "transfer", Min: 0, Max: Huge},
	{Name: "ambient", Unit: "u", Min: -Huge * Huge, Max: Huge * Huge},
}

// setBoundary finds the held unknowns, the unknown edges and the sides.
func (p *Problem) setBoundary(boundary map[string]Boundary) error {
	for _, name := range slices.Sorted(maps.Keys(boundary)) {
		if err := p.addSides(name, boundary[name]); err != nil {
			return fault.Within("boundary."+name, err)
		}
	}
	p.boundary, p.outside = boundary, sync.OnceValues(p.newOutside)
	p.hold()
	if len(p.Held) == p.Size {
		return fault.Invalid("mesh", "the boundary holds every vertex: use more elements")
	}
	return nil
}

func (p *Problem) addSides(name string, b Boundary) error {
	mesh, fields := p.Space.Mesh, p.Equation.FieldNames()
	switch names := mesh.BoundaryNames(); {
	case mesh.Periodic:
		return fault.Invalid("", "a periodic mesh has no boundary %q", name)
	case len(names) == 0:
		return fault.Invalid("", "the mesh has no boundary %q, and no physical groups of lines to name any", name)
	case !slices.Contains(names, name):
		return fault.Invalid("", "the mesh has no boundary %q; it has %.500s", name, strings.Join(names, ", "))
	}
	for _, field := range slices.Sorted(maps.Keys(b.Fields)) {
		if !slices.Contains(fields, field) {
			return fault.Invalid(field, "%s has no field %.40q, only %s", p.Equation.Name, field, strings.Join(fields, ", "))
		}
		s := side{condition: b.Fields[field].condition(), boundary: name, place: "boundary." + name + "." + field, field: slices.Index(fields, field)}
		if err := p.addSide(s); err != nil {
			return fault.Within(field, err)
		}
	}
	for field := 0; b.Fields == nil && field < len(fields); field++ {
		c := b.condition()
		if len(fields) > 1 && (c.holds() || c.Flux != nil || c.Transfer != nil) {
			return fault.Invalid("", "say which of the fields %s this is for, as in {%q: {...}}", strings.Join(fields, ", "), fields[0])
		}
		if err := p.addSide(side{condition: c, boundary: name, place: "boundary." + name, field: field}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Problem) addSide(s side) error {
	switch mesh := p.Space.Mesh; {
	case s.Open && mesh.Inner(s.boundary):
		return fault.Invalid("open", "%q runs through the mesh, so nothing can leave by it", s.boundary)
	case s.Unknown && mesh.Inner(s.boundary):
		return fault.Invalid("unknown", "%q runs through the mesh, so it has no outside", s.boundary)
	case mesh.OnAxis(s.boundary) && (s.holds() || s.Unknown || s.crossed()):
		return fault.Invalid("", "%q is at radius zero, where nothing can enter: leave it out, or start the mesh at the radius of the well or wire", s.boundary)
	}
	if err := s.check(p.Equation); err != nil {
		return err
	}
	for i, given := range []*Value{s.Value, s.Flux, s.Transfer, s.Ambient} {
		switch {
		case given == nil:
			s.amounts[i] = formula.Constant(0)
		case given.IsFormula():
			f, err := p.coefficients.parse(given.Formula, false)
			if err != nil {
				return fault.Within(amounts[i].Name, err)
			}
			s.amounts[i] = p.coefficients.adopt(f, amounts[i], s.place+"."+amounts[i].Name)
		case !amounts[i].allows(given.Number):
			return fault.Invalid(amounts[i].Name, "%g is out of range: it must be from %g to %g", given.Number, amounts[i].Min, amounts[i].Max)
		default:
			s.amounts[i] = formula.Constant(given.Number)
		}
	}
	s.quadrature = sync.OnceValue(func() *fem.Quadrature { return p.Space.Boundary(s.boundary) })
	if p.sides = append(p.sides, s); s.Sensor != "" {
		p.Driven = append(p.Driven, Driven{s.Sensor, s.field, s.place + ".sensor"})
	}
	return nil
}

// hold lists the held unknowns. Where boundaries meet, values are averaged, a value
// overrides a sensor, and the first sensor by boundary name wins.
func (p *Problem) hold() {
	held, mesh := map[int]Held{}, p.Space.Mesh
	for _, s := range p.sides {
		if !s.holds() {
			continue
		}
		value := s.amounts[valueAmount]
		for _, vertex := range mesh.BoundaryVertices(s.boundary) {
			i := s.field*p.Space.Size() + p.Space.Unknown(vertex)
			if earlier, taken := held[i]; s.Sensor == "" {
				timed := earlier.Timed || value.Uses(p.coefficients.partNames()...)
				held[i] = Held{Unknown: i, Timed: timed, point: mesh.Vertices[vertex], values: append(earlier.values, value)}
			} else if !taken {
				held[i] = Held{Unknown: i, Sensor: s.Sensor}
			}
			if s.Support == Clamped {
				held[i+1] = Held{Unknown: i + 1}
			}
		}
	}
	for _, i := range slices.Sorted(maps.Keys(held)) {
		p.Held = append(p.Held, held[i])
	}
}

// heldValues overwrites dst with the value of each held unknown, or zero where a sensor gives it.
func (p *Problem) heldValues(dst, variables []float64) {
	for i, held := range p.Held {
		copy(variables, held.point[:])
		dst[i] = 0
		for k, value := range held.values {
			dst[i] += (value.Eval(variables) - dst[i]) / float64(k+1)
		}
	}
}

// amount evaluates one of a side's at a point.
func (s *side) amount(which int, variables []float64, point fem.Point) float64 {
	copy(variables, point[:])
	return s.amounts[which].Eval(variables)
}

// checkSides refuses amounts that formulas have taken out of bounds at a vertex.
func (p *Problem) checkSides(variables []float64) error {
	for _, s := range p.sides {
		for _, vertex := range p.Space.Mesh.BoundaryVertices(s.boundary) {
			for i := range amounts {
				if value := s.amount(i, variables, p.Space.Mesh.Vertices[vertex]); !amounts[i].allows(value) {
					return p.coefficients.outOfBounds(s.place+"."+amounts[i].Name, &amounts[i], value, variables)
				}
			}
		}
	}
	return nil
}
