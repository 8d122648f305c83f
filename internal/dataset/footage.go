package dataset

import (
	"encoding/binary"
	"errors"
	"image"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

const (
	// codecGreyTolerance is how many of 256 levels apart lossy coding and rounding leave the channels of a grey pixel.
	codecGreyTolerance = 3
	// decoderBytes is the memory that ffmpeg and the pipe take for each pixel of 8 bits: H.264 and HEVC may hold 16 frames of 1.5 bytes.
	decoderBytes = 16*1.5 + 6
	// oversampling is how many pixels ffmpeg leaves along each side of a kept one. Their rounding to 8 bits then falls to a quarter.
	oversampling = 4
)

func (u *upload) readFootage(container string) (*Dataset, error) {
	if !ffmpeg.Available() {
		return nil, refuse("reading %s video needs ffmpeg: %s; or upload a GIF, a TIFF stack, a zip of images or a .npz file", container, ffmpeg.Install)
	}
	movie, err := ffmpeg.Source{Path: u.path, Container: container, MaxPixels: MaxSourcePixels, Window: u.meta.Window}.Open(u.ctx)
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	s := source{size: movie.Size, channels: 3, aspect: movie.Aspect, modest: modestFootage}
	if movie.Bits > 8 {
		s.depth = counts
	}
	if movie.Grey {
		s.channels = 1
	}
	f, err := u.newFilm(s)
	if err != nil {
		return nil, err
	}
	if err := f.checkRoom(movie.Frames); err != nil {
		return nil, err
	}
	decoded, err := f.decodeFootage(movie)
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	if decoded.Warning != "" {
		u.note("some frames may be damaged: ffmpeg reported %q", decoded.Warning)
	}
	if decoded.Resized != (image.Point{}) {
		u.note("the picture's size changes to %d×%d part-way, and all was scaled to its first size", decoded.Resized.X, decoded.Resized.Y)
	}
	if wholeMilliseconds(decoded.Times) {
		f.tick = 1e-3
	}
	var times []float64
	if f.values != nil {
		times, f.values = keepInOrder(f, decoded.Times, f.values)
	} else {
		times, f.pixels = keepInOrder(f, decoded.Times, f.pixels)
	}
	if len(times) == 0 {
		return nil, u.footageRefusal(ffmpeg.ErrNoFrames)
	}
	if _, err := f.schedule([][]float64{times}, true); err != nil {
		return nil, err
	}
	f.dealOut()
	return f.finish(float32(int(codecGreyTolerance) << (movie.Bits - 8)))
}

// decodeFootage makes the preview, and fills the film's store with every frame in turn.
func (f *film) decodeFootage(movie ffmpeg.Movie) (ffmpeg.Decoded, error) {
	box, cut := f.box(), f.box().Size()
	// Moving and averaging whole frames here would take longer than decoding them. A mask must be applied before any averaging.
	if sides := f.kept.sides(); f.mask == nil && movie.Bits == 8 {
		shrink := max(1, min(float64(sides.X)/float64(f.size.X), float64(sides.Y)/float64(f.size.Y))/oversampling)
		cut = image.Pt(wholePixels(float64(cut.X)/shrink), wholePixels(float64(cut.Y)/shrink))
	}
	f.framing = f.within(cut)
	need := decoderBytes * float64((movie.Bits+7)/8*movie.Size.X*movie.Size.Y)
	if _, err := f.reserve("decoding the video", need+f.workingBytes()); err != nil {
		return ffmpeg.Decoded{}, err
	}
	var words []uint16
	asPicture := func(frame []byte) picture {
		channels := f.source.channels
		if movie.Bits == 8 {
			return raster[uint8]{frame, channels, channels}
		}
		words = slices.Grow(words[:0], len(frame)/2)[:len(frame)/2]
		pixels := len(words) / channels
		for plane, channel := range []int{1, 2, 0}[:channels] {
			for i := range pixels {
				words[i*channels+channel%channels] = binary.LittleEndian.Uint16(frame[2*(plane*pixels+i):])
			}
		}
		return raster[uint16]{words, channels, channels}
	}
	small := f.source
	small.size, small.aspect = f.source.previewFraming().size, 0
	first, err := movie.First(f.ctx, small.size)
	if err == nil {
		f.preview, err = small.preview(asPicture(first))
	}
	if err != nil {
		return ffmpeg.Decoded{}, err
	}
	// The header's count is only a claim, so it is trusted for a modest amount of memory.
	const trusted = 1 << 26
	size, frames := f.video.FrameSize(), 0
	f.sampler, f.frameStore = f.framing.sampler(), newFrameStore(0, f.keepsValues(movie.Frames))
	room := growing{upload: f.upload, next: min((movie.Frames+2)*size, trusted)}
	return movie.Decode(f.ctx, box, cut, func(frame []byte) (err error) {
		if err := f.checkRoom(frames + 1); err != nil {
			return err
		}
		if f.values != nil {
			f.values, err = extended(&room, f.values, size, deepBytes)
		} else {
			f.pixels, err = extended(&room, f.pixels, size, 1)
		}
		if err == nil {
			f.develop(asPicture(frame), f.frameStore, frames)
		}
		frames++
		return err
	})
}

// growing holds the reservation for a slice that grows, and the capacity that it is to have next.
type growing struct {
	upload  *upload
	next    int
	release func()
}

// extended lengthens a slice whose elements each cost so many bytes.
func extended[T sample](g *growing, list []T, by int, each float64) ([]T, error) {
	length := len(list) + by
	if length <= cap(list) {
		return list[:length], nil
	}
	capacity := max(g.next, length)
	release, err := g.upload.reserve(keptFrames, each*float64(capacity))
	if err != nil {
		return list, err
	}
	longer := make([]T, length, capacity)
	if copy(longer, list); g.release != nil {
		g.release()
	}
	g.release, g.next = release, capacity+capacity/2
	return longer, nil
}

func wholeMilliseconds(times []float64) bool {
	return !slices.ContainsFunc(times, func(t float64) bool { return math.Abs(1e3*t-math.Round(1e3*t)) > 1e-6 })
}

// keepInOrder moves to the front the frames that lie in the window and are later than the one before.
// Footage that is faster than its clock has equal times, which are kept if dt is to replace them.
func keepInOrder[T sample](f *film, times []float64, pixels []T) (kept []float64, front []T) {
	size, repeated := f.video.FrameSize(), 0
	fast := f.meta.DT != nil && describeTimes(times).Step < 1.5*f.tick
	for i, time := range times {
		switch {
		case !f.meta.keeps(time):
		case kept != nil && (time < kept[len(kept)-1] || time == kept[len(kept)-1] && !fast):
			repeated++
		default:
			copy(pixels[len(kept)*size:], pixels[i*size:][:size])
			kept = append(kept, time)
		}
	}
	if repeated > 0 {
		f.note("%d frames were left out, as their timestamps were no later than the frame before", repeated)
	}
	return kept, pixels[:len(kept)*size]
}

func (u *upload) footageRefusal(err error) error {
	failure, failed := errors.AsType[*ffmpeg.Failure](err)
	reshaped, changes := errors.AsType[*ffmpeg.Reshaped](err)
	switch {
	case errors.Is(err, ffmpeg.ErrNoFrames) && u.meta.Window != nil:
		return fault.Invalid("meta.window", "holds no frame of the video")
	case errors.Is(err, ffmpeg.ErrNoFrames):
		return refuse("the video has no frames")
	case errors.Is(err, ffmpeg.ErrTimeLimit):
		return tooLarge("decoding took more than %v: give a window", ffmpeg.TimeLimit)
	case changes:
		return refuse("%v, so it no longer shows the same view: give a window on one side of that time", reshaped)
	case failed:
		return refuse("the video is cut short, damaged or has no picture that ffmpeg can decode (%s)", failure.Message)
	}
	return err
}
