package joint

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// nearPeak is twice the gain, in nats, within which a Gauss-Newton step can be trusted to reach the peak.
const nearPeak = 10

var errEquationFails = errors.New("the equation fails with these parameters")

// climb factors the system at x, and then ascends the posterior by L-BFGS with that system as its first guess
// at the curvature. A gradient costs a tenth of a system, and follows the bend of a valley that a system alone would leave.
// It stops when a step promises less than settled, and returns what it has gained.
func (f *Fit) climb(ctx context.Context, steps int, settled, leeway float64) (gained float64, err error) {
	copy(f.x, f.clamped(f.x))
	slope := make([]float64, len(f.x))
	cost := f.cost(f.x, slope)
	if math.IsInf(cost, 1) {
		return 0, errEquationFails
	}
	for j, u := range f.Unknowns {
		f.held[j] = f.x[j] <= u.Low && slope[j] < 0 || f.x[j] >= u.High && slope[j] > 0
	}
	f.factor()
	if f.astray = false; steps == 0 || kernel.Dot(f.solve(slope), slope) < 2*settled {
		return f.ascend(ctx, cost, slope, 0, settled)
	}
	landed, straight := f.stride(cost, slope, cost+leeway)
	if f.height = -landed; !straight && leeway > 0 {
		f.astray = true
		return cost - landed, ctx.Err()
	}
	gained, err = f.ascend(ctx, landed, slope, steps, settled)
	return gained + cost - landed, err
}

// ascend is a climb with the system as it stands, from x's cost and gradient. It leaves the last gradient in slope.
func (f *Fit) ascend(ctx context.Context, cost float64, slope []float64, steps int, settled float64) (gained float64, err error) {
	var history []secant
	for range steps {
		if err := ctx.Err(); err != nil {
			return gained, err
		}
		step := f.direction(slope, history)
		promise := kernel.Dot(step, slope)
		if !(promise > 2*settled) {
			break
		}
		next, nextSlope, nextCost := f.search(step, cost, promise)
		if next == nil {
			if f.cost(f.x, slope); history == nil {
				break
			}
			history = nil
			continue
		}
		s := secant{step: floats.SubTo(step, next, f.x), change: floats.SubTo(make([]float64, len(slope)), slope, nextSlope)}
		if s.product = kernel.Dot(s.step, s.change); s.product > 0 {
			history = append(history, s)
		}
		f.x, cost, gained = next, nextCost, gained+cost-nextCost
		copy(slope, nextSlope)
	}
	f.height = -cost
	if step := f.solve(slope); steps == 0 || kernel.Dot(step, slope) <= nearPeak {
		f.aim(step)
	} else {
		f.peak = slices.Clone(f.x)
	}
	return gained, nil
}

// aim notes where a Gauss-Newton step from x leads.
func (f *Fit) aim(step []float64) {
	f.peak = floats.AddTo(make([]float64, len(step)), f.x, step)
	f.sharedPeak = slices.Clone(f.shared.of(f.peak))
}

// secant is a step, with how much it lowered the gradient.
type secant struct {
	step, change []float64
	product      float64
}

func (f *Fit) direction(slope []float64, history []secant) []float64 {
	rest, shares := slices.Clone(slope), make([]float64, len(history))
	for i, s := range slices.Backward(history) {
		shares[i] = kernel.Dot(s.step, rest) / s.product
		kernel.Axpy(-shares[i], s.change, rest)
	}
	step := f.solve(rest)
	for i, s := range history {
		kernel.Axpy(shares[i]-kernel.Dot(s.change, step)/s.product, s.step, step)
	}
	return step
}

// search shortens a step until it lowers the cost. It returns nil if none does.
func (f *Fit) search(step []float64, cost, promise float64) (next, slope []float64, nextCost float64) {
	length := f.trusted(step)
	next, slope = make([]float64, len(step)), make([]float64, len(step))
	for range 6 {
		floats.AddScaledTo(next, f.x, length, step)
		if nextCost = f.cost(next, slope); nextCost < cost {
			return next, slope, nextCost
		}
		length *= min(max(length*promise/(2*(nextCost-cost+length*promise)), 0.1), 0.5)
	}
	return nil, nil, 0
}
