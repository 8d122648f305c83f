package nn

import (
	"math"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// A layer is a linear map and a bias, perhaps rectified. All shards share it.
//
// A rectifier belongs to two layers. The one before it stores its output already
// rectified. The one after it overwrites that output with the gradient, and
// zeroes the gradient wherever it finds a zero. So gradients need no buffers, and
// rectifiers no passes over memory.
type layer interface {
	info() *layerInfo
	// parts are the maps that it is made of, in the order of their weights.
	parts() []weighted
	// build makes the tables for tiles of up to so many frames.
	build(frames int)
	// prepare updates what the shards share of the weights in a range, after those change.
	prepare(from, to int)
	forward(t *tile, weights, in, out []float32)
	// backward adds to the gradient of the weights and, unless the layer is the
	// first, replaces in with its gradient.
	backward(t *tile, weights, gradient, in, dOut []float32)
}

// weighted is one matrix and its biases.
type weighted interface {
	info() *layerInfo
	// weight says where the weight between two features lies, for all the pairs in turn.
	weight(i int) int
}

// layerInfo is what all layers have.
type layerInfo struct {
	name            string
	in, out         int // floats in a frame
	matrix, biases  int // floats of the weights, padding included; the biases come last
	pairs, outputs  int // how many of each are not padding
	fanIn           int
	multiplications int // for a frame
	finish          kernel.Finish
	finishBack      kernel.Finish
	first           bool
	offset          int // of the weights among the network's
	weights         []float32

	// What else a shard needs: floats derived from the weights for the way back, and for the way forward; floats after
	// the gradient that gather what is not yet part of it; and a tile's hidden floats a frame and words of marks.
	derivedBack, derivedAhead, unsettled, hidden, marks int
}

func (l *layerInfo) info() *layerInfo { return l }
func (l *layerInfo) prepare(_, _ int) {}
func (l *layerInfo) size() int        { return l.matrix + l.biases }

func (l *layerInfo) gradientSize() int { return l.size() + l.unsettled }

// aheadFloats is what a shard always holds for the layer besides its tile, and backFloats what training adds.
func (l *layerInfo) aheadFloats() int { return l.derivedAhead + l.marks }
func (l *layerInfo) backFloats() int  { return l.gradientSize() + l.derivedBack }

// begin readies a gradient to be added to, and returns its unsettled floats.
func (l *layerInfo) begin(t *tile, gradient []float32) (unsettled []float32) {
	if t.fresh {
		clear(gradient[:l.size()])
	}
	if unsettled = gradient[l.size():]; t.first {
		clear(unsettled)
	}
	return unsettled
}

// part cuts the layer's share from a slice laid out like the network's weights.
func (l *layerInfo) part(all []float32) []float32 { return all[l.offset:][:l.size()] }

// lodge places the weights among the network's, and returns where they end.
func (l *layerInfo) lodge(all []float32, offset int) int {
	l.offset = offset
	l.weights = l.part(all)
	return offset + l.size()
}

// initialise draws the weights uniformly within 1/√fan-in. Padding stays zero, and gets no gradient.
func initialise(l weighted, r *rand.Rand) {
	info := l.info()
	draw := func() float32 { return float32((2*r.Float64() - 1) / math.Sqrt(float64(info.fanIn))) }
	for i := range info.pairs {
		info.weights[l.weight(i)] = draw()
	}
	for i := range info.outputs {
		info.weights[info.matrix+i] = draw()
	}
}

// block is the size of a square of weights, a panel each way.
const block = panel * panel

var (
	one       = []float32{1}
	origin    = kernel.NewOffsets(1, every(0))
	stillness = kernel.NewOffsets(1024, every(0))
)

// sumRows adds up the panels at some rows of src.
func sumRows(dst []float32, onto kernel.Finish, src []float32, rows kernel.Offsets) {
	p := kernel.Product{A: one, RowsA: origin, B: src, C: dst, RowsC: origin, Finish: onto}
	for from := 0; from < rows.Len(); from += stillness.Len() {
		p.StepsB = rows.Slice(from, min(from+stillness.Len(), rows.Len()))
		p.StepsA = stillness.Slice(0, p.StepsB.Len())
		p.Run()
		p.Finish = kernel.Accumulate
	}
}

func transposeBlocks(dst, src []float32) {
	for at := 0; at < len(src); at += block {
		kernel.Transpose(panel, panel, src[at:], panel, dst[at:], panel)
	}
}
