package joint

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// Half is one half of the footage.
type Half int

// The halves. The earlier and the later are those of each shot.
const (
	Earlier Half = iota
	Later
	Left
	Right
)

// Alone fits one half, from this fit's peak and with its priors.
func (f *Fit) Alone(ctx context.Context, half Half) (*Fit, error) {
	part := f.clone()
	for _, s := range part.shots {
		for frame, v := range s.views {
			for pixel := range v.trust {
				in := [...]bool{
					Earlier: frame < s.middle(), Later: frame >= s.middle() || frame < s.Still,
					Left: pixel%f.Width < f.Width/2, Right: pixel%f.Width >= f.Width/2,
				}
				if !in[half] {
					v.trust[pixel] = 0
				}
			}
		}
	}
	return part, part.refit(ctx)
}

// middle is the first frame of the later half.
func (t Take) middle() int { return (t.Still + len(t.Frames) + 1) / 2 }

// Finer fits shorter waves on a wider box.
func (f *Fit) Finer(ctx context.Context) (*Fit, error) {
	const more = 1.15
	finer, side := f.clone(), f.side
	for axis := range side {
		side[axis] = f.Extent[axis] + more*(side[axis]-f.Extent[axis])
	}
	if err := finer.setBox(side, min(more*f.box.Cut, f.Finest())); err != nil {
		return nil, err
	}
	return finer, finer.refit(ctx)
}

func (f *Fit) refit(ctx context.Context) error {
	if _, err := f.climb(ctx, roundSteps, roundSettled/10); err != nil {
		return err
	}
	f.release()
	return nil
}

// Foresee scores the fit of the Earlier half on the frames that follow it, for as long as most of what they
// show was already in the picture. ratio is its error over that of the better naive forecast: the last frame, or the mean.
func (f *Fit) Foresee(earlier *Fit) (horizon int, ratio float64) {
	const crossing = 0.3
	dispersion, err := f.Dispersion(f.values(f.x))
	if err != nil {
		return 0, 0
	}
	var pace float64 // in pictures
	for axis := range f.Dim() {
		speed, _ := waves.Reach(dispersion, axis, f.box.Cut/3)
		pace = max(pace, speed/f.Extent[axis])
	}
	var ours, repeated, averaged float64
	for n, s := range f.shots {
		middle := s.middle()
		last, mean := s.Frames[middle-1], newGlimpse(s.Frames[s.Still:middle]).mean
		for i := middle; i < len(s.Frames) && (i == middle || pace*(s.Frames[i].Time-last.Time) < crossing); i++ {
			horizon = max(horizon, s.Frames[i].First+s.Frames[i].Count-s.Frames[middle].First)
			for pixel, value := range s.Frames[i].Pixels {
				if s.views[i].trust[pixel] > 0 && s.views[middle-1].trust[pixel] > 0 && !s.Frames[i].clipped(pixel) {
					ours += square(earlier.shots[n].views[i].miss[pixel])
					repeated, averaged = repeated+square(value-last.Pixels[pixel]), averaged+square(value-float32(mean[pixel]))
				}
			}
		}
	}
	if min(repeated, averaged) == 0 {
		return 0, 0
	}
	return horizon, math.Sqrt(ours / min(repeated, averaged))
}

func square(v float32) float64 { return float64(v) * float64(v) }
