package dataset

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
)

// shoot has ffmpeg write a file, from arguments without spaces.
func shoot(t *testing.T, name, args string) string {
	t.Helper()
	need.Program(t, "ffmpeg")
	path := filepath.Join(t.TempDir(), name)
	out, err := exec.Command("ffmpeg", append(strings.Fields("-v error "+args), path)...).CombinedOutput()
	if bytes.Contains(out, []byte("'fps_mode'")) { // its name before ffmpeg 5.1
		return shoot(t, name, strings.ReplaceAll(args, "-fps_mode", "-vsync"))
	}
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func readFile(t *testing.T, path, metaText string) (*Dataset, error) {
	t.Helper()
	meta, err := parseMeta(metaText)
	if err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), path, "upload", meta)
}

// fading is grey footage whose frame n has the level 20 n, at the given rate.
func fading(rate string) string {
	return "-f lavfi -i nullsrc=s=32x16:r=" + rate + ",format=gray,geq=lum=20*N,trim=end_frame=10"
}

const hevc = "-c:v libx265 -x265-params log-level=none -tag:v hvc1 "

func TestFootageKeepsItsTrueTimes(t *testing.T) {
	const dropped = `,select=not(between(n\,3\,4)) -fps_mode vfr `
	for name, c := range map[string]struct {
		args, meta string
		step       float64
		frames     []float64
	}{
		"audio first.mov": {"-f lavfi -i sine=d=1 " + fading("10") + dropped + "-map 0 -map 1 -pix_fmt yuv420p", "", 0.1, []float64{0, 1, 2, 5, 6, 7, 8, 9}},
		"fast.mp4":        {fading("240") + " -pix_fmt yuv420p", `{"window": [0.0125, 0.025]}`, 1.0 / 240, []float64{3, 4, 5, 6}},
		"slow.webm":       {fading("1") + dropped + "-pix_fmt yuv420p", `{"window": [4, 8]}`, 1, []float64{5, 6, 7, 8}},
		"fifteen.mp4":     {fading("15") + " -pix_fmt yuv420p", "", 1.0 / 15, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
		"phone.mov":       {fading("30") + dropped + hevc + "-pix_fmt yuv420p", "", 1.0 / 30, []float64{0, 1, 2, 5, 6, 7, 8, 9}},
		"rounded.mkv":     {fading("700") + " -c:v ffv1", `{"dt": 2}`, 2, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
		"faster.mkv":      {fading("2000") + " -c:v ffv1", `{"dt": 2}`, 2, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
		"old.avi":         {fading("50") + dropped + "-c:v mjpeg -pix_fmt yuvj420p", `{"dt": 2, "size": 4}`, 2, []float64{0, 1, 2, 5, 6, 7, 8, 9}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := readFile(t, shoot(t, name, c.args), c.meta)
			if err != nil {
				t.Fatal(err)
			}
			v := d.Video
			if len(v.Clips[0].Times) != len(c.frames) || v.Channels != 1 {
				t.Fatalf("got %d channels at %v", v.Channels, v.Clips[0].Times)
			}
			for i, n := range c.frames {
				if time, level := v.Clips[0].Times[i], float64(v.Frame(0, i)[0]); math.Abs(time-n*c.step) > 1e-6 || math.Abs(level-20*n) > 4 {
					t.Errorf("frame %g has level %g at time %g", n, level, time)
				}
			}
		})
	}
}

func TestFootageIsTurnedUprightBeforeItsCrop(t *testing.T) {
	path := shoot(t, "phone.mp4", "-f lavfi -i color=blue:s=320x160:d=0.2,drawbox=w=80:h=160:c=red:t=fill -movflags +faststart")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// A phone held upright turns its track by a quarter, clockwise, which brings the left edge to the top.
	matrix := content[bytes.Index(content, []byte("tkhd"))+44:]
	copy(matrix, "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00\x00\x00\x00\x00")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	d, err := readFile(t, path, `{"crop": [1, 41, 80, 240]}`)
	if err != nil {
		t.Fatal(err)
	}
	frame, s := d.Video.Frame(0, 0), d.Summary.Video
	if top, bottom := frame[:3], frame[len(frame)-3:]; s.SourceHeight != 320 || s.Width != 21 || s.Height != 64 || top[0] < 240 || bottom[2] < 240 {
		t.Errorf("the top is %v and the bottom %v of %+v", top, bottom, s)
	}

	_, err = readFile(t, path, `{"window": [5, 6]}`)
	wantRefusal(t, err, "meta.window")
	if err := os.WriteFile(path, content[:len(content)-30], 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = readFile(t, path, "")
	if refusal := wantRefusal(t, err, "cut short"); strings.Contains(refusal.Reason, path) {
		t.Errorf("%q shows the server's path", refusal.Reason)
	}
}

func mustReadFile(t *testing.T, path, meta string) *Dataset {
	t.Helper()
	d, err := readFile(t, path, meta)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestFootageKeepsItsDepth(t *testing.T) {
	const ramp = "-f lavfi -i nullsrc=s=32x16:r=30,trim=end_frame=3,"
	v := mustReadFile(t, shoot(t, "grey.mkv", ramp+"format=gray12le,geq=lum=3000+X+N -c:v ffv1"), "").Video
	wantNumbers(t, "12 bits", readFrame(v, 2)[:3], []float64{3002, 3003, 3004})
	wantLimits(t, v, 0, 4095)
	v = mustReadFile(t, shoot(t, "colour.mkv", ramp+"format=gbrp10le,geq=r=900+X:g=500+N:b=7 -c:v ffv1"), "").Video
	wantNumbers(t, "10 bits", readFrame(v, 2)[3:6], []float64{901, 502, 7})

	// Luma runs from 64 to 940, so steps of 1 become 1023/876.
	v = mustReadFile(t, shoot(t, "phone.mov", ramp+"format=yuv420p10le,geq=lum=500+N:cb=512:cr=512 "+strings.Replace(hevc, "none", "none:lossless=1", 1)), "").Video
	if first, last := readFrame(v, 0)[0], readFrame(v, 2)[0]; v.Channels != 1 || math.Abs(first-509) > 3 || last-first < 2 || last-first > 3 {
		t.Errorf("10-bit HEVC gave %g and %g in %d channels", first, last, v.Channels)
	}
}

func TestFootageIsRectifiedInSquarePixels(t *testing.T) {
	// It is shown as 1280 by 320, in which the level is x/8.
	path := shoot(t, "wide.mkv", "-f lavfi -i nullsrc=s=640x320,trim=end_frame=2,format=gray,geq=lum=floor(X/4),setsar=2 -c:v ffv1")
	d := mustReadFile(t, path, `{"corners": [[1200, 0], [1200, 320], [240, 320], [240, 0]], "size": [2, 6]}`)
	for i, got := range readFrame(d.Video, 1) {
		if want := 139.5 - 20*float64(i/2); math.Abs(got-want) > 0.6 || d.Summary.Video.SourceWidth != 1280 {
			t.Errorf("pixel %d is %g, not %g, of %+v", i, got, want, d.Summary.Video)
		}
	}
}

func TestFootageThatChangesSize(t *testing.T) {
	joined := func(size string) string {
		var stream []byte
		for i, size := range []string{"64x32", size} {
			part, err := os.ReadFile(shoot(t, "part.mjpeg", fmt.Sprintf("-f lavfi -i nullsrc=s=%s,trim=end_frame=4,format=gray,geq=lum=%d+20*N+40*gte(X\\,W/2) -pix_fmt yuvj420p", size, 80*i)))
			if err != nil {
				t.Fatal(err)
			}
			stream = append(stream, part...)
		}
		path := filepath.Join(t.TempDir(), "joined.mjpeg")
		if err := os.WriteFile(path, stream, 0o600); err != nil {
			t.Fatal(err)
		}
		return shoot(t, "joined.mkv", "-f mjpeg -r 10 -i "+path+" -c copy")
	}
	d := mustReadFile(t, joined("128x64"), `{"crop": [40, 0, 16, 16]}`)
	if got := readFrame(d.Video, 7)[0]; len(d.Video.Clips[0].Times) != 8 || math.Abs(got-180) > 3 || len(d.Summary.Notes) != 1 || !strings.Contains(d.Summary.Notes[0], "128×64") {
		t.Errorf("the last frame has the level %g, with the notes %q", got, d.Summary.Notes)
	}
	turned := joined("32x64")
	_, err := readFile(t, turned, "")
	wantRefusal(t, err, "64×32 to 32×64", "0.4 s", "window")
	for window, width := range map[string]int{"[0, 0.35]": 64, "[0.4, 1]": 32} {
		if v := mustReadFile(t, turned, `{"window": `+window+`}`).Video; v.Width != width || len(v.Clips[0].Times) != 4 {
			t.Errorf("%s has %d frames, %d wide", window, len(v.Clips[0].Times), v.Width)
		}
	}
}

func TestSoundAloneIsRefused(t *testing.T) {
	_, err := readFile(t, shoot(t, "sound.mp4", "-f lavfi -i sine=d=0.1"), "")
	wantRefusal(t, err, "no picture")
}

func TestPlaylistsAreNotFollowed(t *testing.T) {
	real := shoot(t, "real.mp4", fading("10"))
	playlist := filepath.Join(filepath.Dir(real), "list.mp4")
	if err := os.WriteFile(playlist, []byte("ffconcat version 1.0\nfile real.mp4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Read(t.Context(), playlist, "list.MP4", Meta{})
	wantRefusal(t, err, "no video", "ffconcat")
}

func TestWithoutFFmpegTheRefusalSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", "")
	_, err := readBytes([]byte("\x00\x00\x00\x18ftypisom\x00\x00\x00\x00"), "")
	wantRefusal(t, err, "install ffmpeg")
}
