package kalman

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Filtered is what a forward pass learns.
type Filtered struct {
	LogLikelihood float64
	// Innovation and Variance have an entry for each reading that is not missing,
	// row after row: its miss against all the readings before it, and that miss's variance.
	Innovation, Variance []float64
	// Last is the belief after the last row.
	Last State
}

// Filter runs the model forward over its Sensors' readings. To continue a record, start
// from Last with a first row of missing readings at its time.
func Filter(ctx context.Context, m Model, readings Matrix) (Filtered, error) {
	if err := m.check(readings); err != nil {
		return Filtered{}, err
	}
	return m.Filter(ctx, m.Observer(readings))
}

// Filter runs the model forward over what an observer sees, which takes the place of its Sensors.
func (m Model) Filter(ctx context.Context, observer Observer) (Filtered, error) {
	f, err := newFilter(&m, observer, false)
	if err != nil {
		return Filtered{}, err
	}
	var out Filtered
	var own gain
	for row := range m.Times {
		g, err := f.advance(ctx, row, &own)
		if err != nil {
			return Filtered{}, err
		}
		out.record(g, f.whitened, len(m.Times)-row, false)
	}
	out.Last = f.Clone()
	return out, nil
}

// Predict runs the model forward with no readings. The state that visit is given is valid only during the call.
func Predict(ctx context.Context, m Model, visit func(row int, state State)) error {
	m.Sensors, m.shared = Sensors{}, nil
	f, err := newFilter(&m, m.Observer(dense.New(len(m.Times), 0)), false)
	var own gain
	for row := 0; err == nil && row < len(m.Times); row++ {
		if _, err = f.advance(ctx, row, &own); err == nil {
			visit(row, f.State)
		}
	}
	return err
}

func (out *Filtered) record(g *gain, whitened []float64, rowsLeft int, brief bool) {
	if g.condensed {
		return
	}
	out.LogLikelihood += g.logScale - (kernel.Dot(whitened, whitened)+float64(len(whitened))*math.Log(2*math.Pi))/2
	if brief {
		return
	}
	if out.Innovation == nil && len(whitened) > 0 {
		const mostAtOnce = 1 << 20 // one full row among many that are nearly empty says little of the rest
		room := min(rowsLeft*len(whitened), mostAtOnce)
		out.Innovation, out.Variance = make([]float64, 0, room), make([]float64, 0, room)
	}
	for i, e := range whitened {
		sd := 1 / g.whitener.At(i, i)
		out.Innovation, out.Variance = append(out.Innovation, e*sd), append(out.Variance, sd*sd)
	}
}

// filter is a forward pass between two rows. Its Cov belongs to the latest gain.
type filter struct {
	State
	model     *Model
	observer  Observer
	forecast  Matrix
	smoothing bool
	sharing   bool // every row so far has used the model's shared gains

	observation Observation
	whitened    []float64 // the row's innovations, or its pull if it is condensed
	scratch     gainScratch
}

// check refuses readings that are not the Sensors' at the Times.
func (m *Model) check(readings Matrix) error {
	if sensors := m.Sensors.C.Rows; readings.Rows != len(m.Times) || readings.Cols != sensors || len(m.Sensors.Noise) != sensors {
		return fmt.Errorf("%d×%d readings do not fit %d times, %d sensors and %d noise levels",
			readings.Rows, readings.Cols, len(m.Times), sensors, len(m.Sensors.Noise))
	}
	return nil
}

func newFilter(m *Model, observer Observer, smoothing bool) (*filter, error) {
	if !slices.IsSorted(m.Times) {
		return nil, fmt.Errorf("the times are not in order")
	}
	return &filter{State: State{Mean: slices.Clone(m.Prior.Mean), Cov: m.Prior.Cov}, model: m, observer: observer, smoothing: smoothing, sharing: true}, nil
}

// advance moves to a row and takes in its readings. It returns the row's gain: a shared one, or else own, filled in.
func (f *filter) advance(ctx context.Context, row int, own *gain) (*gain, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m, gap, o := f.model, f.model.gap(row), &f.observation
	var transition Transition
	if gap > 0 {
		var err error
		if transition, err = m.Dynamics.Step(ctx, f.Mean, m.Times[row-1], m.Times[row]); err != nil {
			return nil, stepError(m.Times, row, err)
		}
	}
	f.observer.Observe(row, f.Mean, o)
	f.scratch.transposed = f.scratch.transposed && o.Kept
	g := own
	if f.sharing = f.sharing && row < len(m.shared) && m.shared[row].fits(gap, o.Seen); f.sharing {
		g = &m.shared[row]
	} else {
		g.gap, g.transition, g.seen = gap, transition, append(g.seen[:0], o.Seen...)
		g.compute(f.Cov, o, f.smoothing, &f.scratch)
	}
	f.Cov = g.cov
	if f.forecast.Rows > 0 {
		m.Sensors.Mean(f.forecast.Row(row), f.Mean)
	}
	if g.condensed {
		f.whitened = slices.Grow(f.whitened[:0], g.cov.Rows)[:g.cov.Rows]
		f.scratch.pull(f.whitened, o)
		dense.MulVecT(dense.Add, f.Mean, g.cov, f.whitened)
	} else if f.whitened = slices.Grow(f.whitened[:0], len(o.Seen))[:len(o.Seen)]; len(o.Seen) > 0 {
		dense.MulVec(f.whitened, g.whitener, o.Miss)
		dense.MulVecT(dense.Add, f.Mean, g.pull, f.whitened)
	}
	if !dense.Finite(f.Mean) || math.IsNaN(g.logScale-g.logScale) {
		return nil, fmt.Errorf("the state stopped being finite at t = %g: the equation blows up with these parameters", m.Times[row])
	}
	return g, nil
}

func stepError(times []float64, row int, cause error) error {
	return fmt.Errorf("between t = %g and %g: %w", times[row-1], times[row], cause)
}
