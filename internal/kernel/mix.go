package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// A Pattern is one end of Winograd's minimal filtering for a stride-2 convolution
// of width 3: a map of sums and differences between a square of an image's
// pixels, each a panel, and a tile's slots.
type Pattern = twin.Pattern

// The patterns, along one side. A tile is small pixels s0 s1 and large pixels l0 to l3.
const (
	SpreadLarge  = twin.SpreadLarge  // l₋₁−l1, l0, l1, l2, l3−l1
	SpreadSmall  = twin.SpreadSmall  // s0, s1, s0−s1, s2−s1
	SpreadPair   = twin.SpreadPair   // s0, s0+s1, s1
	CollectSmall = twin.CollectSmall // slots a b c give a+b, b+c
	CollectLarge = twin.CollectLarge // slots a b c d e give a, c+d, b, d+e
)

// Spread mixes squares of pixels into slots, which lie pattern.Stride() apart from
// tile to tile. Pixels holds the offsets of one square after another.
func Spread(pattern Pattern, image []float32, pixels Offsets, slots []float32) {
	if pattern > SpreadPair {
		panic("kernel: not a pattern to spread")
	}
	side, _ := pattern.Sides()
	checkTiles(pattern, side, image, pixels, slots)
	runSpread(&twin.Spread{Image: image, Slots: slots, Pixels: pixels.table, Pattern: pattern})
}

var noBias [Panel]float32

// Collect mixes slots into squares of pixels, and adds bias unless it is nil.
func Collect(pattern Pattern, slots, bias []float32, finish Finish, image []float32, pixels Offsets) {
	if pattern < CollectSmall || finish == Accumulate {
		panic("kernel: not a way to collect")
	}
	_, side := pattern.Sides()
	checkTiles(pattern, side, image, pixels, slots)
	if bias == nil {
		bias = noBias[:]
	}
	runCollect(&twin.Collect{Image: image, Slots: slots, Bias: prefix(bias, Panel), Pixels: pixels.table, Pattern: pattern, Finish: finish})
}

func checkTiles(pattern Pattern, side int, image []float32, pixels Offsets, slots []float32) {
	if pixels.Len()%(side*side) != 0 {
		panic("kernel: pixels do not make whole squares")
	}
	_, _ = image[pixels.largest+Panel-1], slots[pixels.Len()/(side*side)*pattern.Stride()-1]
}
