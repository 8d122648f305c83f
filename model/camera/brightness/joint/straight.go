package joint

import (
	"context"
	"math"
)

const (
	// tie is the difference of evidence, in nats, within which two fits of real footage cannot be told apart.
	// The sizes of the field's priors alone move it by about this much from one round to the next.
	tie = 20
	// steepestPower is the largest power of the light that a response's slope follows, in any camera or dye. A gamma of 2.2 gives 1.2, and absorption 1.
	steepestPower = 3
)

// plausible reports whether a camera could bend its response so much over the range of light that the footage has.
func (f *Fit) plausible() bool {
	return f.curve.dark <= 0 || f.Effects().Bend <= math.Pow(f.curve.bright/f.curve.dark, steepestPower)
}

// straightened returns a fit with a straight response if that is about as good. A field that
// fades at an uneven pace passes for one under a bent response, and each gives another diffusivity.
func (f *Fit) straightened(ctx context.Context) (*Fit, error) {
	const rounds = 8
	other := f.clone()
	other.curved = false
	clear(other.bend.of(other.x))
	other.describe()
	other.resize(func(t term) bool { return t.kind == fading }, 1)
	// The noise and the pixels that are trusted stay as they were, so that the two evidences are of the same data.
	for range rounds {
		if _, err := other.climb(ctx, refitSteps, roundSettled, 0); err != nil {
			return f, ctx.Err()
		}
		other.learnPrior(other.variances())
	}
	if err := other.finish(ctx); err != nil || other.evidence() < f.evidence()-tie {
		return f, ctx.Err()
	}
	return other, nil
}
