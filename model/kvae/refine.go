package kvae

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// refine moves the encoder's reading of some frames towards the peak of their pixels' likelihood under the
// decoder, by Fisher scoring.
//
// The sites of an aligned network share no pixels, so each takes its own step. Those of a free one take a step together,
// along the gradient. A normal prior about the encoder's reading holds what the pixels say nothing of.
func refine(ctx context.Context, network *nn.Network, frames [][]uint8, values dense.Matrix) error {
	// nudge is small against the values' unit spread, and still changes the pixels by several of their 255 levels.
	const rounds, nudge = 2, 0.05
	// The prior is as wide as the readings' own spread, and so holds nothing else.
	const precision = 1
	block := values.Cols
	if network.Spec().Network == nn.Aligned {
		block = 1
	}
	like := func() dense.Matrix { return dense.New(values.Rows, values.Cols) }
	guess, slope, direction, nudged, here, there := values.Clone(), like(), like(), like(), like(), like()
	for range rounds {
		if _, err := network.Reconstruct(ctx, values.Data, frames, slope.Data); err != nil {
			return err
		}
		slope.AddScaled(-precision, values)
		slope.AddScaled(precision, guess)
		for at := 0; at < len(slope.Data); at += block {
			part := slope.Data[at : at+block]
			size := math.Sqrt(kernel.Dot(part, part)/float64(block)) + 1e-300
			for i, v := range part {
				direction.Data[at+i] = v / size
				nudged.Data[at+i] = values.Data[at+i] + nudge*v/size
			}
		}
		// Against the frames that the decoder expects, the gradient changes by the Fisher information alone.
		expected, err := decode(ctx, network, values)
		if err == nil {
			_, err = network.Reconstruct(ctx, values.Data, expected, here.Data)
		}
		if err == nil {
			_, err = network.Reconstruct(ctx, nudged.Data, expected, there.Data)
		}
		if err != nil {
			return err
		}
		here.AddScaled(-1, there)
		for at := 0; at < len(slope.Data); at += block {
			along := direction.Data[at : at+block]
			curvature := max(kernel.Dot(along, here.Data[at:])/(nudge*float64(block)), 0) + precision
			kernel.Axpy(1/curvature, slope.Data[at:at+block], values.Data[at:at+block])
		}
	}
	return nil
}
