package pdes

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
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
	// ByTransfer is exchange with the surroundings, which every equation that takes a flux takes.
	ByTransfer BoundaryKind = "transfer"
	// ByInference is an unknown edge, which every equation with a mesh takes.
	ByInference BoundaryKind = "unknown"
)

// The supports of a beam.
const (
	Clamped = "clamped"
	Pinned  = "pinned"
	Free    = "free"
)

// Boundary is the condition on one named boundary. Give one of its fields. A transfer may go with an
// ambient and a flux, and an open boundary with a flux. A support may go with a value or a sensor, or if it is free with a flux.
// In JSON each number may be a formula, and with several fields the boundary is {field: condition}.
type Boundary struct {
	// Value holds the field there.
	Value *float64 `json:"value,omitempty"`
	// Flux is positive into the domain.
	Flux *float64 `json:"flux,omitempty"`
	// Transfer gives the flux transfer·(ambient − u).
	Transfer *float64 `json:"transfer,omitempty"`
	// Ambient is the field's value in the surroundings, zero if left out.
	Ambient *float64 `json:"ambient,omitempty"`
	// Open lets waves, or a flow, leave.
	Open bool `json:"open,omitempty"`
	// Sensor names the column whose readings drive the field there.
	Sensor string `json:"sensor,omitempty"`
	// Support is how a beam's end is held.
	Support string `json:"support,omitempty" enums:"clamped,pinned,free"`
	// Unknown lets anything come in and go out. Its history is inferred.
	Unknown bool `json:"unknown,omitempty"`

	// Formulas takes the place of those numbers that are formulas.
	Formulas BoundaryFormulas `json:"-" swaggerignore:"true"`
	// Fields takes the place of all the rest, with a condition for each field that has one.
	Fields map[string]Boundary `json:"-" swaggerignore:"true"`
}

// BoundaryFormulas are formulas of the position, t, the inputs and the parameters.
type BoundaryFormulas struct{ Value, Flux, Transfer, Ambient string }

// condition is a Boundary of one field, as JSON has it.
type condition struct {
	Value    *Value `json:"value,omitempty"`
	Flux     *Value `json:"flux,omitempty"`
	Transfer *Value `json:"transfer,omitempty"`
	Ambient  *Value `json:"ambient,omitempty"`
	Open     bool   `json:"open,omitempty"`
	Sensor   string `json:"sensor,omitempty"`
	Support  string `json:"support,omitempty"`
	Unknown  bool   `json:"unknown,omitempty"`
}

// conditionKeys cannot name a field.
var conditionKeys = []string{"value", "flux", "transfer", "ambient", "open", "sensor", "support", "unknown"}

func (b Boundary) condition() condition {
	join := func(number *float64, formula string) *Value {
		if formula != "" {
			return &Value{Formula: formula}
		} else if number != nil {
			return &Value{Number: *number}
		}
		return nil
	}
	f := b.Formulas
	return condition{join(b.Value, f.Value), join(b.Flux, f.Flux), join(b.Transfer, f.Transfer), join(b.Ambient, f.Ambient), b.Open, b.Sensor, b.Support, b.Unknown}
}

// MarshalJSON writes the condition, or that of each field.
func (b Boundary) MarshalJSON() ([]byte, error) {
	if b.Fields != nil {
		return json.Marshal(b.Fields)
	}
	return json.Marshal(b.condition())
}

// UnmarshalJSON reads a condition, or an object of them by field.
func (b *Boundary) UnmarshalJSON(text []byte) error {
	var members map[string]json.RawMessage
	if err := strict.Decode(text, &members); err != nil {
		return err
	}
	*b = Boundary{}
	for name, member := range members {
		if member[0] == '{' && !slices.Contains(conditionKeys, name) {
			return b.readFields(members)
		}
	}
	var c condition
	if err := strict.Decode(text, &c); err != nil {
		return err
	}
	split := func(v *Value) (*float64, string) {
		if v == nil {
			return nil, ""
		} else if v.IsFormula() {
			return nil, v.Formula
		}
		return &v.Number, ""
	}
	b.Value, b.Formulas.Value = split(c.Value)
	b.Flux, b.Formulas.Flux = split(c.Flux)
	b.Transfer, b.Formulas.Transfer = split(c.Transfer)
	b.Ambient, b.Formulas.Ambient = split(c.Ambient)
	b.Open, b.Sensor, b.Support, b.Unknown = c.Open, c.Sensor, c.Support, c.Unknown
	return nil
}

func (b *Boundary) readFields(members map[string]json.RawMessage) error {
	b.Fields = map[string]Boundary{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var own Boundary
		if err := own.UnmarshalJSON(members[name]); err != nil {
			return fault.Within(name, err)
		}
		b.Fields[name] = own
	}
	return nil
}

func (c condition) kinds() (kinds []BoundaryKind) {
	given := []bool{c.Value != nil, c.Flux != nil, c.Open, c.Sensor != "", c.Support != "", c.Transfer != nil, c.Unknown}
	for i, kind := range []BoundaryKind{ByValue, ByFlux, ByOpening, BySensor, BySupport, ByTransfer, ByInference} {
		if given[i] {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (c condition) holds() bool {
	return c.Value != nil || c.Sensor != "" || c.Support == Clamped || c.Support == Pinned
}

// crossed reports whether anything is added along the boundary.
func (c condition) crossed() bool {
	return c.Open || c.Transfer != nil || c.Flux != nil && *c.Flux != Value{}
}

func (c condition) check(e *Equation) error {
	kinds := c.kinds()
	for _, kind := range kinds {
		if !slices.Contains(e.Boundaries, kind) {
			return fault.Invalid(string(kind), "%s takes no %q boundary, only %s", e.Name, kind, e.Boundaries)
		}
	}
	loose := c.Flux != nil || c.Open || c.Transfer != nil || c.Support == Free
	switch {
	case c.Ambient != nil && c.Transfer == nil:
		return fault.Invalid("transfer", "is needed with an ambient")
	case len(kinds) == 0:
		return fault.Invalid("", "give one of %s", e.Boundaries)
	case c.Support != "" && c.Support != Clamped && c.Support != Pinned && c.Support != Free:
		return fault.Invalid("support", "unknown support %q; it is %s, %s or %s", c.Support, Clamped, Pinned, Free)
	case c.Unknown && len(kinds) > 1, c.holds() && loose, c.Value != nil && c.Sensor != "":
		return fault.Invalid("", "%s do not go together: give one", kinds)
	}
	return nil
}
