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
}

// gainScratch is reused from row to row.
type gainScratch struct {
	seen                    []int
	noise                   []float64
	c, cT, cross, s, square Matrix
}

// selectSensors gathers the rows of C that were seen, unless they are those of the last row.
func (w *gainScratch) selectSensors(sensors Sensors, seen []int, rank int) {
	if w.seen != nil && slices.Equal(w.seen, seen) {
		return
	}
	w.seen, w.noise = append(w.seen[:0], seen...), w.noise[:0]
	w.c.Resize(len(seen), rank)
	for i, sensor := range seen {
		copy(w.c.Row(i), sensors.C.Row(sensor))
		w.noise = append(w.noise, sensors.Noise[sensor])
	}
	w.cT.Resize(rank, len(seen))
	w.cT.TransposeFrom(w.c)
}

// compute fills in the rest of g from its gap, transition and seen, and the last row's covariance, which may be g's own.
func (g *gain) compute(last Matrix, sensors Sensors, smoothing bool, w *gainScratch) {
	rank, count := last.Rows, len(g.seen)
	g.cov.Resize(rank, rank)
	if g.gap > 0 {
		w.square.Resize(rank, rank)
		g.transition.F.Sandwich(g.cov, last, w.square, false)
		g.transition.Q.AddTo(g.cov)
	} else {
		g.cov.CopyFrom(last)
	}
	g.logScale = 0
	g.whitener.Resize(count, count)
	g.pull.Resize(count, rank)
	if count == 0 {
		return
	}
	w.selectSensors(sensors, g.seen, rank)
	w.cross.Resize(count, rank)
	w.s.Resize(count, count)
	dense.Mul(dense.Set, w.cross, w.c, g.cov)
	dense.Mul(dense.Set, w.s, w.cross, w.cT)
	dense.Whitener(g.whitener, w.s, w.noise)
	dense.Mul(dense.Set, g.pull, g.whitener, w.cross)
	dense.MulT(dense.Subtract, g.cov, g.pull, g.pull)
	if smoothing {
		g.look.Resize(count, rank)
		dense.Mul(dense.Set, g.look, g.whitener, w.c)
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
	m.shared = nil
	if !m.Dynamics.Linear() {
		return m, nil
	}
	f, err := newFilter(&m, readings, true)
	if err != nil {
		return m, err
	}
	gains := make([]gain, readings.Rows)
	for row := range gains {
		if _, err := f.advance(ctx, row, &gains[row]); err != nil {
			return m, err
		}
	}
	m.shared = gains
	return m, nil
}
