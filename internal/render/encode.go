package render

import (
	"cmp"
	"context"
	"io"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

// Encode draws each frame once and writes a GIF and an MP4. Either writer may be
// nil, and mp4 must be unless ffmpeg.Available.
func (m Movie) Encode(ctx context.Context, gif, mp4 io.Writer) error {
	s, err := m.stage()
	if err != nil {
		return err
	}
	if mp4 == nil {
		return s.stream(ctx, gif, nil)
	}
	return ffmpeg.EncodeMP4(ctx, mp4, s.background.size, ffmpeg.FrameRate, func(yuv io.Writer) error { return s.stream(ctx, gif, yuv) })
}

// slot holds one frame of a batch, drawn and encoded.
type slot struct {
	canvas
	gif gifFrame
	yuv yuvFrame
}

// stream draws and encodes a batch of frames at a time, on all cores. Either writer may be nil.
func (s *stage) stream(ctx context.Context, gif, yuv io.Writer) error {
	slots := make([]slot, min(4*cores.Count(), len(s.Times)))
	for i := range slots {
		slots[i].canvas = newCanvas(s.background.size)
	}
	// A GIF's frame holds what changed since the one before, and the first differs from this one everywhere.
	before := newCanvas(s.background.size)
	before.fill(before.bounds(), unchanged)
	shades := newYUVTable(s.palette)
	err := write(gif, gifHeader(s.background.size, s.palette))
	for first := 0; first < len(s.Times) && err == nil; first += len(slots) {
		batch := slots[:min(len(slots), len(s.Times)-first)]
		cores.Do(len(batch), func(i int) { s.draw(batch[i].canvas, first+i) })
		cores.Do(len(batch), func(i int) {
			previous := before
			if i > 0 {
				previous = batch[i-1].canvas
			}
			if gif != nil {
				batch[i].gif.encode(batch[i].canvas, previous, 100/ffmpeg.FrameRate)
			}
			if yuv != nil {
				batch[i].yuv.update(shades, batch[i].canvas)
			}
		})
		for i := range batch {
			err = cmp.Or(err, ctx.Err(), write(gif, batch[i].gif.encoded), write(yuv, batch[i].yuv.planes))
		}
		before, batch[len(batch)-1].canvas = batch[len(batch)-1].canvas, before
	}
	return cmp.Or(err, write(gif, []byte{gifTrailer}))
}

func write(out io.Writer, data []byte) (err error) {
	if out != nil {
		_, err = out.Write(data)
	}
	return err
}
