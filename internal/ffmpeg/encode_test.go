//go:build unix

package ffmpeg

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheEncoderIsOneThatTheBuildHas(t *testing.T) {
	for listed, want := range map[string]string{
		"V..... libopenh264 OpenH264\nV..... libx264 H.264": "libx264",
		"V..... libopenh264 OpenH264\nV..... h264_nvenc":    "libopenh264",
		"V..... mpeg4 MPEG-4\nV..... h264_vaapi H.264":      "",
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "ffmpeg"), []byte("#!/bin/sh\necho '"+listed+"'\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", folder)
		if got := append(findEncoder(), "")[0]; got != want {
			t.Errorf("%q gave %q", listed, got)
		}
	}
}
