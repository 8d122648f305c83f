package dataset

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCornersOnPixelEdgesGiveTheExactPixels(t *testing.T) {
	file := npy("|u1", "1, 3, 4", counting(12))
	for corners, want := range map[string][]uint8{
		"[[1,1],[4,1],[4,3],[1,3]]": {5, 6, 7, 9, 10, 11},
		"[[4,1],[1,1],[1,3],[4,3]]": {7, 6, 5, 11, 10, 9},
		"[[1,3],[1,1],[4,1],[4,3]]": {9, 5, 10, 6, 11, 7},
	} {
		if v := mustRead(t, file, `{"dt": 1, "corners": `+corners+`}`).Video; !slices.Equal(v.Frame(0, 0), want) || v.Clips[0].Values != nil {
			t.Errorf("%s gave %+v", corners, v)
		}
	}
	beyond := mustRead(t, file, `{"dt": 1, "corners": [[2,0],[5,0],[5,1],[2,1]]}`)
	wantNumbers(t, "beyond the picture", append(readFrame(beyond.Video, 0), beyond.Summary.Video.Missing), []float64{2, 3, nan, 1.0 / 3})
}

func TestPerspectiveIsRectified(t *testing.T) {
	// The camera sees the plane's (u, v) at these pixels. The picture is made by solving for u and v.
	view := func(u, v float64) (x, y float64) {
		w := 1 + 0.1*u - 0.35*v
		return (70*u - 15*v + 30) / w, (10*u + 40*v + 8) / w
	}
	field := func(u, v float64) float64 { return 5 + 3*u - 2*v + u*v }
	var pixels []float64
	for i := range 90 * 128 {
		x, y := float64(i%128)+0.5, float64(i/128)+0.5
		a, b, c, d := 70-0.1*x, -15+0.35*x, 10-0.1*y, 40+0.35*y
		pixels = append(pixels, field(((x-30)*d-b*(y-8))/(a*d-b*c), (a*(y-8)-c*(x-30))/(a*d-b*c)))
	}
	var corners []string
	for _, corner := range [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
		x, y := view(corner[0], corner[1])
		corners = append(corners, fmt.Sprintf("[%v, %v]", x, y))
	}
	for size, want := range map[string]image.Point{"": {76, 66}, `, "size": [19, 16]`: {19, 16}} {
		v := mustRead(t, floats("1, 90, 128", pixels...), `{"dt": 1, "corners": [`+strings.Join(corners, ",")+"]"+size+"}").Video
		worst := 0.0
		for i, got := range readFrame(v, 0) {
			worst = max(worst, math.Abs(got-field((float64(i%v.Width)+0.5)/float64(v.Width), (float64(i/v.Width)+0.5)/float64(v.Height))))
		}
		// A shift of half a pixel would be 0.02.
		if !(worst < 0.008) || image.Pt(v.Width, v.Height) != want {
			t.Errorf("%d×%d pixels are off by up to %g", v.Width, v.Height, worst)
		}
	}
}

func TestShrinkingATurnedPictureKeepsEveryPixelsLight(t *testing.T) {
	for _, lit := range []int{20*40 + 20, 17*40 + 23, 25*40 + 14} {
		pixels := make([]float64, 40*40)
		pixels[lit] = -1000
		sum := 0.0
		for _, value := range readFrame(mustRead(t, floats("1, 40, 40", pixels...), `{"dt": 1, "size": 5, "corners": [[15,2],[39,20],[21,44],[-3,26]]}`).Video, 0)[5:20] {
			sum += value * 36 // a kept pixel is 6 by 6
		}
		wantNumbers(t, "light", []float64{sum}, []float64{-1000})
	}
}

func TestMaskAndChannel(t *testing.T) {
	file := npy("|u1", "1, 2, 6", []uint8{1, 3, 250, 8, 250, 250, 5, 7, 6, 7, 250, 9})
	const mask = `"mask": [[[2,0],[3,0],[3,1],[2,1]], [[4,0],[6.5,0],[4,2.5]], [[4,0],[5,0],[5,1],[4,1]]]`
	wantNumbers(t, "masked", readFrame(mustRead(t, file, `{"dt": 1, `+mask+`}`).Video, 0), []float64{1, 3, nan, 8, nan, nan, 5, 7, 6, 7, nan, 9})
	wantNumbers(t, "masked and shrunk", readFrame(mustRead(t, file, `{"dt": 1, "size": 3, `+mask+`}`).Video, 0), []float64{4, 7, nan})

	colour := npy("|u1", "1, 1, 2, 3", counting(6))
	for channel, want := range map[string][]float64{`"Green"`: {1, 4}, "2": {2, 5}, `"0"`: {0, 3}} {
		wantNumbers(t, channel, readFrame(mustRead(t, colour, `{"dt": 1, "channel": `+channel+`}`).Video, 0), want)
	}
}

func TestFramingRefusals(t *testing.T) {
	for meta, words := range map[string]string{
		`"corners": [[0,0],[2,0],[0,2],[2,2]]`:                    "meta.corners cross",
		`"corners": [[0,0],[2,0],[2,2]]`:                          "meta.corners four",
		`"corners": [[5,5],[7,5],[7,7],[5,7]]`:                    "meta.corners outside 2×2",
		`"corners": [[0,0],[2,0],[2,2],[0,2]], "crop": [0,0,1,1]`: "meta.corners crop",
		`"mask": [[[0,0],[1,1]]]`:                                 "meta.mask three",
		`"mask": [[[0,0],[9,0],[0,9]]]`:                           "meta.mask ignore",
		`"channel": 3`:                                            "meta.channel 0 2",
		`"channel": "pink"`:                                       "channel green",
		`"decimal": "comma"`:                                      "decimal text",
	} {
		_, err := readBytes(npy("|u1", "1, 2, 2, 3", counting(12)), `{"dt": 1, `+meta+`}`)
		wantRefusal(t, err, strings.Fields(words)...)
	}
}

// turnedJPEG has blocks of 8 pixels with the levels 0, 40, 80 above 120, 160, 200, and an EXIF orientation.
func turnedJPEG(orientation byte) []byte {
	img := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range img.Pix {
		img.Pix[i] = uint8(40 * (i%24/8 + i/24/8*3))
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, img, &jpeg.Options{Quality: 100})
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00"
	return slices.Concat(file.Bytes()[:2], []byte(exif), file.Bytes()[2:])
}

func TestEXIFTurnsPicturesUpright(t *testing.T) {
	// As the EXIF standard draws them.
	for orientation, want := range []string{"012345", "210543", "543210", "345012", "031425", "304152", "524130", "251403"} {
		v := mustRead(t, members{"1.jpg": turnedJPEG(byte(orientation + 1))}.zipped(), `{"dt": 1, "size": 3}`).Video
		got := ""
		for _, level := range v.Frame(0, 0) {
			got += fmt.Sprint((level + 20) / 40)
		}
		if got != want || v.Width != 3-orientation/4 {
			t.Errorf("orientation %d gave %s, %d wide", orientation+1, got, v.Width)
		}
	}
	_, err := readBytes(members{"1.jpg": turnedJPEG(1), "2.jpg": turnedJPEG(6)}.zipped(), `{"dt": 1}`)
	wantRefusal(t, err, "2.jpg", "EXIF")
}
