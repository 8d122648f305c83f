package sensor

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// mostRefinedStates is as far as a mesh is refined unasked.
const mostRefinedStates = 400

// ChosenDomain is the one that was fitted. Its mesh is finer than that given, if that was left free and the fit needed it.
func (fit *Fit) ChosenDomain() *statfem.Domain { return fit.f.domain }

// refine halves the cells of a free mesh for as long as that moves the fit. It comes before the choice
// of terms, which would otherwise take the error of a coarse mesh for a fault of the instrument.
func (f *fitter) refine(ctx context.Context, h hypothesis) (hypothesis, error) {
	const negligible = 1e-3
	learned := f.domain.Physics.Learn
	if !f.Refine || !f.domain.MeshIsFree() || len(learned) == 0 {
		return h, nil
	}
	for f.domain.Order()*f.domain.Problem.Size<<f.domain.Dim() <= mostRefinedStates {
		domain, err := f.domain.Refined()
		fine := h
		if err == nil {
			fine.domain, err = h.rig.domain(domain)
		}
		on := f.working
		if on.maxRank = max(on.maxRank, int(f.work.rank)); err == nil {
			fine, err = f.climb(ctx, fine, on, roles(learnedKnob), trialSteps)
		}
		rough := h
		if err == nil { // the same climb, so that only the mesh differs
			rough, err = f.climb(ctx, h, on, roles(learnedKnob), trialSteps)
		}
		if err != nil { // the check of the mesh reports it
			return h, ctx.Err()
		}
		moved := slices.ContainsFunc(learned, func(name string) bool {
			distance, _ := rough.posterior.Distance(fine.posterior, name)
			return math.Abs(distance) > max(negligible, h.posterior.Spread(name)/3)
		})
		if !moved && fine.posterior.LogLikelihood() < rough.posterior.LogLikelihood()+f.price(1) {
			break
		}
		f.domain, f.first.domain = domain, fine.domain
		if _, err := f.plan(ctx, fine); err != nil {
			return h, err
		}
		if h, err = f.climb(ctx, fine, f.working, h.lively(every), 3*trialSteps); err != nil {
			return h, err
		}
	}
	return f.cover(ctx, h)
}

// pruneForMesh takes out the terms that pay only by making up for the mesh. On a finer one they do not, and the check of the mesh
// allows for its error at a small part of the precision that errors of gain or position would cost.
func (f *fitter) pruneForMesh(ctx context.Context, h hypothesis) hypothesis {
	d, on := f.domain, f.working
	if d.Mesh == nil || len(d.Physics.Learn) == 0 || len(f.free(h, false)) == 0 || d.Order()*d.Problem.Size<<d.Dim() > mostRefinedStates {
		return h
	}
	on.maxRank = cmp.Or(on.maxRank, int(f.work.rank))
	refined := sync.OnceValues(d.Refined)
	finer := func(h hypothesis) float64 {
		domain, err := refined()
		if err == nil {
			h.domain, err = h.rig.domain(domain)
		}
		if err == nil {
			h, err = f.scramble(ctx, h, on, roles(learnedKnob), 2)
		}
		if err != nil {
			return math.NaN()
		}
		return h.height()
	}
	for _, t := range slices.Backward(h.terms) {
		if !slices.ContainsFunc(h.rig.Errors, func(e Error) bool { return e.term == t.name && (e.Kind == Gain || e.Kind == Position) }) {
			continue
		}
		if plain, err := f.without(h, t); err == nil && finer(plain) > finer(h) {
			if plain, err = f.scramble(ctx, plain, f.working, plain.lively(besideTones("")), trialSteps); err == nil {
				h = plain
			}
		}
	}
	return h
}

// cover doubles the modes that are uncertain for as long as that pays, as it does when a narrow pulse is carried past the sensors.
func (f *fitter) cover(ctx context.Context, h hypothesis) (_ hypothesis, err error) {
	for covered := h.rig.Setting.Covered; err == nil && covered > 0 && covered < f.domain.Problem.Size && !h.plain; covered *= 2 {
		more := h.clone()
		more.rig.Setting.Covered = 2 * covered
		if on := (stage{views: f.working.views}); !(f.try(ctx, more, on) > f.try(ctx, h, on)+f.price(1)) {
			break
		}
		f.first.rig.Setting.Covered = 2 * covered
		if _, err = f.plan(ctx, more); err == nil {
			h, err = f.climb(ctx, more, f.working, h.lively(every), 3*trialSteps)
		}
	}
	return h, err
}
