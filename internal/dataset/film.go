package dataset

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// film is a video being gathered, in any format. A reader plans the clips'
// times, which checks the limits and makes room, and then puts the frames.
type film struct {
	*upload
	framing
	video Video
	// first is, for each clip, the source's index of its first kept frame.
	first   []int
	pixels  []uint8
	preview []byte
}

func (u *upload) newFilm(width, height, channels, modest int) (*film, error) {
	framing, err := u.meta.framing(width, height, modest)
	return &film{upload: u, framing: framing, video: Video{Width: framing.size.X, Height: framing.size.Y, Channels: channels}}, err
}

func checkFrames(count float64) error {
	if count > MaxFrames {
		return tooLarge("a dataset may have at most %d frames, and this one has %.0f", MaxFrames, count)
	}
	return nil
}

// checkRoom refuses a number of kept frames that is past the limits.
func (f *film) checkRoom(frames int) error {
	if bytes := float64(frames) * float64(f.video.FrameSize()); bytes > MaxBytes {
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

// plan takes each clip's sorted times and keeps those in the window. If they
// are the file's own, and not made from dt, a given dt replaces them.
func (f *film) plan(clips [][]float64, own bool) error {
	frames := 0
	for i, times := range clips {
		first := slices.IndexFunc(times, f.meta.keeps)
		if first < 0 {
			return fault.Invalid("meta.window", "holds no frame of clip %d, whose times run from %g to %g", i, times[0], times[len(times)-1])
		}
		kept := times[first:]
		if end := slices.IndexFunc(kept, f.meta.past); end >= 0 {
			kept = kept[:end]
		}
		if own && f.meta.DT != nil {
			kept = retimed(kept, *f.meta.DT)
		}
		if i > 0 && slices.Equal(kept, f.video.Clips[i-1].Times) {
			kept = f.video.Clips[i-1].Times
		}
		f.first, f.video.Clips = append(f.first, first), append(f.video.Clips, Clip{Times: kept})
		frames += len(kept)
	}
	if err := f.checkRoom(frames); err != nil {
		return err
	}
	if f.pixels == nil {
		f.pixels = make([]uint8, frames*f.video.FrameSize())
	}
	f.deal()
	return nil
}

// deal gives each clip its part of the pixels.
func (f *film) deal() {
	rest := f.pixels
	for i := range f.video.Clips {
		size := len(f.video.Clips[i].Times) * f.video.FrameSize()
		f.video.Clips[i].Pixels, rest = rest[:size:size], rest[size:]
	}
}

// wants reports whether the source's frame is kept.
func (f *film) wants(clip, index int) bool {
	return index >= f.first[clip] && index < f.first[clip]+len(f.video.Clips[clip].Times)
}

// put stores the source's frame if it is kept. Different frames may be put at the same time.
func (f *film) put(clip, index int, p picture) (err error) {
	if !f.wants(clip, index) {
		return f.ctx.Err()
	}
	f.apply(f.video.Frame(clip, index-f.first[clip]), p)
	if clip == 0 && index == f.first[0] {
		f.preview, err = p.preview()
	}
	return err
}

// collapseGrey keeps one channel if no pixel's channels differ by more than tolerance.
func (f *film) collapseGrey(tolerance uint8) {
	if f.video.Channels == 1 {
		return
	}
	for rgb := range slices.Chunk(f.pixels, 3) {
		if max(rgb[0], rgb[1], rgb[2])-min(rgb[0], rgb[1], rgb[2]) > tolerance {
			return
		}
	}
	for i := range len(f.pixels) / 3 {
		f.pixels[i] = f.pixels[3*i+1]
	}
	f.pixels, f.video.Channels = f.pixels[:len(f.pixels)/3], 1
	f.deal()
}

// finish summarises the film. A lossy format's grey may be off by greyTolerance levels.
func (f *film) finish(greyTolerance uint8) *Dataset {
	f.collapseGrey(greyTolerance)
	v := &f.video
	v.Binary = !slices.ContainsFunc(f.pixels, func(p uint8) bool { return p+1 > 1 })
	summary := &VideoSummary{
		Clips: len(v.Clips), ShortestClip: MaxFrames, Width: v.Width, Height: v.Height, Channels: v.Channels, Binary: v.Binary,
		SourceWidth: f.source.X, SourceHeight: f.source.Y, Crop: [4]int{f.crop.Min.X, f.crop.Min.Y, f.crop.Dx(), f.crop.Dy()},
		Points: len(v.Clips[0].Initial), Dim: v.Dim, Initial: v.Clips[0].Initial != nil, InitialRate: v.Clips[0].InitialRate != nil,
	}
	var distinct [][]float64
	numbers := 2*len(v.X) + 12*len(v.Clips) // a Clip is twelve words
	for i, clip := range v.Clips {
		length := len(clip.Times)
		summary.Frames += length
		summary.ShortestClip, summary.LongestClip = min(summary.ShortestClip, length), max(summary.LongestClip, length)
		numbers += len(clip.Initial) + len(clip.InitialRate)
		if i == 0 || !slices.Equal(clip.Times, v.Clips[i-1].Times) {
			distinct = append(distinct, clip.Times)
			numbers += length
		}
	}
	summary.Time = describeTimes(distinct...)
	if v.X != nil {
		summary.Extent = extent(v.X)
	}
	if f.meta.Size == nil && f.size != f.crop.Size() {
		f.note("the frames were scaled from %d×%d to %d×%d pixels; size chooses another", f.crop.Dx(), f.crop.Dy(), v.Width, v.Height)
	}
	if f.meta.DT != nil && !summary.Time.Even {
		f.note("dt is the usual step; where the file skips frames, the gap was kept")
	}
	return &Dataset{Video: v, Preview: f.preview, Summary: Summary{Video: summary, Bytes: int64(len(f.pixels) + 8*numbers)}}
}
