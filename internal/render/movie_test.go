package render

import (
	"bytes"
	"compress/lzw"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/stats"
)

func decodePNG(t *testing.T, write func(io.Writer) error) *image.RGBA {
	t.Helper()
	var encoded bytes.Buffer
	if err := write(&encoded); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&encoded)
	if err != nil {
		t.Fatal(err)
	}
	rgba := image.NewRGBA(img.Bounds())
	draw.Draw(rgba, rgba.Rect, img, image.Point{}, draw.Src)
	return rgba
}

func still(t *testing.T, m Movie, row int) *image.RGBA {
	t.Helper()
	return decodePNG(t, func(w io.Writer) error { return m.Still(w, row) })
}

func distance(a, b color.RGBA) float64 {
	return max(math.Abs(float64(a.R)-float64(b.R)), math.Abs(float64(a.G)-float64(b.G)), math.Abs(float64(a.B)-float64(b.B)))
}

// found bounds the pixels of a part of an image that are near a colour.
func found(img *image.RGBA, part image.Rectangle, colour color.RGBA) (box image.Rectangle) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			if distance(img.RGBAAt(x, y), colour) < 6 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestCompressorMatchesTheStandardOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := new(compressor)
	trials := 300
	if testing.Short() {
		trials = 30
	}
	for trial := range trials {
		var pixels []uint8
		colours, longest := 1+random.IntN(1<<random.IntN(9)), 1<<random.IntN(11)
		for size := 1 << random.IntN(17); len(pixels) < size; {
			pixels = append(pixels, slices.Repeat([]uint8{uint8(random.IntN(colours))}, 1+random.IntN(longest))...)
		}
		var want bytes.Buffer
		standard := lzw.NewWriter(&want, lzw.LSB, 8)
		if _, err := standard.Write(pixels); err != nil || standard.Close() != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(c.compress(pixels), want.Bytes()) {
			t.Fatalf("trial %d: %d pixels of %d colours were compressed differently", trial, len(pixels), colours)
		}
	}
}

func TestGIFPlaysEachRowsPicture(t *testing.T) {
	movie := forecastMovie(21)
	movie.Times[20] = movie.Times[19]
	var encoded bytes.Buffer
	if err := movie.GIF(t.Context(), &encoded); err != nil {
		t.Fatal(err)
	}
	decoded, err := gif.DecodeAll(&encoded)
	if err != nil || len(decoded.Image) != 21 {
		t.Fatalf("decoding: %v", err)
	}
	screen := image.NewRGBA(image.Rect(0, 0, decoded.Config.Width, decoded.Config.Height))
	for row, patch := range decoded.Image {
		draw.Draw(screen, patch.Rect, patch, patch.Rect.Min, draw.Over)
		if decoded.Delay[row] == 0 || row%4 == 0 && !bytes.Equal(screen.Pix, still(t, movie, row).Pix) {
			t.Fatalf("frame %d differs from its still, or has no delay", row)
		}
	}
}

func TestMP4HasEachRowsPicture(t *testing.T) {
	need.Program(t, "ffmpeg")
	for _, rows := range []int{1, 2, 60} {
		checkMP4(t, rows)
	}
}

func checkMP4(t *testing.T, rows int) {
	movie, path := forecastMovie(rows), filepath.Join(t.TempDir(), "movie.mp4")
	var animation, encoded bytes.Buffer
	err := errors.Join(movie.GIF(t.Context(), &animation), ffmpeg.FromGIF(t.Context(), &encoded, &animation), os.WriteFile(path, encoded.Bytes(), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	want := still(t, movie, rows-1)
	var last []uint8
	source, err := ffmpeg.Source{Path: path, Container: "mp4", MaxPixels: 1 << 20}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := source.Decode(t.Context(), want.Rect, want.Rect.Size(), func(frame []uint8) error {
		last = append(last[:0], frame...)
		return nil
	})
	if err != nil || len(decoded.Times) != rows {
		t.Fatalf("%d frames, %v", len(decoded.Times), err)
	}
	total := 0.0
	for i, v := range last {
		total += math.Abs(float64(v) - float64(want.Pix[i/3*4+i%3]))
	}
	if mean := total / float64(len(last)); mean > 2 {
		t.Errorf("the last frame is off by %.1f levels on average", mean)
	}
}

func TestCurveAndBandAreWhereTheValuesAre(t *testing.T) {
	x := spaced(0, 1, 50_001)
	mean, sd := make([]float64, len(x)), slices.Repeat([]float64{0.2 / stats.Band90}, len(x))
	mean[len(x)/2+7] = 1 // a spike much narrower than a pixel
	img := still(t, Movie{Times: []float64{0}, Observed: -1, Panels: []Panel{Curve{X: x, Mean: mean, SD: sd}}}, 0)
	panel := image.Rect(0, headerHeight+titleHeight, img.Rect.Dx(), img.Rect.Dy())
	line := found(img, panel, blue)
	spike := found(img, image.Rect(0, line.Min.Y, panel.Max.X, line.Min.Y+20), blue)
	band := found(img, image.Rect(line.Min.X+20, panel.Min.Y, line.Min.X+21, panel.Max.Y), mix(white, blue, 3.0/blues))
	if off := spike.Min.X - (line.Min.X+line.Max.X)/2; off < -2 || off > 2 {
		t.Errorf("the spike is %d pixels from the middle", off)
	}
	if ratio := float64(band.Dy()) / float64(line.Dy()); math.Abs(ratio-0.4) > 0.02 {
		t.Errorf("the band is %.2f of the spike's height, not 0.4", ratio)
	}
}

func TestTraceStopsAtTheCurrentTime(t *testing.T) {
	times := spaced(10, 11, 11)
	movie := Movie{Times: times, Observed: 3, Panels: []Panel{Trace{Mean: times, Samples: [][]float64{times[3:]}}}}
	width := func(row int) float64 {
		img := still(t, movie, row)
		return float64(found(img, image.Rect(0, headerHeight, img.Rect.Dx(), img.Rect.Dy()), blue).Dx())
	}
	if ratio := width(5) / width(10); math.Abs(ratio-0.5) > 0.02 {
		t.Errorf("halfway, the line has %.2f of its length", ratio)
	}
}

func TestSurfaceHasLargestYAtTheTop(t *testing.T) {
	surface := plate("", []float64{0}, 3, func(_, x, y float64) float64 { return (x + 3*y) / 4 })
	img := still(t, Movie{Times: []float64{0}, Observed: -1, Panels: []Panel{surface}}, 0)
	const side = panelHeight - surfaceBottom
	for row := range side {
		for column := range side {
			x, y := (float64(column)+0.5)/side, 1-(float64(row)+0.5)/side
			if got := img.RGBAAt(margin+surfaceLeft+column, headerHeight+titleHeight+row); distance(got, heat((x+3*y)/4)) > 9 {
				t.Fatalf("the colour at (%.2f, %.2f) is %v, not %v", x, y, got, heat((x+3*y)/4))
			}
		}
	}
}

func TestSmallObjectKeepsItsColour(t *testing.T) {
	red := color.RGBA{200, 20, 40, 255}
	frames := Frames{Width: 32, Height: 32, Channels: 3, At: func(int) (pixels []uint8) {
		for i := range 32 * 32 {
			pixels = append(pixels, uint8(120+i%32), uint8(130+i/32), 100)
		}
		copy(pixels[3*(32*8+8):], []uint8{red.R, red.G, red.B})
		return pixels
	}}
	img := decodePNG(t, func(w io.Writer) error { return Strip(w, []float64{0}, frames) })
	if box := found(img, img.Rect, red); box.Size() != image.Pt(4, 4) {
		t.Errorf("the red pixel covers %v", box)
	}
}

func TestMovieRefusals(t *testing.T) {
	short := forecastMovie(5)
	short.Times = append(short.Times, 1)
	if short.GIF(t.Context(), io.Discard) == nil || (Movie{}).Still(io.Discard, 0) == nil {
		t.Error("a movie whose parts do not match was drawn")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := forecastMovie(5).GIF(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}
