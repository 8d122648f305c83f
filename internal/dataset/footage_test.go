package dataset

import (
	"bytes"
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
	if out, err := exec.Command("ffmpeg", append(strings.Fields("-v error "+args), path)...).CombinedOutput(); err != nil {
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

func TestFootageKeepsItsTrueTimes(t *testing.T) {
	const dropped = `,select=not(between(n\,3\,4)) -vsync vfr `
	for name, c := range map[string]struct {
		args, meta string
		step       float64
		frames     []float64
	}{
		"audio first.mov": {"-f lavfi -i sine=d=1 " + fading("10") + dropped + "-map 0 -map 1 -pix_fmt yuv420p", "", 0.1, []float64{0, 1, 2, 5, 6, 7, 8, 9}},
		"fast.mp4":        {fading("240") + " -pix_fmt yuv420p", `{"window": [0.0125, 0.025]}`, 1.0 / 240, []float64{3, 4, 5, 6}},
		"slow.webm":       {fading("1") + dropped + "-pix_fmt yuv420p", `{"window": [4, 8]}`, 1, []float64{5, 6, 7, 8}},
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
	_, err := readFile(t, playlist, "")
	wantRefusal(t, err, "column") // it is text, so it is taken for a table
}

func TestWithoutFFmpegTheRefusalSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", "")
	_, err := readBytes([]byte("\x00\x00\x00\x18ftypisom\x00\x00\x00\x00"), "")
	wantRefusal(t, err, "install ffmpeg")
}
