// Package kalman is the one Kalman filter and smoother behind video, sensors and twins.
//
// The dynamics move the mean and hand back their Jacobian, so the extended
// filter is the same code with a Jacobian that changes. The covariance may
// cover only the leading entries of the state, which is how smooth and large
// fields stay cheap. A reading that is NaN is missing, and drops only itself.
package kalman

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
)

// Matrix is the row-major matrix in which readings and covariances are passed.
type Matrix = dense.Matrix

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return dense.New(rows, cols) }

// State is a Gaussian belief. Cov covers the first Cov.Rows entries of Mean,
// which is the rank; the later entries are carried along without uncertainty.
type State struct {
	Mean []float64
	Cov  Matrix
}

// Clone returns a copy that shares nothing.
func (s State) Clone() State { return State{Mean: slices.Clone(s.Mean), Cov: s.Cov.Clone()} }

// Transition is one step of the uncertain entries: their Jacobian F, and the covariance Q that they gain.
type Transition struct{ F, Q dense.Blocks }

// Dynamics moves a state through time. It is used by many filters at once.
type Dynamics interface {
	// Step moves mean, in place, from one time to a later one. The transition must not change afterwards.
	Step(ctx context.Context, mean []float64, from, to float64) (Transition, error)
	// Linear reports whether the transition is the same for every mean.
	Linear() bool
}

// Linear is the dynamics u ← F u + N(0, Q), one step for each row whatever the gap.
type Linear struct{ F, Q Matrix }

// Step implements Dynamics.
func (l Linear) Step(_ context.Context, mean []float64, _, _ float64) (Transition, error) {
	dense.MulVec(mean, l.F, slices.Clone(mean))
	return Transition{F: dense.OneBlock(l.F), Q: dense.OneBlock(l.Q)}, nil
}

// Linear implements Dynamics.
func (Linear) Linear() bool { return true }

// Readout is an affine map from the state to some values, one for each row of C.
type Readout struct {
	// C acts on the leading entries of the state, at least the uncertain ones.
	C Matrix
	// Tail, if not nil, acts on the entries after those of C.
	Tail *sparse.Matrix
	// Shift, if not nil, is added.
	Shift []float64
	// Near, if not nil, makes the map one that is not affine, or that follows the time: it returns the affine one that
	// agrees with it at a mean. The other fields are then only typical. Unless Turns is set, C is the same at every mean.
	Near  func(mean []float64) Readout
	Turns bool
	// Widen, if not nil, adds to the variances of the values what lies beyond the covariance's rank.
	Widen func(variances []float64, cov Matrix)
}

// At is the affine map that agrees with this one at a mean.
func (r Readout) At(mean []float64) Readout {
	if r.Near == nil {
		return r
	}
	return r.Near(mean)
}

// Mean overwrites dst with the values at a state's mean.
func (r Readout) Mean(dst, mean []float64) {
	r = r.At(mean)
	dense.MulVec(dst, r.C, mean)
	for i := 0; r.Tail != nil && i < r.C.Rows; i++ {
		dst[i] += r.Tail.RowDot(i, mean[r.C.Cols:])
	}
	kernel.Axpy(1, r.Shift, dst)
}

// Variance overwrites dst with the variances of the values. scratch is reused between calls.
func (r Readout) Variance(dst []float64, cov Matrix, scratch *Matrix) {
	// Rows go a band at a time, to stay in cache. Columns do too, so that only half of the symmetric cov is used.
	const band, panel = 96, 48
	clear(dst[:r.C.Rows])
	for top := 0; top < r.C.Rows; top += band {
		c := r.C.Slice(top, min(top+band, r.C.Rows), 0, cov.Rows)
		for left := 0; left < cov.Rows; left += panel {
			right := min(left+panel, cov.Rows)
			scratch.Resize(c.Rows, right-left)
			dense.Mul(dense.Set, *scratch, c.Slice(0, c.Rows, left, right), cov.Slice(left, right, left, right))
			if right < cov.Rows {
				scratch.Scale(0.5)
				dense.Mul(dense.Add, *scratch, c.Slice(0, c.Rows, right, c.Cols), cov.Slice(right, cov.Rows, left, right))
				scratch.AddScaled(1, *scratch)
			}
			for i := range c.Rows {
				dst[top+i] += kernel.Dot(scratch.Row(i), c.Row(i)[left:])
			}
		}
	}
	for i, variance := range dst[:r.C.Rows] {
		dst[i] = max(0, variance)
	}
	if r.Widen != nil {
		r.Widen(dst, cov)
	}
}

// Sensors read the state with independent noise.
type Sensors struct {
	Readout
	// Noise is each sensor's variance, which is positive.
	Noise []float64
}

// Model is a state-space model at given times. Readings have a row for each time and a column for each sensor.
type Model struct {
	Dynamics Dynamics
	// Times never decrease. Rows that share a time read the same state.
	Times []float64
	// Prior is the belief at Times[0], before that row's readings.
	Prior   State
	Sensors Sensors

	shared []gain
}

func (m *Model) gap(row int) float64 {
	if row == 0 {
		return 0
	}
	return m.Times[row] - m.Times[row-1]
}
