package dataset

import (
	"fmt"
	"image"
	"io"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/tiff"
)

// tiffPages is an open TIFF, and the channel that is kept if its channels are pages.
type tiffPages struct {
	pictureFile
	*tiff.File
	channel int
}

func (u *upload) readTIFF() (*Dataset, error) {
	stack, err := u.openTIFF(pictureFile{io.NewSectionReader(u.content, 0, u.length), u.name, func() {}})
	if err != nil {
		return nil, err
	}
	if stack.Frames == 1 {
		return nil, refuse("%.100q %s", u.name, singlePicture)
	}
	r, err := u.stackReel(stack, func() (pages, error) { return stack, nil })
	if err != nil {
		return nil, err
	}
	return u.readReels([]reel{r})
}

// openTIFF closes the file if it fails.
func (u *upload) openTIFF(file pictureFile) (*tiffPages, error) {
	opened, err := tiff.Open(u.ctx, file.SectionReader)
	switch chosen := u.meta.Channel; {
	case err != nil:
		err = file.unreadable(err)
	case opened.Channels == 1:
		return &tiffPages{file, opened, 0}, nil
	case chosen == nil || int(*chosen) >= opened.Channels:
		err = fault.Invalid("meta.channel", "must choose one of the %d channels of %.100q, by its number from 0 to %d", opened.Channels, file.name, opened.Channels-1)
	default:
		return &tiffPages{file, opened, int(*chosen)}, nil
	}
	file.close()
	return nil, err
}

func (u *upload) stackReel(stack *tiffPages, open func() (pages, error)) (reel, error) {
	if stack.Interval == 0 {
		if err := u.needDT(fmt.Sprintf("%.100q does not state its frame interval", stack.name)); err != nil {
			return reel{}, err
		}
		return reel{times: evenTimes(stack.Frames, *u.meta.DT), open: open}, nil
	}
	if stack.Unit != "" && u.meta.DT == nil {
		u.note("the times of %.100q are in its own unit, %.20q", stack.name, stack.Unit)
	}
	return reel{times: evenTimes(stack.Frames, stack.Interval), own: true, open: open}, nil
}

func (t *tiffPages) page(index int, use func(page) error) error {
	unreadable := func(err error) error { return t.unreadable(fmt.Errorf("%w (frame %d)", err, index)) }
	p, err := t.Page(index, t.channel)
	if err == nil && t.Channels > 1 && p.Channels > 1 {
		err = fmt.Errorf("each of its %d channels is in colour", t.Channels)
	}
	if err != nil {
		return unreadable(err)
	}
	s := source{size: image.Pt(p.Width, p.Height), channels: max(p.Channels, t.Channels), orientation: p.Orientation, modest: modestFootage}
	switch {
	case p.Type == tiff.Uint16:
		s.depth = counts
	case p.Type == tiff.Float32:
		s.depth = measures
	case s.channels == 1 && t.Frames == 1: // beside other files, which may be in colour
		s.channels = 3
	}
	described := page{name: fmt.Sprintf("frame %d of %.100q", index, t.name), source: s, need: p.Need(), decode: func() (decoded picture, err error) {
		switch p.Type {
		case tiff.Uint8:
			decoded, err = decodeTIFF[uint8](p, math.MaxUint8)
		case tiff.Uint16:
			decoded, err = decodeTIFF[uint16](p, math.MaxUint16)
		default:
			decoded, err = decodeTIFF[float32](p, 1)
		}
		if err != nil {
			return nil, unreadable(err)
		}
		return decoded, nil
	}}
	// Programs for microscopy show, and give coordinates in, the pixels as they are.
	if p.Aspect > 0 && math.Abs(p.Aspect-1) > 1e-3 {
		described.note = fmt.Sprintf("the file says that a pixel is %.4g times as wide as it is high: give the mesh the picture's true width and height", p.Aspect)
	}
	return use(described)
}

func decodeTIFF[T sample](p *tiff.Page, white T) (picture, error) {
	samples, err := tiff.Decode[T](p)
	if p.Alpha {
		overWhite(samples, white)
	}
	return raster[T]{samples, p.Stride, p.Channels}, err
}
