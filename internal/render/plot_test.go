package render

import (
	"image"
	"io"
	"math"
	"slices"
	"testing"
)

func TestTickLabels(t *testing.T) {
	for s, want := range map[span][]string{
		{-0.1, 1.1}:      {"0.0", "0.5", "1.0"},
		{0, 3e-8}:        {"0", "1e-8", "2e-8", "3e-8"},
		{1e8, 2.2e8}:     {"1.0e8", "1.5e8", "2.0e8"},
		{1e9, 1e9 + 120}: {"1000000000", "1000000050", "1000000100"},
	} {
		var got []string
		for _, tick := range s.ticks(4) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v has ticks %q, not %q", s, got, want)
		}
	}
}

func TestThinningKeepsASpike(t *testing.T) {
	x := spaced(0, 1, 200_000)
	y := make([]float64, len(x))
	y[150_001], y[10] = 1, math.NaN()
	img := decodePNG(t, func(w io.Writer) error { return Charts(w, Chart{Series: []Series{{X: x, Y: y}}}) })
	line := found(img, img.Rect, blue)
	tip := found(img, image.Rect(0, 0, img.Rect.Dx(), line.Min.Y+30), blue)
	if at := float64(tip.Min.X-line.Min.X) / float64(line.Dx()); line.Dy() < 100 || math.Abs(at-0.75) > 0.01 {
		t.Errorf("the spike is %d pixels high, at %.2f", line.Dy(), at)
	}
}

func TestSpaceTimeFollowsUnevenTimes(t *testing.T) {
	// The field is high only at the largest x, from a quarter of the time on.
	m := Map{Times: []float64{0, 0.999, 1, 4}, X: []float64{0, 0.499, 0.5, 1}, Values: []float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1}}
	img := decodePNG(t, func(w io.Writer) error { return SpaceTime(w, m) })
	withoutBar := image.Rect(0, 0, img.Rect.Dx()-90, img.Rect.Dy())
	all, high := found(img, withoutBar, heat(0)), found(img, withoutBar, heat(1))
	start, depth := float64(high.Min.X-all.Min.X)/float64(all.Dx()), float64(high.Max.Y-all.Min.Y)/float64(all.Dy())
	if math.Abs(start-0.25) > 0.02 || math.Abs(depth-0.5) > 0.02 {
		t.Errorf("the high part starts at %.2f of the time and reaches %.2f down", start, depth)
	}
}

func TestOddValuesAreDrawn(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, values := range [][]float64{{7}, {0, 0, 0}, {nan, nan}, {1, inf, -inf, 2}, {1e-310, 2e-310}, {-1e299, 1e299}, {1e8, 1e8 + 1e-7}, {1e-200, 1e200}} {
		for _, x := range [][]float64{spaced(0, 1, len(values)), spaced(5, 5, len(values))} {
			square := slices.Repeat(values, len(values))
			series := []Series{{Label: "a\nb", X: x, Y: values, SD: values}, {X: values, Y: values, Points: true}}
			surface := plate("", x, 1, func(_, x, _ float64) float64 { return values[int(x)%len(values)] })
			movie := Movie{Times: x, Observed: 1, Panels: []Panel{Curve{X: x, Mean: square, SD: square}, Trace{Title: "温度\x00", Mean: values, SD: values}, surface}}
			for _, write := range []func(io.Writer) error{
				func(w io.Writer) error { return Charts(w, Chart{LogY: true, Series: series, Marks: values}) },
				func(w io.Writer) error { return SpaceTime(w, Map{Times: x, X: x, Values: square}) },
				func(w io.Writer) error { return movie.Still(w, len(x)-1) },
			} {
				if err := write(io.Discard); err != nil {
					t.Errorf("%v: %v", values, err)
				}
			}
		}
	}
}
