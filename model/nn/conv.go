package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// An image is a picture with a panel for each pixel. Two more pixels follow it:
// one that stays zero, read in place of those outside the picture, and one that
// is written in their place.
type image struct{ height, width int }

func (m image) pixels() int { return m.height * m.width }
func (m image) stride() int { return (m.pixels() + 2) * panel }
func (m image) half() image { return image{ceilDiv(m.height, 2), ceilDiv(m.width, 2)} }

func (m image) byPixel() view { return view{m.stride(), m.pixels(), panel, 0, every(panel), every(1)} }
func (m image) whole() view   { return view{m.stride(), 1, m.pixels() * panel, 0, every(0), every(1)} }

// squares tabulates, for each cell of a grid over some frames, the pixels that a
// pattern reads or writes. Cell (y, x) starts at pixel (y, x)·step + shift.
func (m image) squares(p kernel.Pattern, frames int, grid image, step, shift int) squares {
	in, out := p.Sides()
	side, outside := in, m.pixels()
	if p >= kernel.CollectSmall {
		side, outside = out, outside+1
	}
	return squares{p, side * side, kernel.NewOffsets(frames*grid.pixels()*side*side, func(i int) int {
		cell, within := i/(side*side), i%(side*side)
		frame, cell := cell/grid.pixels(), cell%grid.pixels()
		y, x := cell/grid.width*step+shift+within/side, cell%grid.width*step+shift+within%side
		if y < 0 || y >= m.height || x < 0 || x >= m.width {
			return frame*m.stride() + outside*panel
		}
		return frame*m.stride() + (y*m.width+x)*panel
	})}
}

// A conv is a 3×3 stride-2 convolution between a large image and one of half its
// size, with a border of zeros, or its transpose. Along one side,
//
//	small[i] = w0·large[2i−1] + w1·large[2i] + w2·large[2i+1].
//
// It works on cells of 2×2 small pixels by Winograd's minimal filtering, which
// takes 25 products of a panel with a block of weights where the definition takes 36.
type conv struct {
	layerInfo
	large image
	// The filters of winograd.go, with a row for each large channel or for each small one.
	down, up []float32
	// The images' pixels, as each pattern takes them.
	fromLarge, fromSmall, pairs, toSmall, toLarge squares
	outRows                                       kernel.Offsets
}

// shrink is the convolution, and grow its transpose. Both are rectified.
type (
	shrink struct{ conv }
	grow   struct{ conv }
)

func newConv(name string, large, in, out image) conv {
	return conv{large: large, layerInfo: layerInfo{
		name: name, in: in.stride(), out: out.stride(), finish: kernel.Rectify,
		matrix: taps * block, biases: panel, pairs: taps * block, outputs: panel, fanIn: taps * panel,
		multiplications: large.half().pixels() * taps * block,
	}}
}

func newShrink(large image) *shrink { return &shrink{newConv("shrink", large, large, large.half())} }
func newGrow(large image) *grow     { return &grow{newConv("grow", large, large.half(), large)} }

// weight lays out a block for each tap, with a row for each large channel.
func (c *conv) weight(i int) int { return i }

func (c *conv) tabulate(frames int, out image) {
	small := c.large.half()
	grid := small.half()
	c.down, c.up = make([]float32, filters*block), make([]float32, filters*block)
	c.fromLarge = c.large.squares(kernel.SpreadLarge, frames, grid, 4, -1)
	c.toLarge = c.large.squares(kernel.CollectLarge, frames, grid, 4, 0)
	c.fromSmall = small.squares(kernel.SpreadSmall, frames, grid, 2, 0)
	c.pairs = small.squares(kernel.SpreadPair, frames, grid, 2, 0)
	c.toSmall = small.squares(kernel.CollectSmall, frames, grid, 2, 0)
	c.outRows = out.byPixel().rows(frames)
}

func (s *shrink) build(frames int) { s.tabulate(frames, s.large.half()) }
func (g *grow) build(frames int)   { g.tabulate(frames, g.large) }

func (c *conv) prepare(_, _ int) {
	clear(c.down)
	for _, s := range shares {
		kernel.Axpy(1, c.weights[s.tap*block:][:block], c.down[s.filter*block:])
	}
	for at := 0; at < len(c.up); at += block {
		transposeBlock(c.up[at:], c.down[at:])
	}
}

// batches visits the tile's cells, as many at a time as the scratch space holds.
func (c *conv) batches(t *tile, visit func(batch)) {
	cells := t.frames * c.large.half().half().pixels()
	size := roundUp(ceilDiv(cells, ceilDiv(cells, batchCells)), kernel.Band)
	for from := 0; from < cells; from += size {
		visit(newBatch(t.scratch, from, min(from+size, cells)))
	}
}

// downward finishes the convolution of a batch whose large pixels are spread.
func (c *conv) downward(b batch, bias []float32, finish kernel.Finish, small []float32) {
	b.multiply(downward, b.large, c.down, b.small)
	b.collect(c.toSmall, b.small, bias, finish, small)
}

func (c *conv) upward(b batch, small, bias []float32, finish kernel.Finish, large []float32) {
	b.spread(c.fromSmall, small, b.small)
	b.multiply(upward, b.small, c.up, b.large)
	b.collect(c.toLarge, b.large, bias, finish, large)
}

// correlate adds a batch's share to the filters' gradient, and leaves its large pixels spread.
func (c *conv) correlate(b batch, large, small []float32) {
	b.spread(c.fromLarge, large, b.large)
	b.spread(c.pairs, small, b.small)
	b.correlate()
}

// settle passes the filters' gradient on to the taps, and finds that of the biases.
func (c *conv) settle(t *tile, gradient, dOut []float32) {
	if t.fresh {
		clear(gradient[:c.matrix])
	}
	for _, s := range shares {
		kernel.Axpy(1, t.scratch[s.filter*block:][:block], gradient[s.tap*block:])
	}
	pixels := c.out/panel - 2
	sumRows(gradient[c.matrix:], t.onto(), dOut, c.outRows.Slice(0, t.frames*pixels))
}

func (s *shrink) forward(t *tile, weights, in, out []float32) {
	s.batches(t, func(b batch) {
		b.spread(s.fromLarge, in, b.large)
		s.downward(b, weights[s.matrix:], s.finish, out)
	})
}

func (s *shrink) backward(t *tile, _, gradient, in, dOut []float32) {
	// A cell reads its neighbours' inputs, so none is overwritten until all are read.
	s.batches(t, func(b batch) { s.correlate(b, in, dOut) })
	s.settle(t, gradient, dOut)
	s.batches(t, func(b batch) { s.upward(b, dOut, nil, s.finishBack, in) })
}

func (g *grow) forward(t *tile, weights, in, out []float32) {
	g.batches(t, func(b batch) { g.upward(b, in, weights[g.matrix:], g.finish, out) })
}

func (g *grow) backward(t *tile, _, gradient, in, dOut []float32) {
	g.batches(t, func(b batch) {
		g.correlate(b, dOut, in)
		g.downward(b, nil, g.finishBack, in)
	})
	g.settle(t, gradient, dOut)
}
