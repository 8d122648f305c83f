package render

import (
	"io"
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
)

func BenchmarkForecastGIF(b *testing.B) {
	movie := forecastMovie(100)
	for b.Loop() {
		if err := movie.Encode(b.Context(), io.Discard, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkForecastGIFAndMP4(b *testing.B) {
	need.Program(b, "ffmpeg")
	movie := forecastMovie(100)
	for b.Loop() {
		if err := movie.Encode(b.Context(), io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSurfaceGIF(b *testing.B) {
	times := spaced(0, 1, 100)
	surface := plate("Field", times, 100, func(t, x, y float64) float64 { return math.Sin(6*x+9*t) * y })
	for b.Loop() {
		if err := (Movie{times, -1, []Panel{surface, surface}}).Encode(b.Context(), io.Discard, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkChartOfAMillionRows(b *testing.B) {
	x := spaced(0, 100, 1_000_000)
	y := tabulate(x, []float64{0}, func(t, _ float64) float64 { return math.Sin(t) + math.Sin(1e4*t)/5 })
	for b.Loop() {
		if err := Charts(io.Discard, Chart{Series: []Series{{X: x, Y: y, SD: x}, {X: x, Y: y, Points: true}}}); err != nil {
			b.Fatal(err)
		}
	}
}
