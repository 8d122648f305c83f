package kalman

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestTheGradientInTheForcingEqualsFiniteDifferences(t *testing.T) {
	const h = 1e-6
	m, readings := randomProblem(3, []int{4}, 12)
	var got float64
	testbed.Must(Smooth(t.Context(), m, readings, Want{Weights: true, Adjoint: func(a Adjoint) {
		found, expected := a.Forcing(0)
		got += (found - expected) / 2
	}}))(t)
	scaledBy := func(factor float64) float64 {
		q := m.Dynamics.(blockDynamics).Q.Data
		defer copy(q, slices.Clone(q))
		for i := range q {
			q[i] *= factor
		}
		return testbed.Must(Filter(t.Context(), m, readings))(t).LogLikelihood
	}
	if want := (scaledBy(1+h) - scaledBy(1-h)) / (2 * h); !(math.Abs(got-want) < 1e-5*(1+math.Abs(want))) {
		t.Errorf("it is %g, want %g", got, want)
	}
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
