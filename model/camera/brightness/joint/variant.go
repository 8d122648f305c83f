package joint

import (
	"context"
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

// Finer fits shorter waves on a wider box, with the camera weighed as before. The new waves' sizes have
// not been fitted, so they follow the noise, and would make a fading look certain where there is none.
func (f *Fit) Finer(ctx context.Context) (*Fit, error) {
	const more = 1.15
	finer, side := f.clone(), f.side
	finer.weighed = f.weighChoices()
	for axis := 0; axis < len(side) && !f.closed(); axis++ {
		side[axis] = f.Extent[axis] + more*(side[axis]-f.Extent[axis])
	}
	if err := finer.setBox(side, min(more*f.box.Cut, f.Finest())); err != nil {
		return nil, err
	}
	return finer, finer.refit(ctx)
}

func (f *Fit) refit(ctx context.Context) error {
	if _, err := f.climb(ctx, refitSteps, roundSettled/10, 0); err != nil {
		return err
	}
	f.release()
	return nil
}
