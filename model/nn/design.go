package nn

import (
	"cmp"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// panel is the number of channels in a convolution, and the unit of a dense layer's width.
const panel = kernel.Panel

// A view reads one frame's part of a buffer as a matrix of items by features.
type view struct {
	stride          int // from frame to frame
	items, features int
	padding         int             // features that follow the real ones and hold zero
	item, feature   func(i int) int // offsets, which add
}

func every(step int) func(int) int { return func(i int) int { return i * step } }

// panels is a view of items that lie one after another, each padded to whole panels.
func panels(items, features int) view {
	width := roundUp(features, panel)
	// A stride that is a power of two would crowd a tile's rows into a few cache sets.
	return view{items*width + kernel.Chunk, items, features, width - features, every(width), every(1)}
}

// packed is a view of items that lie one after another, unpadded.
func packed(items, features int) view {
	return view{roundUp(items, kernel.Chunk) * features, items, features, 0, every(features), every(1)}
}

// rows tabulates the offsets of the items of some frames.
func (v view) rows(frames int) kernel.Offsets {
	return kernel.NewOffsets(frames*v.items, func(i int) int { return i/v.items*v.stride + v.item(i%v.items) })
}

// A chain is layers that feed one another.
type chain []layer

// total adds up a size over the layers.
func (c chain) total(size func(*layerInfo) int) (sum int) {
	for _, l := range c {
		sum += size(l.info())
	}
	return sum
}

// floats is the size of one frame's buffers.
func (c chain) floats() int {
	return c[0].info().in + c.total(func(l *layerInfo) int { return l.out + l.hidden })
}

// A design is a network's shape. It holds nothing large, so it is cheap to make.
type design struct {
	encoder, decoder chain
	input, output    layout // of the pixels
	// The last layer of the encoder gives latent i's mean at i·step, and its
	// log-variance logVariance further on.
	step, logVariance int
}

func (s Spec) design() *design {
	d := map[Architecture]func() *design{CNN: s.cnn, MLP: s.mlp, Aligned: s.aligned}[s.Network]()
	for _, c := range []chain{d.encoder, d.decoder} {
		for i, l := range c[1:] {
			if c[i].info().finish == kernel.Rectify {
				l.info().finishBack = kernel.Gate
			}
		}
	}
	d.encoder[0].info().first = true
	return d
}

// smallestImage is the number of pixels at which a CNN stops halving.
const smallestImage = 32

func (s Spec) cnn() *design {
	full := image{s.Height, s.Width}
	sizes := []image{full, full.half()}
	for last := full.half(); last.pixels() > smallestImage; last = last.half() {
		sizes = append(sizes, last.half())
	}
	last := sizes[len(sizes)-1]
	input, taps := s.bordered()
	output := packed(full.pixels(), s.Channels)
	d := &design{input: input, output: plain(output.stride), step: 1, logVariance: s.Latent}

	d.encoder = chain{newDense(taps, sizes[1].byPixel(), kernel.Rectify)}
	for _, large := range sizes[1 : len(sizes)-1] {
		d.encoder = append(d.encoder, newShrink(large))
	}
	d.encoder = append(d.encoder, newDense(last.whole(), panels(1, 2*s.Latent), kernel.Store))

	d.decoder = chain{newDense(panels(1, s.Latent), last.whole(), kernel.Store)}
	for _, large := range slices.Backward(sizes[1 : len(sizes)-1]) {
		d.decoder = append(d.decoder, newGrow(large))
	}
	d.decoder = append(d.decoder, newHead(full, output))
	return d
}

// perceptron has two hidden layers.
func perceptron(in, hidden, out view) chain {
	last := layer(newDense(hidden, out, kernel.Store))
	if out.item(1) < panel {
		last = newNarrow(hidden, out)
	}
	return chain{newDense(in, hidden, kernel.Rectify), newDense(hidden, hidden, kernel.Rectify), last}
}

func (s Spec) mlp() *design {
	pixels, hidden := panels(1, s.frameBytes()), panels(1, roundUp(cmp.Or(s.Hidden, defaultHidden), panel))
	return &design{
		encoder: perceptron(pixels, hidden, panels(1, 2*s.Latent)),
		decoder: perceptron(panels(1, s.Latent), hidden, pixels),
		input:   plain(pixels.stride), output: plain(pixels.stride),
		step: 1, logVariance: s.Latent,
	}
}

func (s Spec) aligned() *design {
	in := s.byPatch()
	hidden, out := panels(in.items, panel), panels(in.items, in.features)
	if in.features < panel {
		out = packed(in.items, in.features)
	}
	return &design{
		encoder: perceptron(in, hidden, packed(in.items, 2)),
		decoder: perceptron(packed(in.items, 1), hidden, out),
		input:   plain(in.stride), output: s.patchwork(out),
		step: 2, logVariance: 1,
	}
}

func (d *design) layers() chain { return slices.Concat(d.encoder, d.decoder) }

func (d *design) weights() int { return d.layers().total((*layerInfo).size) }

// multiplications counts those of one frame's way forward.
func (d *design) multiplications() (encode, decode int) {
	count := func(l *layerInfo) int { return l.multiplications }
	return d.encoder.total(count), d.decoder.total(count)
}
