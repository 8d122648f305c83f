package sensor

import (
	"encoding/json"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// storedRig is the stored form of a Rig.
type storedRig struct {
	Setting   storedSetting    `json:"setting"`
	Breadth   float64          `json:"breadth,omitempty"`
	Unknown   []string         `json:"unknown,omitempty"`
	Sensors   []storedSensor   `json:"sensors"`
	Noise     []float64        `json:"noise"`
	Errors    []storedError    `json:"errors,omitempty"`
	Responses []storedResponse `json:"responses,omitempty"`
}

type storedSetting struct {
	Params   map[string]float64      `json:"params,omitempty"`
	Process  float64                 `json:"process"`
	Length   float64                 `json:"length"`
	Start    storedStart             `json:"start"`
	Drivers  map[string]storedDriver `json:"drivers,omitempty"`
	Edges    map[string]storedDriver `json:"edges,omitempty"`
	Sampling float64                 `json:"sampling,omitempty"`
	Covered  int                     `json:"covered,omitempty"`
	MaxRank  int                     `json:"max_rank,omitempty"`
	Fields   map[string]storedField  `json:"fields,omitempty"`
	// Offsets, with a sensor's Offset, is how format 1 holds its errors.
	Offsets []float64 `json:"offsets,omitempty"`
}

type storedField struct {
	Level   float64 `json:"level"`
	Size    float64 `json:"size"`
	Forcing float64 `json:"forcing"`
}

type storedStart struct {
	Level  float64 `json:"level"`
	SD     float64 `json:"sd"`
	Length float64 `json:"length,omitempty"`
}

type storedDriver struct {
	Jolt   float64       `json:"jolt"`
	Memory float64       `json:"memory,omitempty"`
	RateSD float64       `json:"rate_sd"`
	Length float64       `json:"length,omitempty"`
	Cycles []storedCycle `json:"cycles,omitempty"`
}

type storedCycle struct {
	Period float64 `json:"period"`
	SD     float64 `json:"sd"`
	Memory float64 `json:"memory,omitempty"`
}

type storedSensor struct {
	Name     string     `json:"name"`
	At       [2]float64 `json:"at"`
	Quantity string     `json:"quantity,omitempty"`
	Variable string     `json:"variable,omitempty"`
	Formula  string     `json:"formula,omitempty"`
	Gain     float64    `json:"gain,omitempty"`
	Cubic    bool       `json:"cubic,omitempty"`
	Site     bool       `json:"site,omitempty"`
	Offset   int        `json:"offset,omitempty"`
}

type storedError struct {
	Kind      string  `json:"kind"`
	Sensors   []int   `json:"sensors"`
	SD        float64 `json:"sd"`
	Decay     float64 `json:"decay,omitempty"`
	Frequency float64 `json:"frequency,omitempty"`
	Wander    float64 `json:"wander,omitempty"`
	Pivot     float64 `json:"pivot,omitempty"`
	Axis      int     `json:"axis,omitempty"`
}

type storedResponse struct {
	Sensors []int      `json:"sensors"`
	Low     float64    `json:"low"`
	High    float64    `json:"high"`
	Bend    [4]float64 `json:"bend"`
}

// MarshalJSON writes the rig's stored form, which every later version reads.
func (r Rig) MarshalJSON() ([]byte, error) { return json.Marshal(storeRig(r)) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Rig) UnmarshalJSON(text []byte) error {
	var stored storedRig
	err := json.Unmarshal(text, &stored)
	*r = stored.rig()
	return err
}

func convertEach[From, To any](from []From, convert func(From) To) (to []To) {
	for _, v := range from {
		to = append(to, convert(v))
	}
	return to
}

func convertValues[From, To any](from map[string]From, convert func(From) To) map[string]To {
	to := make(map[string]To, len(from))
	for key, v := range from {
		to[key] = convert(v)
	}
	return to
}

func storeRig(r Rig) storedRig {
	driver := func(d statfem.Driver) storedDriver {
		return storedDriver{d.Jolt, d.Memory, d.RateSD, d.Length, convertEach(d.Cycles, func(c statfem.Cycle) storedCycle { return storedCycle(c) })}
	}
	s := r.Setting
	return storedRig{
		Setting: storedSetting{
			Params: s.Params, Process: s.Process, Length: s.Length, Sampling: s.Sampling, Covered: s.Covered, MaxRank: s.MaxRank, Start: storedStart(s.Start),
			Fields:  convertValues(s.Fields, func(f statfem.FieldSetting) storedField { return storedField(f) }),
			Drivers: convertValues(s.Drivers, driver), Edges: convertValues(s.Edges, driver),
		},
		Breadth: r.Breadth, Unknown: r.Unknown, Noise: r.Noise,
		Sensors: convertEach(r.Sensors, func(s Sensor) storedSensor {
			return storedSensor{Name: s.Name, At: s.At, Quantity: string(s.Quantity), Variable: s.Variable, Formula: s.Formula, Gain: s.Gain, Cubic: s.Cubic, Site: s.Site}
		}),
		Errors: convertEach(r.Errors, func(e Error) storedError {
			return storedError{string(e.Kind), e.Sensors, e.SD, e.Decay, e.Frequency, e.Wander, e.Pivot, e.Axis}
		}),
		Responses: convertEach(r.Responses, func(r Response) storedResponse { return storedResponse{r.Sensors, r.Low, r.High, r.Bend} }),
	}
}

func (r storedRig) rig() Rig {
	driver := func(d storedDriver) statfem.Driver {
		cycles := convertEach(d.Cycles, func(c storedCycle) statfem.Cycle { return statfem.Cycle(c) })
		return statfem.Driver{Jolt: d.Jolt, Memory: d.Memory, RateSD: d.RateSD, Length: d.Length, Cycles: cycles}
	}
	s := r.Setting
	rig := Rig{
		Setting: statfem.Setting{
			Params: s.Params, Process: s.Process, Length: s.Length, Sampling: s.Sampling, Covered: s.Covered, MaxRank: s.MaxRank, Start: statfem.Start(s.Start),
			Fields:  convertValues(s.Fields, func(f storedField) statfem.FieldSetting { return statfem.FieldSetting(f) }),
			Drivers: convertValues(s.Drivers, driver), Edges: convertValues(s.Edges, driver),
		},
		Breadth: r.Breadth, Unknown: r.Unknown, Noise: r.Noise,
		Sensors: convertEach(r.Sensors, func(s storedSensor) Sensor {
			probe := statfem.Probe{At: fem.Point(s.At), Quantity: statfem.Quantity(s.Quantity), Variable: s.Variable, Formula: s.Formula, Gain: s.Gain, Cubic: s.Cubic}
			return Sensor{Name: s.Name, Probe: probe, Site: s.Site}
		}),
		Errors: convertEach(r.Errors, func(e storedError) Error {
			return Error{
				Kind: ErrorKind(e.Kind), Sensors: e.Sensors, SD: e.SD, Decay: e.Decay, Frequency: e.Frequency, Wander: e.Wander, Pivot: e.Pivot, Axis: e.Axis,
			}
		}),
		Responses: convertEach(r.Responses, func(r storedResponse) Response {
			return Response{Sensors: r.Sensors, Low: r.Low, High: r.High, Bend: r.Bend}
		}),
	}
	for i, sd := range s.Offsets {
		offset := Error{Kind: Offset, SD: sd}
		for j, s := range r.Sensors {
			if s.Offset == i+1 {
				offset.Sensors = append(offset.Sensors, j)
			}
		}
		rig.Errors = append(rig.Errors, offset)
	}
	return rig
}
