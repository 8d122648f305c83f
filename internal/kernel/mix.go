package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// Winograd's minimal filtering finds Line outputs y[i] = g0·x[i] + g1·x[i+1] from Slots
// products: Spread the inputs, multiply each slot by its blend of the taps, and Collect.
const (
	Line  = twin.Line
	Slots = twin.Slots
)

// Blends says how much of g0 and of g1 multiplies each slot.
var Blends = [Slots][2]float32{{1. / 2, 0}, {-1. / 2, -1. / 2}, {-1. / 6, 1. / 6}, {1. / 6, 1. / 3}, {0, 1}}

// A Pattern says what Spread takes.
type Pattern = twin.Pattern

// The patterns. Slot by slot, the product of the two is the gradient of a blend.
const (
	Inputs  = twin.Inputs  // five values of x
	Outputs = twin.Outputs // the gradient in four values of y
)

// Panels lists some panels of a slice.
type Panels struct {
	Values []float32
	At     Offsets
}

// check panics unless there are so many panels, all within the slice.
func (p Panels) check(count int) {
	if p.At.Len() != count || count == 0 {
		panic("kernel: the panels do not make the same whole lines")
	}
	_ = p.Values[p.At.largest+Panel-1]
}

// Spread maps one line after another to its slots, which may take the line's own place.
func Spread(pattern Pattern, lines, slots Panels) {
	count := slots.At.Len() / Slots
	lines.check(count * len(pattern.Matrix()[0]))
	slots.check(count * Slots)
	runSpread(&twin.Spread{Src: lines.Values, From: lines.At.table, Dst: slots.Values, To: slots.At.table, Pattern: pattern})
}

// Collect maps slots to lines of outputs, which may take their place, and adds a panel to each output.
func Collect(slots, add Panels, finish Finish, lines Panels) {
	if finish == Accumulate {
		panic("kernel: Collect accumulates through what it adds")
	}
	count := slots.At.Len() / Slots
	slots.check(count * Slots)
	add.check(count * Line)
	lines.check(count * Line)
	runCollect(&twin.Collect{
		Src: slots.Values, From: slots.At.table, Add: add.Values, Plus: add.At.table, Dst: lines.Values, To: lines.At.table, Finish: finish,
	})
}
