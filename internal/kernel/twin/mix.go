package twin

// Winograd's minimal filtering finds Line outputs of a filter with two taps from
// Slots products. It works with polynomials at the points 0, 1, −1, 2 and ∞.
const (
	Line  = 4
	Slots = Line + 1
)

// A Pattern is a linear map from a line of panels to Slots panels.
type Pattern int

// The patterns.
const (
	Inputs  Pattern = iota // takes the five inputs of the filter
	Outputs                // takes its four outputs
)

var patterns = [...][][]float32{
	Inputs:  {{2, -1, -2, 1, 0}, {0, -2, -1, 1, 0}, {0, 2, -3, 1, 0}, {0, -1, 0, 1, 0}, {0, 2, -1, -2, 1}},
	Outputs: {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {0, 0, 0, 1}},
}

// Matrix has a row for each slot, and a column for each panel of a line.
func (p Pattern) Matrix() [][]float32 { return patterns[p] }

// Collecting is the transpose of the pattern Outputs.
var Collecting = [][]float32{{1, 1, 1, 1, 0}, {0, 1, -1, 2, 0}, {0, 1, 1, 4, 0}, {0, 1, -1, 8, 1}}

// Spread maps lines of Src to slots of Dst. From and To hold the offsets of one line
// after another, and are not empty. A line's slots may take its own place.
type Spread struct {
	Src, Dst []float32
	From, To []int32
	Pattern  Pattern
}

// Run does the work in plain Go.
func (s *Spread) Run() {
	width := len(s.Pattern.Matrix()[0])
	for line := range len(s.To) / Slots {
		for i, sums := range mix(s.Pattern.Matrix(), s.Src, s.From[line*width:]) {
			copy(s.Dst[s.To[line*Slots+i]:], sums[:])
		}
	}
}

// Collect maps slots of Src back to lines of Dst, and adds the panels of Add. The tables
// are as for Spread, and Plus has an offset for each one in To. Finish is not Accumulate.
type Collect struct {
	Src, Dst, Add  []float32
	From, To, Plus []int32
	Finish         Finish
}

// Run does the work in plain Go.
func (c *Collect) Run() {
	for line := range len(c.To) / Line {
		sums := mix(Collecting, c.Src, c.From[line*Slots:])
		for i := range Line {
			axpy(1, c.Add[c.Plus[line*Line+i]:][:Panel], sums[i][:])
			c.Finish.put(c.Dst[c.To[line*Line+i]:], &sums[i])
		}
	}
}

// mix multiplies the panels at the first offsets by a matrix.
func mix(matrix [][]float32, src []float32, from []int32) (sums [Slots][Panel]float32) {
	for row, weights := range matrix {
		for column, weight := range weights {
			if weight != 0 {
				axpy(weight, src[from[column]:][:Panel], sums[row][:])
			}
		}
	}
	return sums
}
