package render

import (
	"bytes"
	"io"
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
	"github.com/fieldtwin/fieldtwin/internal/need"
)

func BenchmarkForecastGIF(b *testing.B) {
	movie := forecastMovie(100)
	for b.Loop() {
		if err := movie.GIF(b.Context(), io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkForecastMP4(b *testing.B) {
	need.Program(b, "ffmpeg")
	var gif bytes.Buffer
	if err := forecastMovie(100).GIF(b.Context(), &gif); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := ffmpeg.FromGIF(b.Context(), io.Discard, bytes.NewReader(gif.Bytes())); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSurfaceGIF(b *testing.B) {
	times := spaced(0, 1, 100)
	surface := plate("Field", times, 100, func(t, x, y float64) float64 { return math.Sin(6*x+9*t) * y })
	for b.Loop() {
		if err := (Movie{Times: times, Observed: -1, Panels: []Panel{surface, surface}}).GIF(b.Context(), io.Discard); err != nil {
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
