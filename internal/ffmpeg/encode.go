package ffmpeg

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"strconv"
)

// EncodeMP4 writes an H.264 MP4 of the frames that produce writes: planar
// YUV 4:2:0 in BT.601's limited range, with even sides.
func EncodeMP4(ctx context.Context, out io.Writer, size image.Point, rate int, produce func(frames io.Writer) error) error {
	// An MP4's index is moved to its front so that it plays while loading, which needs a file to seek in.
	file, err := os.CreateTemp("", "fieldtwin-*.mp4")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	p := newProcess(ctx, file.Name(),
		"-f", "rawvideo", "-pixel_format", "yuv420p", "-video_size", fmt.Sprintf("%dx%d", size.X, size.Y), "-framerate", strconv.Itoa(rate), "-i", "pipe:0",
		"-c:v", "libx264", "-preset", "ultrafast", "-crf", "20", "-colorspace", "smpte170m", "-movflags", "+faststart", "-f", "mp4", "-y", "file:"+file.Name())
	in, err := p.StdinPipe()
	if err != nil {
		return err
	}
	if err := p.Start(); err != nil {
		return p.outcome(err)
	}
	produced := func() error {
		defer in.Close() // also on a panic, so that ffmpeg ends
		return produce(in)
	}()
	// When ffmpeg fails, writing to it fails too, and its own reason is the better one.
	if err := p.outcome(p.Wait()); err != nil {
		return err
	}
	if produced != nil {
		return produced
	}
	_, err = io.Copy(out, file)
	return err
}
