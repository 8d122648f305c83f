package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// A pass takes a tile's frames in one direction.
type pass struct {
	*direction
	src, dst, filters, bias []float32
	finish                  kernel.Finish
	// gradient, unless nil, gains the filters' gradient: the products of src with what dst held before.
	gradient []float32
	// The scratch space holds slots before and after the filters, and the outputs that wait for a later phase.
	before, after, sums []float32
	// from and to are the batch's cells.
	from, to int
}

const (
	cellPixels = line * line
	cellSlots  = kernel.Slots * kernel.Slots
	mixedSlots = line * kernel.Slots // of a cell, while only one side is spread

	slotFloats    = cellSlots * (batchCells + 1) * panel
	scratchFloats = 2*slotFloats + batchCells*cellPixels*panel
)

var (
	noBias    [panel]float32
	channels  = kernel.NewOffsets(panel, every(1))
	blockRows = kernel.NewOffsets(panel, every(panel))
)

func (s *pass) run(t *tile) {
	s.before, s.after, s.sums = t.scratch[:slotFloats], t.scratch[slotFloats:2*slotFloats], t.scratch[2*slotFloats:]
	if s.bias == nil {
		s.bias = noBias[:]
	}
	evenly(t.frames*s.cells, batchCells, func(from, to int) {
		s.from, s.to = from, to
		for i := range phases {
			s.convolve(i)
		}
	})
}

// evenly covers a count with ranges of about one size, up to most. All but the last are whole bands of a product.
func evenly(count, most int, visit func(from, to int)) {
	size := min(roundUp(ceilDiv(count, ceilDiv(count, most)), kernel.Band), most)
	for from := 0; from < count; from += size {
		visit(from, min(from+size, count))
	}
}

// inImage picks the batch's panels from a table of the whole tile, with so many for each cell.
func (s *pass) inImage(values []float32, at kernel.Offsets, each int) kernel.Panels {
	return kernel.Panels{Values: values, At: at.Slice(s.from*each, s.to*each)}
}

// inBatch is the same for a table of one batch.
func (s *pass) inBatch(values []float32, at kernel.Offsets, each int) kernel.Panels {
	return kernel.Panels{Values: values, At: at.Slice(0, (s.to-s.from)*each)}
}

// convolve takes the batch through the i'th phase.
func (s *pass) convolve(i int) {
	p, pixels := phases[i], &s.pixels[i]
	inputs, outputs := s.inImage(s.src, pixels.inputs, p.across.slots*p.along.slots), s.inImage(s.dst, pixels.outputs, cellPixels)
	add, finish, result := s.inBatch(s.bias, stillness, cellPixels), s.finish, s.inImage(s.dst, pixels.written, cellPixels)
	// Going down, all the phases add to the same pixels.
	if !s.up && i > 0 {
		add = s.inBatch(s.sums, p.sums, cellPixels)
	}
	if !s.up && i < len(phases)-1 {
		finish, result = kernel.Store, s.inBatch(s.sums, p.sums, cellPixels)
	}
	if !p.along.odd {
		s.multiply(p, inputs, outputs, s.bias, finish, result)
		return
	}

	s.spread(p, inputs, outputs)
	slots := s.inBatch(s.after, p.filtered, p.rows())
	s.multiply(p, s.inBatch(s.before, p.filtered, p.rows()), slots, nil, kernel.Store, slots)
	if p.across.odd {
		nothing := s.inBatch(noBias[:], stillness, mixedSlots)
		kernel.Collect(s.inBatch(s.after, p.inputsAcross, cellSlots), nothing, kernel.Store, s.inBatch(s.after, p.outputsAcross, mixedSlots))
	}
	kernel.Collect(s.inBatch(s.after, p.outputs, mixedSlots), add, finish, result)
}

// spread fills the slots before the filters and, if the gradient is wanted, those after them.
func (s *pass) spread(p *phase, inputs, outputs kernel.Panels) {
	kernel.Spread(kernel.Inputs, inputs, s.inBatch(s.before, p.inputs, p.across.slots*kernel.Slots))
	if p.across.odd {
		slots := s.inBatch(s.before, p.inputsAcross, cellSlots)
		kernel.Spread(kernel.Inputs, slots, slots)
	}
	if s.gradient == nil {
		return
	}
	kernel.Spread(kernel.Outputs, outputs, s.inBatch(s.after, p.outputs, mixedSlots))
	if p.across.odd {
		kernel.Spread(kernel.Outputs, s.inBatch(s.after, p.outputsAcross, mixedSlots), s.inBatch(s.after, p.inputsAcross, cellSlots))
	}
}

// multiply takes the inputs through a phase's filters, after adding their products with the outputs to any gradient.
func (s *pass) multiply(p *phase, inputs, outputs kernel.Panels, bias []float32, finish kernel.Finish, result kernel.Panels) {
	if s.gradient != nil {
		(&kernel.Product{
			A: inputs.Values, RowsA: channels, StepsA: inputs.At, B: outputs.Values, StepsB: outputs.At,
			C: s.gradient[p.first*block:], RowsC: blockRows, Finish: kernel.Accumulate,
			Again: p.filters() - 1, PitchA: p.pitch, PitchB: p.pitch, PitchC: block,
		}).Run()
	}
	(&kernel.Product{
		A: inputs.Values, RowsA: inputs.At, StepsA: channels, B: s.filters[p.first*block:], StepsB: blockRows,
		C: result.Values, RowsC: result.At, Bias: bias, Finish: finish,
		Again: p.filters() - 1, PitchA: p.pitch, PitchB: block, PitchC: p.pitch,
	}).Run()
}
