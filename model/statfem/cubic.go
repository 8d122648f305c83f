package statfem

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// cubicStencils is stencils for probes of which some are Cubic: each of those is a weighted sum of plain ones.
func (d *Domain) cubicStencils(probes []Probe) (*sparse.Matrix, error) {
	var nodes []float64
	if d.Dim() == 1 && d.Problem.Space.Size() <= len(d.Mesh.Vertices) {
		for _, vertex := range d.Mesh.Vertices {
			nodes = append(nodes, vertex[0])
		}
	}
	var plain []Probe
	var owners []int
	var shares []float64
	for i, probe := range probes {
		cubic := probe.Cubic && len(nodes) > 0 && nodes[0] <= probe.At[0] && probe.At[0] <= nodes[len(nodes)-1]
		if probe.Cubic = false; !cubic {
			plain, owners, shares = append(plain, probe), append(owners, i), append(shares, 1)
			continue
		}
		first, weights := CubicTaps(nodes, probe.At[0])
		for k, weight := range weights {
			probe.At = fem.Point{nodes[first+k]}
			plain, owners, shares = append(plain, probe), append(owners, i), append(shares, weight)
		}
	}
	taps, err := d.stencils(plain)
	if err != nil {
		return nil, err
	}
	sums := sparse.NewBuilder(len(probes), taps.Cols)
	for tap, owner := range owners {
		unknowns, weights := taps.Row(tap)
		for k, unknown := range unknowns {
			sums.Add(owner, unknown, shares[tap]*weights[k])
		}
	}
	return sums.Build(), nil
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
	weights, err := d.stencils(probes)
	return func(unknowns []float64) []float64 {
		state, values := make([]float64, weights.Cols), make([]float64, weights.Rows)
		copy(state, unknowns)
		weights.Mul(values, state, 1)
		return values
	}, err
}
