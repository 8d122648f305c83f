package nn

import (
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A graph is one shard's copy of a chain of layers. gorgonia holds it,
// differentiates it and puts it in order. It is run here and not by gorgonia's
// machine, which starts a goroutine and locks a thread for every run, cannot stop
// between the way forward and the way back, and would turn a panic into a crash.
type graph struct {
	tile
	// A slot holds one tile's values. The tile in work uses this one.
	slot  int
	slots [][]gorgonia.Value

	nodes             gorgonia.Nodes // in an order that can be run
	forward, backward []step
	// Positions in nodes.
	input, output, seed int
	gradients           []int // of each layer's weights
	inputSize           int
	arguments           []gorgonia.Value
	latest              []gorgonia.Value // the values of the last way back
}

// A step computes one node from others, by their positions.
type step struct {
	op     gorgonia.Op
	inputs []int
	result int
}

// building guards gorgonia's pools and type caches, which are global.
var building sync.Mutex

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("nn: gorgonia refused a graph: %w", err))
	}
	return value
}

func newGraph(layers chain, frames int, scratch []float32) *graph {
	building.Lock()
	defer building.Unlock()
	g := &graph{tile: tile{fresh: true, scratch: scratch}, inputSize: frames * layers[0].info().in}
	expr := gorgonia.NewGraph()
	leaf := func(name string, size int, options ...gorgonia.NodeConsOpt) *gorgonia.Node {
		return gorgonia.NewVector(expr, tensor.Float32, append(options, gorgonia.WithName(name), gorgonia.WithShape(size))...)
	}
	input := leaf("input", g.inputSize)
	output := input
	var weights gorgonia.Nodes
	for i, l := range layers {
		info := l.info()
		if info.hidden > 0 {
			g.hidden, g.marks = make([]float32, frames*info.hidden), make([]uint32, info.marks)
		}
		name := fmt.Sprint(info.name, i)
		weights = append(weights, leaf(name+" weights", info.size(), gorgonia.WithValue(vector(info.weights))))
		output = must(gorgonia.ApplyOp(&layerOp{op: op{name, 2, frames * info.out}, layer: l, graph: g}, output, weights[i]))
	}
	seed := leaf("seed", output.Shape()[0])
	gradients := must(gorgonia.Backpropagate(gorgonia.Nodes{output}, gorgonia.Nodes{seed}, append(weights, input)))

	g.nodes = must(gorgonia.Sort(expr))
	slices.Reverse(g.nodes)
	g.input, g.output, g.seed = g.position(input), g.position(output), g.position(seed)
	for _, n := range gradients[:len(layers)] {
		g.gradients = append(g.gradients, g.position(n))
	}
	g.record(expr)
	return g
}

func (g *graph) position(n *gorgonia.Node) int { return slices.Index(g.nodes, n) }

// record lists the steps of both ways.
func (g *graph) record(expr *gorgonia.ExprGraph) {
	for i, n := range g.nodes {
		if n.Op() == nil {
			continue
		}
		s := step{op: n.Op(), result: i}
		for children := expr.From(n.ID()); children.Next(); {
			s.inputs = append(s.inputs, g.position(children.Node().(*gorgonia.Node)))
		}
		if _, isForward := s.op.(*layerOp); isForward {
			g.forward = append(g.forward, s)
		} else {
			g.backward = append(g.backward, s)
		}
	}
}

// begin turns to a tile of so many frames, in a slot. It returns the input, which
// the way back replaces with its gradient.
func (g *graph) begin(slot, frames int) []float32 {
	g.slot, g.frames = slot, frames
	for len(g.slots) <= slot {
		g.slots = append(g.slots, nil)
	}
	if g.slots[slot] == nil {
		values := make([]gorgonia.Value, len(g.nodes))
		for i, n := range g.nodes {
			values[i] = n.Value()
		}
		values[g.input] = vector(make([]float32, g.inputSize))
		g.slots[slot] = values
	}
	return floats(g.slots[slot][g.input])
}

func (g *graph) run(steps []step) {
	values := g.slots[g.slot]
	for _, s := range steps {
		g.arguments = g.arguments[:0]
		for _, i := range s.inputs {
			g.arguments = append(g.arguments, values[i])
		}
		values[s.result] = must(s.op.Do(g.arguments...))
	}
}

// goForward runs the layers.
func (g *graph) goForward() { g.run(g.forward) }

// result is the last layer's output.
func (g *graph) result() []float32 { return floats(g.slots[g.slot][g.output]) }

// goBack runs the way back, once the caller has replaced the result with its gradient.
func (g *graph) goBack(s span) {
	g.first, g.last, g.latest = s.index == 0, s.last, g.slots[g.slot]
	g.latest[g.seed] = g.latest[g.output]
	g.run(g.backward)
	g.fresh = false
}

// gradient is what the i'th layer's weights have gathered. The graph must not be fresh.
func (g *graph) gradient(i int) []float32 { return floats(g.latest[g.gradients[i]]) }
