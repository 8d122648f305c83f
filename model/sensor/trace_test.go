package sensor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoiseSeldomHasAPeriod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name        string
		rows        int
		keep, swing float64
		least, most int
	}{
		{"a swing", 60, 0, 10, 950, 1000},
		{"white noise", 15, 0, 0, 0, 50},
		{"drift", 200, 0.8, 0, 0, 50},
	} {
		regular := 0
		for range 1000 {
			line, times, noise := trace{}, make([]float64, c.rows), 0.0
			for row := range times {
				times[row], noise = float64(row), c.keep*noise+random.NormFloat64()
				line.rows, line.values = append(line.rows, row), append(line.values, noise+c.swing*math.Sin(2*math.Pi*times[row]/12))
			}
			line.stroke = strokeOf(slices.Min(line.values), slices.Max(line.values))
			if _, found := line.period(times); found {
				regular++
			}
		}
		if regular < c.least || regular > c.most {
			t.Errorf("%s has a period in %d of 1000 records", c.name, regular)
		}
	}
}
