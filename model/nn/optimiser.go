package nn

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// optimiser holds all the weights in one slice, and Adam's moments likewise.
type optimiser struct {
	weights, momentum, variance []float32
	steps                       int
	pieces                      []piece
	// edition counts the changes to the weights.
	edition int
}

// A piece is a range of one layer's weights, and the unit of parallel work in an update.
type piece struct {
	layer    layer
	decoder  bool
	index    int // of the layer in its chain
	from, to int
	// During an update: the shards' summed gradient, if any, and its squared norm.
	gradient []float32
	squares  float64
}

// pieceSize is whole blocks.
const pieceSize = 10 * block

var noGradient [pieceSize]float32

func newOptimiser(d *design) optimiser {
	size := d.weights()
	o := optimiser{weights: make([]float32, size), momentum: make([]float32, size), variance: make([]float32, size)}
	offset := 0
	for side, layers := range []chain{d.encoder, d.decoder} {
		for i, l := range layers {
			info := l.info()
			info.lodge(o.weights, offset)
			for _, part := range l.parts() {
				offset = part.info().lodge(o.weights, offset)
			}
			for from := 0; from < info.size(); from += pieceSize {
				o.pieces = append(o.pieces, piece{layer: l, decoder: side == 1, index: i, from: from, to: min(from+pieceSize, info.size())})
			}
		}
	}
	return o
}

func (p *piece) of(all []float32) []float32 { return p.layer.info().part(all)[p.from:p.to] }

func (o *optimiser) prepare() {
	o.edition++
	for _, p := range o.pieces {
		p.layer.prepare(p.from, p.to)
	}
}

// Update takes one Adam step up the gradient gathered since the last, times scale
// and cut down to a norm of at most clip. It returns the norm before the cut. If
// that is not finite, the gradient is dropped and the weights stay as they were.
func (n *Network) Update(rate, scale, clip float64) (norm float64) {
	defer n.dropGradient()
	n.eachPiece(n.gather)
	for _, p := range n.pieces {
		norm += p.squares
	}
	norm = math.Abs(scale) * math.Sqrt(norm)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return norm
	}
	if norm > clip {
		scale *= clip / norm
	}
	n.steps++
	n.edition++
	adam := kernel.NewAdam(n.steps, rate, scale)
	n.eachPiece(func(p *piece) {
		adam.Ascend(p.of(n.weights), p.gradient, p.of(n.momentum), p.of(n.variance))
		p.layer.prepare(p.from, p.to)
	})
	return norm
}

// eachPiece gives each core the same pieces every time, so that their moments stay in its cache.
func (n *Network) eachPiece(visit func(*piece)) {
	shares := min(cores.Count(), ceilDiv(len(n.weights), 2*pieceSize))
	cores.Do(shares, func(share int) {
		for i := share; i < len(n.pieces); i += shares {
			visit(&n.pieces[i])
		}
	})
}

// gather adds up the shards' gradients of a piece, in the first shard that has one.
func (n *Network) gather(p *piece) {
	p.gradient = nil
	for _, l := range n.shards {
		if l == nil {
			continue
		}
		g := l.encoder
		if p.decoder {
			g = l.decoder
		}
		if g.fresh {
			continue
		}
		if share := g.gradient(p.index)[p.from:p.to]; p.gradient == nil {
			p.gradient = share
		} else {
			kernel.Axpy(1, share, p.gradient)
		}
	}
	if p.gradient == nil {
		p.gradient = noGradient[:p.to-p.from]
	}
	p.squares = float64(kernel.Dot(p.gradient, p.gradient))
}

func (n *Network) dropGradient() {
	for _, l := range n.shards {
		if l != nil {
			l.encoder.fresh, l.decoder.fresh = true, true
		}
	}
}
