package dataset

import (
	"errors"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

// codecGreyTolerance is how far apart lossy coding and rounding leave the channels of a grey pixel.
const codecGreyTolerance = 3

func (u *upload) readFootage(container string) (*Dataset, error) {
	if !ffmpeg.Available() {
		return nil, refuse("reading %s video needs ffmpeg: %s; or upload a GIF, a zip of images or a .npz file", container, ffmpeg.Install)
	}
	source := ffmpeg.Source{Path: u.path, Container: container, MaxPixels: MaxSourcePixels, Window: u.meta.Window}
	probe, err := source.Probe(u.ctx)
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	first := flatten(probe.First)
	f, err := u.newFilm(first.width, first.height, 3, modestFootage)
	if err != nil {
		return nil, err
	}
	if err := f.checkRoom(probe.Frames); err != nil {
		return nil, err
	}
	size := f.video.FrameSize()
	// The header's count is only a claim, so it is trusted for a modest amount of memory.
	pixels := make([]uint8, 0, min((probe.Frames+2)*size, 1<<28))
	decoded, err := source.Decode(u.ctx, f.crop, f.size, func(frame []uint8) error {
		pixels = append(pixels, frame...)
		return f.checkRoom(len(pixels) / size)
	})
	if err != nil {
		return nil, u.footageRefusal(err)
	}
	if decoded.Warning != "" {
		u.note("some frames may be damaged: ffmpeg reported %q", decoded.Warning)
	}
	times := f.keepInOrder(decoded.Times, pixels)
	if len(times) == 0 {
		return nil, u.footageRefusal(ffmpeg.ErrNoFrames)
	}
	f.pixels = slices.Clip(pixels[:len(times)*size])
	if err := f.plan([][]float64{times}, true); err != nil {
		return nil, err
	}
	if f.preview, err = first.preview(); err != nil {
		return nil, err
	}
	return f.finish(codecGreyTolerance), nil
}

// keepInOrder moves to the front the frames that lie in the window and are later than the one before.
func (f *film) keepInOrder(times []float64, pixels []uint8) (kept []float64) {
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
	return kept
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
