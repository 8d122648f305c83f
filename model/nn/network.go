package nn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

const startingPixelVariance = 0.01

// Network is an encoder and a decoder, with their optimiser. It spreads its work
// over the cores itself, and serves one goroutine at a time.
//
// Its methods fail only when their context ends; the step in progress is then
// lost, and Restore makes a clean start. Slices of the wrong length are a panic.
type Network struct {
	spec          Spec
	design        *design
	latents       int
	plan          plan
	input, output *canvas
	shards        []*shard
	pixelVariance float64
	encoded       [][]uint8 // the frames of the last Encode, until BackEncode
	optimiser
}

// A shard is a share of a call, and the buffers that it works in.
type shard struct {
	encoder, decoder *graph
	bytes            []uint8 // a frame, arranged on a canvas
	fit              Fit
}

// New builds a network with random weights.
func New(spec Spec) (*Network, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	spec.Background = slices.Clone(spec.Background)
	d := spec.design()
	p := d.plan()
	n := &Network{
		spec: spec, design: d, latents: spec.Latents(), plan: p,
		input: newCanvas(spec, d.input, spec.gain()), output: newCanvas(spec, d.output, 1),
		shards: make([]*shard, p.shards), pixelVariance: startingPixelVariance, optimiser: newOptimiser(d),
	}
	r := rand.New(rand.NewPCG(spec.Seed, 0))
	for _, l := range d.layers() {
		l.build(n.plan.tile)
		for _, part := range l.parts() {
			initialise(part, r)
		}
	}
	last := d.encoder[len(d.encoder)-1].info()
	logVariances := last.weights[last.matrix+d.logVariance : last.matrix+last.outputs]
	for i := range logVariances {
		logVariances[i] = float32(spec.LogVariance)
	}
	n.prepare()
	return n, nil
}

// Spec is what the network was built from.
func (n *Network) Spec() Spec { return n.spec }

// PixelVariance is the variance of a Gaussian pixel, where white is 1.
func (n *Network) PixelVariance() float64 { return n.pixelVariance }

// SetPixelVariance sets the variance of a Gaussian pixel, which must be positive.
func (n *Network) SetPixelVariance(variance float64) { n.pixelVariance = variance }

func (n *Network) newShard() *shard {
	scratch := make([]float32, scratchFloats)
	return &shard{
		encoder: newGraph(n.design.encoder, n.plan.tile, scratch),
		decoder: newGraph(n.design.decoder, n.plan.tile, scratch),
		bytes:   make([]uint8, max(n.input.size(), n.output.size())),
	}
}

// A span is the frames of one tile, and the tile's place among its shard's.
type span struct {
	from, to, index int
	last            bool
}

// deal splits frames evenly over the shards, and each shard's evenly into tiles.
func (n *Network) deal(ctx context.Context, frames int, work func(*shard, span)) error {
	shards := n.plan.shardsFor(frames)
	cores.Do(shards, func(i int) {
		if n.shards[i] == nil {
			n.shards[i] = n.newShard()
		}
		n.shards[i].encoder.edition, n.shards[i].decoder.edition = n.edition, n.edition
		first, count := i*frames/shards, (i+1)*frames/shards-i*frames/shards
		tiles := ceilDiv(count, n.plan.tile)
		for t := 0; t < tiles && ctx.Err() == nil; t++ {
			if t > 0 {
				cores.Yield()
			}
			work(n.shards[i], span{first + t*count/tiles, first + (t+1)*count/tiles, t, t == tiles-1})
		}
	})
	return ctx.Err()
}

// check panics unless the frames have the network's size, and each array that is
// not nil has a row for each.
func (n *Network) check(frames [][]uint8, arrays ...[]float64) {
	for i, frame := range frames {
		if len(frame) != n.spec.frameBytes() {
			panic(fmt.Sprintf("nn: frame %d has %d bytes, not %d", i, len(frame), n.spec.frameBytes()))
		}
	}
	for _, array := range arrays {
		if array != nil && len(array) != len(frames)*n.latents {
			panic(fmt.Sprintf("nn: %d values are not %d latents for each of %d frames", len(array), n.latents, len(frames)))
		}
	}
}

// export copies a span's latents, which lie step apart in each frame of a buffer, to their rows.
func (n *Network) export(rows []float64, s span, buffer []float32, stride, step int) {
	for f := range s.to - s.from {
		row, values := rows[(s.from+f)*n.latents:][:n.latents], buffer[f*stride:]
		for i := range row {
			row[i] = float64(values[i*step])
		}
	}
}

// fill is the reverse of export.
func (n *Network) fill(rows []float64, s span, buffer []float32, stride, step int) {
	for f := range s.to - s.from {
		values := buffer[f*stride:]
		for i, v := range rows[(s.from+f)*n.latents:][:n.latents] {
			values[i*step] = float32(v)
		}
	}
}
