package dataset

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"slices"
	"testing"
)

// animation is four pixels wide, and uses each disposal mode and transparency.
func animation(delays ...int) []byte {
	colours := color.Palette{color.Gray{10}, color.Gray{100}, color.Gray{200}, color.Transparent}
	patch := func(left int, pixels ...uint8) *image.Paletted {
		return &image.Paletted{Pix: pixels, Stride: len(pixels), Rect: image.Rect(left, 0, left+len(pixels), 1), Palette: colours}
	}
	first := patch(0, 1, 1, 1, 1)
	first.Palette = colours[:3]
	var file bytes.Buffer
	_ = gif.EncodeAll(&file, &gif.GIF{
		Image: []*image.Paletted{first, patch(0, 2, 3), patch(2, 2), patch(3, 2)}, Delay: delays,
		Disposal: []byte{gif.DisposalNone, gif.DisposalPrevious, gif.DisposalBackground, gif.DisposalNone},
		Config:   image.Config{ColorModel: colours[:3], Width: 4, Height: 1},
	})
	return file.Bytes()
}

func TestGIFIsCompositedAtItsOwnTimes(t *testing.T) {
	clip := mustRead(t, animation(4, 4, 12, 100), "").Video.Clips[0]
	wantNumbers(t, "times", clip.Times, []float64{0, 0.04, 0.08, 0.2})
	want := []uint8{100, 100, 100, 100, 200, 100, 100, 100, 100, 100, 200, 100, 100, 100, 10, 200}
	if !slices.Equal(clip.Pixels, want) {
		t.Errorf("got %v", clip.Pixels)
	}
	if late := mustRead(t, animation(4, 4, 12, 100), `{"window": [0.1, 1]}`).Video.Clips[0]; !slices.Equal(late.Pixels, want[12:]) {
		t.Errorf("in a window: got %v", late.Pixels)
	}
}

func TestGIFRefusals(t *testing.T) {
	file := animation(0, 0, 0, 0)
	_, err := readBytes(file, "")
	wantRefusal(t, err, "meta.dt", "no delay")
	wantNumbers(t, "times", mustRead(t, file, `{"dt": 2}`).Video.Clips[0].Times, []float64{0, 2, 4, 6})
	_, err = readBytes(file[:len(file)-5], `{"dt": 2}`)
	wantRefusal(t, err, "cut short")
}

func flatPNG(width int, colour color.Color) []byte {
	img := image.NewNRGBA(image.Rect(0, 0, width, 1))
	for x := range width {
		img.Set(x, 0, colour)
	}
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.Bytes()
}

func imageFolders() members {
	return members{
		"run10/a.png": flatPNG(1, color.Transparent), "notes.txt": nil, "__MACOSX/run9/._f8.png": {1}, "run9/.DS_Store": {1},
		"run9/f8.png": flatPNG(1, color.Gray{8}), "run9/f9.png": flatPNG(1, color.Gray{9}), "run9/f10.PNG": flatPNG(1, color.Gray{10}), "run9/f12.png": flatPNG(1, color.Gray{12}),
	}
}

func TestZipOfImages(t *testing.T) {
	d := mustRead(t, imageFolders().zipped(), `{"dt": 0.5}`)
	clips := d.Video.Clips
	wantNumbers(t, "times", clips[0].Times, []float64{0, 0.5, 1, 2})
	if len(clips) != 2 || !slices.Equal(slices.Concat(clips[0].Pixels, clips[1].Pixels), []uint8{8, 9, 10, 12, 255}) || len(d.Summary.Notes) != 3 {
		t.Errorf("got %v, with notes %q", clips, d.Summary.Notes)
	}
	_, err := readBytes(imageFolders().zipped(), "")
	wantRefusal(t, err, "meta.dt")
	_, err = readBytes(imageFolders().with(members{"run9/f9.png": flatPNG(2, color.Black)}), `{"dt": 1}`)
	wantRefusal(t, err, "f9.png", "2×1")
	_, err = readBytes(imageFolders().with(members{"run9/f9.png": flatPNG(1, color.Black)[:40]}), `{"dt": 1}`)
	wantRefusal(t, err, "f9.png", "cannot be read")
}
