package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// Along one side, a stride-2 convolution joins small pixel i to the large pixels 2i−1,
// 2i and 2i+1 by the taps w0, w1 and w2. The even large pixels meet one tap. The odd
// ones meet two, for which Winograd's method takes five products where the definition
// takes eight. A cell of 4×4 small pixels so takes 81 products of a panel with a block
// of weights, and not 144.
const (
	taps    = 3 * 3
	filters = (1 + kernel.Slots) * (1 + kernel.Slots)
	line    = kernel.Line
)

// A parity is the large pixels along one side that are even, or those that are odd.
type parity struct {
	odd bool
	// A line of a cell has so many inputs, and as many slots, which go through so many filters.
	slots, filters int
}

var even, odd = parity{false, line, 1}, parity{true, kernel.Slots, kernel.Slots}

// A phase is the large pixels of one parity each way. It takes a cell's pixels in lines, which run
// along an odd side if there is one. Where both are odd, it then mixes the slots across the lines too.
type phase struct {
	across, along parity
	// upright says that the lines are columns of the picture.
	upright bool
	// first is the number of its first filter, and pitch the distance from one filter's slots to the next one's.
	first, pitch int

	// These list, for a batch, the slots of the inputs and of the outputs line by line, and the same across the lines.
	inputs, outputs, inputsAcross, outputsAcross kernel.Offsets
	// filtered is the slots of the first filter, and sums where each output waits for the later phases.
	filtered, sums kernel.Offsets
}

// batchCells go through the phases together: enough to pay for fetching each filter, and few enough to stay in the L2 cache.
const batchCells = 6 * kernel.Band

var phases = func() []*phase {
	all := []*phase{{across: even, along: even}, {across: even, along: odd}, {across: even, along: odd, upright: true}, {across: odd, along: odd}}
	first := 0
	for _, p := range all {
		p.first, first = first, first+p.filters()
		p.tabulate()
	}
	return all
}()

func (p *phase) filters() int { return p.across.filters * p.along.filters }

// rows is the number of a cell's slots that go through one filter.
func (p *phase) rows() int { return p.across.slots * p.along.slots / p.filters() }

func (p *phase) tabulate() {
	// The spare panel spreads a line's slots over the cache's sets.
	p.pitch = (batchCells*p.rows() + 1) * panel
	slot := func(cell, u, k int) int {
		if p.across.odd {
			return (u*kernel.Slots+k)*p.pitch + cell*panel
		}
		return k*p.pitch + (cell*line+u)*panel
	}
	crosswise := func(cell, k, u int) int { return slot(cell, u, k) }
	p.inputs, p.outputs = lines(batchCells, p.across.slots, kernel.Slots, slot), lines(batchCells, line, kernel.Slots, slot)
	p.inputsAcross, p.outputsAcross = lines(batchCells, kernel.Slots, kernel.Slots, crosswise), lines(batchCells, kernel.Slots, line, crosswise)
	p.filtered = kernel.NewOffsets(batchCells*p.rows(), every(panel))
	p.sums = lines(batchCells, line, line, func(cell, u, k int) int {
		y, x := turn(p, u, k)
		return ((cell*line+y)*line + x) * panel
	})
}

// lines tabulates the k'th item of the u'th line of each cell.
func lines(cells, count, length int, offset func(cell, u, k int) int) kernel.Offsets {
	return kernel.NewOffsets(cells*count*length, func(i int) int { return offset(i/length/count, i/length%count, i%length) })
}

// turn goes from across and along a phase's lines to down and across the picture, or back.
func turn[T any](p *phase, first, second T) (T, T) {
	if p.upright {
		return second, first
	}
	return first, second
}

// blend is a tap's share in one of a parity's filters. Going up, the odd taps meet the inputs in reverse.
func (s parity) blend(filter, tap int, up bool) float32 {
	switch {
	case s.odd == (tap == 1):
		return 0
	case !s.odd:
		return 1
	case up:
		return kernel.Blends[filter][1-tap/2]
	}
	return kernel.Blends[filter][tap/2]
}

// blends has a row for each filter, with the share of each tap.
func blends(up bool) (shares []float32) {
	for _, p := range phases {
		for filter := range p.filters() {
			for tap := range taps {
				across, along := turn(p, tap/3, tap%3)
				shares = append(shares, p.across.blend(filter/p.along.filters, across, up)*p.along.blend(filter%p.along.filters, along, up))
			}
		}
	}
	return shares
}
