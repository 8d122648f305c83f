// Package ffmpeg decodes and encodes video through an ffmpeg subprocess.
package ffmpeg

import "os/exec"

// Install tells a user how to get ffmpeg.
const Install = "install ffmpeg (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg) where fieldtwin runs"

// Available reports whether ffmpeg is on the PATH.
func Available() bool {
	_, err := exec.LookPath("ffmpeg")
	return err == nil
}
