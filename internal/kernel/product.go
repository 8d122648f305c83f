package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// Panel is the number of columns in a Product.
const Panel = twin.Panel

// Band is the number of rows that a Product takes at a time. Its multiples run fastest.
const Band = twin.Band

// Finish says how a Product meets what its destination holds.
type Finish = twin.Finish

// The ways to finish a Product.
const (
	Store      = twin.Store
	Accumulate = twin.Accumulate // add to the destination
	Rectify    = twin.Rectify    // store, with negative values as zero
	Gate       = twin.Gate       // store where the destination is positive, and zero elsewhere
)

// Offsets is a table of positions in a slice. It knows its largest, so that a
// kernel can check all its accesses at once.
type Offsets struct {
	table   []int32
	largest int
}

// NewOffsets tabulates offset(0) to offset(n-1), none of them negative.
func NewOffsets(n int, offset func(i int) int) Offsets {
	o := Offsets{table: make([]int32, n)}
	for i := range o.table {
		value := offset(i)
		if value < 0 || int(int32(value)) != value {
			panic("kernel: offset out of range")
		}
		o.table[i], o.largest = int32(value), max(o.largest, value)
	}
	return o
}

// Len is the number of offsets.
func (o Offsets) Len() int { return len(o.table) }

// At is the i'th offset.
func (o Offsets) At(i int) int { return int(o.table[i]) }

// Slice is the offsets from one up to another. Kernels still hold their slices
// to the largest offset of the whole table.
func (o Offsets) Slice(from, to int) Offsets { return Offsets{o.table[from:to], o.largest} }

// Product is a matrix product whose operands are found through tables:
//
//	C[RowsC[i]+j] ← Bias[j] + Σp A[RowsA[i]+StepsA[p]] · B[StepsB[p]+j],  j < Panel
//
// With the right tables it is a dense layer, a convolution, one phase of a
// transposed convolution, or the weight gradient of any of them, and nothing is
// copied into place first. Bias may be nil.
type Product struct {
	A, B, C, Bias  []float32
	RowsA, RowsC   Offsets
	StepsA, StepsB Offsets
	Finish         Finish
	// Again repeats the product so many more times, with A, B and C moving on by their pitches.
	Again                  int
	PitchA, PitchB, PitchC int
}

// Run computes the product. It needs at least one step.
func (p *Product) Run() {
	if p.RowsA.Len() == 0 {
		return
	}
	if p.Again|p.PitchA|p.PitchB|p.PitchC < 0 {
		panic("kernel: negative pitch")
	}
	_ = p.A[p.Again*p.PitchA+p.RowsA.largest+p.StepsA.largest]
	_, _ = p.B[p.Again*p.PitchB+p.StepsB.largest+Panel-1], p.C[p.Again*p.PitchC+p.RowsC.largest+Panel-1]
	_, _ = p.RowsC.table[p.RowsA.Len()-1], p.StepsB.table[p.StepsA.Len()-1]
	var call twin.Product
	call.A, call.B, call.C, call.Finish = p.A, p.B, p.C, p.Finish
	call.RowsA, call.RowsC, call.StepsA, call.StepsB = p.RowsA.table, p.RowsC.table, p.StepsA.table, p.StepsB.table
	call.Again, call.PitchA, call.PitchB, call.PitchC = p.Again, p.PitchA, p.PitchB, p.PitchC
	if p.Bias != nil {
		call.Bias = prefix(p.Bias, Panel)
	}
	runProduct(&call)
}

// RowDots sets c[rowsC[i]] to bias plus the inner product of b with the panel at a[rowsA[i]].
func RowDots(a []float32, rowsA Offsets, b []float32, bias float32, c []float32, rowsC Offsets) {
	if rowsA.Len() == 0 {
		return
	}
	_, _, _ = a[rowsA.largest+Panel-1], c[rowsC.largest], rowsC.table[rowsA.Len()-1]
	runRowDots(&twin.RowDots{A: a, B: prefix(b, Panel), C: c, RowsA: rowsA.table, RowsC: rowsC.table, Bias: bias})
}
