package dataset

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDTTellsRoundingFromDroppedFrames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var chance []int
	for range 25 {
		chance = append(chance, 1+random.IntN(198))
	}
	for _, c := range []struct {
		rate, clock, tick float64
		dropped           []int
	}{
		{700, 1000, 1e-3, nil}, {960, 1000, 1e-3, nil}, {600, 1000, 1e-3, []int{50, 51}}, {480, 1000, 1e-3, []int{9}}, {2500, 1000, 1e-3, nil},
		{1000, 1000, 1e-3, []int{100}}, {1000, 1000, 1e-3, chance}, {30, 1000, 1e-3, chance},
		{60, 100, 0.01, nil}, {75, 100, 0.01, []int{30, 31, 32}}, {45, 100, 0.01, []int{7, 70}}, {30, 100, 0.01, []int{20, 21, 22, 23, 24, 25, 26, 27, 28}},
		{240, 600, 0, []int{33}}, {250, 600, 0, nil},
	} {
		var times, want []float64
		for frame := range 200 {
			if !slices.Contains(c.dropped, frame) {
				times, want = append(times, math.Round(float64(frame)/c.rate*c.clock)/c.clock), append(want, 2*float64(frame))
			}
		}
		if got := retimed(times, 2, c.tick); !slices.Equal(got, want) {
			t.Errorf("%+v: the last frame is at %g, not %g", c, got[len(got)-1], want[len(want)-1])
		}
	}
}
