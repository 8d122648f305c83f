package pdes

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// An unknown edge exchanges with a field outside it, whose history is a few signals: one at the end of an
// interval, and one for each smooth pattern along the edge of a plane. What reaches the edge leaves, and the
// outside sends in what it will:
//
//	waves:      flux = impedance (2 outside′ − u′), which is exact for a wave that meets the edge head on
//	otherwise:  flux = conductance (outside − u), with the steady conductance of a margin beyond the edge

const (
	// marginShare is the margin's width over the mesh's extent. Any width can give any history at the edge.
	// This is about the finest detail that the modes of a plane resolve.
	marginShare = 1.0 / 16
	// patternsPerExtent gives each side of a square half as many patterns as the modes have along it.
	patternsPerExtent = 8
	// MaxSignals bounds the histories that one problem infers at its unknown edges.
	MaxSignals = 160
)

// Edge is an unknown boundary of one field.
type Edge struct {
	// Name is the boundary's, followed by a dot and the field's if there are several.
	Name string
	// Field is the index of the field.
	Field int
	// Signals counts the numbers that describe the outside there.
	Signals int

	side *side
}

// Outside describes the signals of all the unknown edges, edge by edge.
type Outside struct {
	// Wavenumber2 is each signal's k² along its edge.
	Wavenumber2 []float64
	// Trace has a row for each signal: its value where the outside equals a field.
	Trace *sparse.Matrix

	patterns *sparse.Matrix // a row for each signal: the field that it stands for
}

// Radiates reports whether the unknown edges are driven by their signals' rates, as a wave's are, and not by their values.
func (e *Equation) Radiates() bool { return e.Order == 2 && e.Derivatives == 1 }

// findEdges lists the unknown edges. Of several fields, one that neither spreads nor flows has none.
func (p *Problem) findEdges(variables []float64) error {
	fields := p.Equation.FieldNames()
	for i, s := range p.sides {
		if !s.Unknown {
			continue
		}
		edge := Edge{Name: s.boundary, Field: s.field, Signals: p.signalsOn(s.boundary), side: &p.sides[i]}
		if len(fields) > 1 {
			edge.Name += "." + fields[s.field]
			if !p.travels(variables, s) {
				continue
			}
		}
		p.Edges = append(p.Edges, edge)
	}
	if p.Signals() > MaxSignals {
		return fault.Limit("boundary", "the unknown edges are so long that they need %d signals, and the limit is %d", p.Signals(), MaxSignals)
	}
	return nil
}

func (p *Problem) travels(variables []float64, s side) bool {
	mesh, one := p.Space.Mesh, fem.Shape{Value: 1}
	point := mesh.Vertices[mesh.BoundaryVertices(s.boundary)[0]]
	exchange := p.exchange(p.Equation.forms(p.coefficients.at(variables, point)).blocks[s.field*(len(p.Equation.Fields)+1)])
	return slices.ContainsFunc([]fem.Vector{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}}, func(normal fem.Vector) bool { return exchange(one, one, normal) != 0 })
}

func (p *Problem) signalsOn(boundary string) int {
	mesh := p.Space.Mesh
	if p.Space.Element == fem.Hermite {
		return 2 // the value and the slope
	}
	return min(len(mesh.BoundaryVertices(boundary)), 1+int(math.Round(patternsPerExtent*mesh.BoundaryLength(boundary)/mesh.Extent())))
}

// Signals counts those of all the unknown edges.
func (p *Problem) Signals() (count int) {
	for _, edge := range p.Edges {
		count += edge.Signals
	}
	return count
}

// Outside returns the description of the signals.
func (p *Problem) Outside() (*Outside, error) { return p.outside() }

func (p *Problem) newOutside() (*Outside, error) {
	o := &Outside{}
	patterns, duals := sparse.NewBuilder(p.Signals(), p.Size), sparse.NewBuilder(p.Signals(), p.Size)
	for _, edge := range p.Edges {
		trace, err := p.Space.Trace(context.Background(), edge.side.boundary, edge.Signals)
		if err != nil {
			return nil, err
		}
		first, count, offset := len(o.Wavenumber2), len(trace.Wavenumber2), edge.Field*p.Space.Size()
		o.Wavenumber2 = append(o.Wavenumber2, trace.Wavenumber2...)
		for k := range trace.Patterns {
			patterns.Add(first+k%count, offset+trace.Unknowns[k/count], trace.Patterns[k])
			duals.Add(first+k%count, offset+trace.Unknowns[k/count], trace.Duals[k])
		}
		if p.Space.Element == fem.Hermite { // the second signal is the rise across the margin
			cells := marginShare * float64(p.Space.Mesh.Cells())
			patterns.Add(first+1, offset+trace.Unknowns[0]+1, 1/cells)
			duals.Add(first+1, offset+trace.Unknowns[0]+1, cells)
			o.Wavenumber2 = append(o.Wavenumber2, 0)
		}
	}
	o.patterns, o.Trace = patterns.Build(), duals.Build()
	return o, nil
}

// exchange is the form by which an unknown edge is tied to the outside, given a field's own weak form.
// It takes the place of the form's Edge, unless the equation radiates.
func (p *Problem) exchange(form Form) EdgeForm {
	margin, one := marginShare*p.Space.Mesh.Extent(), fem.Shape{Value: 1}
	stiffness := form.Stiffness
	if stiffness == nil {
		stiffness = func(_, _ fem.Shape) float64 { return 0 }
	}
	return func(u, v fem.Shape, normal fem.Vector) float64 {
		slope, bend := fem.Shape{Grad: normal}, fem.Shape{XX: 1}
		spread := max(0, stiffness(slope, slope)) + nonlinearSpread(form.Nonlinear, normal)
		if p.Equation.Radiates() && form.Open != nil {
			return form.Open(u, v, normal)
		} else if p.Equation.Radiates() {
			return math.Sqrt(spread*orProduct(form.Mass)(one, one)) * u.Value * v.Value
		}
		turning := math.Abs(stiffness(bend, slope)) + stiffness(bend, bend)/margin
		tie := conductance(spread+turning/margin, stiffness(slope, one), margin) * u.Value * v.Value
		if form.Edge != nil {
			tie += form.Edge(slope, slope, normal) * u.Grad.X * v.Grad.X
		}
		return tie + stiffness(bend, bend)/margin*u.Grad.X*v.Grad.X
	}
}

// conductance is the steady flux into an edge, for each unit of difference across a margin, of what spreads and flows outward.
// It runs smoothly from the speed of an inflow to nothing at an outflow.
func conductance(spread, outflow, margin float64) float64 {
	if outflow == 0 {
		return spread / margin
	}
	return outflow / math.Expm1(outflow*margin/spread)
}

// nonlinearSpread is the diffusivity that a nonlinear term gives a field of size one. Only its order of size matters.
func nonlinearSpread(term fem.Term, normal fem.Vector) float64 {
	if term == nil {
		return 0
	}
	_, fx, fy := term(1, complex(0, fem.Step*normal.X), complex(0, fem.Step*normal.Y))
	if spread := (imag(fx)*normal.X + imag(fy)*normal.Y) / fem.Step; spread > 0 && finite(spread) {
		return spread
	}
	return 0
}

// addUnknownEdges ties the edges to the outside, and returns the load from each signal.
func (s *assembly) addUnknownEdges() (*sparse.Matrix, error) {
	if len(s.Edges) == 0 {
		return nil, nil
	}
	outside, err := s.outside()
	if err != nil {
		return nil, err
	}
	incoming, tie, signal := sparse.NewBuilder(s.Size, s.Signals()), s.Space.Zeros(), 0
	for _, edge := range s.Edges {
		clear(tie.Values)
		own, offset := s.own(edge.side.field), edge.side.field*s.Space.Size()
		q, target, weight := edge.side.quadrature(), s.a[own], 1.0
		if s.Equation.Radiates() {
			target, weight = s.d[own], 2
		}
		for k, point := range q.Points {
			form := s.formsAt(point)[own]
			addEdge(tie, q, k, s.exchange(form))
			if form.Edge != nil && !s.Equation.Radiates() {
				addEdge(s.a[own], q, k, func(u, v fem.Shape, normal fem.Vector) float64 { return -form.Edge(u, v, normal) })
			}
		}
		for k, v := range tie.Values {
			target.Values[k] += v
		}
		across := tie.Transposed()
		for range edge.Signals {
			unknowns, pattern := outside.patterns.Row(signal)
			for k, unknown := range unknowns {
				rows, values := across.Row(unknown - offset)
				for i, row := range rows {
					if values[i] != 0 {
						incoming.Add(offset+row, signal, weight*values[i]*pattern[k])
					}
				}
			}
			signal++
		}
	}
	return incoming.Build(), nil
}

// Unlisted names the boundaries that have no condition and could be unknown.
func (p *Problem) Unlisted() []string {
	if p.Space == nil {
		return nil
	}
	mesh := p.Space.Mesh
	return slices.DeleteFunc(mesh.BoundaryNames(), func(name string) bool {
		_, listed := p.boundary[name]
		return listed || mesh.Inner(name) || mesh.OnAxis(name)
	})
}
