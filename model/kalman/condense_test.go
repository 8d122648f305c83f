package kalman

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

func TestCondensedReadingsGiveTheSamePosterior(t *testing.T) {
	const rank, sensors, rows = 40, 90, 3
	random := rand.New(rand.NewPCG(3, 4))
	m := Model{Times: make([]float64, rows), Prior: State{Mean: make([]float64, rank), Cov: dense.Identity(rank)}}
	m.Sensors.C = dense.New(sensors, rank)
	readings := dense.New(rows, sensors)
	for sensor := range sensors {
		m.Sensors.Noise = append(m.Sensors.Noise, 0.1+random.Float64())
		c := m.Sensors.C.Row(sensor)
		for j := range rank - 2 {
			c[j] = random.NormFloat64() * math.Pow(10, float64(j%5-3))
		}
		c[rank-2] = c[0] // so that nothing tells two entries apart, and nothing sees the last
		for row := range rows {
			if readings.Set(row, sensor, random.NormFloat64()); row == 1 && sensor > 10 {
				readings.Set(row, sensor, math.NaN())
			}
		}
	}
	want, err := m.Filter(t.Context(), m.Observer(readings))
	if err != nil {
		t.Fatal(err)
	}
	got, err := m.Filter(t.Context(), Condensed{Observer: m.Observer(readings)})
	if err != nil {
		t.Fatal(err)
	}
	got.Last.Cov.AddScaled(-1, want.Last.Cov)
	means := dense.From(1, rank, got.Last.Mean)
	if means.AddScaled(-1, dense.From(1, rank, want.Last.Mean)); !(got.Last.Cov.Norm() < 1e-7 && means.Norm() < 1e-7) {
		t.Errorf("the covariances differ by %g, and the means by %g", got.Last.Cov.Norm(), means.Norm())
	}
}

// The rows that have two or three readings are condensed, and the rest are not. The prior, like the forcing, is singular.
func TestCondensedSmootherEqualsJointGaussian(t *testing.T) {
	for seed, sizes := range [][]int{{3}, {1, 2}, {1, 2, 2}} {
		m, readings := randomProblem(uint64(seed), sizes, 9)
		n := len(m.Prior.Mean)
		m.Prior.Cov = randomCov(rand.New(rand.NewPCG(1, 1)), n, n-2)
		readings.Slice(7, 9, 0, readings.Cols).Fill(math.NaN())
		mean, cov, _, _ := jointGaussian(m, readings)
		shared, err := m.ShareGainsOf(t.Context(), Condensed{m.Observer(readings)})
		if err != nil || !slices.ContainsFunc(shared.shared, func(g gain) bool { return g.condensed }) {
			t.Fatalf("no row is condensed: %v", err)
		}
		for _, m := range []Model{m, shared} {
			visited := make([]bool, readings.Rows)
			_, err := m.Smooth(t.Context(), Condensed{m.Observer(readings)}, Want{Cov: true, Skip: func(row int) bool { return row == 3 }, Visit: func(s Smoothed) {
				visited[s.Row] = true
				for i := range n {
					near(t, "mean", s.Mean[i], mean.AtVec(s.Row*n+i))
					for j := range n {
						near(t, "covariance", s.Cov.At(i, j), cov.At(s.Row*n+i, s.Row*n+j))
					}
				}
			}})
			if err != nil || visited[3] || slices.Contains(slices.Delete(visited, 3, 4), false) {
				t.Fatalf("visited %v: %v", visited, err)
			}
		}
	}
}
