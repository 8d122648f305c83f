package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Where a step is a full matrix, even joining two flows costs as much as filtering a row. But a flow that only decays
// is a smooth function of its gap, however stiff it is: the sixth derivative of exp(−λ·gap) never passes 116/gap⁶.
// So the flows at six even gaps around a gap give its own by interpolation, to 4e-8 where they are a sixteenth of it apart.
const (
	spanNodes = 6
	// spanRoughness bounds the nodes' fifth difference, which is then under 3e-5 for a decay, and large for what swings between them.
	spanRoughness = 5e-5
	// smallestSpanned is the size of block from which so many frequencies mix that not all can hide between the nodes.
	smallestSpanned = 16
)

// interpolate returns the flow across a gap, or nil where that is not worth it or would not be accurate.
func (p *propagator) interpolate(ctx context.Context, gap float64) (*flow, error) {
	_, exponent := math.Frexp(gap)
	for _, bits := range [...]int{5, 7} {
		spacing := math.Ldexp(1, exponent-bits)
		below := math.Floor(gap / spacing)
		if slices.Max(p.sizes) < smallestSpanned || below*spacing == gap || p.order == 2 && spacing*slices.Max(p.speeds) > 0.1 {
			continue
		}
		first := below - spanNodes/2 + 1
		nodes, err := p.spans.get((below+0.5)*spacing, func() (dense.Matrix, error) { return p.span(ctx, first, spacing) })
		if err != nil {
			return nil, err
		} else if nodes.Rows > 0 {
			return p.blend(nodes, gap, gap/spacing-first), nil
		}
	}
	return nil, nil
}

// blend returns the flow at a place among the nodes, which stand at 0, 1, 2 and so on.
func (p *propagator) blend(nodes dense.Matrix, gap, place float64) *flow {
	var weights [spanNodes]float64
	for i := range weights {
		weights[i] = 1
		for j := range weights {
			if j != i {
				weights[i] *= (place - float64(j)) / float64(i-j)
			}
		}
	}
	f := p.newFlow(gap)
	dense.MulVecT(dense.Set, f.all, nodes, weights[:])
	return f
}

// span returns the flows across first, first+1… spacings, one a row, or none if they are not smooth.
func (p *propagator) span(ctx context.Context, first, spacing float64) (dense.Matrix, error) {
	var nodes []float64
	difference := make([]float64, sum(p.sizes))
	for k, weight := range [spanNodes]float64{1, -5, 10, -10, 5, -1} {
		node, err := p.joinedOver(ctx, (first+float64(k))*spacing)
		if err != nil {
			return dense.Matrix{}, err
		}
		for row, block := range node.move.All {
			for i := range block.Rows { // the diagonal has no units
				difference[row+i] += weight * block.At(i, i)
			}
		}
		nodes = append(nodes, node.all...)
	}
	if !(column(difference).Norm() < spanRoughness) {
		return dense.Matrix{}, nil
	}
	return dense.From(spanNodes, len(nodes)/spanNodes, nodes), nil
}
