package nn

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Infer gives the mean and log-variance of each frame's latents, for any number of
// frames. It does not disturb a training step. logVariance may be nil.
func (n *Network) Infer(ctx context.Context, frames [][]uint8, mean, logVariance []float64) error {
	return n.encode(ctx, frames, mean, logVariance, func(span) int { return passingSlot })
}

// Encode is Infer as the first phase of a training step. The frames must stay as
// they are until BackEncode.
func (n *Network) Encode(ctx context.Context, frames [][]uint8, mean, logVariance []float64) error {
	n.encoded = frames
	return n.encode(ctx, frames, mean, logVariance, n.slotOf)
}

// BackEncode takes the objective's gradient in the results of the last Encode, and
// adds that in the encoder's weights to the next Update.
func (n *Network) BackEncode(ctx context.Context, dMean, dLogVariance []float64) error {
	frames := n.encoded
	n.encoded = nil
	n.check(frames, dMean, dLogVariance)
	return n.deal(ctx, len(frames), func(l *shard, s span) {
		if slot := n.slotOf(s); slot == passingSlot {
			n.encodeTile(l, slot, frames[s.from:s.to])
		} else {
			l.encoder.begin(slot, s.to-s.from)
		}
		n.statistics(l, s, dMean, dLogVariance, n.fill)
		l.encoder.goBack(s)
	})
}

// passingSlot is for tiles that are not kept.
const passingSlot = 0

func (n *Network) slotOf(s span) int {
	if s.index < n.plan.kept {
		return passingSlot + 1 + s.index
	}
	return passingSlot
}

func (n *Network) encode(ctx context.Context, frames [][]uint8, mean, logVariance []float64, slot func(span) int) error {
	n.check(frames, mean, logVariance)
	return n.deal(ctx, len(frames), func(l *shard, s span) {
		n.encodeTile(l, slot(s), frames[s.from:s.to])
		n.statistics(l, s, mean, logVariance, n.export)
	})
}

func (n *Network) encodeTile(l *shard, slot int, frames [][]uint8) {
	in, size := l.encoder.begin(slot, len(frames)), n.input.size()
	for f, frame := range frames {
		n.input.arrange(l.bytes, frame)
		kernel.Widen(in[f*size:][:size], l.bytes, n.input.weights, n.input.background)
	}
	l.encoder.goForward()
}

// statistics moves means and log-variances to or from the encoder's result.
func (n *Network) statistics(l *shard, s span, mean, logVariance []float64, move func([]float64, span, []float32, int, int)) {
	result := l.encoder.result()
	move(mean, s, result, len(result)/n.plan.tile, n.design.step)
	if logVariance != nil {
		move(logVariance, s, result[n.design.logVariance:], len(result)/n.plan.tile, n.design.step)
	}
}
