package dataset

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// greyOf returns one channel, in place, if no pixel's channels differ by more than tolerance.
func greyOf[T sample](pixels []T, tolerance T) (grey []T, ok bool) {
	for rgb := range slices.Chunk(pixels, 3) {
		if max(rgb[0], rgb[1], rgb[2])-min(rgb[0], rgb[1], rgb[2]) > tolerance {
			return pixels, false
		}
	}
	for i := range len(pixels) / 3 {
		pixels[i] = pixels[3*i+1]
	}
	return pixels[:len(pixels)/3], true
}

func (f *film) collapseGrey(tolerance float32) {
	grey := false
	switch {
	case f.video.Channels == 1:
	case f.values != nil:
		f.values, grey = greyOf(f.values, tolerance)
	default:
		f.pixels, grey = greyOf(f.pixels, uint8(tolerance))
	}
	if grey {
		f.video.Channels = 1
		f.dealOut()
	}
}

// countMissing refuses a clip that has no pixel.
func (f *film) countMissing() (total int, err error) {
	for i, clip := range f.video.Clips {
		count := 0
		for _, value := range clip.Values {
			if missing(value) {
				count++
			}
		}
		switch total += count; {
		case count == 0 || count < len(clip.Values):
		case f.meta.Mask != nil:
			return 0, fault.Invalid("meta.mask", "leaves no pixel of clip %d: its polygons are the parts to ignore", i)
		case f.leavesGaps():
			return 0, fault.Invalid("meta.corners", "enclose no pixel of clip %d", i)
		default:
			return 0, refuse("every pixel of clip %d is NaN", i)
		}
	}
	return total, nil
}

// finish summarises the film. A lossy format's grey may be off by greyTolerance levels.
func (f *film) finish(greyTolerance float32) (*Dataset, error) {
	f.collapseGrey(greyTolerance)
	absent, err := f.countMissing()
	if err != nil {
		return nil, err
	}
	v := &f.video
	if f.source.depth != eightBits {
		v.Units = f.extremes.units(f.source.depth, f.values)
	} else if f.step != 1 {
		v.Units = &Units{Scale: f.step, High: float32(f.step * math.MaxUint8)}
	}
	if f.values != nil {
		v.quantise()
	}
	v.Binary = !slices.ContainsFunc(v.Clips, func(c Clip) bool { return slices.ContainsFunc(c.Pixels, func(p uint8) bool { return p+1 > 1 }) })
	summary, bytes := v.summarise()
	upright, box := f.source.upright(), f.outline.bounds()
	summary.SourceWidth, summary.SourceHeight, summary.Crop = upright.X, upright.Y, [4]int{box.Min.X, box.Min.Y, box.Dx(), box.Dy()}
	summary.Contrast = f.contrast()
	summary.Depth, summary.Missing = f.source.depth.String(), float64(absent)/float64(summary.Frames*v.FrameSize())
	if f.source.square() != f.source.size {
		f.note("the pixels are not square, so the picture was stretched to %d×%d", upright.X, upright.Y)
	}
	if sides := f.outline.sides(); f.meta.Size == nil && f.size != sides {
		f.note("the frames were scaled from %d×%d to %d×%d pixels; size chooses another", sides.X, sides.Y, v.Width, v.Height)
	}
	if f.meta.DT != nil && !summary.Time.Even {
		f.note("dt is the usual step; where the file skips frames, the gap was kept")
	}
	return &Dataset{Video: v, Preview: f.preview, Summary: Summary{Video: summary, Bytes: bytes}}, nil
}

// contrast returns the values that pictures of the frames show as black and white.
func (f *film) contrast() []float64 {
	if f.values != nil {
		black, white := robustRange(f.values)
		return []float64{black, white}
	}
	const enough = 1 << 24 // of the first pixels: a pass over all of a vast set takes longer than reading it
	black, white := robustRange(f.pixels[:min(len(f.pixels), enough)])
	return []float64{f.step * black, f.step * white}
}
