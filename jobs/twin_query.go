package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// MaxStatePoints bounds the points of one StateQuery.
const MaxStatePoints = 10_000

// StateQuery asks for a twin's state. The zero value asks for the field at the vertices, at the latest observation.
type StateQuery struct {
	// Time is when, or Ahead how long after the latest observation.
	Time  *Moment
	Ahead *float64
	// Inputs says what is to come of them, in the place of what the twin knew.
	Inputs Series
	// X and, in two dimensions, Y give the points.
	X, Y     []float64
	Quantity statfem.Quantity
	// Field is one of several, by default the first.
	Field string
}

// TwinState is a twin's field at one time.
type TwinState struct {
	Time float64 `json:"time"`
	// Date is Time as a stamp, if the twin has an origin.
	Date string `json:"date,omitempty"`
	// ObservedUntil is the time of the latest observation.
	ObservedUntil float64 `json:"observed_until"`
	// X and Y are the points, or else Variables names the values of an equation with no mesh.
	X         []float64 `json:"x,omitempty"`
	Y         []float64 `json:"y,omitempty"`
	Variables []string  `json:"variables,omitempty"`
	// Triangles joins the points when they are a plane mesh's vertices.
	Triangles [][3]int  `json:"triangles,omitempty"`
	Mean      []float64 `json:"mean"`
	SD        []float64 `json:"sd"`
}

// State returns a twin's field now, or forecasts it.
func (t *Twins) State(ctx context.Context, id string, query StateQuery) (TwinState, error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return TwinState{}, err
	}
	live, giveBack := t.open.borrow(id)
	defer giveBack()
	position, err := t.current(ctx, record, live)
	if err != nil {
		return TwinState{}, err
	}
	if position.status.Time == nil {
		return TwinState{}, Conflict("the twin has not seen a frame yet")
	}
	query.Quantity = cmp.Or(query.Quantity, statfem.Value)
	state, d := TwinState{ObservedUntil: position.belief.Time}, position.follower.Domain
	probes, err := query.probes(d, &state)
	if err != nil {
		return TwinState{}, err
	}
	if position, err = t.forecast(ctx, record, position, query); err != nil {
		return TwinState{}, err
	}
	state.Time, state.Date = position.belief.Time, record.date(position.belief.Time)
	// Each point has a row of two readouts, one of a product with the covariance, and its numbers as text.
	if _, err := memory.Reserve(ctx, "so many points", float64(len(probes))*float64(24*position.belief.Cov.Rows+200)); err != nil {
		return TwinState{}, fault.Within("x", err)
	}
	band, err := position.follower.Read(position.belief, func(system *statfem.System) (kalman.Readout, error) {
		if len(query.X) == 0 && query.Quantity == statfem.Value {
			return system.FieldVertices(query.Field)
		}
		return system.Observe(probes)
	})
	if err != nil {
		return TwinState{}, fault.Within("x", err)
	}
	if live.video != nil && query.Quantity == statfem.Value && (query.Field == "" || query.Field == d.Fields()[0]) {
		video.AddBias(band, live.video.Bias)
	}
	state.Mean, state.SD = band.Mean.Data, band.SD.Data
	return state, nil
}

// forecast returns a position with the belief at the query's time, and the twin under its inputs.
func (t *Twins) forecast(ctx context.Context, record twinRecord, p twinPosition, query StateQuery) (_ twinPosition, err error) {
	field, time := "time", p.belief.Time
	switch {
	case query.Time != nil && query.Ahead != nil:
		return p, fault.Invalid("ahead", "give time or ahead, not both")
	case query.Time != nil:
		if time, err = record.timeOf(*query.Time, time); err != nil {
			return p, fault.Within(field, err)
		}
		time = p.snap(time)
	case query.Ahead != nil:
		time, field = time+*query.Ahead, "ahead"
	}
	if time == p.belief.Time && len(query.Inputs) == 0 {
		return p, nil
	}
	err = t.forecasts.compute(ctx, field, "ask for an earlier time, or run a job", func(ctx context.Context) (err error) {
		if p.follower, err = p.driven(ctx, query.Inputs); err != nil {
			return err
		}
		if p.belief, err = p.follower.Advance(ctx, p.belief, time); err != nil {
			return blameRequest(ctx, field, err)
		}
		return nil
	})
	return p, err
}

// probes returns what is to be read, and notes in state where.
func (q StateQuery) probes(d *statfem.Domain, state *TwinState) (probes []statfem.Probe, err error) {
	anywhere := statfem.Probe{Quantity: q.Quantity}
	if d.Mesh != nil {
		anywhere.At = d.Mesh.Vertices[0]
	}
	switch err := d.CheckProbe(anywhere); {
	case q.Field != "" && (d.Mesh == nil || !slices.Contains(d.Fields(), q.Field)):
		return nil, fault.Invalid("field", "%s has no field %.80q to choose", d.Physics.PDE, q.Field)
	case err != nil:
		return nil, fault.Within("quantity", err)
	case len(q.X) > MaxStatePoints:
		return nil, fault.Limit("x", "%d points are more than the %d of one request", len(q.X), MaxStatePoints)
	case d.Mesh == nil && len(q.X)+len(q.Y) > 0:
		return nil, fault.Invalid("x", "%s has no mesh, and so no points", d.Physics.PDE)
	case d.Mesh == nil:
		state.Variables = d.Problem.Equation.Variables
		for _, name := range state.Variables {
			probes = append(probes, statfem.Probe{Variable: name, Quantity: q.Quantity})
		}
		return probes, nil
	case len(q.Y) != (d.Mesh.Dim-1)*len(q.X):
		return nil, fault.Invalid("y", "the mesh is %dD, so %d values of x need %d of y, not %d", d.Mesh.Dim, len(q.X), (d.Mesh.Dim-1)*len(q.X), len(q.Y))
	}
	if state.X, state.Y = q.X, q.Y; len(q.X) == 0 {
		state.Triangles = d.Mesh.Triangles
		for _, p := range d.Mesh.Vertices {
			state.X, state.Y = append(state.X, p[0]), append(state.Y, p[1:d.Mesh.Dim]...)
		}
	}
	for i, x := range state.X {
		at := fem.Point{x}
		if d.Mesh.Dim == 2 {
			at[1] = state.Y[i]
		}
		probes = append(probes, statfem.Probe{At: at, Quantity: q.Quantity, Variable: q.Field})
	}
	return probes, nil
}
