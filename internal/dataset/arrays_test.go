package dataset

import (
	"bytes"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestPixelTypes(t *testing.T) {
	grey, mask := []uint8{0, 51, 102, 153, 204, 255}, []uint8{0, 255, 0, 255, 255, 0}
	for name, c := range map[string]struct{ file, want []uint8 }{
		"uint8":      {npy("|u1", "1, 2, 3", grey), grey},
		"int64":      {npy("<i8", "1, 2, 3", []int64{0, 51, 102, 153, 204, 255}), grey},
		"12 bits":    {npy(">u2", "1, 2, 3", []uint16{0, 819, 1638, 2457, 3276, 4095}), grey},
		"float32":    {npy(">f4", "1, 2, 3", []float32{0, 0.2, 0.4, 0.6, 0.8, 1}), grey},
		"float16":    {npy("<f2", "1, 2, 3", []uint16{0, 0x3266, 0x3666, 0x38cd, 0x3a66, 0x3c00}), grey},
		"Fortran":    {npy("<f8F", "1, 2, 3", []float64{0, 0.6, 0.2, 0.8, 0.4, 1}), grey},
		"bool":       {npy("|b1", "1, 2, 3", []bool{false, true, false, true, true, false}), mask},
		"uint8 mask": {npy("|u1", "1, 1, 2, 3, 1", []uint8{0, 1, 0, 1, 1, 0}), mask},
	} {
		t.Run(name, func(t *testing.T) {
			v := mustRead(t, c.file, `{"dt": 1}`).Video
			if !slices.Equal(v.Frame(0, 0), c.want) || v.Width != 3 || v.Binary != slices.Equal(c.want, mask) {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func twoClips() members {
	return members{
		"frames.npy": npy("|u1", "2, 3, 2, 2", counting(24)), "t.npy": floats("3,", 5, 6, 8),
		"x.npy": floats("2, 2", 0, 1, 2, 3), "initial.npy": floats("2, 2", 1, 2, 3, 4), "initial_rate.npy": floats("2, 2", 5, 6, 7, 8),
	}
}

func (m members) with(changes members) []byte {
	maps.Copy(m, changes)
	maps.DeleteFunc(m, func(_ string, content []byte) bool { return content == nil })
	return m.zipped()
}

func TestClipsWithTheirFirstStates(t *testing.T) {
	d := mustRead(t, twoClips().zipped(), "")
	v := d.Video
	wantNumbers(t, "times", v.Clips[1].Times, []float64{5, 6, 8})
	wantNumbers(t, "first state", slices.Concat(v.Clips[1].Initial, v.Clips[1].InitialRate, v.X[1][:]), []float64{3, 4, 7, 8, 2, 3})
	if !slices.Equal(v.Frame(1, 2), []uint8{20, 21, 22, 23}) || v.Dim != 2 || &v.Clips[0].Times[0] != &v.Clips[1].Times[0] {
		t.Errorf("got %+v", v)
	}
	if s := d.Summary.Video; s.Frames != 6 || s.Time != (Timing{Start: 5, End: 8, Step: 1, LongestStep: 2}) {
		t.Errorf("the summary is %+v", s)
	}

	var stored bytes.Buffer
	if err := d.Save(&stored); err != nil {
		t.Fatal(err)
	}
	openings, err := LoadOpenings(bytes.NewReader(stored.Bytes()), 5)
	if err != nil || !slices.Equal(openings.Clips[1].Pixels, v.Frame(1, 0)) || len(openings.Clips[1].Times) != 1 || openings.Clips[1].Initial[0] != 3 {
		t.Errorf("the openings are %+v, %v", openings, err)
	}
	if _, err := Load(bytes.NewReader(stored.Bytes()[:stored.Len()-1])); err == nil {
		t.Error("a cut stored form was loaded")
	}
}

func TestVariablesNeedNoPoints(t *testing.T) {
	v := mustRead(t, twoClips().with(members{"x.npy": nil, "initial_rate.npy": nil, "initial.npy": floats("2,", 7, 9)}), "").Video
	wantNumbers(t, "initial", v.Clips[1].Initial, []float64{9})
}

func TestUnequalClipsIgnoreTheirPadding(t *testing.T) {
	v := mustRead(t, members{
		"frames.npy": floats("2, 2, 1, 1", 0.2, nan, 0.4, 0.6), "t.npy": floats("2, 2", 1, nan, 3, 4), "lengths.npy": npy("<i4", "2,", []int32{1, 2}),
	}.zipped(), "").Video
	wantNumbers(t, "times", slices.Concat(v.Clips[0].Times, v.Clips[1].Times), []float64{1, 3, 4})
	if pixels := slices.Concat(v.Clips[0].Pixels, v.Clips[1].Pixels); !slices.Equal(pixels, []uint8{51, 102, 153}) {
		t.Errorf("got %v", pixels)
	}
}

func TestWindowAndDTKeepGaps(t *testing.T) {
	file := members{"frames.npy": npy("|u1", "6, 1, 1", counting(6)), "t.npy": floats("6,", 0, 1, 2.05, 3, 6, 7)}.zipped()
	clip := mustRead(t, file, `{"window": [1, 6], "dt": 0.1}`).Video.Clips[0]
	wantNumbers(t, "times", clip.Times, []float64{0, 0.1, 0.2, 0.5})
	if !slices.Equal(clip.Pixels, []uint8{1, 2, 3, 4}) {
		t.Errorf("got %v", clip.Pixels)
	}
}

func TestColourIsKeptAndGreyCollapsed(t *testing.T) {
	if v := mustRead(t, npy("|u1", "2, 1, 1, 3", []uint8{9, 9, 9, 9, 9, 8}), `{"dt": 1}`).Video; v.Channels != 3 || len(v.Clips[0].Times) != 2 {
		t.Errorf("colour: %+v", v)
	}
	if v := mustRead(t, npy("|u1", "2, 1, 1, 3", []uint8{9, 9, 9, 7, 7, 7}), `{"dt": 1}`).Video; !slices.Equal(v.Clips[0].Pixels, []uint8{9, 7}) {
		t.Errorf("grey: %+v", v)
	}
	narrow := members{"frames.npy": npy("|u1", "1, 2, 1, 3", counting(6)), "t.npy": floats("2,", 0, 1)}
	if v := mustRead(t, narrow.zipped(), "").Video; v.Channels != 1 || v.Width != 3 {
		t.Errorf("three pixels wide, as its times show: %+v", v)
	}
}

func TestCropAndSizeAverageByArea(t *testing.T) {
	d := mustRead(t, npy("|u1", "1, 3, 4", []uint8{255, 255, 255, 255, 255, 0, 30, 60, 255, 60, 90, 120}), `{"dt": 1, "crop": [1, 1, 3, 2], "size": [2, 1]}`)
	if got := d.Video.Frame(0, 0); !slices.Equal(got, []uint8{40, 80}) {
		t.Errorf("got %v", got)
	}
	if preview, err := png.DecodeConfig(bytes.NewReader(d.Preview)); err != nil || preview.Width != 4 {
		t.Errorf("the preview is %+v, %v", preview, err)
	}
	for shape, want := range map[string][2]int{"1, 150, 200": {200, 150}, "1, 100, 300": {64, 21}} {
		if v := mustRead(t, npy("|u1", shape, counting(30_000)), `{"dt": 1}`).Video; [2]int{v.Width, v.Height} != want {
			t.Errorf("shape %s became %d×%d", shape, v.Width, v.Height)
		}
	}
}

func TestArrayRefusals(t *testing.T) {
	good := twoClips().zipped()
	for words, c := range map[string]struct {
		file []byte
		meta string
	}{
		"cut short":               {file: good[:len(good)/2]},
		"every pixel clip 1 NaN":  {file: twoClips().with(members{"frames.npy": floats("2, 3, 1, 1", 0, 0, nan, nan, nan, nan)})},
		"t shape [2] 3 frames":    {file: twoClips().with(members{"t.npy": floats("2,", 0, 1)})},
		"t must increase":         {file: twoClips().with(members{"t.npy": floats("3,", 0, 1, 1)})},
		"meta.dt":                 {file: twoClips().with(members{"t.npy": nil})},
		"named frames initial":    {file: twoClips().with(members{"frames.npy": nil})},
		"initial shape [2 2]":     {file: twoClips().with(members{"initial.npy": floats("4,", 1, 2, 3, 4)})},
		"initial_rate NaN":        {file: twoClips().with(members{"initial_rate.npy": floats("2, 2", 1, 2, nan, 4)})},
		"lengths[1]":              {file: twoClips().with(members{"lengths.npy": floats("2,", 1, 4)})},
		"meta.window initial":     {good, `{"window": [6, 8]}`},
		"meta.window 5 to 8":      {good, `{"window": [0, 1]}`},
		"meta.crop 2×2":           {good, `{"crop": [1, 0, 2, 2]}`},
		"meta.sensors video":      {good, `{"sensors": {}}`},
		"shape [2 3] must":        {npy("|u1", "2, 3", counting(6)), `{"dt": 1}`},
		"pickled":                 {npy("|O", "1, 1, 1", counting(8)), `{"dt": 1}`},
		"cut short 8000000000000": {floats("10000, 10000, 10000"), `{"dt": 1}`},
	} {
		t.Run(words, func(t *testing.T) {
			_, err := readBytes(c.file, c.meta)
			wantRefusal(t, err, strings.Fields(words)...)
		})
	}
}
