package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// The limits on a plan.
const (
	// MaxAdded is the most sensors that it places, and MaxSensors the most that its fit may have had.
	MaxAdded, MaxSensors = 16, 64
	// MaxRegions is the most regions to which it may be confined.
	MaxRegions = 32
)

// Goal is what the sensors are to determine.
type Goal string

// The goals.
const (
	Parameters Goal = "parameters"
	Field      Goal = "field"
)

// Request says what sensors to plan.
type Request struct {
	// Keep names the sensors that stay where they are. If it is left out they all do. Those that drive a boundary must.
	Keep []string `json:"keep"`
	// Add is the number of new sensors.
	Add int `json:"add" example:"2"`
	// Goal defaults to the parameters, or to the field if the fit learned none.
	Goal Goal `json:"goal,omitempty" enums:"parameters,field"`
	// Within lists the regions in which a sensor may go, each as [left, right] or [x0, y0, x1, y1]. If it is left out, one may go anywhere.
	Within [][]float64 `json:"within,omitempty"`
	// Spacing is the least distance from a new sensor to any other. It defaults to a fiftieth of the mesh's extent.
	Spacing *float64 `json:"spacing,omitempty"`
	// Like names the sensor whose quantity, gain and errors the new ones have. It defaults to the first that drives no boundary.
	Like string `json:"like,omitempty"`
	// Noise is the standard deviation of their readings, if it is not that sensor's.
	Noise float64 `json:"noise,omitempty"`
}

// Resolve fills in the defaults for a fit's domain and sensors, and refuses what cannot be planned.
func (r *Request) Resolve(d *statfem.Domain, sensors []sensor.Sensor) error {
	switch {
	case d.Mesh == nil:
		return fault.Invalid("job", "%s has no mesh, so there is nowhere to place a sensor", d.Physics.PDE)
	case len(sensors) > MaxSensors:
		return fault.Limit("job", "its table has %d sensors, and a plan takes up to %d", len(sensors), MaxSensors)
	}
	var names []string
	for _, s := range sensors {
		names = append(names, s.Name)
	}
	if r.Keep == nil {
		r.Keep = names
	}
	if r.Goal == "" && len(d.Physics.Learn) == 0 {
		r.Goal = Field
	}
	free := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(d.Drivers, name) })
	r.Goal, r.Like, r.Spacing = cmp.Or(r.Goal, Parameters), cmp.Or(r.Like, names[max(free, 0)]), cmp.Or(r.Spacing, new(d.Extent()/50))
	for i, name := range r.Keep {
		if !slices.Contains(names, name) {
			return fault.Invalid("keep", "the fit has no sensor %.80q, only %.80q", name, names)
		} else if slices.Contains(r.Keep[:i], name) {
			return fault.Invalid("keep", "%q is listed twice", name)
		}
	}
	for _, name := range d.Drivers {
		if !slices.Contains(r.Keep, name) {
			return fault.Invalid("keep", "%q drives a boundary, so it must be kept", name)
		}
	}
	switch {
	case r.Add < 1:
		return fault.Invalid("add", "must be from 1 to %d, not %d", MaxAdded, r.Add)
	case r.Add > MaxAdded:
		return fault.Limit("add", "must be from 1 to %d, not %d", MaxAdded, r.Add)
	case r.Goal != Parameters && r.Goal != Field:
		return fault.Invalid("goal", "must be %s or %s, not %.40q", Parameters, Field, r.Goal)
	case r.Goal == Parameters && len(d.Physics.Learn) == 0:
		return fault.Invalid("goal", "the fit learned no parameter; plan for the field")
	case !slices.Contains(names, r.Like):
		return fault.Invalid("like", "the fit has no sensor %.80q, only %.80q", r.Like, names)
	case !(*r.Spacing >= 0):
		return fault.Invalid("spacing", "must not be negative")
	case r.Noise != 0 && !(r.Noise > 1e-100 && r.Noise < 1e100):
		return fault.Invalid("noise", "must be positive, from 1e-100 to 1e100, not %g", r.Noise)
	}
	if err := r.checkRegions(d.Mesh.Dim); err != nil {
		return err
	}
	p := planner{Run: Run{Domain: d, Rig: sensor.Rig{Sensors: sensors}}, Request: *r}
	return p.findPlaces()
}

func (r *Request) checkRegions(dim int) error {
	if len(r.Within) > MaxRegions {
		return fault.Limit("within", "%d regions are more than the limit of %d", len(r.Within), MaxRegions)
	}
	for _, region := range r.Within {
		if len(region) != 2*dim || region[0] > region[dim] || region[dim-1] > region[2*dim-1] {
			return fault.Invalid("within", "a region is %s with the lower ends first, not %.6g", [...]string{1: "[left, right]", 2: "[x0, y0, x1, y1]"}[dim], region[:min(len(region), 8)])
		}
	}
	return nil
}

// Allows reports whether a point is in one of the regions.
func (r *Request) Allows(at fem.Point) bool {
	return len(r.Within) == 0 || slices.ContainsFunc(r.Within, func(region []float64) bool {
		dim := len(region) / 2
		return region[0] <= at[0] && at[0] <= region[dim] && region[dim-1] <= at[dim-1] && at[dim-1] <= region[2*dim-1]
	})
}

// planner is a request for one run.
type planner struct {
	Run
	Request
	learned []infer.Parameter // at their fitted values
	kept    []int
	like    int
	places  []fem.Point
}

func newPlanner(run Run, request Request) (*planner, error) {
	p := &planner{Run: run, Request: request, learned: observe.Parameters(run.Domain)}
	for i := range p.learned {
		q := &p.learned[i]
		fitted := run.Estimates[q.Name]
		q.Start, q.Scale = fitted.Estimate, cmp.Or(max(math.Abs(q.Start), math.Abs(fitted.Estimate)), fitted.Upper-fitted.Lower, 1)
		if q.Log {
			q.Scale = q.Start
		}
	}
	return p, p.findPlaces()
}

// findPlaces spreads the places to try over the vertices that are allowed, and the regions' corners and middles, which may hold none.
func (p *planner) findPlaces() error {
	mesh := p.Domain.Mesh
	for i, s := range p.Rig.Sensors {
		if slices.Contains(p.Keep, s.Name) {
			p.kept = append(p.kept, i)
		}
		if s.Name == p.Like {
			p.like = i
		}
	}
	var allowed []fem.Point
	for _, region := range p.Within {
		var low, high fem.Point
		copy(low[:], region[:mesh.Dim])
		copy(high[:], region[mesh.Dim:])
		allowed = append(allowed, low, high, fem.Point{(low[0] + high[0]) / 2, (low[1] + high[1]) / 2})
	}
	allowed = slices.DeleteFunc(allowed, func(at fem.Point) bool { return !mesh.Contains(at) })
	allowed = slices.DeleteFunc(append(allowed, mesh.Vertices...), func(at fem.Point) bool {
		return !p.Allows(at) || slices.ContainsFunc(p.kept, func(i int) bool { return p.crowds(p.Rig.Sensors[i].At, at) })
	})
	// Each is the furthest from those before it.
	distances := slices.Repeat([]float64{math.Inf(1)}, len(allowed))
	for len(allowed) > 0 && len(p.places) < [...]int{1: 48, 2: 144}[mesh.Dim] && slices.Max(distances) > 1e-9*mesh.Extent() {
		next := allowed[slices.Index(distances, slices.Max(distances))]
		p.places = append(p.places, next)
		for i, at := range allowed {
			distances[i] = min(distances[i], distance(at, next))
		}
	}
	slices.SortFunc(p.places, func(a, b fem.Point) int { return slices.Compare(a[:], b[:]) })
	var packed []fem.Point
	for _, at := range p.places {
		if !slices.ContainsFunc(packed, func(other fem.Point) bool { return p.crowds(at, other) }) {
			packed = append(packed, at)
		}
	}
	if len(packed) == 0 || len(packed) < p.Add && *p.Spacing > 0 {
		return p.noRoom(len(packed))
	}
	return nil
}

func (p *planner) crowds(a, b fem.Point) bool { return distance(a, b) < *p.Spacing*(1-1e-9) }

func (p *planner) noRoom(room int) error {
	return fault.Invalid("within", "the places that are allowed on the mesh have room for %d new sensors at a spacing of %.3g, not %d", room, *p.Spacing, p.Add)
}

func distance(a, b fem.Point) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }

// Cost estimates the peak memory in bytes, and the seconds on two cores, for a fit of so many sensors and rows.
func (r *Request) Cost(d *statfem.Domain, sensors, rows int) (bytes, seconds float64) {
	const bytesPerReading, searchSeconds = 160, 10
	systems := float64(1 + len(d.Physics.Learn))
	bytes = systems * (float64(d.Bytes(true)) + bytesPerReading*float64(rows)*float64(sensors+r.Add) + 8*fieldRows*float64(d.Outputs()))
	return bytes, searchSeconds + 10*systems*float64(rows)*d.RowSeconds(true)
}
