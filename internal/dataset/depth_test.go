package dataset

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var infinity = math.Inf(1)

// readFrame returns a frame of the first clip in the file's units.
func readFrame(v *Video, index int) []float64 {
	values, wide := make([]float32, v.FrameSize()), make([]float64, v.FrameSize())
	v.Read(0, index, values)
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

func wantLimits(t *testing.T, v *Video, low, high float64) {
	t.Helper()
	if gotLow, gotHigh := v.Limits(); gotLow != float32(low) || gotHigh != float32(high) {
		t.Errorf("it clips at %g and %g, not %g and %g", gotLow, gotHigh, low, high)
	}
}

func encodedPNG(img image.Image) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.Bytes()
}

func TestFramesKeepTheirUnits(t *testing.T) {
	deepPNG := members{"1.png": encodedPNG(&image.Gray16{Pix: []uint8{1, 0, 1, 1, 3, 2}, Stride: 6, Rect: image.Rect(0, 0, 3, 1)})}.zipped()
	for name, c := range map[string]struct {
		file      []byte
		want      []float64
		low, high float64
		deep      bool
	}{
		"bytes":          {npy("|u1", "1, 1, 3", []uint8{3, 200, 9}), []float64{3, 200, 9}, 0, 255, false},
		"bytes as 0..1":  {floats("1, 1, 3", 0.2, 1, 7.0/255), []float64{0.2, 1, 7.0 / 255}, 0, 1, false},
		"12 bits":        {npy("<u2", "1, 1, 3", []uint16{2050, 2051, 2060}), []float64{2050, 2051, 2060}, 0, 4095, true},
		"16-bit PNG":     {deepPNG, []float64{256, 257, 770}, 0, 1023, true},
		"signed":         {npy("<i2", "1, 1, 3", []int16{-3, 0, 9}), []float64{-3, 0, 9}, -infinity, infinity, true},
		"degrees":        {floats("1, 1, 3", 21.503, nan, -4), []float64{21.503, nan, -4}, -infinity, infinity, true},
		"infinite pixel": {floats("1, 1, 3", 1e-9, infinity, 3e-9), []float64{1e-9, nan, 3e-9}, -infinity, infinity, true},
	} {
		t.Run(name, func(t *testing.T) {
			v := mustRead(t, c.file, `{"dt": 1}`).Video
			got := readFrame(v, 0)
			offset, scale := v.Levels()
			for i, value := range got {
				if math.IsInf(value, 0) {
					t.Errorf("pixel %d is infinite", i)
				} else if math.Abs(offset+scale*float64(v.Frame(0, 0)[i])-value) > scale/2 {
					t.Errorf("byte %d does not stand for %g", v.Frame(0, 0)[i], value)
				}
			}
			wantNumbers(t, "frame", got, c.want)
			wantLimits(t, v, c.low, c.high)
			if stretched := slices.Max(v.Frame(0, 0)) == 255 && slices.Min(v.Frame(0, 0)) == 0; (v.Clips[0].Values != nil) != c.deep || c.deep && !stretched {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func noisy(seed uint64, count int, value func(i int, noise float64) float64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, count)
	for i := range values {
		values[i] = value(i, random.NormFloat64())
	}
	return values
}

func TestClippingIsFoundAndSurvivesAveraging(t *testing.T) {
	ramp := noisy(1, 4*30*30, func(i int, noise float64) float64 { return min(20+float64(i%30)+0.1*noise, 41.3) })
	v := mustRead(t, floats("4, 30, 30", ramp...), `{"dt": 1, "size": 7}`).Video
	wantLimits(t, v, -infinity, 41.3)
	if row := readFrame(v, 2)[7:14]; float32(row[6]) != 41.3 || row[5] >= row[6] {
		t.Errorf("got %v", row)
	}
	// Values that are rounded repeat at their extremes too, but no more than beside them.
	for seed := range uint64(20) {
		rounded := noisy(seed, 3600, func(_ int, noise float64) float64 { return 20.05 + math.Round(noise)/10 })
		wantLimits(t, mustRead(t, floats("4, 30, 30", rounded...), `{"dt": 1}`).Video, -infinity, infinity)
	}
}

func TestBytesSpanThePictureAndNotItsHotPixel(t *testing.T) {
	values := noisy(1, 3600, func(_ int, noise float64) float64 { return 300 + noise })
	values[77] = 60_000
	v := mustRead(t, floats("4, 30, 30", values...), `{"dt": 1}`).Video
	if offset, scale := v.Levels(); offset < 295 || offset+255*scale > 305 || v.Frame(0, 0)[77] != 255 {
		t.Errorf("the bytes start at %g, in steps of %g", offset, scale)
	}
	if other := v.WithLevels(200, 1); math.Abs(float64(other.Frame(0, 1)[0])-(values[900]-200)) > 0.5 || v.Frame(0, 0)[77] != 255 {
		t.Errorf("%g became the byte %d", values[900], other.Frame(0, 1)[0])
	}
	if picture := mustRead(t, floats("1, 1, 2", 0.1001, 0.701), `{"dt": 1}`).Video; !slices.Equal(picture.Frame(0, 0), []uint8{26, 179}) {
		t.Errorf("floats from 0 to 1 became %v", picture.Frame(0, 0))
	}
}

func TestAveragingKeepsFractionsOfALevel(t *testing.T) {
	wantNumbers(t, "mean", readFrame(mustRead(t, npy("|u1", "1, 2, 2", []uint8{7, 7, 7, 8}), `{"dt": 1, "size": 1}`).Video, 0), []float64{7.25})
}

func TestDeepOpeningsSkipWholeFrames(t *testing.T) {
	var stored bytes.Buffer
	if err := mustRead(t, floats("2, 2, 1, 2", 1.5, 2, 3, 4, 5, 6, 7, 8), `{"dt": 1}`).Save(&stored); err != nil {
		t.Fatal(err)
	}
	if v, err := LoadOpenings(&stored, 2); err != nil || !slices.Equal(v.Clips[1].Values, []float32{5, 6}) || !slices.Equal(v.Clips[1].Pixels, []uint8{137, 177}) {
		t.Errorf("got %+v, %v", v, err)
	}
}
