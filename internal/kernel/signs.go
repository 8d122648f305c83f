package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// A panel of zeros and ones is Groups bytes. Its product with a matrix is the sum of one entry for each byte,
// from a table of all the sums of GroupSigns rows: the method of the Four Russians.
const (
	Groups       = twin.Groups
	GroupSigns   = twin.GroupSigns
	GroupEntries = twin.GroupEntries
	// TableFloats is the size of a table: a panel for each entry, group after group.
	TableFloats = Groups * GroupEntries * Panel
	// MarkWords is the size of a mark: the signs of a panel, and a scale. That of zeros picks and adds nothing.
	MarkWords = 2
)

// Mark fills marks from as many panels of values, the i'th with the scale at scales[i·stride].
// It adds the scaled panels to the first panel of sums, and the scaled signs to the second.
func Mark(marks []uint32, values, scales []float32, stride int, sums []float32) {
	count := len(marks) / MarkWords
	if count == 0 || stride < 0 {
		panic("kernel: no marks, or a negative stride")
	}
	runMark(&twin.Mark{
		Marks: marks[:count*MarkWords], Values: prefix(values, count*Panel), Scales: prefix(scales, (count-1)*stride+1),
		Stride: stride, Sums: prefix(sums, 2*Panel),
	})
}

// Lookup is the way back through a matrix, for gradients that are marks.
type Lookup struct {
	// Marks has, at each of the offsets in At, the gradient that goes with one panel of X.
	Marks []uint32
	At    Offsets
	X     []float32
	// Table holds the matrix. Tally is laid out like it, and each entry gains the scaled panels of X that pick it.
	Table, Tally []float32
	// Out gets Sums plus the products, and may be X or Sums. Finish is Store or Gate.
	Sums, Out []float32
	Finish    Finish
}

// Run does the work. It needs at least one offset.
func (l *Lookup) Run() {
	if l.Finish != Store && l.Finish != Gate {
		panic("kernel: not a way to finish a Lookup")
	}
	size := l.At.Len() * Panel
	_, _ = l.At.table[0], l.Marks[l.At.largest+MarkWords-1]
	runLookup(&twin.Lookup{
		X: prefix(l.X, size), Sums: prefix(l.Sums, size), Out: prefix(l.Out, size), Marks: l.Marks, At: l.At.table,
		Table: prefix(l.Table, TableFloats), Tally: prefix(l.Tally, TableFloats), Finish: l.Finish,
	})
}
