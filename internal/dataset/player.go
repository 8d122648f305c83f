package dataset

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Player shows the frames of one clip of a stored video, and reads no more than it shows.
type Player struct {
	// Times has an entry for each frame.
	Times []float64

	video    *Video
	contrast []float64
	// frames is the clip's pixels, which take so many bytes each.
	frames    *io.SectionReader
	bytesEach int
}

// OpenPlayer finds a clip in what Save wrote. It refuses a table or mesh, and a clip that is not there.
func OpenPlayer(stored io.ReaderAt, size int64, clip int) (*Player, error) {
	in := io.NewSectionReader(stored, 0, size)
	buffered := bufio.NewReaderSize(in, 1<<16)
	c := &codec{in: buffered}
	d, err := c.header()
	switch {
	case err != nil:
		return nil, err
	case d.Summary.Video == nil:
		return nil, fault.Invalid("dataset", "is a %s, which has no frames", d.Summary.Kind)
	case clip < 0 || clip >= d.Summary.Video.Clips:
		return nil, fault.Invalid("clip", "must be from 0 to %d", d.Summary.Video.Clips-1)
	}
	p := &Player{video: d.Summary.Video.empty(), contrast: d.Summary.Video.Contrast}
	p.bytesEach, _ = c.videoStart(p.video)
	for i := 0; i <= clip && c.err == nil; i++ {
		p.Times = c.clipStart(&Clip{}, p.Times)
		read, _ := in.Seek(0, io.SeekCurrent)
		start, length := read-int64(buffered.Buffered()), int64(len(p.Times))*int64(p.video.FrameSize()*p.bytesEach)
		if p.frames = io.NewSectionReader(stored, start, length); length <= int64(buffered.Buffered()) {
			_, c.err = buffered.Discard(int(length))
		} else {
			_, _ = in.Seek(start+length, io.SeekStart) // only a negative place fails
			buffered.Reset(in)
		}
	}
	if c.err != nil {
		return nil, fmt.Errorf("stored dataset: %w", c.err)
	}
	return p, nil
}

func (p *Player) read(index int, into []float32) error {
	if index < 0 || index >= len(p.Times) {
		return fault.Invalid("frame", "must be from 0 to %d", len(p.Times)-1)
	}
	length := int64(len(into) * p.bytesEach)
	c := codec{in: bufio.NewReaderSize(io.NewSectionReader(p.frames, int64(index)*length, length), int(length))}
	if p.bytesEach > 1 {
		c.singles(into)
		return c.err
	}
	one := *p.video
	one.Clips = []Clip{{Pixels: make([]uint8, len(into))}}
	c.bytes(one.Clips[0].Pixels)
	one.Read(0, 0, into)
	return c.err
}

func (p *Player) size() image.Point { return image.Pt(p.video.Width, p.video.Height) }

// Picture returns a kept frame as a PNG. Its contrast is stretched, equally for all frames, and missing pixels are transparent.
func (p *Player) Picture(index int) ([]byte, error) {
	values := make([]float32, p.video.FrameSize())
	if err := p.read(index, values); err != nil {
		return nil, err
	}
	if len(p.contrast) != 2 { // version 1 has none
		first := make([]float32, len(values))
		if err := p.read(0, first); err != nil {
			return nil, err
		}
		black, white := robustRange(slices.Concat(first, values))
		return encodePNG(paint(values, p.size(), black, white))
	}
	return encodePNG(paint(values, p.size(), p.contrast[0], p.contrast[1]))
}

// Motion returns a grey PNG of where things move: each pixel's standard deviation over time, from black for none.
func (p *Player) Motion(ctx context.Context) ([]byte, error) {
	const mostFrames = 256
	type moments struct{ count, mean, squares float32 }
	values := make([]float32, p.video.FrameSize())
	pixels := make([]moments, len(values))
	for i := range min(len(p.Times), mostFrames) {
		if err := p.read(scattered(i, mostFrames, len(p.Times)), values); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for j, value := range values {
			if m := &pixels[j]; !missing(value) {
				change := value - m.mean
				m.count++
				m.mean += change / m.count
				m.squares += change * (value - m.mean)
			}
		}
	}
	spread := make([]float32, 0, p.video.Width*p.video.Height)
	for channels := range slices.Chunk(pixels, p.video.Channels) {
		variance := float32(0)
		for _, m := range channels {
			variance += m.squares / m.count
		}
		spread = append(spread, float32(math.Sqrt(float64(variance))))
	}
	_, white := robustRange(append(spread, 0))
	return encodePNG(paint(spread, p.size(), 0, white))
}
