package twin

// A Pattern is a small linear map, applied down and across a square of panels.
// They are the two ends of Winograd's minimal filtering for a stride-2
// convolution of width 3, where a tile is two small pixels and four large ones.
type Pattern int

// The patterns that Spread takes.
const (
	SpreadLarge Pattern = iota // five large pixels, from the one before the tile
	SpreadSmall                // three small pixels, up to the one after the tile
	SpreadPair                 // the tile's two small pixels
)

// The patterns that Collect takes.
const (
	CollectSmall Pattern = SpreadPair + 1 + iota // into the tile's two small pixels
	CollectLarge                                 // into its four large pixels
)

// patterns holds each map along one side: a row for each output.
var patterns = [...][][]float32{
	SpreadLarge:  {{1, 0, -1, 0, 0}, {0, 1, 0, 0, 0}, {0, 0, 1, 0, 0}, {0, 0, 0, 1, 0}, {0, 0, -1, 0, 1}},
	SpreadSmall:  {{1, 0, 0}, {0, 1, 0}, {1, -1, 0}, {0, -1, 1}},
	SpreadPair:   {{1, 0}, {1, 1}, {0, 1}},
	CollectSmall: {{1, 1, 0}, {0, 1, 1}},
	CollectLarge: {{1, 0, 0, 0, 0}, {0, 0, 1, 1, 0}, {0, 1, 0, 0, 0}, {0, 0, 0, 1, 1}},
}

// Sides gives the sides of the squares that the pattern reads and writes.
func (p Pattern) Sides() (in, out int) { return len(patterns[p][0]), len(patterns[p]) }

// Stride is the distance between the slots of one tile and of the next. It is an
// odd number of panels, so that one slot's rows spread over the whole cache.
func (p Pattern) Stride() int {
	in, out := p.Sides()
	return (max(in, out)*max(in, out) | 1) * Panel
}

// Term is one input's share of an output.
type Term struct {
	Input int
	Sign  float32
}

// Terms lists the terms of each output of the square, a positive one first.
func (p Pattern) Terms() [][]Term { return terms[p] }

var terms = func() (all [len(patterns)][][]Term) {
	for p, rows := range patterns {
		in, out := Pattern(p).Sides()
		for o := range out * out {
			var list []Term
			for i := range in * in {
				switch sign := rows[o/out][i/in] * rows[o%out][i%in]; sign {
				case 1:
					list = append([]Term{{i, sign}}, list...)
				case -1:
					list = append(list, Term{i, sign})
				}
			}
			all[p] = append(all[p], list)
		}
	}
	return all
}()

// Spread mixes squares of an image's pixels into slots. Pixels holds the offsets
// of one square after another, and is not empty.
type Spread struct {
	Image, Slots []float32
	Pixels       []int32
	Pattern      Pattern
}

// Run does the work in plain Go.
func (s *Spread) Run() {
	side, _ := s.Pattern.Sides()
	for tile := range len(s.Pixels) / (side * side) {
		for slot, terms := range s.Pattern.Terms() {
			out := s.Slots[tile*s.Pattern.Stride()+slot*Panel:][:Panel]
			clear(out)
			for _, term := range terms {
				axpy(term.Sign, s.Image[s.Pixels[tile*side*side+term.Input]:][:Panel], out)
			}
		}
	}
}

// Collect mixes slots into squares of an image's pixels, and adds Bias. Pixels is
// as for Spread. Finish is not Accumulate.
type Collect struct {
	Image, Slots, Bias []float32
	Pixels             []int32
	Pattern            Pattern
	Finish             Finish
}

// Run does the work in plain Go.
func (c *Collect) Run() {
	outputs := c.Pattern.Terms()
	for i, pixel := range c.Pixels {
		sums, slots := [Panel]float32(c.Bias), c.Slots[i/len(outputs)*c.Pattern.Stride():]
		for _, term := range outputs[i%len(outputs)] {
			axpy(term.Sign, slots[term.Input*Panel:][:Panel], sums[:])
		}
		c.Finish.put(c.Image[pixel:], &sums)
	}
}
