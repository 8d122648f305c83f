package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// A direction is a stride-2 convolution from a large image down to a small one, or
// its transpose, which goes up. Each is the other's way back.
type direction struct {
	up    bool
	cells int // in a frame
	// blends has a row for each filter, with the share of each tap.
	blends []float32
	pixels []phasePixels
}

// phasePixels lists one phase's pixels, cell by cell and line by line.
type phasePixels struct{ inputs, outputs, written kernel.Offsets }

func newDirection(large image, up bool, frames int) *direction {
	small := large.half()
	grid := image{ceilDiv(small.height, line), ceilDiv(small.width, line)}
	d := &direction{up: up, cells: grid.pixels(), blends: blends(up)}
	// table lists small pixels or large ones. Going down, the odd inputs start before the cell.
	table := func(p *phase, count, length int, isLarge, written bool) kernel.Offsets {
		parityY, parityX := turn(p, p.across, p.along)
		enlarge := func(i int, s parity) int {
			switch {
			case !s.odd:
				return 2 * i
			case up:
				return 2*i + 1
			}
			return 2*i - 1
		}
		return lines(frames*d.cells, count, length, func(cell, u, k int) int {
			frame, cell := cell/d.cells, cell%d.cells
			y, x := turn(p, u, k)
			if y, x = cell/grid.width*line+y, cell%grid.width*line+x; isLarge {
				return large.offset(frame, enlarge(y, parityY), enlarge(x, parityX), written)
			}
			return small.offset(frame, y, x, written)
		})
	}
	for _, p := range phases {
		d.pixels = append(d.pixels, phasePixels{
			inputs: table(p, p.across.slots, p.along.slots, !up, false), outputs: table(p, line, line, up, false), written: table(p, line, line, up, true),
		})
	}
	return d
}

// filters has a block for each, with a row for each channel of the source. They are blends of the taps' blocks.
func (d *direction) filters(t *tile, weights []float32) []float32 {
	return t.derive(filters*block, func(blended []float32) {
		kernel.Gemm(kernel.Set, filters, block, taps, d.blends, taps, 1, d.facing(t.scratch, weights), block, blended, block)
	})
}

// unblend adds the gradient of the filters to that of the taps.
func (d *direction) unblend(t *tile, ofTaps, ofFilters []float32) {
	kernel.Gemm(kernel.Set, taps, block, filters, d.blends, 1, taps, ofFilters, block, t.scratch, block)
	kernel.Axpy(1, d.facing(t.scratch[taps*block:], t.scratch), ofTaps)
}

// facing turns the taps' blocks between a row for each large channel and one for each channel of the source.
func (d *direction) facing(spare, blocks []float32) []float32 {
	if !d.up {
		return blocks[:taps*block]
	}
	transposeBlocks(spare, blocks[:taps*block])
	return spare[:taps*block]
}
