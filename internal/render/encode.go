package render

import (
	"context"
	"image"
	"image/png"
	"io"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

// slot holds one frame of a batch, drawn and encoded.
type slot struct {
	canvas
	gifFrame
}

// GIF writes the movie. It draws a batch of frames at a time on all cores, so its memory does not grow with them.
func (m Movie) GIF(ctx context.Context, out io.Writer) error {
	s, err := m.stage()
	if err != nil {
		return err
	}
	if _, err := out.Write(gifHeader(s.background.size, s.palette)); err != nil {
		return err
	}
	slots := make([]slot, min(4*cores.Count(), len(m.Times)))
	for i := range slots {
		slots[i].canvas = newCanvas(s.background.size)
	}
	// A GIF's frame holds what changed since the one before, and the first differs from this one everywhere.
	before := newCanvas(s.background.size)
	before.fill(before.bounds(), unchanged)
	for first := 0; first < len(m.Times); first += len(slots) {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch := slots[:min(len(slots), len(m.Times)-first)]
		s.encodeBatch(batch, first, before)
		for i := range batch {
			if _, err := out.Write(batch[i].encoded); err != nil {
				return err
			}
		}
		before, batch[len(batch)-1].canvas = batch[len(batch)-1].canvas, before
	}
	_, err = out.Write([]byte{gifTrailer})
	return err
}

func (s *stage) encodeBatch(batch []slot, first int, before canvas) {
	cores.Do(len(batch), func(i int) { s.draw(batch[i].canvas, first+i) })
	cores.Do(len(batch), func(i int) {
		previous := before
		if i > 0 {
			previous = batch[i-1].canvas
		}
		batch[i].encode(batch[i].canvas, previous, 100/ffmpeg.FrameRate)
	})
}

func writePNG(out io.Writer, img image.Image) error {
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, img)
}
