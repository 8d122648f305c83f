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
	if err := other.polish(ctx); err != nil || other.evidence() < f.evidence()-tie {
		return f, ctx.Err()
	}
	return other, nil
}

// Drifts reports whether a change of exposure, beyond flicker, or a fading does a fair part of the work of a field that does not swing.
func (f *Fit) Drifts() bool {
	e := f.Effects()
	drift := math.Sqrt(e.Gain*e.Gain-f.prior.sizes[flicker]) * math.Abs(f.base)
	return f.spreads() && (drift > fair || e.fades())
}

// fair is a standard deviation, against the field's changes.
const fair = 0.05

func (e Effects) fades() bool { return e.Fade/math.Sqrt(12) > fair }

// steadied returns the better of a fit whose exposure drifts, and one whose does not. A broad pattern that fades
// passes for a narrow one that spreads slowly in a failing light. In a tie, the other is kept as the rival.
func (f *Fit) steadied(ctx context.Context, g glimpse) (*Fit, error) {
	const hopeless = 10 * tie
	steady := *f.Problem
	steady.flicker = f.prior.sizes[flicker]
	other, err := begin(ctx, &steady, g, f.clamped(f.x), f.rough)
	if err != nil || other.lead(f) < -hopeless || other.finish(ctx) != nil {
		return f, ctx.Err()
	}
	lead := other.lead(f)
	if lead > 0 {
		f, other = other, f
	}
	if math.Abs(lead) < tie {
		f.rival = other.values(other.clamped(other.x))
	}
	return f, nil
}

// lead is how much likelier one fit is than another, in nats. They may have rejected a few different pixels.
func (f *Fit) lead(other *Fit) float64 {
	ours, readings := f.logLikelihood()
	theirs, others := other.logLikelihood()
	return ours - theirs*float64(readings)/float64(others)
}
