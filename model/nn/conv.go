package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// A conv is a 3×3 stride-2 convolution from a large image to one of half its size,
// with a border of zeros, or its transpose. Both are rectified. Along one side,
//
//	small[i] = w0·large[2i−1] + w1·large[2i] + w2·large[2i+1].
type conv struct {
	layerInfo
	large, result image
	grows         bool
	ahead, back   *direction
	outRows       kernel.Offsets
}

func newShrink(large image) *conv { return newConv(large, false) }
func newGrow(large image) *conv   { return newConv(large, true) }

func newConv(large image, grows bool) *conv {
	name, in, out := "shrink", large, large.half()
	if grows {
		name, in, out = "grow", out, in
	}
	return &conv{large: large, result: out, grows: grows, layerInfo: layerInfo{
		name: name, in: in.stride(), out: out.stride(), finish: kernel.Rectify,
		matrix: taps * block, biases: panel, pairs: taps * block, outputs: panel, fanIn: taps * panel,
		derivedAhead: filters * block, derivedBack: filters * block, unsettled: filters * block,
		multiplications: large.half().pixels() * taps * block,
	}}
}

// weight lays out a block for each tap, with a row for each large channel.
func (c *conv) weight(i int) int { return i }

func (c *conv) parts() []weighted { return []weighted{c} }

// buildAhead is enough for a head, which has its own way back.
func (c *conv) buildAhead(frames int) {
	c.ahead = newDirection(c.large, c.grows, frames)
}

func (c *conv) build(frames int) {
	c.buildAhead(frames)
	c.back, c.outRows = newDirection(c.large, !c.grows, frames), c.result.byPixel().rows(frames)
}

func (c *conv) forward(t *tile, weights, in, out []float32) {
	(&pass{direction: c.ahead, filters: c.ahead.filters(t, weights), src: in, dst: out, bias: weights[c.matrix:], finish: c.finish}).run(t)
}

// backward gathers the gradient of the filters, after that of the weights, and passes it on at a shard's last tile.
func (c *conv) backward(t *tile, weights, gradient, in, dOut []float32) {
	ofFilters := c.begin(t, gradient)
	(&pass{direction: c.back, filters: c.back.filters(t, weights), src: dOut, dst: in, finish: c.finishBack, gradient: ofFilters}).run(t)
	sumRows(gradient[c.matrix:], kernel.Accumulate, dOut, c.outRows.Slice(0, t.frames*c.result.pixels()))
	if t.last {
		c.back.unblend(t, gradient, ofFilters)
	}
}
