package kalman

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	const side = 4
	m, readings := randomProblem(3, []int{side}, 12)
	f, q, c, r := dense.New(side, side), dense.New(side, side), dense.New(3, side), dense.New(1, 3)
	means, scale := dense.New(len(m.Times), side), 0.0
	testbed.Must(Smooth(t.Context(), m, readings, Want{Visit: func(s Smoothed) { copy(means.Row(s.Row), s.Mean) }}))(t)
	testbed.Must(Smooth(t.Context(), m, readings, Want{
		Weights: true,
		Adjoint: func(a Adjoint) {
			a.AddF(f, means.Row(a.Row-1))
			a.AddQ(q)
			found, expected := a.Forcing(0)
			scale += (found - expected) / 2
		},
		Residuals: func(res *Residuals) {
			res.AddC(c)
			for i, sensor := range res.Seen {
				r.Data[sensor] += res.R(i)
			}
		},
	}))(t)

	// slope moves some entries together, each by its weight.
	slope := func(entries []float64, weights map[int]float64) float64 {
		const h = 1e-6
		at := func(step float64) float64 {
			defer copy(entries, slices.Clone(entries))
			for i, weight := range weights {
				entries[i] += step * weight
			}
			return testbed.Must(Filter(t.Context(), m, readings))(t).LogLikelihood
		}
		return (at(h) - at(-h)) / (2 * h)
	}
	same := func(name string, i int, got, want float64) {
		if !(math.Abs(got-want) < 1e-5*(1+math.Abs(want))) {
			t.Errorf("the gradient in %s[%d] is %g, want %g", name, i, got, want)
		}
	}
	step, all := m.Dynamics.(blockDynamics), map[int]float64{}
	for name, pair := range map[string][2][]float64{"F": {f.Data, step.F.Data}, "C": {c.Data, m.Sensors.C.Data}, "R": {r.Data, m.Sensors.Noise}} {
		for i, got := range pair[0] {
			same(name, i, got, slope(pair[1], map[int]float64{i: 1}))
		}
	}
	for i, got := range q.Data { // Q must stay symmetric
		mirror, weights := i%side*side+i/side, map[int]float64{i: 0.5}
		weights[mirror] += 0.5
		same("Q", i, got, slope(step.Q.Data, weights))
		all[i] = step.Q.Data[i]
	}
	same("the scale of Q", 0, scale, slope(step.Q.Data, all))
}

func TestResidualsAreWhatTheOtherReadingsSay(t *testing.T) {
	m, readings := randomProblem(4, []int{1, 2}, 9)
	whole := testbed.Must(Smooth(t.Context(), m, readings, Want{}))(t).LogLikelihood
	testbed.Must(Smooth(t.Context(), m, readings, Want{Residuals: func(r *Residuals) {
		for i, sensor := range r.Seen {
			others := readings.Clone()
			others.Set(r.Row, sensor, math.NaN())
			want := whole - testbed.Must(Filter(t.Context(), m, others))(t).LogLikelihood
			if got := (math.Log(r.Precision[i]/(2*math.Pi)) - r.Slope[i]*r.Slope[i]/r.Precision[i]) / 2; !(math.Abs(got-want) < 1e-9) {
				t.Errorf("row %d, sensor %d: its log density given the rest is %g, want %g", r.Row, sensor, got, want)
			}
		}
	}}))(t)
}

func TestWildSparesAChangeThatOtherSensorsConfirm(t *testing.T) {
	// Four precise sensors read one value, of which the belief has a standard deviation of 1.
	for _, c := range []struct {
		miss []float64
		want []int
	}{{[]float64{8, 8, 8, 8}, nil}, {[]float64{0, 0, 2, 0}, []int{2}}, {[]float64{1, 1e20, 1, -3}, []int{1, 3}}} {
		o := Observation{Seen: []int{0, 1, 2, 3}, Miss: c.miss, Noise: slices.Repeat([]float64{0.01}, 4), C: dense.From(4, 1, []float64{1, 1, 1, 1})}
		if got := Wild(dense.Identity(1), &o); !slices.Equal(got, c.want) {
			t.Errorf("of %v, %v are wild, want %v", c.miss, got, c.want)
		}
	}
}
