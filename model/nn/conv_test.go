package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Among many pixels, some rectifier is always too near its corner for finite differences.
// So large layers are held to their definitions here, given the rectifiers that they opened themselves.

func noise(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64())
	}
	return values
}

// film is random frames, with zeros after each one's items.
func film(r *rand.Rand, frames, stride, filled int) []float32 {
	values := make([]float32, frames*stride)
	for f := range frames {
		copy(values[f*stride:], noise(r, filled))
	}
	return values
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// define takes one frame both ways through a convolution, and adds to the gradient of its weights.
func define(c *conv, weights, in []float32, dOut, gradient []float64) (out, dIn []float64) {
	out, dIn = make([]float64, c.result.pixels()*panel), make([]float64, c.in-2*panel)
	windows(c.large, func(small, tap, large int) {
		for i, w := range widened(weights[tap*block:][:block]) {
			from, to := large*panel+i/panel, small*panel+i%panel
			if c.grows {
				from, to = to, from
			}
			out[to] += w * float64(in[from])
			gradient[tap*block+i] += float64(in[from]) * dOut[to]
			if in[from] > 0 {
				dIn[from] += w * dOut[to]
			}
		}
	})
	for i := range out {
		out[i] += float64(weights[c.matrix+i%panel])
		gradient[c.matrix+i%panel] += dOut[i]
	}
	return relu(out), dIn
}

// throughNarrow takes one frame's gradient back through a head's 1×1 convolution, and adds to that of its weights.
func throughNarrow(h *head, hidden []float32, dOut, gradient []float64) (dHidden []float64) {
	dHidden, gradient = make([]float64, len(hidden)), gradient[h.grow.size():]
	for i, slope := range dOut {
		pixel, colour := i/h.colours(), i%h.colours()
		gradient[h.narrow.matrix+colour] += slope
		for j, v := range widened(hidden[pixel*panel:][:panel]) {
			if gradient[colour*panel+j] += slope * v; v > 0 {
				dHidden[pixel*panel+j] += slope * float64(h.narrow.weights[colour*panel+j])
			}
		}
	}
	return dHidden
}

func TestLargeLayersMatchTheirDefinitions(t *testing.T) {
	const frames, tiles = 2, 2
	large := image{35, 38} // whose small pixels fill neither whole cells nor one batch
	for i, l := range []layer{newShrink(large), newGrow(large), newHead(large, packed(large.pixels(), 1)), newHead(large, packed(large.pixels(), 3))}[:pick(3, 4)] {
		t.Run(fmt.Sprint(l.info().name, i), func(t *testing.T) {
			r, info, c := rand.New(rand.NewPCG(3, 3)), l.info(), l.parts()[0].(*conv)
			h, _ := l.(*head)
			o := newOptimiser(&design{decoder: chain{l}})
			copy(o.weights, noise(r, len(o.weights)))
			info.finishBack = kernel.Gate
			l.build(frames)

			filled := c.result.pixels() * panel
			if h != nil {
				filled = large.pixels() * h.colours()
			}
			work := &tile{frames: frames, scratch: noise(r, scratchFloats), hidden: make([]float32, frames*info.hidden), marks: make([]uint32, info.marks)}
			gradient, want := noise(r, info.gradientSize()), make([]float64, info.size())
			for n := range tiles {
				work.fresh, work.first, work.last = n == 0, n == 0, n == tiles-1
				in, out, dOut := film(r, frames, c.in, c.in-2*panel), make([]float32, frames*info.out), film(r, frames, info.out, filled)
				work.derived = new(derived)
				l.forward(work, o.weights, in, out)
				dIn := slices.Clone(in)
				work.derived = new(derived)
				l.backward(work, o.weights, gradient, dIn, dOut)
				for f := range frames {
					convolved, slopes := out[f*info.out:], widened(dOut[f*info.out:][:filled])
					if h != nil {
						convolved = work.hidden[f*c.out:][:c.out]
						slopes = throughNarrow(h, convolved, slopes, want)
					}
					wantOut, wantIn := define(c, o.weights, in[f*c.in:], slopes, want)
					near(t, "the output", 2e-6, widened(convolved[:len(wantOut)]), wantOut)
					near(t, "the input's gradient", 2e-6, widened(dIn[f*c.in:][:len(wantIn)]), wantIn)
				}
			}
			for _, part := range l.parts() {
				p := part.info()
				for _, span := range [][2]int{{p.offset, p.offset + p.matrix}, {p.offset + p.matrix, p.offset + p.size()}} {
					near(t, "the gradient of "+p.name, 1e-5, widened(gradient[span[0]:span[1]]), want[span[0]:span[1]])
				}
			}
		})
	}
}
