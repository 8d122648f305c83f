package cmd

import (
	"fmt"
	"image/gif"
	"os"
	"path/filepath"
	"testing"
)

func TestDemoForecastsAnUnseenClip(t *testing.T) {
	skipIfShort(t)
	out := t.TempDir()
	code, stdout, stderr := invoke(t, "demo", "--out", out, "--steps", "160")
	if code != 0 {
		t.Fatalf("exit code %d: %s", code, stderr)
	}
	var seen, ahead float64
	if _, err := fmt.Sscanf(stdout, "field error, frames seen: %f%%\nfield error, forecast: %f%%", &seen, &ahead); err != nil || seen > 15 || ahead > 20 {
		t.Errorf("the errors are large or missing (%v):\n%s", err, stdout)
	}
	for _, name := range []string{"loss.png", "reconstruction.png", "field.png"} {
		if _, err := os.Stat(filepath.Join(out, name)); err != nil {
			t.Error(err)
		}
	}
	file, err := os.Open(filepath.Join(out, "demo.gif"))
	succeed(t, err)
	defer file.Close()
	video, err := gif.DecodeAll(file)
	succeed(t, err)
	if len(video.Image) != demoSeen+demoAhead {
		t.Errorf("the video has %d frames", len(video.Image))
	}
}
