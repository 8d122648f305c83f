package kalman

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Want says what a smoothing pass should produce. The zero value gives only what Filter does.
type Want struct {
	// Gradient, if it has rows, receives the log-likelihood's derivative in each
	// reading, and zero where one is missing. It holds the Jacobians fixed, which is exact for linear dynamics.
	Gradient Matrix
	// Forecast, if it has rows, receives what each sensor was expected to read, from the earlier rows alone.
	Forecast Matrix
	// Visit, if not nil, is given every row's belief in the light of all readings:
	// in no set order, from several cores at once, and valid only during the call.
	Visit func(Smoothed)
	// Skip, if not nil, tells the rows that Visit has no use for.
	Skip func(row int) bool
	// Cov asks for Smoothed.Cov, which costs far more than the means.
	Cov bool
	// Cross asks for Smoothed.Cross as well as Cov.
	Cross bool
	// Adjoint, if not nil, is shown each step between two rows, from the last to the first.
	Adjoint func(Adjoint)
	// Weights asks for Adjoint.Weight, which costs as much as Cov.
	Weights bool
	// Residuals, if not nil, is shown each row that has readings, from the last to the first. It costs as much as Weights.
	Residuals func(*Residuals)
	// Brief leaves all of Filtered empty but its LogLikelihood, which spares a training step the memory.
	Brief bool
}

func (w *Want) skips(row int) bool { return w.Skip != nil && w.Skip(row) }

// Smoothed is the belief at one row in the light of all readings.
type Smoothed struct {
	Row int
	State
	// Cross is the covariance of the next row's state (down) with this one's (across). The last row has none.
	Cross Matrix
	// Scratch is for the visitor's own use, as in Readout.Variance.
	Scratch *Matrix
}

// Smooth filters forward and smooths back, by the Bryson-Frazier recursion, which inverts no state covariance.
// A long record is cut into spans that are filtered again from checkpoints, so memory grows as the root of its length.
func Smooth(ctx context.Context, m Model, readings Matrix, want Want) (Filtered, error) {
	if err := m.check(readings); err != nil {
		return Filtered{}, err
	}
	return m.Smooth(ctx, m.Observer(readings), want)
}

// Smooth is the function of that name for what an observer sees, which takes the place of the model's Sensors.
func (m Model) Smooth(ctx context.Context, observer Observer, want Want) (Filtered, error) {
	rows := len(m.Times)
	f, err := newFilter(&m, observer, true)
	if err != nil || rows == 0 {
		return Filtered{Last: m.Prior.Clone()}, err
	}
	want.Cov = want.Visit != nil && (want.Cov || want.Cross)
	f.forecast = want.Forecast
	length := spanLength(&m, observer)
	spans := (rows + length - 1) / length
	// Two spans are held, so that one can be filtered again while the other is smoothed.
	pooled := slotPool.Get().(*[]slot)
	defer slotPool.Put(pooled)
	*pooled = slices.Grow((*pooled)[:0], min(spans, 2)*length)
	slots := func(span int) []slot {
		first := span % 2 * length
		return (*pooled)[first : first+min(length, rows-span*length)]
	}
	var out Filtered
	var checkpoints []filterCheckpoint
	for span := range spans {
		if span < spans-2 {
			checkpoints = append(checkpoints, filterCheckpoint{f.Clone(), f.sharing})
		}
		if err := f.fill(ctx, span*length, slots(span), &out, want.Brief); err != nil {
			return Filtered{}, err
		}
	}
	if !want.Brief {
		out.Last = f.Clone()
	}

	back := newAdjoint(m.Prior.Cov.Rows, want)
	for span := spans - 1; span >= 0 && err == nil; span-- {
		tasks := 1
		if span > 0 && span <= len(checkpoints) {
			tasks, f.State, f.sharing = 2, checkpoints[span-1].State, checkpoints[span-1].sharing
		}
		cores.Do(tasks, func(task int) {
			if task == 0 {
				back.smoothSpan(ctx, span*length, slots(span))
			} else {
				err = f.fill(ctx, (span-1)*length, slots(span-1), nil, true)
			}
		})
	}
	return out, cmp.Or(err, ctx.Err())
}

var slotPool = sync.Pool{New: func() any { return new([]slot) }}

type filterCheckpoint struct {
	State
	sharing bool
}

// slot holds one row between the forward and backward passes.
type slot struct {
	gain           *gain
	own            gain
	mean, whitened []float64
	weight         Matrix // the adjoint's weight after this row's readings; empty if no reading follows
	nextWeight     Matrix // and before the next row's, for Cross
	next           Transition
}

// HeldBytes is the most that a smoothing pass spends on rows to spare filtering them twice.
const HeldBytes = 256 << 20

// spanLength keeps a span within the cache where filtering twice is cheap, and within memory where it is not.
func spanLength(m *Model, observer Observer) int {
	const sampled = 4
	rows, rank, sensors := len(m.Times), m.Prior.Cov.Rows, m.Sensors.C.Rows
	var o Observation
	var condensed bool
	for i := 0; i < sampled && observer != nil && m.Sensors.C.Rows == 0; i++ {
		observer.Observe(i*rows/sampled, m.Prior.Mean, &o)
		sensors, condensed = max(sensors, len(o.Seen)), condensed || o.condensed
	}
	bytes := 8 * (len(m.Prior.Mean) + 4*rank*rank + sensors*(2*rank+sensors+2))
	if condensed {
		bytes = 8 * (len(m.Prior.Mean) + 3*rank*rank)
	}
	// To filter a condensed row again takes about n³/5 ns, and fresh memory for it 12n² ns. These meet near this rank.
	const dearRank = 64
	budget := 8 << 20
	if !m.Dynamics.Linear() || m.Sensors.Tail != nil || len(m.Prior.Mean) > 4*rank || condensed && rank > dearRank && rows*bytes <= HeldBytes {
		budget = HeldBytes / 2
	}
	return min(rows, max(budget/max(bytes, 1), int(math.Sqrt(float64(rows))), len(m.shared), 1))
}

// fill filters the rows from first on into slots, and records them in out unless it is nil.
func (f *filter) fill(ctx context.Context, first int, slots []slot, out *Filtered, brief bool) error {
	for i := range slots {
		s := &slots[i]
		g, err := f.advance(ctx, first+i, &s.own)
		if err != nil {
			return err
		}
		s.gain, s.mean, s.whitened = g, append(s.mean[:0], f.Mean...), append(s.whitened[:0], f.whitened...)
		if out != nil {
			out.record(g, f.whitened, len(f.model.Times)-first-i, brief)
		}
	}
	return nil
}

// smoothSpan passes back through the rows from first on, and then shows them to the visitor.
func (a *adjoint) smoothSpan(ctx context.Context, first int, span []slot) {
	for i := len(span) - 1; i >= 0 && ctx.Err() == nil; i-- {
		a.retreat(first+i, &span[i])
	}
	want := a.want
	if want.Visit == nil {
		return
	}
	visit := func(from, to int) {
		var cov, scratch Matrix
		for i := from; i < to && ctx.Err() == nil; i++ {
			if want.skips(first + i) {
				continue
			}
			row := Smoothed{Row: first + i, State: State{Mean: span[i].mean}, Scratch: &scratch}
			if want.Cov {
				row.Cov = span[i].smoothedCov(&cov, &scratch)
			}
			if span[i].nextWeight.Rows > 0 {
				row.Cross = span[i].cross()
			}
			want.Visit(row)
		}
	}
	if !want.Cov {
		visit(0, len(span))
		return
	}
	parts := min(len(span), 2*cores.Count())
	cores.Do(parts, func(part int) { visit(part*len(span)/parts, (part+1)*len(span)/parts) })
}

// smoothedCov returns P − P Λ P, in cov's storage.
func (s *slot) smoothedCov(cov, scratch *Matrix) Matrix {
	p := s.gain.cov
	cov.Resize(p.Rows, p.Rows)
	scratch.Resize(p.Rows, p.Rows)
	cov.CopyFrom(p)
	if s.weight.Rows > 0 {
		dense.Mul(dense.Set, *scratch, s.weight, p)
		dense.MulHalf(dense.Subtract, *cov, p, dense.Full, *scratch, dense.Full)
		cov.Mirror()
	}
	return *cov
}

// cross returns (I − P⁻Λ⁻) F P, with P⁻ and Λ⁻ those of the next row before its readings.
func (s *slot) cross() Matrix {
	p := s.gain.cov
	moved, ahead := p.Clone(), p.Clone()
	if s.next.F.Side() > 0 {
		moved = dense.Product(s.next.F.Full(), p)
		s.next.F.Sandwich(ahead, p, dense.New(p.Rows, p.Rows), false)
		s.next.Q.AddTo(ahead)
	}
	dense.Mul(dense.Subtract, moved, ahead, dense.Product(s.nextWeight, moved))
	return moved
}
