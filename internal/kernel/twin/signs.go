package twin

import "math"

// The signs of a panel make a word, whose bytes each pick one panel of a table.
const (
	Groups       = 4
	GroupSigns   = Panel / Groups
	GroupEntries = 1 << GroupSigns
)

// Mark writes two words to Marks for each panel of Values: a bit for each value that is
// positive, and the bits of the panel's scale, which is Scales[i·Stride]. It adds the scale times
// the values to the first panel of Sums, and times the bits to the second. Marks is not empty.
type Mark struct {
	Values, Scales, Sums []float32
	Marks                []uint32
	Stride               int
}

// Run does the work in plain Go.
func (m *Mark) Run() {
	for i := range len(m.Marks) / 2 {
		signs, scale := uint32(0), m.Scales[i*m.Stride]
		for j, value := range m.Values[i*Panel:][:Panel] {
			if m.Sums[j] += scale * value; value > 0 {
				signs |= 1 << j
				m.Sums[Panel+j] += scale
			}
		}
		m.Marks[2*i], m.Marks[2*i+1] = signs, math.Float32bits(scale)
	}
}

// Lookup takes, for the i'th panel of X, the mark at Marks[At[i]]. For each of the entries that its signs
// pick, it adds the scale times the panel to Tally's entry, and the scale times Table's entry to the i'th
// panel of Sums. That sum goes to Out, which may be X or Sums. At is not empty, and Finish is Store or Gate.
type Lookup struct {
	X, Sums, Out []float32
	Table, Tally []float32
	Marks        []uint32
	At           []int32
	Finish       Finish
}

// Run does the work in plain Go.
func (l *Lookup) Run() {
	for i, at := range l.At {
		signs, scale := l.Marks[at], math.Float32frombits(l.Marks[at+1])
		sums := [Panel]float32(l.Sums[i*Panel:])
		for group := range Groups {
			entry := (group*GroupEntries + int(signs>>(group*GroupSigns))%GroupEntries) * Panel
			axpy(scale, l.Table[entry:][:Panel], sums[:])
			axpy(scale, l.X[i*Panel:][:Panel], l.Tally[entry:][:Panel])
		}
		l.Finish.put(l.Out[i*Panel:], &sums)
	}
}
