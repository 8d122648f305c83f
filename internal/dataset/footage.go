package dataset

import (
	"errors"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

// codecGreyTolerance is how far apart lossy coding and rounding leave the channels of a grey pixel.
const codecGreyTolerance = 3

func (u *upload) readFootage(container string) (*Dataset, error) {
	if !ffmpeg.Available() {
		return nil, refuse("reading %s video needs ffmpeg: %s; or upload a GIF, a zip of images or a .npz file", container, ffmpeg.Install)
	}
	movie := ffmpeg.Source{Path: u.path, Container: container, MaxPixels: MaxSourcePixels, Window: u.meta.Window}
	probe, err := movie.Probe(u.ctx)
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	f, err := u.newFilm(source{size: probe.First.Bounds().Size(), channels: 3, modest: modestFootage})
	if err != nil {
		return nil, err
	}
	if err := f.checkRoom(probe.Frames); err != nil {
		return nil, err
	}
	if f.preview, err = f.source.preview(flatten(probe.First)); err != nil {
		return nil, err
	}
	f.frameStore = newFrameStore(0, f.keepsValues(probe.Frames))
	box, size, frames := f.box(), f.video.FrameSize(), 0
	f.framing = f.within(box.Size())
	f.sampler = f.framing.sampler()
	decoded, err := movie.Decode(u.ctx, box, box.Size(), func(frame []uint8) error {
		if f.values != nil {
			f.values = append(f.values, make([]float32, size)...)
		} else {
			f.pixels = append(f.pixels, make([]uint8, size)...)
		}
		f.develop(raster[uint8]{frame, 3, 3}, f.frameStore, frames)
		frames++
		return f.checkRoom(frames)
	})
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	if decoded.Warning != "" {
		u.note("some frames may be damaged: ffmpeg reported %q", decoded.Warning)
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
	return f.finish(codecGreyTolerance)
}

// keepInOrder moves to the front the frames that lie in the window and are later than the one before.
func keepInOrder[T sample](f *film, times []float64, pixels []T) (kept []float64, front []T) {
	size, repeated := f.video.FrameSize(), 0
	for i, time := range times {
		switch {
		case !f.meta.keeps(time):
		case kept != nil && time <= kept[len(kept)-1]:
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
	switch {
	case errors.Is(err, ffmpeg.ErrNoFrames) && u.meta.Window != nil:
		return fault.Invalid("meta.window", "holds no frame of the video")
	case errors.Is(err, ffmpeg.ErrNoFrames):
		return refuse("the video has no frames")
	case errors.Is(err, ffmpeg.ErrTimeLimit):
		return tooLarge("decoding took more than %v: give a window", ffmpeg.TimeLimit)
	case failed:
		return refuse("the video is cut short, damaged or has no picture that ffmpeg can decode (%s)", failure.Message)
	}
	return err
}
