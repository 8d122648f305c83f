package joint

import (
	"context"
	"math"
	"slices"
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

// straightened returns a fit with a straight response unless that is far worse. A field that
// fades at an uneven pace passes for one under a bent response, and each gives another diffusivity.
func (f *Fit) straightened(ctx context.Context) (*Fit, error) {
	// unheardOf is the prior odds, in nats, against a response that no camera has.
	const rounds, unheardOf = 8, 20
	other := f.clone()
	other.curved, other.rivals = false, f.rivals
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
	if err := other.polish(ctx); err != nil || other.evidence() < f.evidence()-tie-unheardOf {
		return f, ctx.Err()
	}
	return other, nil
}

// Drifts reports whether a change of exposure, beyond flicker, or a fading does a fair part of the work of a field that does not swing.
func (f *Fit) Drifts() bool { return f.exposureDrifts() || f.spreads() && f.Effects().fades() }

func (f *Fit) exposureDrifts() bool {
	gain := f.Effects().Gain
	return f.spreads() && math.Sqrt(gain*gain-f.prior.sizes[flicker])*math.Abs(f.base) > fair
}

// wanes reports whether a field that does not swing has been given a fading, or a changing black level, which with a gain makes one.
func (f *Fit) wanes() bool { return f.spreads() && (f.Effects().fades() || f.offset) }

// fair is a standard deviation, against the field's changes.
const fair = 0.05

func (e Effects) fades() bool { return e.Fade/math.Sqrt(12) > fair }

// simplest sets a fit against others: one in which all the light fades, one without a fading, and one without a drift of the exposure either.
// The peak of the posterior favours a fading and a drift, as they let more waves follow the noise, and a broad
// pattern that fades passes for a narrow one that spreads slowly in a failing light.
func (f *Fit) simplest(ctx context.Context, g glimpse) (_ *Fit, err error) {
	// Several blots on a plane change shape enough to show the light for what it is, and another fit is dear there.
	const oneBlot = 0.015
	simpler := *f.Problem
	simpler.fadeless = true
	if filled := *f.Problem; f.rough && (f.wanes() || f.exposureDrifts()) {
		filled.filled = true
		if f, err = f.against(ctx, filled, g); err != nil {
			return nil, err
		}
	}
	if f.wanes() && !f.filled {
		if f, err = f.against(ctx, simpler, g); err != nil {
			return nil, err
		}
	}
	if simpler.flicker = f.prior.sizes[flicker]; !f.filled && f.exposureDrifts() && (f.Dim() == 1 || f.reshaping() < oneBlot) {
		return f.against(ctx, simpler, g)
	}
	return f, nil
}

// against returns the likelier of a fit and one of another problem. In a tie, the other is kept as a rival.
func (f *Fit) against(ctx context.Context, p Problem, g glimpse) (*Fit, error) {
	// A fit with fewer terms that is this far behind after its first rounds does not catch up.
	const hopeless = 10 * tie
	other, err := begin(ctx, &p, g, f.clamped(f.x), f.rough)
	if err != nil || !p.filled && other.lead(f) < -hopeless || other.finish(ctx) != nil {
		return f, ctx.Err()
	}
	lead := other.lead(f)
	if lead > 0 {
		f, other = other, f
	}
	if math.Abs(lead) < tie {
		f.rivals = slices.Concat(f.rivals, other.rivals, [][]float64{other.values(other.clamped(other.x))})
	}
	return f, nil
}

// lead is how much likelier one fit is than another, in nats. They may have rejected a few different pixels.
func (f *Fit) lead(other *Fit) float64 {
	ours, readings := f.logLikelihood()
	theirs, others := other.logLikelihood()
	return ours - theirs*float64(readings)/float64(others)
}
