package dataset

import (
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// film is a video being gathered, in any format. A reader plans the clips'
// times, which checks the limits and makes room, and then puts the frames.
type film struct {
	*upload
	framing
	frameStore
	source source
	// outline is the kept part of the upright picture.
	outline quad
	sampler *sampler
	video   Video
	// step is what one level of an 8-bit picture is in the file's units.
	step float64
	// tick is what the file rounds its times to, or 0.
	tick float64
	// first is, for each clip, the source's index of its first kept frame.
	first   []int
	preview []byte

	mutex    sync.Mutex
	extremes extremes
}

func (u *upload) newFilm(s source) (*film, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if !s.text && (u.meta.Decimal != "" || u.meta.Missing != nil) {
		return nil, fault.Invalid("meta", "decimal and missing apply only to numbers in text, and this file holds pictures")
	}
	if !s.text && u.meta.Frames != "" {
		return nil, fault.Invalid("meta.frames", "applies only to a table of positions and times, and this file holds pictures")
	}
	outline, err := u.meta.outline(s.upright())
	if err != nil {
		return nil, err
	}
	f := &film{upload: u, source: s, outline: outline, framing: u.meta.framing(s, outline), step: 1}
	f.video = Video{Width: f.size.X, Height: f.size.Y, Channels: s.channels}
	switch chosen := u.meta.Channel; {
	case chosen != nil && int(*chosen) >= s.channels && (s.channels > 1 || *chosen > 2): // grey is equally red, green and blue
		return nil, fault.Invalid("meta.channel", "is %d, but the pictures' channels are numbered from 0 to %d", *chosen, s.channels-1)
	case chosen != nil:
		f.video.Channels = 1
	case s.channels != 1 && s.channels != 3:
		return nil, fault.Invalid("meta.channel", "is needed, as the pictures have %d channels: give one from 0 to %d", s.channels, s.channels-1)
	}
	return f, nil
}

func checkFrames(count float64) error {
	if count > MaxFrames {
		return tooLarge("a dataset may have at most %d frames, and this one has %.0f", MaxFrames, count)
	}
	return nil
}

// maxRefined bounds the values that are kept of 8-bit pictures for the sake of their means' fractions.
const maxRefined = 1 << 26

// keepsValues reports whether so many frames are kept as values, and not as bytes alone.
func (f *film) keepsValues(frames int) bool {
	if f.values != nil || f.pixels != nil { // it has been settled
		return f.values != nil
	}
	return f.source.depth != eightBits || f.leavesGaps() || f.averages() && frames*f.video.FrameSize() <= maxRefined
}

// deepBytes is the memory of a deep pixel: a float32 and a byte.
const deepBytes = 5

// keptFrames is the subject of a refusal for want of memory.
const keptFrames = "the kept frames, which a smaller size or a window would lessen,"

// workingBytes is the memory for resampling and for the preview.
func (f *film) workingBytes() float64 {
	small := f.source.previewFraming().size
	return f.samplerBytes() + float64(4*f.video.FrameSize()*cores.Count()+24*small.X*small.Y)
}

// keptBytes is the memory that so many kept frames take.
func (f *film) keptBytes(frames int) float64 {
	if f.keepsValues(frames) {
		return deepBytes * float64(frames) * float64(f.video.FrameSize())
	}
	return float64(frames) * float64(f.video.FrameSize())
}

// checkRoom refuses a number of kept frames that is past the limits.
func (f *film) checkRoom(frames int) error {
	if bytes := f.keptBytes(frames); bytes > MaxBytes {
		return tooLarge("%d frames of %d×%d pixels take %s, and the limit is %s: give a smaller size or a window",
			frames, f.video.Width, f.video.Height, fault.Bytes(bytes), fault.Bytes(MaxBytes))
	}
	return checkFrames(float64(frames))
}

func (u *upload) needDT(reason string) error {
	if u.meta.DT == nil {
		return fault.Invalid("meta.dt", "is needed, because %s: give the time between frames", reason)
	}
	return nil
}

// plan schedules the clips, and makes room for their frames.
func (f *film) plan(clips [][]float64, own bool) error {
	frames, err := f.schedule(clips, own)
	if err != nil {
		return err
	}
	if err := f.checkRoom(frames); err != nil {
		return err
	}
	if _, err := f.reserve(keptFrames, f.keptBytes(frames)+f.workingBytes()+clipBytes*float64(len(clips))); err != nil {
		return err
	}
	f.sampler, f.frameStore = f.framing.sampler(), newFrameStore(frames*f.video.FrameSize(), f.keepsValues(frames))
	f.dealOut()
	return nil
}

// schedule takes each clip's sorted times and keeps those in the window. If they
// are the file's own, and not made from dt, a given dt replaces them.
func (f *film) schedule(clips [][]float64, own bool) (frames int, err error) {
	for i, times := range clips {
		first := slices.IndexFunc(times, f.meta.keeps)
		if first < 0 {
			return 0, fault.Invalid("meta.window", "holds no frame of clip %d, whose times run from %g to %g", i, times[0], times[len(times)-1])
		}
		kept := times[first:]
		if end := slices.IndexFunc(kept, f.meta.past); end >= 0 {
			kept = kept[:end]
		}
		if own && f.meta.DT != nil {
			kept = retimed(kept, *f.meta.DT, f.tick)
		}
		if i > 0 && slices.Equal(kept, f.video.Clips[i-1].Times) {
			kept = f.video.Clips[i-1].Times
		}
		f.first, f.video.Clips = append(f.first, first), append(f.video.Clips, Clip{Times: kept})
		frames += len(kept)
	}
	return frames, nil
}

// dealOut gives each clip its part of the frames.
func (f *film) dealOut() {
	rest := f.frameStore
	for i := range f.video.Clips {
		rest = rest.deal(&f.video.Clips[i], len(f.video.Clips[i].Times)*f.video.FrameSize())
	}
}

// wants reports whether the source's frame is kept.
func (f *film) wants(clip, index int) bool {
	return index >= f.first[clip] && index < f.first[clip]+len(f.video.Clips[clip].Times)
}

// put stores the source's frame if it is kept. Different frames may be put at the same time.
func (f *film) put(clip, index int, p picture) (err error) {
	if err := f.ctx.Err(); err != nil || !f.wants(clip, index) {
		return err
	}
	kept := &f.video.Clips[clip]
	f.develop(p, frameStore{kept.Pixels, kept.Values}, index-f.first[clip])
	if clip == 0 && index == f.first[0] {
		f.preview, err = f.source.preview(p)
	}
	return err
}

// develop makes a kept frame of a picture, at an index of a store.
func (f *film) develop(p picture, store frameStore, index int) {
	size, channels := f.video.FrameSize(), f.video.Channels
	if store.values == nil {
		pixels := store.pixels[index*size:][:size]
		if plain, ok := p.(raster[uint8]); ok && plain.stride == channels && f.isWhole() {
			copy(pixels, plain.samples)
			return
		}
		levels := make([]float32, size)
		f.resample(p, levels)
		for i, level := range levels {
			pixels[i] = toByte(float64(level))
		}
		return
	}
	values := store.values[index*size:][:size]
	if f.resample(p, values); f.step != 1 {
		for i, level := range values {
			values[i] = float32(f.step * float64(level))
		}
	}
}

func (f *film) resample(p picture, out []float32) {
	channels := f.video.Channels
	for c := range min(channels, p.colours()) {
		from := c
		if f.meta.Channel != nil {
			from = min(int(*f.meta.Channel), p.colours()-1)
		}
		p.sample(f.sampler, from, out[c:], channels)
		if f.source.depth != eightBits {
			seen := p.survey(f.sampler, from)
			f.mutex.Lock()
			f.extremes.merge(seen)
			f.mutex.Unlock()
		}
	}
	if p.colours() < channels {
		for rgb := range slices.Chunk(out, 3) {
			rgb[1], rgb[2] = rgb[0], rgb[0]
		}
	}
}
