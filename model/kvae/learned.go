package kvae

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// LinearSystem is the dynamics of the original Kalman VAE. The state starts as N(0, P), moves from
// frame to frame by u ← F u + N(0, Q), and is read as C u + Shift with variance R in each value.
type LinearSystem struct {
	F, Q, P, C kalman.Matrix
	Shift      []float64
	R          float64
	// Step is the time that one frame takes.
	Step float64
}

// strided takes a step of a linear system for each frame in a gap.
type strided struct {
	one  kalman.Linear
	step float64
}

func (strided) Linear() bool { return true }

func (s strided) Step(ctx context.Context, mean []float64, from, to float64) (kalman.Transition, error) {
	return repeated(s.one, framesIn(to-from, s.step)).Step(ctx, mean, from, to)
}

func framesIn(gap, step float64) int { return int(min(max(math.Round(gap/step), 1), 1<<40)) }

func repeated(one kalman.Linear, count int) kalman.Linear {
	if count == 1 {
		return one
	}
	then := func(a, b kalman.Linear) kalman.Linear {
		noise := dense.Product(dense.Product(b.F, a.Q), b.F.Transposed())
		noise.AddScaled(1, b.Q)
		return kalman.Linear{F: dense.Product(b.F, a.F), Q: noise}
	}
	half := repeated(one, count/2)
	if count%2 == 1 {
		return then(then(half, half), one)
	}
	return then(half, half)
}

// Model is the system as the filter takes it, without any times.
func (l *LinearSystem) Model() kalman.Model {
	return kalman.Model{
		Dynamics: strided{kalman.Linear{F: l.F, Q: l.Q}, l.Step},
		Prior:    kalman.State{Mean: make([]float64, l.F.Rows), Cov: l.P},
		Sensors:  kalman.Sensors{Readout: kalman.Readout{C: l.C, Shift: l.Shift}, Noise: slices.Repeat([]float64{l.R}, l.C.Rows)},
	}
}

func (l *LinearSystem) space() *tune.Space { return &tune.Space{Blind: l.Model()} }

// Unrelated is a plain VAE's prior: each of every frame's values is standard normal.
func Unrelated(values int) *LinearSystem {
	identity := dense.Identity(values)
	return &LinearSystem{F: dense.New(values, values), Q: identity, P: identity, C: identity, R: readingFloor, Step: math.MaxFloat64}
}

// moments are the sums over frames from which a LinearSystem follows by least squares.
type moments struct {
	state, reading     dense.Matrix // Σ u uᵀ and Σ x uᵀ
	before, after, lag dense.Matrix // over pairs of neighbouring frames: Σ u uᵀ, Σ u⁺ u⁺ᵀ and Σ u⁺ uᵀ
	squares            float64      // Σ xᵀx
	frames, pairs      float64
}

func newMoments(states, readings int) *moments {
	square := func() dense.Matrix { return dense.New(states, states) }
	return &moments{state: square(), reading: dense.New(readings, states), before: square(), after: square(), lag: square()}
}

// add counts a record whose states have these means and, unless they are nil, these covariances and covariances with the next.
func (m *moments) add(times []float64, step float64, readings, means dense.Matrix, cov, cross []dense.Matrix) {
	row := func(i int) dense.Matrix { return means.Slice(i, i+1, 0, means.Cols) }
	second := func(sum dense.Matrix, i int) {
		dense.MulT(dense.Add, sum, row(i), row(i))
		if cov != nil {
			sum.AddScaled(1, cov[i])
		}
	}
	dense.MulT(dense.Add, m.reading, readings, means)
	for i := range means.Rows {
		second(m.state, i)
		m.squares += kernel.Dot(readings.Row(i), readings.Row(i))
		m.frames++
		if i > 0 && framesIn(times[i]-times[i-1], step) == 1 {
			second(m.before, i-1)
			second(m.after, i)
			dense.MulT(dense.Add, m.lag, row(i), row(i-1))
			if cross != nil {
				m.lag.AddScaled(1, cross[i-1])
			}
			m.pairs++
		}
	}
}

// regress returns cross·square⁻¹, held back a little in the directions that the data never visit.
func regress(cross, square dense.Matrix) (dense.Matrix, error) {
	steadied := square.Clone()
	steadied.AddDiagonal(1e-6*square.Norm() + 1e-12)
	inverse, err := dense.Inverse(steadied)
	if err != nil {
		return inverse, err
	}
	return dense.Product(cross, inverse), nil
}

func (m *moments) solve(shift []float64, step float64) (*LinearSystem, error) {
	l := &LinearSystem{Shift: shift, Step: step, Q: m.after.Clone(), P: m.state.Clone()}
	var errF, errC error
	l.F, errF = regress(m.lag, m.before)
	l.C, errC = regress(m.reading, m.state)
	if err := errors.Join(errF, errC); err != nil {
		return nil, err
	}
	dense.Mul(dense.Subtract, l.Q, l.F, m.lag.Transposed())
	l.Q.Scale(1 / max(m.pairs, 1))
	l.P.Scale(1 / m.frames)
	for _, cov := range []dense.Matrix{l.Q, l.P} {
		cov.Symmetrize()
		cov.AddDiagonal(1e-7)
	}
	l.R = max((m.squares-kernel.Dot(l.C.Data, m.reading.Data))/(m.frames*float64(l.C.Rows)), readingFloor)
	// A mode that grows would ruin every long forecast.
	var eigen mat.Eigen
	if !eigen.Factorize(mat.NewDense(l.F.Rows, l.F.Cols, l.F.Data), mat.EigenNone) {
		return nil, diverged("the learned dynamics")
	}
	growth := 1.0
	for _, value := range eigen.Values(nil) {
		growth = max(growth, cmplx.Abs(value))
	}
	l.F.Scale(1 / growth)
	return l, nil
}

// fitLinear fits a LinearSystem to encoded windows by expectation-maximisation. It starts
// from states that are the principal components of each frame and those that follow it.
func fitLinear(ctx context.Context, records []tune.Record, states int, step float64) (*LinearSystem, error) {
	const rounds = 3
	count := records[0].Readings.Cols
	var all []float64
	for _, r := range records {
		all = append(all, r.Readings.Data[:r.Readings.Rows*count]...)
	}
	for i, v := range all {
		if math.IsNaN(v) {
			all[i] = 0
		}
	}
	readings := dense.From(len(all)/count, count, all)
	shift := centre(readings)
	delays := ceilDiv(states, count) + 1
	ahead := dense.New(readings.Rows, delays*count)
	eachRecord(records, func(r tune.Record, first int) {
		for i := range r.Readings.Rows {
			for delay := range delays {
				copy(ahead.Row(first + i)[delay*count:], readings.Row(first+min(i+delay, r.Readings.Rows-1)))
			}
		}
	})
	guessed, m := dense.Product(ahead, principalAxes(ahead, states).Transposed()), newMoments(states, count)
	eachRecord(records, func(r tune.Record, first int) {
		end := first + max(r.Readings.Rows-delays+1, min(r.Readings.Rows, 2))
		m.add(r.Times, step, readings.Slice(first, end, 0, count), guessed.Slice(first, end, 0, states), nil, nil)
	})
	l, err := m.solve(shift, step)
	for round := 0; round < rounds && err == nil; round++ {
		if m, err = l.expect(ctx, records, readings, step); err == nil {
			l, err = m.solve(shift, step)
		}
	}
	return l, err
}

func (l *LinearSystem) expect(ctx context.Context, records []tune.Record, centred dense.Matrix, step float64) (m *moments, err error) {
	s := l.space()
	m, err = newMoments(l.F.Rows, l.C.Rows), s.Share(ctx, records)
	eachRecord(records, func(r tune.Record, first int) {
		if err != nil {
			return
		}
		rows := r.Readings.Rows
		means, cov, cross := dense.New(rows, l.F.Rows), make([]dense.Matrix, rows), make([]dense.Matrix, rows)
		_, err = kalman.Smooth(ctx, s.Model(r), r.Readings, kalman.Want{Cross: true, Visit: func(row kalman.Smoothed) {
			copy(means.Row(row.Row), row.Mean)
			cov[row.Row], cross[row.Row] = row.Cov.Clone(), row.Cross
		}})
		if err == nil {
			m.add(r.Times, step, centred.Slice(first, first+rows, 0, centred.Cols), means, cov, cross)
		}
	})
	return m, err
}

// eachRecord visits the records with the index of their first row among all.
func eachRecord(records []tune.Record, visit func(r tune.Record, first int)) {
	first := 0
	for _, r := range records {
		visit(r, first)
		first += r.Readings.Rows
	}
}
