package mapping

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// parameter is one that is learned. Its position is its logarithm if log is set, and otherwise itself.
type parameter struct {
	infer.Parameter
	mapped, log bool
	// unit is a typical change of the position.
	unit float64
	// first is the index of its position among the unknowns. A map's is its mean, and the weights of its other modes follow.
	first int
}

// parameters lists the maps first.
func parameters(d *statfem.Domain) (list []parameter) {
	for _, mapped := range []bool{true, false} {
		for _, p := range observe.Parameters(d) {
			if slices.Contains(d.Physics.Maps, p.Name) == mapped {
				list = append(list, parameter{Parameter: p, mapped: mapped, log: p.Log || mapped && p.Min == 0, unit: 1})
			}
		}
	}
	return list
}

func (p parameter) position(value float64) float64 {
	if p.log {
		return math.Log(value)
	}
	return value
}

func (p parameter) value(position float64) float64 {
	if p.log {
		position = math.Exp(position)
	}
	return min(max(position, p.Min), p.Max)
}

// belief is the prior of the position: the user's, or one so wide that it only keeps the sums finite.
func (p parameter) belief() (mean, sd float64) {
	switch {
	case p.PriorSD == 0 && p.log:
		return p.position(p.Start), 10
	case p.PriorSD == 0:
		return p.Start, 1e4 * p.unit
	case p.log:
		at := max(p.PriorMean, p.PriorSD)
		return math.Log(at), p.PriorSD / at
	}
	return p.PriorMean, p.PriorSD
}

// unknowns lays out all that a fit of maps finds as one vector.
type unknowns struct {
	parameters []parameter
	maps       []parameter
	count      int

	// The modes have a mean square of 1, and the first is 1 everywhere. They have a column each and a row for each vertex of the home mesh.
	home        *fem.Mesh
	wavenumber2 []float64
	modes       map[*fem.Mesh]dense.Matrix
}

func newUnknowns(ctx context.Context, d *statfem.Domain, m meshes, start infer.Values) (*unknowns, error) {
	u := &unknowns{parameters: parameters(d), home: m.coarse.Mesh, modes: map[*fem.Mesh]dense.Matrix{}}
	space := fem.NewSpace(u.home, fem.Linear)
	found, err := space.Modes(ctx, nil, 1, resolution(d).shape)
	if err != nil {
		return nil, err
	}
	u.wavenumber2 = found.Wavenumber2
	atNodes := dense.From(space.Size(), len(u.wavenumber2), found.Vectors)
	area := 0.0
	for _, v := range space.Mass().Values {
		area += v
	}
	atNodes.Scale(math.Sqrt(area))
	atNodes.Slice(0, atNodes.Rows, 0, 1).Fill(1)
	for _, mesh := range []*fem.Mesh{d.Mesh, m.coarse.Mesh, m.fine.Mesh} {
		weights, err := space.Interpolate(mesh.Vertices, 0)
		if err != nil {
			return nil, err
		}
		u.modes[mesh] = dense.New(weights.Rows, atNodes.Cols)
		weights.Mul(u.modes[mesh].Data, atNodes.Data, atNodes.Cols)
	}
	for i := range u.parameters {
		p := &u.parameters[i]
		guess := p.Start
		if value, given := start[p.Name]; given {
			p.Start = value
		}
		switch {
		case !p.log:
			p.unit = cmp.Or(max(math.Abs(p.Start), math.Abs(guess)), 1)
		case p.Min == 0: // a uniform fit may have found none of something that a part of the sample has
			p.Start = max(p.Start, guess/100)
		}
		if p.first, u.count = u.count, u.count+1; p.mapped {
			u.count += atNodes.Cols - 1
		}
	}
	u.maps = u.parameters[:len(d.Physics.Maps)]
	return u, nil
}

// first is the uniform start.
func (u *unknowns) first() []float64 {
	at := make([]float64, u.count)
	for _, p := range u.parameters {
		at[p.first] = p.position(p.Start)
	}
	return at
}

// of views a map's part of a vector of the unknowns.
func (u *unknowns) of(p parameter, vector []float64) []float64 {
	return vector[p.first : p.first+len(u.wavenumber2)]
}

// spread is a map's position at each vertex of a mesh.
func (u *unknowns) spread(mesh *fem.Mesh, weights []float64) []float64 {
	values := make([]float64, len(mesh.Vertices))
	dense.MulVec(values, u.modes[mesh], weights)
	return values
}

func (u *unknowns) trial(d *statfem.Domain, at []float64, modes int) (Trial, error) {
	trial, shapes := Trial{Params: infer.Values{}, Modes: modes}, map[string]pdes.Shape{}
	for _, p := range u.parameters {
		trial.Params[p.Name] = p.value(at[p.first])
	}
	for _, p := range u.maps {
		weights := slices.Clone(u.of(p, at))
		weights[0] = 0
		shapes[p.Name] = pdes.Shape{Values: u.spread(d.Mesh, weights), Log: p.log}
	}
	var err error
	trial.Domain, err = d.Shaped(shapes)
	return trial, err
}
