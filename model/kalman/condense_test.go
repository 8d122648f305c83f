package kalman_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

func TestCondensedReadingsGiveTheSamePosterior(t *testing.T) {
	const rank, sensors, rows = 40, 90, 3
	random := rand.New(rand.NewPCG(3, 4))
	m := kalman.Model{Times: make([]float64, rows), Prior: kalman.State{Mean: make([]float64, rank), Cov: dense.Identity(rank)}}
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
	got, err := m.Filter(t.Context(), kalman.Condensed{Observer: m.Observer(readings)})
	if err != nil {
		t.Fatal(err)
	}
	got.Last.Cov.AddScaled(-1, want.Last.Cov)
	means := dense.From(1, rank, got.Last.Mean)
	if means.AddScaled(-1, dense.From(1, rank, want.Last.Mean)); !(got.Last.Cov.Norm() < 1e-7 && means.Norm() < 1e-7) {
		t.Errorf("the covariances differ by %g, and the means by %g", got.Last.Cov.Norm(), means.Norm())
	}
}
