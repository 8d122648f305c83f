package nn

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// op is the part of gorgonia's Op that is the same for all of ours. Every value
// is a flat vector of float32, which the layers know how to read.
type op struct {
	name        string
	arity, size int
}

func (o op) Arity() int           { return o.arity }
func (o op) ReturnsPtr() bool     { return false }
func (o op) CallsExtern() bool    { return false }
func (o op) OverwritesInput() int { return -1 }
func (o op) String() string       { return o.name }

func (o op) Type() hm.Type {
	vector := gorgonia.TensorType{Dims: 1, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{vector}, o.arity+1)...)
}

func (o op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return tensor.Shape{o.size}, nil }

func (o op) WriteHash(h hash.Hash) { fmt.Fprint(h, o.name, o.size) }

func (o op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func vector(values []float32) *tensor.Dense {
	return tensor.New(tensor.WithShape(len(values)), tensor.WithBacking(values))
}

func floats(v gorgonia.Value) []float32 { return v.(*tensor.Dense).Float32s() }

// layerOp applies a layer to (input, weights). It owns its outputs: one for each
// slot of its graph, made on first use.
type layerOp struct {
	op
	layer   layer
	graph   *graph
	outputs []*tensor.Dense
	derived derived
}

func (o *layerOp) output() *tensor.Dense {
	for len(o.outputs) <= o.graph.slot {
		o.outputs = append(o.outputs, nil)
	}
	if o.outputs[o.graph.slot] == nil {
		o.outputs[o.graph.slot] = vector(make([]float32, o.size))
	}
	return o.outputs[o.graph.slot]
}

func (o *layerOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	out := o.output()
	o.graph.derived = &o.derived
	o.layer.forward(&o.graph.tile, floats(inputs[1]), floats(inputs[0]), floats(out))
	return out, nil
}

func (o *layerOp) DiffWRT(int) []bool { return []bool{true, true} }

// SymDiff finds both gradients in one pass, since they share most of their reading.
func (o *layerOp) SymDiff(inputs gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	back := &backOp{op: op{o.name + " back", 3, inputs[0].Shape()[0]}, layer: o.layer, tile: &o.graph.tile}
	dInput, err := gorgonia.ApplyOp(back, inputs[0], inputs[1], grad)
	if err != nil {
		return nil, err
	}
	dWeights, err := gorgonia.ApplyOp(&gradientOp{op{o.name + " gradient", 1, o.layer.info().gradientSize()}, back}, dInput)
	return gorgonia.Nodes{dInput, dWeights}, err
}

// backOp takes (input, weights, gradient of the output), and overwrites the input
// with its gradient. It owns the gradient of the weights, which it adds to.
type backOp struct {
	op
	layer    layer
	tile     *tile
	gradient *tensor.Dense
	derived  derived
}

func (o *backOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	if o.gradient == nil {
		o.gradient = vector(make([]float32, o.layer.info().gradientSize()))
	}
	o.tile.derived = &o.derived
	o.layer.backward(o.tile, floats(inputs[1]), floats(o.gradient), floats(inputs[0]), floats(inputs[2]))
	return inputs[0], nil
}

// gradientOp gives the gradient of the weights that a backOp has gathered.
type gradientOp struct {
	op
	back *backOp
}

func (o *gradientOp) Do(...gorgonia.Value) (gorgonia.Value, error) { return o.back.gradient, nil }
