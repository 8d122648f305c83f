package dataset

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Quantity is what a sensor reads of the field.
type Quantity string

// The quantities that a sensor can read.
const (
	Value        Quantity = "value"
	Rate         Quantity = "rate"
	Strain       Quantity = "strain"
	Acceleration Quantity = "acceleration"
	// Flux is in the equation's units, and positive towards larger x.
	Flux Quantity = "flux"
)

// Sensor is a column of a wide table, or a name or position in a long one.
type Sensor struct {
	Name string `json:"name"`
	// Position has one or two coordinates, or none when the upload did not place the sensor.
	Position []float64 `json:"position,omitempty"`
	Quantity Quantity  `json:"quantity"`
	// Variable names the variable that it reads of an equation with no mesh.
	Variable string `json:"variable,omitempty"`
	// Unit is the column's entry in the file's row of units, if it has one.
	Unit string `json:"unit,omitempty"`
	// Readings counts the cells that are not missing.
	Readings int `json:"readings"`
}

// Point is the position with zeros for the coordinates that it lacks.
func (s Sensor) Point() (point [2]float64) {
	copy(point[:], s.Position)
	return point
}

// Placement says where a sensor is and what it reads. In JSON it is a position
// (x, or [x, y]), the name of a variable, or an object with these fields.
type Placement struct {
	Position []float64 `json:"position,omitempty"`
	// Quantity is value or displacement, rate or velocity, acceleration, strain, flux, or the name of a variable.
	Quantity string `json:"quantity,omitempty"`
	Variable string `json:"variable,omitempty"`
}

// UnmarshalJSON takes each of a placement's forms.
func (p *Placement) UnmarshalJSON(text []byte) error {
	var object struct {
		Position           json.RawMessage
		Quantity, Variable string
	}
	var err error
	switch text[0] {
	case '{':
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&object)
	case '"':
		err = json.Unmarshal(text, &object.Variable)
	default:
		object.Position = text
	}
	*p = Placement{Quantity: object.Quantity, Variable: object.Variable}
	if err == nil && object.Position != nil {
		err = json.Unmarshal(asList(object.Position), &p.Position)
	}
	if err != nil || len(p.Position) > 2 {
		return fault.Invalid("sensors", `%.80s is not a position (x, or [x, y]), a variable's name, or an object with "position", "quantity" and "variable"`, text)
	}
	return nil
}

var quantities = map[string]Quantity{
	"": Value, "value": Value, "displacement": Value, "rate": Rate, "velocity": Rate, "strain": Strain,
	"acceleration": Acceleration, "flux": Flux,
}

func (p Placement) sensor(name string) (Sensor, error) {
	sensor := Sensor{Name: name, Position: p.Position, Variable: p.Variable}
	quantity, known := quantities[strings.ToLower(p.Quantity)]
	switch {
	case known:
		sensor.Quantity = quantity
	case len(p.Position) == 0 && p.Variable == "":
		sensor.Quantity, sensor.Variable = Value, p.Quantity
	default:
		return sensor, fault.Invalid("meta.sensors."+name, "quantity %q is not value, displacement, rate, velocity, acceleration, strain or flux", p.Quantity)
	}
	return sensor, nil
}
