package ffmpeg

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
)

// Decoded reports on the frames that Decode gave.
type Decoded struct {
	// Times holds each frame's timestamp, in seconds from the start of the file.
	Times []float64
	// Warning is the first error that ffmpeg recovered from.
	Warning string
	// Resized is a later size of the picture, of the same shape as the first, if there is one.
	Resized image.Point
}

// Reshaped is the error for a picture whose shape changes, as when a phone is turned.
type Reshaped struct {
	From, To image.Point
	Time     float64
}

func (r *Reshaped) Error() string {
	return fmt.Sprintf("the picture changes from %d×%d to %d×%d pixels at %g s", r.From.X, r.From.Y, r.To.X, r.To.Y, r.Time)
}

// pixelFormat returns the format that keeps the movie's own counts, and its bytes for a pixel.
func (m Movie) pixelFormat() (name string, bytes int) {
	switch {
	case m.Bits == 8 && m.Grey:
		return "gray", 1
	case m.Bits == 8:
		return "rgb24", 3
	case m.Grey:
		return fmt.Sprintf("gray%dle", m.Bits), 2
	}
	return fmt.Sprintf("gbrp%dle", m.Bits), 6
}

// First returns the whole first frame at a size, laid out as Decode does.
func (m Movie) First(ctx context.Context, size image.Point) (first []byte, err error) {
	err = m.frames(ctx, image.Rectangle{Max: m.Size}, size, new(Decoded), []string{"-frames:v", "1"}, func(frame []byte) error {
		first = slices.Clone(frame)
		return nil
	})
	return first, err
}

// Decode crops each frame, area-averages it to size, and gives it to visit, which must not keep it. A frame of
// 8 bits is grey or RGB bytes. A deeper one is little-endian words: a plane of grey, or planes of green, blue and red.
func (m Movie) Decode(ctx context.Context, crop image.Rectangle, size image.Point, visit func(frame []byte) error) (decoded Decoded, err error) {
	count := 0
	err = m.frames(ctx, crop, size, &decoded, nil, func(frame []byte) error {
		count++
		return visit(frame)
	})
	if err == nil && count != len(decoded.Times) {
		err = &Failure{fmt.Sprintf("it gave %d frames and %d timestamps", count, len(decoded.Times))}
	}
	return decoded, err
}

func (m Movie) frames(ctx context.Context, crop image.Rectangle, size image.Point, report *Decoded, options []string, visit func(frame []byte) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, ErrTimeLimit)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	const scale = "scale=%d:%d:flags=area+accurate_rnd+full_chroma_int"
	format, bytes := m.pixelFormat()
	// The first scale acts only if the size changes part-way. The frames are numbered so that no two have one time in the output.
	p := m.decoder(ctx, fmt.Sprintf(scale+",crop=%d:%d:%d:%d:exact=1,"+scale+",format=%s,settb=1,setpts=N",
		m.Size.X, m.Size.Y, crop.Dx(), crop.Dy(), crop.Min.X, crop.Min.Y, size.X, size.Y, format), append(options, "-f", "rawvideo")...)
	p.info = func(line string) {
		info, ok := parseFrame(line)
		if !ok {
			return
		}
		if report.Times = append(report.Times, info.time); info.size == m.Size {
			return
		}
		const rounding = 0.02 // of sides to the codec's blocks
		if report.Resized = info.size; math.Abs(float64(info.size.X*m.Size.Y)/float64(info.size.Y*m.Size.X)-1) > rounding && options == nil {
			stop(&Reshaped{m.Size, info.size, info.time})
		}
	}
	some, frame := false, make([]byte, bytes*size.X*size.Y)
	err := p.stream(func(out io.Reader) error {
		for buffered := bufio.NewReaderSize(out, 1<<16); ; some = true {
			if _, err := io.ReadFull(buffered, frame); err != nil {
				return nil // how the process ended tells why
			}
			if err := visit(frame); err != nil {
				return err
			}
		}
	})
	if report.Warning = p.firstError; err == nil && !some {
		return p.noFrames()
	}
	return err
}
