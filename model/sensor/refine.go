package sensor

import (
	"context"
	"math"
	"slices"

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
	return h, nil
}
