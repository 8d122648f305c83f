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

// Filter runs the model forward over the readings. To continue a record, start
// from Last with a first row of missing readings at its time.
func Filter(ctx context.Context, m Model, readings Matrix) (Filtered, error) {
	f, err := newFilter(&m, readings, false)
	if err != nil {
		return Filtered{}, err
	}
	out := newFiltered(readings)
	var own gain
	for row := range readings.Rows {
		g, err := f.advance(ctx, row, &own)
		if err != nil {
			return Filtered{}, err
		}
		out.record(g, f.whitened)
	}
	out.Last = f.Clone()
	return out, nil
}

// Predict runs the model forward with no readings. The state that visit is given is valid only during the call.
func Predict(ctx context.Context, m Model, visit func(row int, state State)) error {
	m.Sensors, m.shared = Sensors{}, nil
	f, err := newFilter(&m, dense.New(len(m.Times), 0), false)
	var own gain
	for row := 0; err == nil && row < len(m.Times); row++ {
		if _, err = f.advance(ctx, row, &own); err == nil {
			visit(row, f.State)
		}
	}
	return err
}

func newFiltered(readings Matrix) Filtered {
	count := 0
	for row := range readings.Rows {
		for _, v := range readings.Row(row) {
			if !math.IsNaN(v) {
				count++
			}
		}
	}
	return Filtered{Innovation: make([]float64, 0, count), Variance: make([]float64, 0, count)}
}

func (out *Filtered) record(g *gain, whitened []float64) {
	out.LogLikelihood += g.logScale - (kernel.Dot(whitened, whitened)+float64(len(whitened))*math.Log(2*math.Pi))/2
	if out.Innovation == nil {
		return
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
	readings  Matrix
	forecast  Matrix
	smoothing bool
	sharing   bool // every row so far has used the model's shared gains

	seen                     []int
	expected, miss, whitened []float64
	scratch                  gainScratch
}

func newFilter(m *Model, readings Matrix, smoothing bool) (*filter, error) {
	sensors := m.Sensors.C.Rows
	if readings.Rows != len(m.Times) || readings.Cols != sensors || len(m.Sensors.Noise) != sensors {
		return nil, fmt.Errorf("%d×%d readings do not fit %d times, %d sensors and %d noise levels",
			readings.Rows, readings.Cols, len(m.Times), sensors, len(m.Sensors.Noise))
	}
	if !slices.IsSorted(m.Times) {
		return nil, fmt.Errorf("the times are not in order")
	}
	return &filter{
		State: State{Mean: slices.Clone(m.Prior.Mean), Cov: m.Prior.Cov},
		model: m, readings: readings, smoothing: smoothing, sharing: true,
		expected: make([]float64, sensors), miss: make([]float64, sensors), whitened: make([]float64, sensors),
	}, nil
}

// advance moves to a row and takes in its readings. It returns the row's gain: a shared one, or else own, filled in.
func (f *filter) advance(ctx context.Context, row int, own *gain) (*gain, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m, gap, values := f.model, f.model.gap(row), f.readings.Row(row)
	var transition Transition
	if gap > 0 {
		var err error
		if transition, err = m.Dynamics.Step(ctx, f.Mean, m.Times[row-1], m.Times[row]); err != nil {
			return nil, stepError(m.Times, row, err)
		}
	}
	f.seen = f.seen[:0]
	for sensor, v := range values {
		if !math.IsNaN(v) {
			f.seen = append(f.seen, sensor)
		}
	}
	g := own
	if f.sharing = f.sharing && row < len(m.shared) && m.shared[row].fits(gap, f.seen); f.sharing {
		g = &m.shared[row]
	} else {
		g.gap, g.transition, g.seen = gap, transition, append(g.seen[:0], f.seen...)
		g.compute(f.Cov, m.Sensors, f.smoothing, &f.scratch)
	}
	f.Cov = g.cov
	if f.forecast.Rows > 0 {
		m.Sensors.Mean(f.forecast.Row(row), f.Mean)
	}
	f.correct(g, values)
	if !dense.Finite(f.Mean) || math.IsNaN(g.logScale-g.logScale) {
		return nil, fmt.Errorf("the state stopped being finite at t = %g: the equation blows up with these parameters", m.Times[row])
	}
	return g, nil
}

func (f *filter) correct(g *gain, values []float64) {
	f.whitened = f.whitened[:len(g.seen)]
	if len(g.seen) == 0 {
		return
	}
	f.model.Sensors.Mean(f.expected, f.Mean)
	for i, sensor := range g.seen {
		f.miss[i] = values[sensor] - f.expected[sensor]
	}
	dense.MulVec(f.whitened, g.whitener, f.miss)
	dense.MulVecT(dense.Add, f.Mean, g.pull, f.whitened)
}

func stepError(times []float64, row int, cause error) error {
	return fmt.Errorf("between t = %g and %g: %w", times[row-1], times[row], cause)
}
