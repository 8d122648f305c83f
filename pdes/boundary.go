package pdes

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// BoundaryKind names a kind of boundary condition, as its JSON key does.
type BoundaryKind string

// The kinds of boundary condition.
const (
	ByValue   BoundaryKind = "value"
	ByFlux    BoundaryKind = "flux"
	ByOpening BoundaryKind = "open"
	BySensor  BoundaryKind = "sensor"
	BySupport BoundaryKind = "support"
	// ByInference is an unknown edge, which every equation with a mesh takes.
	ByInference BoundaryKind = "unknown"
)

// The supports of a beam.
const (
	Clamped = "clamped"
	Pinned  = "pinned"
	Free    = "free"
)

// Boundary is the condition on one named boundary. Give one of its fields; a
// support may also go with a value or a sensor, or if it is free with a flux.
type Boundary struct {
	// Value holds the field there.
	Value *float64 `json:"value,omitempty"`
	// Flux is positive into the domain.
	Flux *float64 `json:"flux,omitempty"`
	// Open lets waves, or a flow, leave.
	Open bool `json:"open,omitempty"`
	// Sensor names the column whose readings drive the field there.
	Sensor string `json:"sensor,omitempty"`
	// Support is how a beam's end is held.
	Support string `json:"support,omitempty" enums:"clamped,pinned,free"`
	// Unknown lets anything come in and go out. Its history is inferred.
	Unknown bool `json:"unknown,omitempty"`
}

// Held is an unknown that a boundary fixes: at Value, or at the readings of Sensor if that is set.
type Held struct {
	Unknown int
	Value   float64
	Sensor  string
}

// crossing is a boundary with a flux through it, or an open one.
type crossing struct {
	quadrature func() *fem.Quadrature
	flux       float64
	open       bool
}

func (b Boundary) kinds() (kinds []BoundaryKind) {
	given := []bool{b.Value != nil, b.Flux != nil, b.Open, b.Sensor != "", b.Support != "", b.Unknown}
	for i, kind := range []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor, BySupport, ByInference} {
		if given[i] {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (b Boundary) holds() bool {
	return b.Value != nil || b.Sensor != "" || b.Support == Clamped || b.Support == Pinned
}

func (b Boundary) check(e *Equation) error {
	kinds := b.kinds()
	for _, kind := range kinds {
		if !slices.Contains(e.Boundaries, kind) {
			return fault.Invalid(string(kind), "%s takes no %q boundary, only %s", e.Name, kind, e.Boundaries)
		}
	}
	for _, number := range []*float64{b.Value, b.Flux} {
		if number != nil && !(math.Abs(*number) <= Huge*Huge) {
			return fault.Invalid("", "%g is out of range", *number)
		}
	}
	switch {
	case len(kinds) == 0:
		return fault.Invalid("", "give one of %s", e.Boundaries)
	case b.Support != "" && b.Support != Clamped && b.Support != Pinned && b.Support != Free:
		return fault.Invalid("support", "unknown support %q; it is %s, %s or %s", b.Support, Clamped, Pinned, Free)
	case len(kinds) == 2 && !b.Unknown && b.Support != "" && (b.Support == Free) == (b.Flux != nil || b.Open):
		return nil
	case len(kinds) > 1:
		return fault.Invalid("", "%s do not go together: give one", kinds)
	}
	return nil
}

func checkBoundary(e *Equation, mesh *fem.Mesh, name string, b Boundary) error {
	switch names := mesh.BoundaryNames(); {
	case mesh.Periodic:
		return fault.Invalid("", "a periodic mesh has no boundary %q", name)
	case len(names) == 0:
		return fault.Invalid("", "the mesh has no boundary %q, and no physical groups of lines to name any", name)
	case !slices.Contains(names, name):
		return fault.Invalid("", "the mesh has no boundary %q; it has %.500s", name, strings.Join(names, ", "))
	case b.Open && mesh.Inner(name):
		return fault.Invalid("open", "%q runs through the mesh, so nothing can leave by it", name)
	case b.Unknown && mesh.Inner(name):
		return fault.Invalid("unknown", "%q runs through the mesh, so it has no outside", name)
	case mesh.OnAxis(name) && (b.holds() || b.Unknown || orZero(b.Flux) != 0):
		return fault.Invalid("", "%q is at radius zero, where nothing can enter: leave it out, or start the mesh at the radius of the well or wire", name)
	}
	return b.check(e)
}

// setBoundary finds the held unknowns and the crossings. Where boundaries meet,
// values are averaged, a value overrides a sensor, and the first sensor by boundary name wins.
func (p *Problem) setBoundary(boundary map[string]Boundary) error {
	held, values := map[int]Held{}, map[int]float64{}
	for _, name := range slices.Sorted(maps.Keys(boundary)) {
		b := boundary[name]
		if err := checkBoundary(p.Equation, p.Space.Mesh, name, b); err != nil {
			return fault.Within("boundary."+name, err)
		}
		if b.Unknown {
			quadrature := sync.OnceValue(func() *fem.Quadrature { return p.Space.Boundary(name) })
			p.Edges = append(p.Edges, Edge{Name: name, Signals: p.signalsOn(name), boundary: name, quadrature: quadrature})
		}
		if !b.holds() {
			if b.Open || orZero(b.Flux) != 0 {
				quadrature := sync.OnceValue(func() *fem.Quadrature { return p.Space.Boundary(name) })
				p.crossings = append(p.crossings, crossing{quadrature, orZero(b.Flux), b.Open})
			}
			continue
		}
		for _, vertex := range p.Space.Mesh.BoundaryVertices(name) {
			i := p.Space.Unknown(vertex)
			if earlier, taken := held[i]; b.Sensor == "" {
				values[i]++
				held[i] = Held{Unknown: i, Value: earlier.Value + (orZero(b.Value)-earlier.Value)/values[i]}
			} else if !taken {
				held[i] = Held{Unknown: i, Sensor: b.Sensor}
			}
			if b.Support == Clamped {
				held[i+1] = Held{Unknown: i + 1}
			}
		}
	}
	for _, i := range slices.Sorted(maps.Keys(held)) {
		p.Held = append(p.Held, held[i])
	}
	if p.Signals() > MaxSignals {
		return fault.Limit("boundary", "the unknown edges are so long that they need %d signals, and the limit is %d", p.Signals(), MaxSignals)
	}
	p.boundary, p.outside = boundary, sync.OnceValues(p.newOutside)
	if len(p.Held) == p.Size {
		return fault.Invalid("mesh", "the boundary holds every vertex: use more elements")
	}
	return nil
}

func orZero(number *float64) float64 {
	if number == nil {
		return 0
	}
	return *number
}
