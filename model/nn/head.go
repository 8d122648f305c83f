package nn

import (
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// A head is the last two layers of a CNN's decoder: the largest transposed convolution, and the
// 1×1 convolution to the picture's channels. They are most of the network's work.
//
// Between them, the gradient at a pixel is the 1×1 weights, times one number for each of the picture's
// channels, where the rectifier is open. So it is kept as a mark, and its products with the taps are
// looked up by the rectifier's signs, in tables that are made once a step.
type head struct {
	layerInfo
	grow   *conv
	narrow *narrow
	// reach lists, for each tap, the mark of the large pixel that it joins to each small one.
	reach [taps]kernel.Offsets
	// picks has, for each colour and group, a row for each entry: the 1×1 weights where its signs are set.
	// tables has those rows' products with each tap.
	picks, tables []float32
}

const pickFloats = kernel.GroupEntries * kernel.GroupSigns

func newHead(large image, out view) *head {
	grow, narrow := newGrow(large), newNarrow(large.byPixel(), out)
	return &head{grow: grow, narrow: narrow, layerInfo: layerInfo{
		name: "head", in: grow.in, out: narrow.out, hidden: grow.out, marks: out.features * (large.pixels() + 1) * kernel.MarkWords,
		matrix: grow.size() + narrow.matrix, biases: narrow.biases, unsettled: out.features * taps * kernel.TableFloats,
		derived: filters*block + out.features*taps*kernel.TableFloats, multiplications: grow.multiplications + narrow.multiplications,
	}}
}

func (h *head) colours() int { return h.narrow.outputs }

func (h *head) parts() []weighted { return []weighted{h.grow, h.narrow} }

func (h *head) build(frames int) {
	h.grow.buildAhead(frames)
	h.narrow.build(frames)
	large, small := h.grow.large, h.grow.large.half()
	for tap := range h.reach {
		h.reach[tap] = kernel.NewOffsets(small.pixels(), func(i int) int {
			return large.offset(0, 2*(i/small.width)+tap/3-1, 2*(i%small.width)+tap%3-1, false) / panel * kernel.MarkWords
		})
	}
	h.picks, h.tables = make([]float32, h.colours()*kernel.Groups*pickFloats), make([]float32, h.unsettled)
}

var (
	entries, entryPanels = kernel.NewOffsets(kernel.GroupEntries, every(kernel.GroupSigns)), kernel.NewOffsets(kernel.GroupEntries, every(panel))
	signs, signPanels    = kernel.NewOffsets(kernel.GroupSigns, every(1)), kernel.NewOffsets(kernel.GroupSigns, every(panel))
)

func (h *head) groups() int { return h.colours() * kernel.Groups }

// group finds the picks of the i'th group of all colours, and where it starts in the first tap's block and table.
func (h *head) group(i int) (picks []float32, inBlock, inTable int) {
	colour, group := i/kernel.Groups, i%kernel.Groups
	return h.picks[i*pickFloats:], group * kernel.GroupSigns * panel, colour*taps*kernel.TableFloats + group*kernel.GroupEntries*panel
}

func (h *head) prepare(from, to int) {
	h.grow.prepare(from, to)
	cores.Do(h.groups(), func(i int) {
		picks, inBlock, inTable := h.group(i)
		for sign, weight := range h.narrow.weights[i*kernel.GroupSigns:][:kernel.GroupSigns] {
			for entry := range kernel.GroupEntries {
				picks[entry*kernel.GroupSigns+sign] = weight * float32(entry>>sign&1)
			}
		}
		(&kernel.Product{
			A: picks, RowsA: entries, StepsA: signs, B: h.weights[inBlock:], StepsB: signPanels, C: h.tables[inTable:], RowsC: entryPanels,
			Again: taps - 1, PitchB: block, PitchC: kernel.TableFloats,
		}).Run()
	})
}

func (h *head) forward(t *tile, weights, in, out []float32) {
	h.grow.forward(t, weights, in, t.hidden)
	h.narrow.forward(t, weights[h.grow.size():], t.hidden, out)
}

// backward tallies the inputs by the signs that they meet, and turns that into the taps' gradient at a lane's last tile.
func (h *head) backward(t *tile, weights, gradient, in, dOut []float32) {
	tallies, ofNarrow := h.begin(t, gradient), gradient[h.grow.size():]
	var sums [3][2 * panel]float32
	for f := range t.frames {
		for colour := range h.colours() {
			marks := h.marksOf(t, colour)
			kernel.Mark(marks[:len(marks)-kernel.MarkWords], t.hidden[f*h.hidden:], dOut[f*h.out+colour:], h.colours(), sums[colour][:])
		}
		h.lookUp(t, in[f*h.in:], tallies)
	}
	for colour := range h.colours() {
		kernel.Axpy(1, sums[colour][:panel], ofNarrow[colour*panel:])
		for i, weight := range weights[h.grow.size()+colour*panel:][:panel] {
			gradient[h.grow.matrix+i] += weight * sums[colour][panel+i]
		}
	}
	h.narrow.sumBiases(t, ofNarrow, dOut)
	if !t.last {
		return
	}
	for i := range h.groups() {
		picks, inBlock, inTable := h.group(i)
		(&kernel.Product{
			A: picks, RowsA: signs, StepsA: entries, B: tallies[inTable:], StepsB: entryPanels, C: gradient[inBlock:], RowsC: signPanels,
			Finish: kernel.Accumulate, Again: taps - 1, PitchB: kernel.TableFloats, PitchC: block,
		}).Run()
	}
}

// marksOf is a colour's marks of one frame. The last stays zero, for the pixels outside the picture.
func (h *head) marksOf(t *tile, colour int) []uint32 {
	size := h.marks / h.colours()
	return t.marks[colour*size:][:size]
}

// lookedUp is how many small pixels go through one tap's table before the next tap's.
const lookedUp = 256

// lookUp replaces one frame's input with its gradient.
func (h *head) lookUp(t *tile, in, tallies []float32) {
	evenly(h.reach[0].Len(), lookedUp, func(from, to int) {
		sums, tables := t.scratch[:(to-from)*panel], h.colours()*taps
		clear(sums)
		call := kernel.Lookup{X: in[from*panel:], Sums: sums, Out: sums}
		for i := range tables {
			if i == tables-1 {
				call.Out, call.Finish = call.X, h.finishBack
			}
			call.Marks, call.At = h.marksOf(t, i/taps), h.reach[i%taps].Slice(from, to)
			call.Table, call.Tally = h.tables[i*kernel.TableFloats:], tallies[i*kernel.TableFloats:]
			call.Run()
		}
	})
}
