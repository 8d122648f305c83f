package kalman

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Condensed is an observer with many readings in a row, as a frame has. Where it is cheaper, the filter takes such a row
// as its information J = CᵀR⁻¹C and its pull CᵀR⁻¹·miss, at a cost that is linear in the readings. The posterior is the same.
// The likelihood and the innovations leave those rows out, and there are no Gradient, Residuals or Regress.
type Condensed struct{ Observer }

// Observe implements Observer.
func (c Condensed) Observe(row int, mean []float64, o *Observation) {
	c.Observer.Observe(row, mean, o)
	// m readings of n entries cost 4mn² + 6m²n as they are, and mn² + 3n³ condensed. These meet at m = n/2.
	o.condensed = 2*len(o.Seen) > o.C.Cols
}

// condensing is reused from row to row.
type condensing struct {
	whitened, root, flipped, half, inner Matrix
	ones, weighted                       []float64
}

// inform takes the readings into g's covariance. With P = LᵀL it becomes Lᵀ(I + L J Lᵀ)⁻¹L, which holds for a singular P too.
func (w *condensing) inform(g *gain, o *Observation) {
	rank := g.cov.Rows
	for _, m := range []*Matrix{&g.information, &w.root, &w.flipped, &w.half, &w.inner} {
		m.Resize(rank, rank)
	}
	w.whitened.Resize(len(o.Seen), rank)
	w.whitened.CopyFrom(o.C)
	for i, variance := range o.Noise {
		w.whitened.Slice(i, i+1, 0, rank).Scale(1 / math.Sqrt(variance))
	}
	clear(g.information.Data)
	dense.GramLower(dense.Add, g.information, w.whitened)
	g.information.Mirror()

	w.root.CopyFrom(g.cov)
	dense.LowerRoot(w.root)
	w.flipped.TransposeFrom(w.root)
	dense.MulHalf(dense.Set, w.half, w.root, dense.Lower, g.information, dense.Full)
	dense.MulHalf(dense.Set, w.inner, w.half, dense.Full, w.flipped, dense.Upper)
	if len(w.ones) != rank {
		w.ones = slices.Repeat([]float64{1}, rank)
	}
	dense.InverseRoot(w.half, w.inner, w.ones)

	after := w.inner // the root of the new covariance
	clear(after.Data)
	dense.MulHalf(dense.Set, after, w.half, dense.Lower, w.root, dense.Lower)
	w.flipped.TransposeFrom(after)
	dense.MulHalf(dense.Set, g.cov, w.flipped, dense.Upper, after, dense.Lower)
	g.cov.Mirror()
}

// pull overwrites dst with CᵀR⁻¹·miss.
func (w *condensing) pull(dst []float64, o *Observation) {
	w.weighted = w.weighted[:0]
	for i, miss := range o.Miss {
		w.weighted = append(w.weighted, miss/o.Noise[i])
	}
	dense.MulVecT(dense.Set, dst, o.C, w.weighted)
}

// passInformation is passReadings for a condensed row. With P its filtered covariance and h its pull,
// the slope gains h − J P (h + slope), and the weight Λ becomes (J + AᵀΛ) A, where A = I − P J.
func (a *adjoint) passInformation(g *gain, pull []float64) {
	rank := g.cov.Rows
	dense.From(1, rank, a.slope).AddScaled(1, dense.From(1, rank, pull))
	dense.MulVec(a.moved, g.cov, a.slope)
	dense.MulVecT(dense.Subtract, a.slope, g.information, a.moved)
	if !a.weighs {
		return
	}
	kept, left := a.square, &a.pulled
	clear(kept.Data)
	kept.AddDiagonal(1)
	dense.Mul(dense.Subtract, kept, g.cov, g.information)
	left.Resize(rank, rank)
	left.CopyFrom(g.information)
	dense.MulT(dense.Add, *left, kept, a.weight)
	dense.MulHalf(dense.Set, a.weight, *left, dense.Full, kept, dense.Full)
	a.weight.Mirror()
}
