package nn

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Fit says how well latents explain frames, in sums over all their bytes.
type Fit struct {
	LogLikelihood float64
	// SquaredError is between the frames and their expected values, where white is 1.
	SquaredError float64
}

// Reconstruct scores frames under the decoder, given their latents x. Unless dx is
// nil, it stores there the log-likelihood's gradient in x, and adds that in the
// decoder's weights to the next Update.
func (n *Network) Reconstruct(ctx context.Context, x []float64, frames [][]uint8, dx []float64) (Fit, error) {
	n.check(frames, x, dx)
	err := n.deal(ctx, len(frames), func(l *shard, s span) {
		in := n.decodeTile(l, s, x)
		for f, frame := range frames[s.from:s.to] {
			n.output.arrange(l.bytes, frame)
			n.score(l, n.picture(l, f))
		}
		if dx != nil {
			l.decoder.goBack(s)
			n.export(dx, s, in, len(in)/n.plan.tile, 1)
		}
	})
	var total Fit
	for _, l := range n.shards {
		if l != nil {
			total.LogLikelihood += l.fit.LogLikelihood
			total.SquaredError += l.fit.SquaredError
			l.fit = Fit{}
		}
	}
	if n.spec.Likelihood == Gaussian {
		count := float64(len(frames)) * float64(n.spec.frameBytes())
		total.LogLikelihood = -(total.SquaredError/n.pixelVariance + count*math.Log(2*math.Pi*n.pixelVariance)) / 2
	}
	return total, err
}

// Decode writes into frames their expected pixels, given their latents x.
func (n *Network) Decode(ctx context.Context, x []float64, frames [][]uint8) error {
	n.check(frames, x)
	return n.deal(ctx, len(frames), func(l *shard, s span) {
		n.decodeTile(l, s, x)
		clear(l.bytes)
		for f, frame := range frames[s.from:s.to] {
			values, shades := n.picture(l, f), logits
			if n.spec.Likelihood == Gaussian {
				// Against a black frame, a pixel's residual is minus its expected value.
				kernel.Gaussian(values, l.bytes, n.output.weights, n.output.background, float32(1/n.spec.gain()), 1)
				shades = negatives
			}
			n.output.paint(frame, values, shades)
		}
	})
}

// decodeTile runs the decoder, and returns its input.
func (n *Network) decodeTile(l *shard, s span, x []float64) []float32 {
	in := l.decoder.begin(passingSlot, s.to-s.from)
	n.fill(x, s, in, len(in)/n.plan.tile, 1)
	l.decoder.goForward()
	return in
}

func (n *Network) picture(l *shard, frame int) []float32 {
	return l.decoder.result()[frame*n.output.size():][:n.output.size()]
}

// score adds one frame to the shard's fit, and replaces the decoder's output with
// the log-likelihood's gradient.
func (n *Network) score(l *shard, values []float32) {
	if n.spec.Likelihood == Gaussian {
		unit := 1 / n.spec.gain()
		squares := kernel.Gaussian(values, l.bytes, n.output.weights, n.output.background, float32(unit), float32(unit/n.pixelVariance))
		l.fit.SquaredError += float64(squares)
		return
	}
	l.fit.LogLikelihood += float64(kernel.Bernoulli(values, l.bytes, n.output.weights))
	l.fit.SquaredError += float64(kernel.Dot(values, values))
}
