package kalman

import "github.com/fieldtwin/fieldtwin/internal/dense"

// adjoint carries what the later readings say, backwards. At a row with filtered
// belief (u, P), the smoothed mean is u + P·slope and the covariance P − P·weight·P.
type adjoint struct {
	want        Want
	slope       []float64
	weight      Matrix
	next        Transition // out of the row that is about to be passed
	started     bool
	informed    bool // a reading has been passed, so the weight is no longer zero
	residuals   Residuals
	weighs      bool // weight is kept up
	moved       []float64
	unexplained []float64
	gradient    []float64

	pulled, pullT, inner, square Matrix
}

func newAdjoint(rank int, want Want) *adjoint {
	a := &adjoint{
		want: want, slope: make([]float64, rank), moved: make([]float64, rank),
	}
	if a.weighs = want.Cov || want.Weights || want.Residuals != nil; a.weighs {
		a.weight, a.square = dense.New(rank, rank), dense.New(rank, rank)
	}
	return a
}

// retreat steps back into a row, smooths its mean in place, and passes its readings.
func (a *adjoint) retreat(row int, s *slot) {
	g := s.gain
	s.nextWeight, s.next = Matrix{}, a.next
	if a.want.Cross && a.started {
		s.nextWeight = a.weight.Clone()
	}
	if a.next.F.Side() > 0 {
		if a.want.Adjoint != nil {
			a.want.Adjoint(Adjoint{Row: row + 1, Transition: a.next, Cov: g.cov, Slope: a.slope, Weight: a.weight})
		}
		a.next.F.MulVec(a.moved, a.slope, true)
		a.slope, a.moved = a.moved, a.slope
		if a.weighs && a.informed {
			a.next.F.Sandwich(a.weight, a.weight, a.square, true)
		}
	}
	a.next, a.started = g.transition, true

	if a.want.Visit != nil || a.want.Residuals != nil {
		dense.MulVecT(dense.Add, s.mean, g.cov, a.slope)
	}
	if s.weight.Resize(0, 0); a.want.Cov && a.informed && !a.want.skips(row) {
		s.weight.Resize(a.weight.Rows, a.weight.Rows)
		s.weight.CopyFrom(a.weight)
	}
	if a.want.Gradient.Rows > 0 {
		clear(a.want.Gradient.Row(row))
	}
	if g.condensed {
		a.passInformation(g, s.whitened)
	} else if len(g.seen) > 0 {
		a.passReadings(row, s)
	}
	a.informed = a.informed || len(g.seen) > 0
}

func (a *adjoint) passReadings(row int, s *slot) {
	g, whitened := s.gain, s.whitened
	if len(a.unexplained) < len(whitened) {
		a.unexplained, a.gradient = make([]float64, len(whitened)), make([]float64, len(whitened))
	}
	dense.MulVec(a.unexplained, g.pull, a.slope)
	for i, e := range whitened {
		a.unexplained[i] = e - a.unexplained[i]
	}
	dense.MulVecT(dense.Add, a.slope, g.look, a.unexplained)
	if a.want.Gradient.Rows > 0 || a.want.Residuals != nil {
		dense.MulVecT(dense.Set, a.gradient, g.whitener, a.unexplained)
	}
	if a.want.Residuals != nil {
		a.showResiduals(row, g, s.mean)
	}
	if a.want.Gradient.Rows > 0 {
		for i, sensor := range g.seen {
			a.want.Gradient.Set(row, sensor, -a.gradient[i])
		}
	}
	if a.weighs {
		a.weighReadings(g)
	}
}

// weighReadings sets Λ ← HᵀH + (I − HᵀU) Λ (I − UᵀH), for H the look and U the pull,
// as Λ − HᵀZ − ZᵀH with Z = UΛ − (I + UΛUᵀ) H / 2, which needs no product of two full matrices.
func (a *adjoint) weighReadings(g *gain) {
	count, rank := g.pull.Rows, g.pull.Cols
	a.pulled.Resize(count, rank)
	a.pullT.Resize(rank, count)
	a.inner.Resize(count, count)
	a.pullT.TransposeFrom(g.pull)
	dense.Mul(dense.Set, a.pulled, g.pull, a.weight)
	dense.Mul(dense.Set, a.inner, a.pulled, a.pullT)
	a.inner.AddDiagonal(1)
	a.inner.Scale(0.5)
	dense.Mul(dense.Subtract, a.pulled, a.inner, g.look)
	dense.MulT(dense.Subtract, a.weight, g.look, a.pulled)
	dense.MulT(dense.Subtract, a.weight, a.pulled, g.look)
}
