package kalman

import (
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// By Fisher's identity, the log likelihood's gradient is the mean, under the smoother, of the gradient that known states would give.
// One pass thus serves any number of unknowns. Written in the adjoint, it inverts no covariance and holds for a singular Q.
// Other rows' Jacobians are held fixed, which is exact for linear dynamics.

// Forcing returns the squared size of the step's random part, in units of its own Q, and the size that the model expects. Half their
// difference is the gradient in the logarithm of Q's scale. The entries before first are left out. It needs Want.Weights.
func (a Adjoint) Forcing(first int) (found, expected float64) {
	for start, q := range a.Q.All {
		skip, end := min(max(first-start, 0), q.Rows), start+q.Rows
		for i := skip; i < q.Rows; i++ {
			found += a.Slope[start+i] * kernel.Dot(q.Row(i)[skip:], a.Slope[start+skip:end])
			expected += kernel.Dot(q.Row(i)[skip:], a.Weight.Row(start + i)[start+skip:end])
		}
	}
	return max(found, 0), max(expected, 0)
}

// Residuals is what all the other readings say of each of one row's. It is valid only during the call that is given it.
type Residuals struct {
	Row int
	// Mean is the smoothed state.
	Mean []float64
	// Seen names the sensors that have a reading. Slope and Precision have an entry for each: the log likelihood's gradient in the value
	// expected of it, and that gradient's variance. The other readings miss it by Slope/Precision, with a variance of 1/Precision.
	Seen             []int
	Slope, Precision []float64

	gain, weighted Matrix // Kᵀ and KᵀΛ
}

// showResiduals is called before the weight has taken in the row's readings.
func (a *adjoint) showResiduals(row int, g *gain, mean []float64) {
	r, count, rank := &a.residuals, len(g.seen), g.cov.Rows
	r.Row, r.Mean, r.Seen, r.Slope, r.Precision = row, mean, g.seen, a.gradient[:count], r.Precision[:0]
	r.gain.Resize(count, rank)
	r.weighted.Resize(count, rank)
	dense.MulT(dense.Set, r.gain, g.whitener, g.pull)
	dense.Mul(dense.Set, r.weighted, r.gain, a.weight)
	for i := range count { // the diagonal of S⁻¹ + KᵀΛK
		precision := kernel.Dot(r.weighted.Row(i), r.gain.Row(i))
		for j := i; j < count; j++ {
			precision += g.whitener.At(j, i) * g.whitener.At(j, i)
		}
		r.Precision = append(r.Precision, precision)
	}
	a.want.Residuals(r)
}
