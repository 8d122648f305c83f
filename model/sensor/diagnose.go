package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// diagnosis is what one pass of the smoother says of each reading and each step.
type diagnosis struct {
	// miss is a reading less what the believed others say of it, and sd that miss's standard deviation. Both are NaN for an absurd one.
	miss, sd []float64
	// innovation is the standardised miss against the earlier readings alone, or NaN for one that the filter does not take.
	innovation []float64
	// found and expected are, for each row, the squared size of the random step into it and what that should be.
	found, expected []float64
}

func (d diagnosis) z(k int) float64 { return d.miss[k] / d.sd[k] }

func unknowns(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }

func (f *fitter) diagnose(ctx context.Context, h hypothesis) (diagnosis, error) {
	r := f.record
	d := diagnosis{unknowns(len(r.value)), unknowns(len(r.value)), unknowns(len(r.value)), make([]float64, len(r.times)), make([]float64, len(r.times))}
	in, err := f.overview.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return d, err
	}
	for _, v := range f.overview.views {
		m, o, err := in.pass(ctx, r, v, h.trust)
		if err != nil {
			return d, err
		}
		want := kalman.Want{Weights: true, Adjoint: func(a kalman.Adjoint) {
			d.found[v.steps[a.Row].row], d.expected[v.steps[a.Row].row] = a.Forcing(in.errorStates)
		}}
		want.Residuals = func(res *kalman.Residuals) {
			observer{steps: v.steps[res.Row : res.Row+1], takes: o.takes}.each(func(i, k int) {
				d.miss[k], d.sd[k] = res.Slope[i]/res.Precision[i], 1/math.Sqrt(res.Precision[i])
			})
		}
		if doubted := o; h.doubts != nil {
			doubted.takes = func(k int) bool { return h.doubts[k] != believed && h.doubts[k] != absurd }
			want.Cov, want.Visit = true, doubted.predict(d.miss, d.sd)
		}
		filtered, err := m.Smooth(ctx, o, want)
		if err != nil {
			return d, err
		}
		o.each(func(place, k int) { d.innovation[k] = filtered.Innovation[place] / math.Sqrt(filtered.Variance[place]) })
	}
	return d, nil
}

// predict returns a visitor that sets how far smoothed states miss the observer's readings, of which the smoother was not told.
// It sets sd only where the states have a covariance.
func (o observer) predict(miss, sd []float64) func(kalman.Smoothed) {
	return func(s kalman.Smoothed) {
		one := o
		one.steps = o.steps[s.Row : s.Row+1]
		some := false
		if one.each(func(int, int) { some = true }); !some {
			return
		}
		var seen kalman.Observation
		one.Observe(0, s.Mean, &seen)
		variance := make([]float64, len(seen.Seen))
		if s.Cov.Rows > 0 {
			kalman.Readout{C: seen.C}.Variance(variance, s.Cov, s.Scratch)
		}
		one.each(func(i, k int) { miss[k], sd[k] = seen.Miss[i], math.Sqrt(variance[i]+seen.Noise[i]) })
	}
}

// predictSensor returns how far the others miss each of a sensor's believed readings, by reading. sd is only the noise's unless spread is set.
func (f *fitter) predictSensor(ctx context.Context, h hypothesis, sensor int, spread bool) (miss, sd []float64, err error) {
	r := f.record
	miss, sd = unknowns(len(r.value)), unknowns(len(r.value))
	in, err := f.overview.assemble(ctx, h.domain, h.rig)
	for _, v := range f.overview.views {
		if err != nil {
			break
		}
		m, o, failure := in.pass(ctx, r, v, h.without(sensor))
		if failure != nil {
			return nil, nil, failure
		}
		own := observer{in, r, v.steps, func(k int) bool { return int(r.sensor[k]) == sensor && (h.doubts == nil || h.doubts[k] == believed) }}
		_, err = m.Smooth(ctx, o, kalman.Want{Brief: true, Cov: spread, Visit: own.predict(miss, sd)})
	}
	return miss, sd, err
}

// moments sums up some numbers.
type moments struct{ count, sum, squares float64 }

// add ignores a NaN.
func (m *moments) add(v float64) {
	if !math.IsNaN(v) {
		m.count, m.sum, m.squares = m.count+1, m.sum+v, m.squares+v*v
	}
}

func (m moments) mean() float64 { return m.sum / max(m.count, 1) }
func (m moments) rms() float64  { return math.Sqrt(m.squares / max(m.count, 1)) }

// scatter is the sum of squares about the mean, and sd the root of its mean.
func (m moments) scatter() float64 { return max(m.squares-m.sum*m.mean(), 0) }
func (m moments) sd() float64      { return math.Sqrt(m.scatter() / max(m.count, 1)) }

func momentsOf(column []int32, value func(k int) float64) (m moments) {
	for _, k := range column {
		m.add(value(int(k)))
	}
	return m
}

// robustScale is the standard deviation that the bulk of some values, sampled evenly, has about zero. It ignores NaNs.
func robustScale(count int, value func(i int) float64) float64 {
	const sampled = 2048
	var sizes []float64
	for i := 0; i < count; i += count/sampled + 1 {
		if v := value(i); !math.IsNaN(v) {
			sizes = append(sizes, math.Abs(v))
		}
	}
	return stats.Deviation * median(sizes)
}

// autocorrelation is that of each sensor's innovations with its own, so many readings later, pooled over the sensors.
func (f *fitter) autocorrelation(d diagnosis, lag int) float64 {
	var lagged, squares float64
	for _, column := range f.columns {
		for i := lag; i < len(column); i++ {
			if now, before := d.innovation[column[i]], d.innovation[column[i-lag]]; !math.IsNaN(now + before) {
				lagged, squares = lagged+now*before, squares+(now*now+before*before)/2
			}
		}
	}
	return lagged / max(squares, math.SmallestNonzeroFloat64)
}

// interval is the places from first up to end.
type interval struct{ first, end int }

// gainful returns the intervals whose scores add up to the most, when each costs a price. It is Viterbi's algorithm for two states.
func gainful(scores []float64, price float64) (found []interval) {
	outside, inside := 0.0, math.Inf(-1)
	began, ended := make([]bool, len(scores)+1), make([]bool, len(scores)+1)
	for i, score := range append(scores[:len(scores):len(scores)], 0) {
		began[i], ended[i] = outside-price > inside, inside > outside
		outside, inside = max(outside, inside), max(inside, outside-price)+score
	}
	for i := len(scores); i > 0; i-- {
		if end := i; ended[i] {
			for i--; !began[i]; i-- {
			}
			found = append(found, interval{i, end})
		}
	}
	slices.Reverse(found)
	return found
}
