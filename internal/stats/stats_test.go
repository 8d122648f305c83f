package stats

import (
	"math"
	"testing"
)

func TestBandHoldsNineInTen(t *testing.T) {
	if held := math.Erf(Band90 / math.Sqrt2); math.Abs(held-0.9) > 1e-15 {
		t.Errorf("it holds %v", held)
	}
}

func TestUsualGapIgnoresRepeatsAndTheSeamsBetweenLists(t *testing.T) {
	if got := UsualGap(Gaps([]float64{0, 0, 0, 0, 2, 9}, []float64{100, 103, 108})); got != 3 {
		t.Errorf("got %v from gaps of 2, 3, 5 and 7", got)
	}
	if got := UsualGap(Gaps([]float64{4})); got != 1 {
		t.Errorf("got %v from one time", got)
	}
}

func TestDirectionsAddUpToTheCorrelation(t *testing.T) {
	parts := Directions([][]float64{{4e200, 0, -3e100}, {0, 1, 0}, {-3e100, 0, 9}}, []int{0, 2})
	for a, row := range [][]float64{{1, -0.5}, {-0.5, 1}} {
		for b, want := range row {
			for part := range parts.Rows {
				want -= parts.At(part, a) * parts.At(part, b)
			}
			if !(math.Abs(want) < 1e-12) {
				t.Errorf("entry %d, %d is off by %g", a, b, want)
			}
		}
	}
}
