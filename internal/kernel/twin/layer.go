package twin

// Panel is the number of columns in a Product.
const Panel = 32

// Band is the number of rows that the assembly's matrix products take at a time. Six
// rows of two vectors keep two multiply-add units busy and fit in sixteen registers.
const Band = 6

// Finish says how a Product meets what its destination holds.
type Finish int

// The ways to finish a Product.
const (
	Store      Finish = iota
	Accumulate        // add to the destination
	Rectify           // store, with negative values as zero
	Gate              // store where the destination is positive, and zero elsewhere
)

// Product is a matrix product whose operands are found through tables:
//
//	C[RowsC[i]+j] ← Bias[j] + Σp A[RowsA[i]+StepsA[p]] · B[StepsB[p]+j],  j < Panel
//
// It is done Again more times, with A, B and C moving on by their pitches. No table is empty. Bias may be.
type Product struct {
	A, B, C, Bias          []float32
	RowsA, RowsC           []int32
	StepsA, StepsB         []int32
	Finish                 Finish
	Again                  int
	PitchA, PitchB, PitchC int
}

// Run does the work in plain Go.
func (p *Product) Run() {
	for n := range p.Again + 1 {
		a, b, c := p.A[n*p.PitchA:], p.B[n*p.PitchB:], p.C[n*p.PitchC:]
		for i, row := range p.RowsA {
			var sums [Panel]float32
			copy(sums[:], p.Bias)
			for k, step := range p.StepsA {
				if factor := a[row+step]; factor != 0 {
					axpy(factor, b[p.StepsB[k]:][:Panel], sums[:])
				}
			}
			p.Finish.put(c[p.RowsC[i]:], &sums)
		}
	}
}

func (f Finish) put(out []float32, sums *[Panel]float32) {
	for j, sum := range sums {
		switch {
		case f == Accumulate:
			sum += out[j]
		case f == Rectify && sum < 0, f == Gate && !(out[j] > 0):
			sum = 0
		}
		out[j] = sum
	}
}

// RowDots computes C[RowsC[i]] = Bias + Σj A[RowsA[i]+j] · B[j] over one panel.
// The tables are not empty.
type RowDots struct {
	A, B, C      []float32
	RowsA, RowsC []int32
	Bias         float32
}

// Run does the work in plain Go.
func (r *RowDots) Run() {
	for i, row := range r.RowsA {
		r.C[r.RowsC[i]] = r.Bias + dot(r.A[row:][:Panel], r.B)
	}
}
