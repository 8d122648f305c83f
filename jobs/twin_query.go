package jobs

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// MaxStatePoints bounds the points of one StateQuery.
const MaxStatePoints = 10_000

// StateQuery asks for a twin's state. The zero value asks for the field at the vertices, at the latest observation.
type StateQuery struct {
	// Time is when, or Ahead how long after the latest observation.
	Time, Ahead *float64
	// X and, in two dimensions, Y give the points.
	X, Y     []float64
	Quantity statfem.Quantity
}

// TwinState is a twin's field at one time.
type TwinState struct {
	Time float64 `json:"time"`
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
	engine := live.twinEngine
	if position.status.Time == nil {
		return TwinState{}, Conflict("the twin has not seen a frame yet")
	}
	state := TwinState{ObservedUntil: position.belief.Time}
	probes, err := query.probes(engine.System.Domain, &state)
	if err != nil {
		return TwinState{}, err
	}
	field := "time"
	switch state.Time = state.ObservedUntil; {
	case query.Time != nil && query.Ahead != nil:
		return TwinState{}, fault.Invalid("ahead", "give time or ahead, not both")
	case query.Time != nil:
		state.Time = *query.Time
	case query.Ahead != nil:
		state.Time, field = state.Time+*query.Ahead, "ahead"
	}
	belief := position.belief
	if state.Time != state.ObservedUntil {
		err := t.forecasts.compute(ctx, field, "ask for an earlier time, or run a job", func(ctx context.Context) (err error) {
			if belief, err = engine.Advance(ctx, belief, state.Time); err != nil {
				return blameRequest(ctx, field, err)
			}
			return nil
		})
		if err != nil {
			return TwinState{}, err
		}
	}
	// Each point has a row of the readout, one of its product with the covariance, and its numbers as text.
	if _, err := memory.Reserve(ctx, "so many points", float64(len(probes))*float64(16*belief.Cov.Rows+200)); err != nil {
		return TwinState{}, fault.Within("x", err)
	}
	band, err := engine.Read(belief, probes)
	if err != nil {
		return TwinState{}, fault.Within("x", err)
	}
	state.Mean, state.SD = band.Mean.Data, band.SD.Data
	if engine.video != nil && probes[0].Quantity == statfem.Value {
		for i, sd := range state.SD {
			state.SD[i] = math.Hypot(sd, engine.video.Bias)
		}
	}
	return state, nil
}

// probes returns what is to be read, and notes in state where.
func (q StateQuery) probes(d *statfem.Domain, state *TwinState) (probes []statfem.Probe, err error) {
	if q.Quantity == "" {
		q.Quantity = statfem.Value
	}
	anywhere := statfem.Probe{Quantity: q.Quantity}
	if d.Mesh != nil {
		anywhere.At = d.Mesh.Vertices[0]
	}
	switch err := d.CheckProbe(anywhere); {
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
		probes = append(probes, statfem.Probe{At: at, Quantity: q.Quantity})
	}
	return probes, nil
}
