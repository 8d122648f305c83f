package dataset

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

// shown returns each pixel's red, or -1 where it is transparent.
func shown(t *testing.T, encoded []byte, err error) (levels []int) {
	t.Helper()
	var img image.Image
	if err == nil {
		img, err = png.Decode(bytes.NewReader(encoded))
	}
	if err != nil {
		t.Fatal(err)
	}
	for x := range img.Bounds().Dx() {
		red, _, _, alpha := img.At(x, 0).RGBA()
		levels = append(levels, int(red>>8)-1+int(alpha>>15))
	}
	return levels
}

func TestPlayerShowsAnyFrameAndWhatMoves(t *testing.T) {
	const frames = 12_000 // more than a buffer holds, so that a clip is skipped by seeking
	for name, c := range map[string]struct {
		file         []byte
		last, motion []int
	}{
		"bytes":  {npy("|u1", "3, 2, 1, 5", slices.Concat(slices.Repeat([]uint8{100}, 25), []uint8{100, 105, 101, 100, 100})), []int{0, 255, 51, 0, 0}, []int{0, 255, 51, 0, 0}},
		"floats": {floats("3, 12000, 1, 2", append(slices.Repeat([]float64{20.5, nan}, 2*frames), slices.Repeat([]float64{20.5, nan, 21.5, nan}, frames/2)...)...), []int{255, -1}, []int{255, -1}},
	} {
		t.Run(name, func(t *testing.T) {
			var stored bytes.Buffer
			if err := mustRead(t, c.file, `{"dt": 1}`).Save(&stored); err != nil {
				t.Fatal(err)
			}
			p, err := OpenPlayer(bytes.NewReader(stored.Bytes()), int64(stored.Len()), 2)
			if err != nil {
				t.Fatal(err)
			}
			if picture, err := p.Picture(len(p.Times) - 1); !slices.Equal(shown(t, picture, err), c.last) {
				t.Errorf("the last frame is %v", shown(t, picture, err))
			}
			if picture, err := p.Motion(t.Context()); !slices.Equal(shown(t, picture, err), c.motion) {
				t.Errorf("the motion is %v", shown(t, picture, err))
			}
			_, err = p.Picture(len(p.Times))
			wantRefusal(t, err, "frame")
			_, err = OpenPlayer(bytes.NewReader(stored.Bytes()), int64(stored.Len()), 3)
			wantRefusal(t, err, "clip", "0 to 2")
		})
	}
}
