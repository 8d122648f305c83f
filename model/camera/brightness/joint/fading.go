package joint

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// tie is the difference of evidence, in nats, within which two fits of real footage cannot be told apart.
	// The sizes of the field's priors alone move it by about this much from one round to the next.
	tie = 20
	// steepestPower is the largest power of the light that a response's slope follows, in any camera or dye. A gamma of 2.2 gives 1.2, and absorption 1.
	steepestPower = 3
)

// weighFading returns the better of a fit whose response bends, and one whose field fades instead. A power of a spreading drop is nearly
// a drop that fades, so either can pass for the other, and each gives another diffusivity. In a tie, the other is kept as the rival.
func (f *Fit) weighFading(ctx context.Context) (*Fit, error) {
	const straight, rounds, hopeless = 0.15, 6, 300
	if floats.Norm(f.bend.of(f.x), 2) < straight {
		return f, nil
	}
	bent, faded := f.evidence(), f.clone()
	faded.curved, faded.offset, faded.fading = false, false, true
	clear(faded.bend.of(faded.x))
	faded.describe()
	faded.resize(isFade, awake)
	faded.resize(isOffset, 1)
	// The noise and the pixels that are trusted stay as they were, so that the two evidences are of the same data.
	for round := range rounds {
		if _, err := faded.climb(ctx, roundSteps, roundSettled); err != nil || faded.evidence() < bent-hopeless/float64(round+1)-tie {
			return f, ctx.Err()
		}
		faded.learnPrior(faded.variances())
	}
	if err := faded.finish(ctx); err != nil {
		return nil, err
	}
	best, other, gap := f, faded, faded.evidence()-bent
	if gap > 0 || gap > -tie && !f.plausible() {
		best, other = faded, f
	}
	if math.Abs(gap) < tie && (other == faded || f.plausible()) {
		best.rival = other.clamped(other.x)
	}
	return best, nil
}

// plausible reports whether a camera could bend its response so much over the range of light that the footage has.
func (f *Fit) plausible() bool {
	return f.curve.dark <= 0 || f.Effects().Bend <= math.Pow(f.curve.bright/f.curve.dark, steepestPower)
}
