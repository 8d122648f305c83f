package dataset

import (
	"errors"
	"image"
	"io"
	"math"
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
	// white is the value that stands for a white pixel by convention, or 0.
	white float64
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
	if len(shape) == 2 && slices.Equal(timesShape, shape[:1]) { // a line at each time
		shape = slices.Insert(shape, 1, 1)
	}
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

// pixelScale is what a pass over an array's pixels shows.
type pixelScale struct {
	lowest, highest float64
	// whole is set if every pixel is a whole number, and steps if every one is a multiple of 1/255.
	whole, steps bool
}

// white returns the value that stands for a white pixel by convention, or 0, and whether 8 bits up to it lose nothing.
func (s pixelScale) white(floats bool) (white float64, exact bool) {
	switch {
	case !(s.lowest >= -overshoot):
		return 0, false
	case s.highest <= 1+overshoot:
		return 1, s.steps
	case s.whole && s.highest <= math.MaxUint8:
		return math.MaxUint8, true
	case !floats && s.highest <= math.MaxUint16:
		return fullScale(s.highest), false
	}
	return 0, false
}

var errKnown = errors.New("the scale is known")

// scale reads the pixels until no more of them can change how they are kept.
func (s *stack) scale(u *upload, array *npz.Array) (pixelScale, error) {
	found := pixelScale{whole: true, steps: true}
	padded, next := slices.Min(s.lengths) < s.frames, array.Positions()
	err := array.Each(func(values []float64) error {
		for _, v := range values {
			if padded {
				if frame := next() / s.frameSize(); frame%s.frames >= s.lengths[frame/s.frames] {
					continue
				}
			}
			if v < found.lowest || v > found.highest || math.IsNaN(v) {
				found.lowest, found.highest = min(found.lowest, v), max(found.highest, v)
			}
			if v != math.Trunc(v) {
				const rounding = 1e-4 // of a float32 near 255
				found.whole, found.steps = false, found.steps && math.Abs(255*v-math.Round(255*v)) < rounding
			}
		}
		if white, _ := found.white(array.Type.Kind == 'f'); white == 0 || array.Type.Kind == 'u' && array.Type.Size == 1 && white > 1 {
			return errKnown
		}
		return u.ctx.Err()
	})
	if errors.Is(err, errKnown) {
		err = nil
	}
	return found, badFrames(err)
}

// maxDeepArray bounds the kept pixels of an array that is a picture by convention, and is kept at its full depth.
const maxDeepArray = 1 << 28

// newFilm keeps the array in 8 bits if that loses nothing, or if it is a picture by convention and vast.
func (s *stack) newFilm(u *upload) (*film, error) {
	channels := s.channels
	if u.meta.Channel == nil {
		channels = min(channels, 3)
	}
	f, err := u.newFilm(source{size: image.Pt(s.width, s.height), channels: channels, modest: modestArray})
	if err != nil {
		return nil, err
	}
	array, err := s.open()
	if err != nil {
		return nil, badFrames(err)
	}
	scale, err := s.scale(u, array)
	if err != nil {
		return nil, err
	}
	floats, exact := array.Type.Kind == 'f', false
	switch s.white, exact = scale.white(floats); {
	case exact:
		f.step = s.white / math.MaxUint8
	case s.white > 0 && u.meta.Window == nil && s.clips*s.frames*f.video.FrameSize() > maxDeepArray:
		f.step = s.white / math.MaxUint8
		u.note("there are more than %d pixels, so their range of 0 to %g was rounded to 8 bits; a smaller size keeps their depth", maxDeepArray, s.white)
	case s.white > 0 && !floats:
		f.source.depth = counts
	default:
		f.source.depth = measures
	}
	return f, nil
}

// copyTo puts every frame in the film.
func (s *stack) copyTo(f *film) error {
	array, err := s.open()
	if err != nil {
		return badFrames(err)
	}
	held := float64(s.frameSize())
	if array.Fortran {
		held = float64(array.Len())
	}
	if f.source.depth != eightBits {
		held *= 4
	}
	if _, err := f.reserve("reading the array frames", held); err != nil {
		return err
	}
	switch {
	case f.source.depth != eightBits:
		err = eachFrame(f, s, array, func(v float64) float32 { return float32(v) }, putter(f, s, float32(s.white)))
	case !array.Fortran && array.Type.Size == 1 && f.step == 1:
		err = s.eachRaw(array, putter(f, s, uint8(math.MaxUint8)))
	default:
		err = eachFrame(f, s, array, func(v float64) uint8 { return toByte(v / f.step) }, putter(f, s, uint8(math.MaxUint8)))
	}
	return badFrames(err)
}

// putter returns a function that puts the array's frames in turn. A fourth channel is opacity, unless one is chosen.
func putter[T sample](f *film, s *stack, white T) func([]T) error {
	index := -1
	return func(pixels []T) error {
		if s.channels > f.source.channels && white > 0 {
			overWhite(pixels, white)
		}
		index++
		return f.put(index/s.frames, index%s.frames, raster[T]{pixels, s.channels, f.source.channels})
	}
}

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

func eachFrame[T sample](f *film, s *stack, array *npz.Array, convert func(float64) T, put func([]T) error) error {
	if array.Fortran {
		return eachTransposed(f, s, array, convert, put)
	}
	frame := make([]T, 0, s.frameSize())
	return array.Each(func(values []float64) error {
		for _, v := range values {
			if frame = append(frame, convert(v)); len(frame) == cap(frame) {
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
func eachTransposed[T sample](f *film, s *stack, array *npz.Array, convert func(float64) T, put func([]T) error) error {
	all, next := make([]T, array.Len()), array.Positions()
	err := array.Each(func(values []float64) error {
		for _, v := range values {
			all[next()] = convert(v)
		}
		return f.ctx.Err()
	})
	for frame := range slices.Chunk(all, s.frameSize()) {
		if err == nil {
			err = put(frame)
		}
	}
	return err
}
