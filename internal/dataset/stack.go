package dataset

import (
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
)

// stack is an array of frames, which open starts to read afresh.
type stack struct {
	open                                   func() (*npz.Array, error)
	clips, frames, height, width, channels int
	// lengths counts each clip's frames. The rest of a clip is padding.
	lengths []int
}

func badFrames(err error) error {
	if err == nil {
		return nil
	}
	return refuse("array frames: %v", err)
}

func newStack(open func() (*npz.Array, error), timesShape []int) (*stack, error) {
	array, err := open()
	if err != nil {
		return nil, badFrames(err)
	}
	shape := slices.Clone(array.Shape)
	if len(shape) == 3 || len(shape) == 4 && !endsInChannels(shape, timesShape) {
		shape = append(shape, 1)
	}
	if len(shape) == 4 {
		shape = slices.Insert(shape, 0, 1)
	}
	if len(shape) != 5 || slices.Min(shape) == 0 || !isChannels(shape[4]) {
		return nil, refuse("array frames has shape %v, and must be [clips, frames, height, width] or [frames, height, width], with a last side of 3 for colour", array.Shape)
	}
	if unpacked := float64(array.Len()) * float64(array.Type.Size); unpacked > MaxUnpacked {
		return nil, tooLarge("array frames takes %s, and the limit is %s", fault.Bytes(unpacked), fault.Bytes(MaxUnpacked))
	}
	if array.Fortran && array.Len() > MaxBytes {
		return nil, tooLarge("array frames may have at most %d pixels in Fortran order: save it in C order", MaxBytes)
	}
	s := &stack{open: open, clips: shape[0], frames: shape[1], height: shape[2], width: shape[3], channels: shape[4]}
	return s, checkFrames(float64(s.clips) * float64(s.frames))
}

func isChannels(n int) bool { return n == 1 || n == 3 || n == 4 }

// endsInChannels tells one clip in colour from several in grey, by their times where those can tell.
func endsInChannels(shape, timesShape []int) bool {
	if !isChannels(shape[3]) || slices.Equal(timesShape, shape[:2]) {
		return false
	}
	if len(timesShape) == 1 && shape[0] != shape[1] {
		return timesShape[0] == shape[0]
	}
	return shape[3] == 3 || shape[2] > 4
}

func (s *stack) frameSize() int { return s.height * s.width * s.channels }

var errKnown = errors.New("the range is known")

// white finds the value that stands for a white pixel, and refuses pixels out of range.
func (s *stack) white(u *upload) (float64, error) {
	array, err := s.open()
	if err != nil {
		return 0, badFrames(err)
	}
	lowest, highest, whole := 0.0, 0.0, true
	padded, next := slices.Min(s.lengths) < s.frames, array.Positions()
	err = array.Each(func(values []float64) error {
		for _, v := range values {
			if padded {
				if frame := next() / s.frameSize(); frame%s.frames >= s.lengths[frame/s.frames] {
					continue
				}
			}
			if v < lowest || v > highest || math.IsNaN(v) {
				lowest, highest = min(lowest, v), max(highest, v)
			}
			whole = whole && v == math.Trunc(v)
		}
		if math.IsNaN(highest) || array.Type.Kind == 'u' && array.Type.Size == 1 && highest > 1 {
			return errKnown
		}
		return u.ctx.Err()
	})
	const overshoot = 1e-3
	switch {
	case err != nil && !errors.Is(err, errKnown):
		return 0, badFrames(err)
	case math.IsNaN(highest):
		return 0, refuse("array frames has NaN pixels: leave a missing frame out, as a gap in t")
	case lowest < -overshoot:
	case highest <= 1+overshoot:
		return 1, nil
	case whole && highest <= 255:
		return 255, nil
	case array.Type.Kind != 'f' && highest <= math.MaxUint16:
		depth := bits.Len(uint(highest))
		u.note("the pixels reach %g, and were scaled from %d bits to 8", highest, depth)
		return float64(int(1)<<depth - 1), nil
	}
	return 0, refuse("array frames has pixels from %g to %g: scale floats to 0..1, and integers to 0..255", lowest, highest)
}

// copyTo puts every frame in the film.
func (s *stack) copyTo(f *film) error {
	white, err := s.white(f.upload)
	if err != nil {
		return err
	}
	array, err := s.open()
	if err != nil {
		return badFrames(err)
	}
	index := 0
	put := func(pixels []uint8) error {
		if s.channels == 4 {
			overWhite(pixels)
		}
		index++
		return f.put((index-1)/s.frames, (index-1)%s.frames, picture{pixels, s.width, s.height, s.channels})
	}
	switch {
	case array.Fortran:
		err = s.eachTransposed(f.upload, array, 255/white, put)
	case array.Type.Size == 1 && white == 255:
		err = s.eachRaw(array, put)
	default:
		err = s.eachScaled(array, 255/white, put)
	}
	return badFrames(err)
}

// overWhite lays RGBA pixels on white.
func overWhite(pixels []uint8) {
	for rgba := range slices.Chunk(pixels, 4) {
		for c, v := range rgba[:3] {
			rgba[c] = 255 - uint8(int(255-v)*int(rgba[3])/255)
		}
	}
}

func level(v, scale float64) uint8 { return uint8(int(v*scale + 0.5)) }

func (s *stack) eachRaw(array *npz.Array, put func([]uint8) error) error {
	frame := make([]uint8, s.frameSize())
	for range s.clips * s.frames {
		if _, err := io.ReadFull(array.Raw(), frame); err != nil {
			return err
		}
		if err := put(frame); err != nil {
			return err
		}
	}
	return array.Finish()
}

func (s *stack) eachScaled(array *npz.Array, scale float64, put func([]uint8) error) error {
	frame := make([]uint8, 0, s.frameSize())
	return array.Each(func(values []float64) error {
		for _, v := range values {
			if frame = append(frame, level(v, scale)); len(frame) == cap(frame) {
				if err := put(frame); err != nil {
					return err
				}
				frame = frame[:0]
			}
		}
		return nil
	})
}

// eachTransposed holds the whole array, as no frame is complete before its end.
func (s *stack) eachTransposed(u *upload, array *npz.Array, scale float64, put func([]uint8) error) error {
	all, next := make([]uint8, array.Len()), array.Positions()
	err := array.Each(func(values []float64) error {
		for _, v := range values {
			all[next()] = level(v, scale)
		}
		return u.ctx.Err()
	})
	for frame := range slices.Chunk(all, s.frameSize()) {
		if err == nil {
			err = put(frame)
		}
	}
	return err
}
