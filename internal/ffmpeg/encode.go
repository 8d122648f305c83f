package ffmpeg

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// FrameRate is that of the videos that are made, in frames a second. It divides 100, as a GIF counts in hundredths.
const FrameRate = 20

// FromGIF writes an H.264 MP4 with each frame of a GIF whose sides are even.
func FromGIF(ctx context.Context, out io.Writer, gif io.Reader) error {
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
	p := newProcess(ctx, from, "-protocol_whitelist", "file", "-f", "gif", "-r", strconv.Itoa(FrameRate), "-i", "file:"+from,
		"-c:v", "libx264", "-preset", "ultrafast", "-crf", "20", "-pix_fmt", "yuv420p", "-colorspace", "smpte170m", "-movflags", "+faststart", "file:"+to)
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
