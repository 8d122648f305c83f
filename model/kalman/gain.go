package kalman

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// gain is the part of one row's work that the values of the readings do not
// affect. With L Lᵀ the covariance of the innovations, it is held whitened by L⁻¹.
type gain struct {
	gap        float64
	transition Transition // into this row; unset where gap is zero
	seen       []int      // the sensors that have a reading
	whitener   Matrix     // L⁻¹
	pull       Matrix     // L⁻¹ C P, with P the covariance before the readings
	look       Matrix     // L⁻¹ C, which only the smoother needs
	cov        Matrix     // the covariance after the readings
	logScale   float64    // log det L⁻¹
	// A condensed row has its information in place of the whitener, pull and look.
	condensed   bool
	information Matrix
}

// gainScratch is reused from row to row.
type gainScratch struct {
	cT, cross, s, square Matrix
	transposed           bool // cT is that of the latest observation's C
	condensing
}

// compute fills in the rest of g from its gap, transition and seen, and the last row's covariance, which may be g's own.
func (g *gain) compute(last Matrix, o *Observation, smoothing bool, w *gainScratch) {
	rank, count := last.Rows, len(g.seen)
	g.cov.Resize(rank, rank)
	if g.gap > 0 {
		w.square.Resize(rank, rank)
		g.transition.F.Sandwich(g.cov, last, w.square, false)
		g.transition.Q.AddTo(g.cov)
	} else {
		g.cov.CopyFrom(last)
	}
	if g.logScale, g.condensed = 0, o.condensed && count > 0 && rank > 0; g.condensed {
		w.inform(g, o)
		return
	}
	g.whitener.Resize(count, count)
	g.pull.Resize(count, rank)
	if count == 0 {
		return
	}
	if !w.transposed {
		w.cT.Resize(rank, count)
		w.cT.TransposeFrom(o.C)
		w.transposed = true
	}
	w.cross.Resize(count, rank)
	w.s.Resize(count, count)
	dense.Mul(dense.Set, w.cross, o.C, g.cov)
	dense.Mul(dense.Set, w.s, w.cross, w.cT)
	dense.Whitener(g.whitener, w.s, o.Noise)
	dense.Mul(dense.Set, g.pull, g.whitener, w.cross)
	dense.MulT(dense.Subtract, g.cov, g.pull, g.pull)
	if smoothing {
		g.look.Resize(count, rank)
		dense.Mul(dense.Set, g.look, g.whitener, o.C)
	}
	for i := range count {
		g.logScale += math.Log(g.whitener.At(i, i))
	}
}

// fits reports whether g was computed for this gap, to within the rounding of time stamps, and these sensors.
func (g *gain) fits(gap float64, seen []int) bool {
	return math.Abs(g.gap-gap) <= 1e-5*gap && slices.Equal(g.seen, seen)
}

// ShareGains returns the model with its covariances and gains worked out, so
// that filtering many records costs only their means. The caller may then change
// Prior.Mean and Times, and nothing else. A record uses the shared gains for as
// long as its gaps and missing readings match these, and its own from there on.
// A nonlinear model has nothing to share and comes back as it was.
func (m Model) ShareGains(ctx context.Context, readings Matrix) (Model, error) {
	if err := m.check(readings); err != nil {
		return m, err
	}
	return m.ShareGainsOf(ctx, m.Observer(readings))
}

// ShareGainsOf is ShareGains for what an observer sees. Records that share must agree in C and Noise wherever they do in Seen.
func (m Model) ShareGainsOf(ctx context.Context, observer Observer) (Model, error) {
	m.shared = nil
	if !m.Dynamics.Linear() {
		return m, nil
	}
	f, err := newFilter(&m, observer, true)
	if err != nil {
		return m, err
	}
	gains := make([]gain, len(m.Times))
	for row := range gains {
		if _, err := f.advance(ctx, row, &gains[row]); err != nil {
			return m, err
		}
	}
	m.shared = gains
	return m, nil
}
