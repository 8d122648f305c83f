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
	flipped       []float32 // the taps, with a row for each small channel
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
		matrix: taps * block, biases: panel, derived: (2*filters + taps) * block, unsettled: filters * block, pairs: taps * block, outputs: panel, fanIn: taps * panel,
		multiplications: large.half().pixels() * taps * block,
	}}
}

// weight lays out a block for each tap, with a row for each large channel.
func (c *conv) weight(i int) int { return i }

func (c *conv) parts() []weighted { return []weighted{c} }

// buildAhead is enough for a head, which has its own way back.
func (c *conv) buildAhead(frames int) {
	c.ahead, c.flipped = newDirection(c.large, c.grows, frames), make([]float32, c.matrix)
}

func (c *conv) build(frames int) {
	c.buildAhead(frames)
	c.back, c.outRows = newDirection(c.large, !c.grows, frames), c.result.byPixel().rows(frames)
}

func (c *conv) prepare(_, _ int) {
	transposeBlocks(c.flipped, c.weights[:c.matrix])
	for _, d := range []*direction{c.ahead, c.back} {
		switch {
		case d == nil:
		case d.up:
			d.blend(c.flipped)
		default:
			d.blend(c.weights)
		}
	}
}

func (c *conv) forward(t *tile, weights, in, out []float32) {
	(&pass{direction: c.ahead, src: in, dst: out, bias: weights[c.matrix:], finish: c.finish}).run(t)
}

// backward gathers the gradient of the filters, after that of the weights, and passes it on at a lane's last tile.
func (c *conv) backward(t *tile, _, gradient, in, dOut []float32) {
	ofFilters := c.begin(t, gradient)
	(&pass{direction: c.back, src: dOut, dst: in, finish: c.finishBack, gradient: ofFilters}).run(t)
	sumRows(gradient[c.matrix:], kernel.Accumulate, dOut, c.outRows.Slice(0, t.frames*c.result.pixels()))
	if !t.last {
		return
	}
	ofTaps, flipped := t.scratch[:c.matrix], t.scratch[c.matrix:]
	if c.back.unblend(ofTaps, ofFilters); c.back.up {
		transposeBlocks(flipped, ofTaps)
		ofTaps = flipped[:c.matrix]
	}
	kernel.Axpy(1, ofTaps, gradient)
}
