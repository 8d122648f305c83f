package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

const (
	// refinedStates is the most states for which a finer mesh is tried. Past it a coarser one costs far less.
	refinedStates = 400
	// tooCoarse is the error, as a distance between positions, past which it cannot be trusted to fall as the square of the spacing.
	tooCoarse = 0.1
)

// checkMesh refits on twice or half the elements. A wave's speed can be so well determined that the mesh's error is all that is left.
func (x examiner) checkMesh(ctx context.Context) outcome {
	d := x.domain
	if d.Mesh == nil || len(x.learned) == 0 {
		return outcome{}
	}
	// The error falls at least as the square of the elements' size.
	other, errorPerShift, words := d.Refined, 4.0/3, "on cells of half the size"
	if elements := d.Physics.Mesh.Elements; elements > 1 && d.Order()*d.Problem.Size<<d.Mesh.Dim > refinedStates {
		other, errorPerShift, words = func() (*statfem.Domain, error) { return d.Remeshed(elements / 2) }, 1.0/3, "on cells of twice the size"
	}
	domain, err := other()
	if err != nil {
		return failed("mesh", "the physics cannot be stated %s (%v), so the mesh's error is unknown; try another number of elements", words, err)
	}
	return x.checkResolution(ctx, "mesh", observe.Variant{Domain: domain}, errorPerShift, words, "use more elements")
}

// wantsFiner reports whether the mesh check tried a finer mesh, and found an error that is over half of what the data leave, and not negligible.
func (x examiner) wantsFiner(mesh outcome) bool {
	const negligible = 1e-3
	return len(mesh.refits) > 0 && mesh.refits[0].Domain.Problem.Size > x.domain.Problem.Size && slices.ContainsFunc(x.learned, func(name string) bool {
		return math.Abs(mesh.errors[0][name]) > max(negligible, x.posterior.Spread(name)/2)
	})
}

func (x examiner) checkReading(ctx context.Context) outcome {
	return x.checkResolution(ctx, "reading", observe.Variant{FinerReading: true}, 4.0/3, "read more finely", "film closer, or crop to what changes")
}

// checkResolution takes the shift between two fits of the same data for an error, as chance has no part in it.
func (x examiner) checkResolution(ctx context.Context, name string, variant observe.Variant, errorPerShift float64, words, advice string) outcome {
	refit, err := x.refit(ctx, variant)
	if errors.Is(err, observe.ErrNoVariant) {
		return outcome{}
	} else if err != nil {
		return failed(name, "the fit %s failed (%v); %s", words, err, advice)
	}
	o, shift, largest := passed(name, ""), infer.Shift{}, 0.0
	for _, parameter := range x.learned {
		moved, _ := x.posterior.Distance(refit.derived, parameter)
		shift[parameter], largest = errorPerShift*moved, max(largest, math.Abs(moved))
		if math.Abs(shift[parameter]) > max(tooCoarse, stats.Band90*x.posterior.Spread(parameter)) {
			o.fail(parameter, "%s, %s is %.4g, not %.4g; %s", words, parameter, refit.derived.Values()[parameter], x.posterior.Values()[parameter], advice)
		}
	}
	if o.Passed {
		o.Detail = fmt.Sprintf("%s, the fit moves by up to %.2g%%, which the intervals include", words, 100*largest)
	}
	o.errors, o.refits = []infer.Shift{shift}, []Refit{refit}
	return o
}
