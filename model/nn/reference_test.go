package nn

import (
	"math"
	"slices"
)

// reference computes a network from its definition, in float64 and with plain
// loops. It takes from the package only the weights, and where the patches start.
type reference struct {
	Spec
	network *Network
	weights []float64
	next    int // the layer to apply next
}

func newReference(n *Network) *reference {
	r := &reference{Spec: n.spec, network: n}
	for _, w := range n.weights {
		r.weights = append(r.weights, float64(w))
	}
	return r
}

// take returns the next layer's i'th weight and bias, as functions.
func (r *reference) take() (weight, bias func(i int) float64) {
	l := r.network.design.layers().parts()[r.next]
	r.next++
	own := r.weights[l.info().offset:]
	return func(i int) float64 { return own[l.weight(i)] }, func(i int) float64 { return own[l.info().matrix+i] }
}

// dense applies the next layer to each run of inputs.
func (r *reference) dense(in []float64, inputs, outputs int) (out []float64) {
	weight, bias := r.take()
	for item := range slices.Chunk(in, inputs) {
		for o := range outputs {
			sum := bias(o)
			for i, v := range item {
				sum += weight(o*inputs+i) * v
			}
			out = append(out, sum)
		}
	}
	return out
}

func relu(values []float64) []float64 {
	for i, v := range values {
		values[i] = max(v, 0)
	}
	return values
}

// windows visits each small pixel, tap and large pixel that a convolution joins.
func windows(large image, visit func(small, tap, large int)) {
	small := large.half()
	for i := range small.pixels() * 9 {
		if y, x := 2*(i/9/small.width)+i%9/3-1, 2*(i/9%small.width)+i%3-1; y >= 0 && x >= 0 && y < large.height && x < large.width {
			visit(i/9, i%9, y*large.width+x)
		}
	}
}

func (r *reference) convolve(in []float64, large image, transposed bool) []float64 {
	weight, bias := r.take()
	out := make([]float64, large.half().pixels()*32)
	if transposed {
		out = make([]float64, large.pixels()*32)
	}
	for i := range out {
		out[i] = bias(i % 32)
	}
	windows(large, func(s, tap, l int) {
		for i := range 32 * 32 {
			if w := weight(tap*32*32 + i); transposed {
				out[l*32+i/32] += w * in[s*32+i%32]
			} else {
				out[s*32+i%32] += w * in[l*32+i/32]
			}
		}
	})
	return relu(out)
}

func (r *reference) sizes() []image {
	sizes := []image{{r.Height, r.Width}}
	for len(sizes) == 1 || sizes[len(sizes)-1].pixels() > 32 {
		sizes = append(sizes, sizes[len(sizes)-1].half())
	}
	return sizes
}

func (r *reference) perceptron(in []float64, inputs, hidden, outputs int) []float64 {
	return r.dense(relu(r.dense(relu(r.dense(in, inputs, hidden)), hidden, hidden)), hidden, outputs)
}

// patchBytes lists the frame's bytes patch by patch.
func (r *reference) patchBytes() (order []int) {
	down, across := r.patches()
	for p := range r.Latents() {
		top, left := down.start(p/across.count()), across.start(p%across.count())
		for y := range down.patch {
			for b := range across.patch * r.Channels {
				order = append(order, ((top+y)*r.Width+left)*r.Channels+b)
			}
		}
	}
	return order
}

func (r *reference) background(b int) float64 {
	if r.Background == nil {
		return 0
	}
	return float64(r.Background[b])
}

func (r *reference) encode(frame []uint8) (mean, logVariance []float64) {
	r.next = 0
	in := make([]float64, len(frame))
	for b, v := range frame {
		in[b] = (float64(v)/255 - r.background(b)) * r.gain()
	}
	switch r.Network {
	case MLP:
		in = r.perceptron(in, len(in), r.Hidden, 2*r.Latent)
	case CNN:
		sizes, c := r.sizes(), r.Channels
		columns := make([]float64, sizes[1].pixels()*9*c)
		windows(sizes[0], func(s, tap, l int) { copy(columns[(s*9+tap)*c:], in[l*c:][:c]) })
		in = relu(r.dense(columns, 9*c, 32))
		for _, large := range sizes[1 : len(sizes)-1] {
			in = r.convolve(in, large, false)
		}
		in = r.dense(in, len(in), 2*r.Latent)
	case Aligned:
		var patches []float64
		for _, b := range r.patchBytes() {
			patches = append(patches, in[b])
		}
		for pair := range slices.Chunk(r.perceptron(patches, len(patches)/r.Latents(), 32, 2), 2) {
			mean, logVariance = append(mean, pair[0]), append(logVariance, pair[1])
		}
		return mean, logVariance
	}
	return in[:r.Latent], in[r.Latent:]
}

// decode gives each byte's expected value.
func (r *reference) decode(x []float64) (out []float64) {
	r.next = len(r.network.design.encoder)
	switch r.Network {
	case MLP:
		out = r.perceptron(x, len(x), r.Hidden, r.frameBytes())
	case CNN:
		sizes := r.sizes()
		out = r.dense(x, len(x), sizes[len(sizes)-1].pixels()*32)
		for _, large := range slices.Backward(sizes[:len(sizes)-1]) {
			out = r.convolve(out, large, true)
		}
		out = r.dense(out, 32, r.Channels)
	case Aligned:
		// Where patches overlap, the first decodes the pixel.
		order := r.patchBytes()
		out = make([]float64, r.frameBytes())
		for i, v := range slices.Backward(r.perceptron(x, 1, 32, len(order)/len(x))) {
			out[order[i]] = v
		}
	}
	for b, v := range out {
		if out[b] = 1 / (1 + math.Exp(-v)); r.Likelihood == Gaussian {
			out[b] = r.background(b) + v/r.gain()
		}
	}
	return out
}

func (r *reference) fit(x []float64, frame []uint8) (fit Fit) {
	variance := r.network.pixelVariance
	for b, expected := range r.decode(x) {
		y := float64(frame[b]) / 255
		fit.SquaredError += (y - expected) * (y - expected)
		if r.Likelihood == Gaussian {
			fit.LogLikelihood -= ((y-expected)*(y-expected)/variance + math.Log(2*math.Pi*variance)) / 2
		} else {
			fit.LogLikelihood += y*math.Log(expected) + (1-y)*math.Log(1-expected)
		}
	}
	return fit
}

func (c chain) parts() (all []weighted) {
	for _, l := range c {
		all = append(all, l.parts()...)
	}
	return all
}
