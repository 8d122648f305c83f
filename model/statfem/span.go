package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Where a step is a full matrix, even joining two flows costs as much as filtering a row. But a flow that only decays
// is a smooth function of its gap, however stiff it is: the sixth derivative of exp(−λ·gap) never passes 116/gap⁶.
// So the flows at six even gaps around a gap give its own by interpolation, to 1e-11.
const (
	spanNodes = 6
	// spanBits makes the nodes from 1/128 to 1/64 of the gap apart.
	spanBits = 7
	// spanRoughness bounds the nodes' fifth difference, which is under 2e-8 for a decay, and large for what swings between them.
	spanRoughness = 1e-6
	// smallestSpanned is the size of block from which so many frequencies mix that not all can hide between the nodes.
	smallestSpanned = 16
)

// interpolate returns the flow across a gap, or nil where that is not worth it or would not be accurate.
func (p *propagator) interpolate(ctx context.Context, gap float64) (*flow, error) {
	_, exponent := math.Frexp(gap)
	spacing := math.Ldexp(1, exponent-spanBits)
	if slices.Max(p.sizes) < smallestSpanned || p.order == 2 && spacing*slices.Max(p.speeds) > 0.1 {
		return nil, nil
	}
	below := math.Floor(gap / spacing)
	first := int(below) - spanNodes/2 + 1
	nodes, err := p.spans.get(below*spacing, func() ([]*flow, error) { return p.span(ctx, first, spacing) })
	if nodes == nil || err != nil {
		return nil, err
	}
	f := p.newFlow(gap)
	for i, node := range nodes {
		weight := 1.0
		for j := range nodes {
			if j != i {
				weight *= (gap/spacing - float64(first+j)) / float64(i-j)
			}
		}
		kernel.Axpy(weight, node.move.Data, f.move.Data)
		kernel.Axpy(weight, node.noise.Data, f.noise.Data)
		kernel.Axpy(weight, node.drive.Data, f.drive.Data)
		kernel.Axpy(weight, node.shift, f.shift)
	}
	return f, nil
}

// span returns the flows across first, first+1… spacings, or nil if they are not smooth.
func (p *propagator) span(ctx context.Context, first int, spacing float64) (nodes []*flow, err error) {
	unit, err := p.over(ctx, spacing)
	if err != nil {
		return nil, err
	}
	units, difference := unit.blocks(), make([]float64, sum(p.sizes))
	nodes = append(nodes, p.gather(float64(first)*spacing, func(i int) affine { return units[i].times(ctx, first) }))
	for k, weight := range [spanNodes]float64{1, -5, 10, -10, 5, -1} {
		if last := nodes[len(nodes)-1].blocks(); k > 0 && ctx.Err() == nil {
			nodes = append(nodes, p.gather(float64(first+k)*spacing, func(i int) affine { return last[i].then(units[i]) }))
		}
		for row, block := range nodes[len(nodes)-1].move.All {
			for i := range block.Rows { // the diagonal has no units
				difference[row+i] += weight * block.At(i, i)
			}
		}
	}
	if !(column(difference).Norm() < spanRoughness) {
		nodes = nil
	}
	return nodes, ctx.Err()
}
