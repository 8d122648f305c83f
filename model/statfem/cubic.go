package statfem

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// cubicNodes returns the vertices through which a Cubic probe reads, or nil where it reads like any other.
func (d *Domain) cubicNodes() (nodes []float64) {
	if d.Dim() == 1 && d.Problem.Space.Element == fem.Linear {
		for _, vertex := range d.Mesh.Vertices {
			nodes = append(nodes, vertex[0])
		}
	}
	return nodes
}

// CubicTaps returns the weights of the polynomial through up to four of the rising nodes about x, and the first of those nodes.
func CubicTaps(nodes []float64, x float64) (first int, weights []float64) {
	weights = make([]float64, min(4, len(nodes)))
	after, _ := slices.BinarySearch(nodes, x)
	first = min(max(after-2, 0), len(nodes)-len(weights))
	near := nodes[first:][:len(weights)]
	for i, own := range near {
		weights[i] = 1
		for j, other := range near {
			if j != i {
				weights[i] *= (x - other) / (own - other)
			}
		}
	}
	return first, weights
}

// Reader returns the function that gives what some probes read of a field at rest, given as the space's unknowns.
func (d *Domain) Reader(probes []Probe) (func(unknowns []float64) []float64, error) {
	g, err := d.newGauges(probes, nil)
	if err != nil {
		return nil, err
	}
	if !g.areSums() {
		return nil, fault.Invalid("", "only a field, its gradient and its flux can be read at rest")
	}
	weights := g.weights
	return func(unknowns []float64) []float64 {
		state, values := make([]float64, weights.Cols), make([]float64, weights.Rows)
		copy(state, unknowns)
		weights.Mul(values, state, 1)
		return values
	}, nil
}
