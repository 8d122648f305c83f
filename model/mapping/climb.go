package mapping

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

const (
	// mostSteps ends a climb that does not settle. Those that do take two to ten.
	mostSteps = 20
	// near is how short of the peak a climb may stop.
	near = 2
)

// search is a fit of maps under way.
type search struct {
	*unknowns
	data     Data
	at       []float64
	textures []texture
	progress func(float64)
	steps    int

	// These are of the latest step.
	slope      *slope
	likelihood quadratic // tempered by discord
	discord    float64
	// short is how far the peak was thought to lie, in standard deviations of the unknowns that the data determine, in the root mean square.
	short float64
}

// climb takes Gauss-Newton steps on one mesh. At each it fits the maps' textures and the noise afresh.
func (s *search) climb(ctx context.Context, d *statfem.Domain, modes size) (err error) {
	if s.textures == nil {
		s.textures, s.discord = make([]texture, len(s.maps)), 1
	} else if s.data, _, err = s.retuned(ctx, d, modes); err != nil {
		return err
	}
	// calm says that the noise hardly moved with the last step. Otherwise the next may move it further.
	for step, calm := 1, true; ; step++ {
		peak, err := s.survey(ctx, d, modes)
		if err != nil {
			return err
		}
		if s.steps++; s.progress != nil {
			s.progress(1 - math.Pow(0.85, float64(s.steps)))
		}
		if modes.rough && s.short < near && step > 1 || step == mostSteps {
			return nil
		}
		// The last step is taken by the quadratic alone, so the one before need only come near, with the noise fitted.
		data, stale := s.data, true
		if s.short < near && (calm || s.short < near/4.0) {
			if data, calm, err = s.retuned(ctx, d, modes); err != nil || calm {
				return err
			}
			stale = false
		}
		moved, err := s.advance(ctx, d, modes, peak)
		if err != nil {
			return err
		}
		// The first full step on a plane mends what the rough maps missed, and a forcing fitted to that would take steps to undo.
		if stale && (modes.rough || step > 1 || d.Dim() == 1 || !moved) {
			if data, calm, err = s.retuned(ctx, d, modes); err != nil || calm && !moved {
				return err
			}
		}
		s.data = data
	}
}

func (s *search) retuned(ctx context.Context, d *statfem.Domain, modes size) (_ Data, settled bool, err error) {
	trial, err := s.trial(d, s.at, modes.field)
	if err != nil {
		return nil, false, err
	}
	return s.data.Retuned(ctx, trial, s.slope.misses)
}

// survey finds the likelihood's quadratic where the search stands, and returns the peak that it points to.
func (s *search) survey(ctx context.Context, d *statfem.Domain, modes size) (peak []float64, err error) {
	s.slope = nil // its gains are large
	if s.slope, err = s.unknowns.slope(ctx, s.data, d, s.at, modes.field); err != nil {
		return nil, err
	}
	whole, stretches, err := s.curvature(ctx, s.slope, modes.shape)
	if err != nil {
		return nil, err
	}
	s.textures = s.likeliest(whole.tempered(s.discord), s.textures)
	s.discord = discord(s.prior(s.textures).update(whole), stretches)
	s.likelihood = whole.tempered(s.discord)
	s.textures = s.likeliest(s.likelihood, s.textures)

	prior := s.prior(s.textures)
	b := prior.update(s.likelihood)
	determined := kernel.Dot(b.cov().Data, s.likelihood.information.Data)
	// A parameter that would pass a bound is held there.
	for _, p := range s.parameters {
		if within := p.position(p.value(b.mean[p.first])); math.Abs(within-b.mean[p.first]) > 1e-9*p.unit {
			prior.mean[p.first], prior.sd[p.first] = within, 0
			b = prior.update(s.likelihood)
		}
	}
	step := slices.Clone(b.mean)
	kernel.Axpy(-1, s.at, step)
	pull := s.likelihood.slopeAt(b.mean)
	kernel.Axpy(-1, s.likelihood.gradient, pull)
	s.short = math.Sqrt(max(0, -kernel.Dot(step, pull)) / max(determined, 1))
	return b.mean, nil
}

// advance moves towards a peak, as far as the posterior rises. It reports whether it did at all.
func (s *search) advance(ctx context.Context, d *statfem.Domain, modes size, peak []float64) (bool, error) {
	step, prior := slices.Clone(peak), s.prior(s.textures)
	kernel.Axpy(-1, s.at, step)
	// The quadratic cannot be trusted for more than a factor of e anywhere.
	share := 1.0
	for _, p := range s.parameters {
		changes := step[p.first : p.first+1]
		if p.mapped {
			changes = s.spread(s.home, s.of(p, step))
		}
		if p.log {
			share = min(share, 1/max(slices.Max(changes), -slices.Min(changes)))
		}
	}
	if share == 1 && s.short < 3*near && s.steps < mostSteps/2 { // so short a step is not worth testing
		s.at = peak
		return true, nil
	}
	const halvings = 5
	for range halvings {
		at := slices.Clone(s.at)
		kernel.Axpy(share, step, at)
		trial, err := s.trial(d, at, modes.field)
		if err != nil {
			return false, err
		}
		there, err := filter(ctx, s.data, trial)
		if err == nil && (there.logLikelihood-s.slope.logLikelihood)/s.discord+prior.logDensity(at) > prior.logDensity(s.at) {
			s.at = at
			return true, nil
		}
		share /= 2
	}
	return false, ctx.Err()
}
