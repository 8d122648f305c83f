package ffmpeg

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// FrameRate is that of the videos that are made, in frames a second. It divides 100, as a GIF counts in hundredths.
const FrameRate = 20

// encoders lists the options for each encoder of H.264, which is what browsers play, best first. Some builds have neither.
var encoders = [][]string{
	{"libx264", "-preset", "ultrafast", "-crf", "20"},
	{"libopenh264", "-rc_mode", "off", "-qmin", "20", "-qmax", "20"},
}

// findEncoder returns nil if there is none, or no ffmpeg.
func findEncoder() []string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	listed, _ := newProcess(ctx, "ffmpeg", "-encoders").Output() // an ffmpeg that fails lists none
	for _, options := range encoders {
		if slices.Contains(strings.Fields(string(listed)), options[0]) {
			return options
		}
	}
	return nil
}

var encoder = sync.OnceValue(findEncoder)

// CanEncode reports whether FromGIF can work. It asks ffmpeg once.
func CanEncode() bool { return encoder() != nil }

// FromGIF writes an H.264 MP4 with each frame of a GIF whose sides are even.
func FromGIF(ctx context.Context, out io.Writer, gif io.Reader) error {
	if !CanEncode() {
		return &Failure{"it has no H.264 encoder"}
	}
	// Both ends need files: the GIF demuxer seeks, and so does moving the MP4's index to its front, for playing while loading.
	folder, err := os.MkdirTemp("", "fieldtwin-mp4-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	from, to := filepath.Join(folder, "in.gif"), filepath.Join(folder, "out.mp4")
	spool, err := os.Create(from)
	if err != nil {
		return err
	}
	_, err = io.Copy(spool, gif)
	if err := errors.Join(err, spool.Close()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, ErrTimeLimit)
	defer cancel()
	p := newProcess(ctx, from, slices.Concat(
		[]string{"-protocol_whitelist", "file", "-f", "gif", "-r", strconv.Itoa(FrameRate), "-i", "file:" + from, "-c:v"}, encoder(),
		[]string{"-pix_fmt", "yuv420p", "-colorspace", "smpte170m", "-movflags", "+faststart", "file:" + to})...)
	if err := p.outcome(p.Run()); err != nil {
		return err
	}
	movie, err := os.Open(to)
	if err != nil {
		return err
	}
	defer movie.Close()
	_, err = io.Copy(out, movie)
	return err
}
