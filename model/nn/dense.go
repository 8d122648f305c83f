package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// A link joins items whose features lie anywhere, the loose side, to items made
// of whole panels. Its matrix holds, for each panel, a row for each loose feature.
type link struct {
	loose, paneled                   view
	looseRows, paneledRows, features kernel.Offsets
	matrixRows                       kernel.Offsets
}

func (l *link) panelCount() int { return ceilDiv(l.paneled.features, panel) }
func (l *link) panelSize() int  { return l.loose.features * panel }

func (l *link) build(frames int) {
	l.looseRows, l.paneledRows = l.loose.rows(frames), l.paneled.rows(frames)
	l.features = kernel.NewOffsets(l.loose.features, l.loose.feature)
	l.matrixRows = kernel.NewOffsets(l.loose.features, every(panel))
}

func (l *link) rows(t *tile) (loose, paneled kernel.Offsets) {
	n := t.frames * l.loose.items
	return l.looseRows.Slice(0, n), l.paneledRows.Slice(0, n)
}

// gather maps the loose side to the paneled one. Bias may be nil.
func (l *link) gather(t *tile, matrix, bias, loose, paneled []float32, finish kernel.Finish) {
	p := kernel.Product{A: loose, StepsA: l.features, StepsB: l.matrixRows, Finish: finish}
	p.RowsA, p.RowsC = l.rows(t)
	for j := range l.panelCount() {
		p.B, p.C = matrix[j*l.panelSize():], paneled[j*panel:]
		if bias != nil {
			p.Bias = bias[j*panel:]
		}
		p.Run()
	}
}

// dots maps a single panel to the loose side. Bias may be nil.
func (l *link) dots(t *tile, matrix, bias, loose, paneled []float32) {
	looseRows, paneledRows := l.rows(t)
	for k := range l.features.Len() {
		var b float32
		if bias != nil {
			b = bias[k]
		}
		kernel.RowDots(paneled, paneledRows, matrix[k*panel:], b, loose[l.features.At(k):], looseRows)
	}
}

// outerRows is how many items of both sides fit in the L1 cache.
const outerRows = 96

// outer adds the outer products of the two sides' items to the matrix's gradient.
func (l *link) outer(t *tile, gradient, loose, paneled []float32) {
	looseRows, paneledRows := l.rows(t)
	p := kernel.Product{A: loose, RowsA: l.features, RowsC: l.matrixRows, Finish: t.onto()}
	for from := 0; from < looseRows.Len(); from += outerRows {
		to := min(from+outerRows, looseRows.Len())
		p.StepsA, p.StepsB = looseRows.Slice(from, to), paneledRows.Slice(from, to)
		for j := range l.panelCount() {
			p.B, p.C = paneled[j*panel:], gradient[j*l.panelSize():]
			p.Run()
		}
		p.Finish = kernel.Accumulate
	}
}

// dense maps each item's features to panels. Over a view of windows it is a convolution.
type dense struct {
	layerInfo
	link
	// For the way back: the matrix with each block transposed, and how to step through it.
	flipped            []float32
	units, flippedRows kernel.Offsets
}

func newDense(in, out view, finish kernel.Finish) *dense {
	d := &dense{link: link{loose: in, paneled: out}}
	d.loose.features += in.padding
	d.layerInfo = layerInfo{
		name: "dense", in: in.stride, out: out.stride, finish: finish,
		matrix: d.panelCount() * d.panelSize(), biases: d.panelCount() * panel,
		pairs: in.features * out.features, outputs: out.features, fanIn: in.features,
		multiplications: in.items * in.features * out.features,
	}
	return d
}

func (d *dense) parts() []weighted { return []weighted{d} }

func (d *dense) weight(i int) int {
	from, to := i%d.fanIn, i/d.fanIn
	return to/panel*d.panelSize() + from*panel + to%panel
}

// byBlocks says whether the way back goes through the flipped matrix. A layer with
// fewer inputs than a panel goes back by dots.
func (d *dense) byBlocks() bool { return !d.first && d.loose.features%panel == 0 }

func (d *dense) build(frames int) {
	d.link.build(frames)
	if d.byBlocks() {
		d.flipped = make([]float32, d.matrix)
		d.units = kernel.NewOffsets(d.outputs, every(1))
		d.flippedRows = kernel.NewOffsets(d.outputs, func(i int) int { return i/panel*d.panelSize() + i%panel*panel })
	}
}

func (d *dense) prepare(from, to int) {
	if to = min(to, len(d.flipped)); from < to {
		transposeBlocks(d.flipped[from:], d.weights[from:to])
	}
}

func (d *dense) forward(t *tile, weights, in, out []float32) {
	d.gather(t, weights, weights[d.matrix:], in, out, d.finish)
}

func (d *dense) backward(t *tile, weights, gradient, in, dOut []float32) {
	inRows, outRows := d.rows(t)
	d.outer(t, gradient, in, dOut)
	for j := range d.panelCount() {
		sumRows(gradient[d.matrix+j*panel:], t.onto(), dOut[j*panel:], outRows)
	}
	switch {
	case d.byBlocks():
		p := kernel.Product{A: dOut, RowsA: outRows, StepsA: d.units, StepsB: d.flippedRows, RowsC: inRows, Finish: d.finishBack}
		for i := range d.loose.features / panel {
			p.B, p.C = d.flipped[i*block:], in[i*panel:]
			p.Run()
		}
	case !d.first:
		d.dots(t, weights, nil, in, dOut)
	}
}

// narrow maps each item's one panel to fewer features than a panel, packed. It is
// a dense layer run backwards.
type narrow struct {
	layerInfo
	link
}

func newNarrow(in, out view) *narrow {
	return &narrow{link: link{loose: out, paneled: in}, layerInfo: layerInfo{
		name: "narrow", in: in.stride, out: out.stride, matrix: out.features * panel, biases: panel,
		pairs: out.features * panel, outputs: out.features, fanIn: panel, multiplications: in.items * panel * out.features,
	}}
}

func (n *narrow) parts() []weighted { return []weighted{n} }
func (n *narrow) weight(i int) int  { return i }

func (n *narrow) forward(t *tile, weights, in, out []float32) {
	n.dots(t, weights, weights[n.matrix:], out, in)
}

func (n *narrow) backward(t *tile, weights, gradient, in, dOut []float32) {
	n.outer(t, gradient, dOut, in)
	n.gather(t, weights, nil, dOut, in, n.finishBack)
	if t.fresh {
		clear(gradient[n.matrix:])
	}
	n.sumBiases(t, gradient, dOut)
}

func (n *narrow) sumBiases(t *tile, gradient, dOut []float32) {
	// The output is a whole number of spans, and zero where it has no item.
	biases, span := gradient[n.matrix:], kernel.Chunk*n.outputs
	kernel.Gemm(kernel.Set, 1, span, t.frames*n.out/span, one, 0, 0, dOut, span, t.scratch, span)
	for i, sum := range t.scratch[:span] {
		biases[i%n.outputs] += sum
	}
}
