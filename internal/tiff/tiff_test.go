package tiff

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// level is the pattern of testdata/make.py.
func level(t, c, y, x int) float64 { return float64(100*t + 30*c + 2*y + x*x%7 + x/4) }

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name+".tif"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func open(content []byte) (*File, error) {
	return Open(context.Background(), io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// readAll decodes every page of modest size.
func readAll(content []byte, visit func(p *Page, frame, channel int, samples []float32)) (*File, error) {
	f, err := open(content)
	for i := 0; err == nil && i < min(f.Frames*f.Channels, 100); i++ {
		var p *Page
		if p, err = f.Page(i/f.Channels, i%f.Channels); err != nil || p.Need() > 1<<26 {
			continue
		}
		var samples []float32 // which holds every type
		if samples, err = Decode[float32](p); err == nil {
			visit(p, i/f.Channels, i%f.Channels, samples)
		}
	}
	return f, err
}

func TestStacksOfAnotherWriter(t *testing.T) {
	for name, c := range map[string]struct {
		kind                   Type
		scale, interval, error float64
		channels               int
	}{
		"8-packbits": {Uint8, 1, 0, 0, 1}, "8-jpeg": {Uint8, 1, 0, 1, 1}, "8-inverted": {Uint8, 1, 0, 0, 1}, "8-palette": {Uint8, 1, 0, 0, 1},
		"8-rgb-lzw": {Uint8, 1, 0, 0, 1}, "8-thumbnail": {Uint8, 1, 0, 0, 1}, "12-packed": {Uint16, 16, 0, 0, 1},
		"16-big-endian-lzw": {Uint16, 257, 0, 0, 1}, "16-bigtiff-tiles": {Uint16, 257, 0, 0, 1}, "16-rgb-planes": {Uint16, 257, 0, 0, 1},
		"signed": {Float32, -100, 0, 0, 1}, "float-predicted": {Float32, 0.125, 0, 0, 1}, "float64-rgb": {Float32, 0.125, 0, 0, 1},
		"imagej-contiguous": {Uint16, 257, 0.04, 0, 1}, "imagej-channels": {Uint8, 1, 0.04, 0, 3},
		"imagej-rainbow": {Uint8, 1, 0, 0, 1}, "imagej-palette": {Uint8, 1, 0, 0, 1},
		"ome-channels": {Uint8, 1, 0.04, 0, 3}, "shaped-channels": {Uint8, 1, 0, 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			pages := 0
			f, err := readAll(fixture(t, name), func(p *Page, frame, channel int, samples []float32) {
				if pages++; p.Type != c.kind || len(samples) != 18*20*p.Stride {
					t.Fatalf("got %d samples of %+v", len(samples), p)
				}
				for i, got := range samples {
					colour := channel
					if strings.Contains(name, "rgb") {
						colour = i % 3
					}
					if want := c.scale * level(frame, colour, i/p.Stride/20, i/p.Stride%20); math.Abs(float64(got)-want) > c.error {
						t.Fatalf("frame %d, channel %d: sample %d is %g, not %g", frame, channel, i, got, want)
					}
				}
			})
			if err != nil || pages != 2*c.channels || f.Frames != 2 || f.Interval != c.interval {
				t.Errorf("got %d pages of %+v, %v", pages, f, err)
			}
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	contiguous, tiles := fixture(t, "imagej-contiguous"), fixture(t, "16-bigtiff-tiles")
	for cause, content := range map[string][]byte{
		"3 depths":               fixture(t, "imagej-depths"),
		"it is cut short":        contiguous[:len(contiguous)-1],
		"cut short, after 1":     tiles[:len(tiles)/2+20],
		"loop":                   []byte("II*\x00\x08\x00\x00\x00\x00\x00\x08\x00\x00\x00\x00\x00"),
		"compression (number 2)": bytes.Replace(fixture(t, "12-packed"), []byte("\x03\x01\x03\x00\x01\x00\x00\x00\x01"), []byte("\x03\x01\x03\x00\x01\x00\x00\x00\x02"), 1),
	} {
		if _, err := readAll(content, func(*Page, int, int, []float32) {}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, not %q", err, cause)
		}
	}
}

func FuzzFile(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.tif")
	for _, name := range names {
		f.Add(fixture(f, strings.TrimSuffix(filepath.Base(name), ".tif")))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, _ = readAll(content, func(p *Page, _, _ int, samples []float32) {
			if len(samples) != p.Width*p.Height*p.Stride {
				t.Errorf("got %d samples of %+v", len(samples), p)
			}
		})
	})
}
