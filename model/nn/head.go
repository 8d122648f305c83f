package nn

import (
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
}

const pickFloats = kernel.GroupEntries * kernel.GroupSigns

func newHead(large image, out view) *head {
	grow, narrow := newGrow(large), newNarrow(large.byPixel(), out)
	return &head{grow: grow, narrow: narrow, layerInfo: layerInfo{
		name: "head", in: grow.in, out: narrow.out, hidden: grow.out, marks: out.features * (large.pixels() + 1) * kernel.MarkWords,
		matrix: grow.size() + narrow.matrix, biases: narrow.biases, unsettled: out.features * taps * kernel.TableFloats,
		derivedAhead: grow.derivedAhead, derivedBack: out.features * (taps*kernel.TableFloats + kernel.Groups*pickFloats),
		multiplications: grow.multiplications + narrow.multiplications,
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
}

var (
	entries, entryPanels = kernel.NewOffsets(kernel.GroupEntries, every(kernel.GroupSigns)), kernel.NewOffsets(kernel.GroupEntries, every(panel))
	signs, signPanels    = kernel.NewOffsets(kernel.GroupSigns, every(1)), kernel.NewOffsets(kernel.GroupSigns, every(panel))
)

func (h *head) groups() int { return h.colours() * kernel.Groups }

// group says where the i'th group of all colours starts in the first tap's block, and in its table.
func (h *head) group(i int) (inBlock, inTable int) {
	colour, group := i/kernel.Groups, i%kernel.Groups
	return group * kernel.GroupSigns * panel, colour*taps*kernel.TableFloats + group*kernel.GroupEntries*panel
}

// tables returns the picks, which have for each colour and group a row for each entry: the 1×1 weights
// where its signs are set. The tables have those rows' products with each tap.
func (h *head) tables(t *tile, weights []float32) (picks, tables []float32) {
	size := h.groups() * pickFloats
	both := t.derive(h.derivedBack, func(both []float32) {
		for i := range h.groups() {
			picks, ofSigns := both[i*pickFloats:], weights[h.grow.size()+i*kernel.GroupSigns:][:kernel.GroupSigns]
			for entry := range kernel.GroupEntries {
				for sign, weight := range ofSigns {
					picks[entry*kernel.GroupSigns+sign] = weight * float32(entry>>sign&1)
				}
			}
			inBlock, inTable := h.group(i)
			(&kernel.Product{
				A: picks, RowsA: entries, StepsA: signs, B: weights[inBlock:], StepsB: signPanels, C: both[size+inTable:], RowsC: entryPanels,
				Again: taps - 1, PitchB: block, PitchC: kernel.TableFloats,
			}).Run()
		}
	})
	return both[:size], both[size:]
}

func (h *head) forward(t *tile, weights, in, out []float32) {
	h.grow.forward(t, weights, in, t.hidden)
	h.narrow.forward(t, weights[h.grow.size():], t.hidden, out)
}

// backward tallies the inputs by the signs that they meet, and turns that into the taps' gradient at a shard's last tile.
func (h *head) backward(t *tile, weights, gradient, in, dOut []float32) {
	tallies, ofNarrow := h.begin(t, gradient), gradient[h.grow.size():]
	picks, tables := h.tables(t, weights)
	var sums [3][2 * panel]float32
	for f := range t.frames {
		for colour := range h.colours() {
			marks := h.marksOf(t, colour)
			kernel.Mark(marks[:len(marks)-kernel.MarkWords], t.hidden[f*h.hidden:], dOut[f*h.out+colour:], h.colours(), sums[colour][:])
		}
		h.lookUp(t, in[f*h.in:], tables, tallies)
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
		inBlock, inTable := h.group(i)
		(&kernel.Product{
			A: picks[i*pickFloats:], RowsA: signs, StepsA: entries, B: tallies[inTable:], StepsB: entryPanels, C: gradient[inBlock:], RowsC: signPanels,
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
func (h *head) lookUp(t *tile, in, tables, tallies []float32) {
	evenly(h.reach[0].Len(), lookedUp, func(from, to int) {
		sums, count := t.scratch[:(to-from)*panel], h.colours()*taps
		clear(sums)
		call := kernel.Lookup{X: in[from*panel:], Sums: sums, Out: sums}
		for i := range count {
			if i == count-1 {
				call.Out, call.Finish = call.X, h.finishBack
			}
			call.Marks, call.At = h.marksOf(t, i/taps), h.reach[i%taps].Slice(from, to)
			call.Table, call.Tally = tables[i*kernel.TableFloats:], tallies[i*kernel.TableFloats:]
			call.Run()
		}
	})
}
