package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"io"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// gifIndex locates a GIF's frames. The standard decoder holds all frames at
// once, so it is given them one by one, and the limits are checked before any.
type gifIndex struct {
	// header runs to the end of the global colour table.
	header []byte
	frames []gifFrame
}

type gifFrame struct {
	// control is the graphic control block's flags, delay and transparent index.
	control    [4]byte
	start, end int64
}

func (g gifFrame) disposal() byte { return g.control[0] >> 2 & 7 }
func (g gifFrame) delay() int     { return int(binary.LittleEndian.Uint16(g.control[1:])) }

// gifScanner keeps its first error, after which it reads zeros.
type gifScanner struct {
	in     *bufio.Reader
	at     int64
	err    error
	buffer [768]byte
}

func (s *gifScanner) take(n int) []byte {
	clear(s.buffer[:n])
	if s.err == nil {
		_, s.err = io.ReadFull(s.in, s.buffer[:n])
		s.at += int64(n)
	}
	return s.buffer[:n]
}

func (s *gifScanner) colourTable(flags byte) []byte { return s.take(int(flags>>7) * 6 << (flags & 7)) }

func (s *gifScanner) skipBlocks() {
	for size := s.take(1)[0]; size > 0; size = s.take(1)[0] {
		s.take(int(size))
	}
}

func indexGIF(in io.Reader) (*gifIndex, error) {
	s := &gifScanner{in: bufio.NewReader(in)}
	index := &gifIndex{header: slices.Clone(s.take(13))}
	index.header = append(index.header, s.colourTable(index.header[10])...)
	var frame gifFrame
	for s.err == nil && len(index.frames) <= MaxFrames {
		switch s.take(1)[0] {
		case '!':
			if s.take(1)[0] == 0xf9 {
				copy(frame.control[:], s.take(5)[1:])
			}
			s.skipBlocks()
		case ',':
			frame.start = s.at - 1
			s.colourTable(s.take(9)[8])
			s.take(1)
			s.skipBlocks()
			frame.end = s.at
			index.frames, frame = append(index.frames, frame), gifFrame{}
		case ';':
			return index, nil
		default:
			s.err = errors.New("unknown block")
		}
	}
	if s.err != nil {
		return nil, refuse("the GIF is cut short or damaged after %d frames", len(index.frames))
	}
	return nil, tooLarge("a dataset may have at most %d frames", MaxFrames)
}

func (g *gifIndex) decode(content io.ReaderAt, frame gifFrame) (image.Image, error) {
	start := slices.Concat(g.header, []byte{'!', 0xf9, 4}, frame.control[:], []byte{0})
	return gif.Decode(io.MultiReader(bytes.NewReader(start), io.NewSectionReader(content, frame.start, frame.end-frame.start)))
}

// backdrop is the colour that shows where nothing is drawn.
func (g *gifIndex) backdrop() image.Image {
	table, at, control := g.header[13:], g.header[11], g.frames[0].control
	if transparent := control[0]&1 == 1; transparent || 3*int(at) >= len(table) {
		return image.White
	}
	rgb := table[3*int(at):]
	return image.NewUniform(color.RGBA{rgb[0], rgb[1], rgb[2], 255})
}

// times returns the frames' times, and whether they are the file's own.
func (g *gifIndex) times(u *upload) ([]float64, bool, error) {
	times, hundredths := make([]float64, len(g.frames)), 0
	for i, frame := range g.frames {
		times[i] = float64(hundredths) / 100
		hundredths += frame.delay()
	}
	if firstNotIncreasing(times) < 0 {
		return times, true, nil
	}
	if err := u.needDT("the GIF has frames with no delay"); err != nil {
		return nil, false, err
	}
	return evenTimes(len(times), *u.meta.DT), false, nil
}

func (u *upload) readGIF() (*Dataset, error) {
	index, err := indexGIF(u.stream())
	if err != nil {
		return nil, err
	}
	if len(index.frames) == 0 {
		return nil, refuse("the GIF has no frames")
	}
	width, height := int(binary.LittleEndian.Uint16(index.header[6:])), int(binary.LittleEndian.Uint16(index.header[8:]))
	f, err := u.newFilm(source{size: image.Pt(width, height), channels: 3, modest: modestFootage})
	if err != nil {
		return nil, err
	}
	if err := checkUnpacked(len(index.frames), width, height); err != nil {
		return nil, err
	}
	times, own, err := index.times(u)
	if err != nil {
		return nil, err
	}
	f.tick = 0.01
	if err := f.plan([][]float64{times}, own); err != nil {
		return nil, err
	}
	const canvases = 4 + 4 + 2 // bytes: the picture, the one before it, and a patch that may be interlaced
	if _, err := u.reserve("decoding the GIF", canvases*float64(width)*float64(height)); err != nil {
		return nil, err
	}
	if err := index.composite(f); err != nil {
		return nil, err
	}
	return f.finish(0)
}

func checkUnpacked(frames, width, height int) error {
	if pixels := float64(frames) * float64(width) * float64(height); pixels > MaxUnpacked {
		return tooLarge("%d pictures of %d×%d pixels unpack to %s or more, and the limit is %s", frames, width, height, fault.Bytes(pixels), fault.Bytes(MaxUnpacked))
	}
	return nil
}

// composite draws each frame over what its predecessors' disposal modes left.
func (g *gifIndex) composite(f *film) error {
	canvas, backdrop := image.NewRGBA(image.Rectangle{Max: f.stored}), g.backdrop()
	draw.Draw(canvas, canvas.Rect, backdrop, image.Point{}, draw.Src)
	var before []uint8
	for i, frame := range g.frames[:f.first[0]+len(f.video.Clips[0].Times)] {
		decoded, err := g.decode(f.content, frame)
		patch, ok := decoded.(*image.Paletted)
		if err != nil || !ok {
			return refuse("frame %d of the GIF is damaged (%v)", i, err)
		}
		if frame.disposal() == gif.DisposalPrevious {
			before = append(before[:0], canvas.Pix...)
		}
		drawOpaque(canvas, patch)
		if err := f.put(0, i, raster[uint8]{canvas.Pix, 4, 3}); err != nil {
			return err
		}
		switch frame.disposal() {
		case gif.DisposalBackground:
			draw.Draw(canvas, patch.Rect, backdrop, image.Point{}, draw.Src)
		case gif.DisposalPrevious:
			copy(canvas.Pix, before)
		}
	}
	return nil
}

// drawOpaque is draw.Over for a paletted patch, for which image/draw has no fast path.
func drawOpaque(canvas *image.RGBA, patch *image.Paletted) {
	var colours [256][4]uint8
	for i, c := range patch.Palette {
		r, g, b, a := c.RGBA()
		colours[i] = [4]uint8{uint8(r), uint8(g), uint8(b), uint8(a)}
	}
	for y := range patch.Rect.Dy() {
		at := canvas.PixOffset(patch.Rect.Min.X, patch.Rect.Min.Y+y)
		for x, index := range patch.Pix[y*patch.Stride:][:patch.Rect.Dx()] {
			if colour := colours[index]; colour[3] != 0 {
				*(*[4]uint8)(canvas.Pix[at+4*x:]) = colour
			}
		}
	}
}
