package mapping

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Amend joins the result to the report of a fit that took its shapes as given. Each gains the other's checks, and the
// parameters' intervals come to hold the maps' doubt. A report with no parameters or derived quantities is given the result's.
func (r *Result) Amend(report *fit.Report) {
	r.judge(report.Checks)
	report.Checks = append(report.Checks, r.Checks...)
	if report.Parameters == nil {
		report.Parameters = map[string]infer.Estimate{}
	}
	for _, name := range r.Domain.Physics.Learn {
		own := r.Posterior.Estimate(name)
		e, given := report.Parameters[name]
		if !given {
			e = own
		} else if e.Determined {
			e.Determined, e.Note = own.Determined, own.Note
		}
		e.Lower, e.Upper = min(e.Lower, own.Lower), max(e.Upper, own.Upper)
		if e.Determined {
			e.Note = infer.Objection(r.Checks, name)
			e.Determined = e.Note == ""
		}
		report.Parameters[name] = e
	}
	if report.Derived == nil {
		report.Derived = r.derived()
	}
	for name, e := range report.Derived {
		if e.Determined {
			e.Determined, e.Note = false, "its interval takes the maps' shapes as exact"
			report.Derived[name] = e
		}
	}
	report.Notes = append(report.Notes, fmt.Sprintf("%s under parameters is the mean of its map, by ratios if it cannot be negative. The bands of the field "+
		"and of forecasts allow for doubt in that mean, but not in the map's shape.", strings.Join(r.Domain.Physics.Maps, ", ")))
}

// derived works out the physics' derived quantities, with each map's mean for its parameter.
func (r *Result) derived() map[string]infer.Estimate {
	estimates := map[string]infer.Estimate{}
	for _, quantity := range r.Domain.Derived {
		const name = "the derived quantity" // which no parameter can be called
		e := infer.Estimate{Note: "its formula is not finite at the fitted parameters"}
		if with, finite := r.Posterior.Derive(name, func(values infer.Values) float64 { return quantity.At(values) }); finite {
			e = with.Estimate(name)
		}
		estimates[quantity.Name] = e
	}
	return estimates
}

// judge withdraws "determined" from the maps on which a failed check bears, and from those that the data hardly see.
func (r *Result) judge(checks []infer.Check) {
	for name, m := range r.Maps {
		if note := infer.Objection(checks, name); m.Determined && note != "" {
			m.Determined, m.Note = false, note
		}
		if m.Determined && m.Unseen > 0.9 {
			m.Determined, m.Note = false, "the data would miss a flaw nearly anywhere; use more sensors, or a stronger excitation"
		}
	}
}

func (s *search) checkSettled() infer.Check {
	c := infer.Check{Name: "map search", Passed: s.short < 2*near, Detail: fmt.Sprintf("the search ended %.2g standard deviations from the peak", s.short)}
	if !c.Passed {
		c.Detail += "; try closer guesses, or rows that are closer in time"
	}
	return c
}

// checkMesh takes the largest correction for the mesh. Past a tenth, its error cannot be trusted to fall as the square of the spacing.
func checkMesh(worst float64) infer.Check {
	c := infer.Check{Name: "map mesh", Passed: worst < material, Detail: fmt.Sprintf("the mesh's error moved the map by up to %.2g%%", 100*worst)}
	if c.Passed {
		c.Detail += ", which was taken out, and which the band includes"
	} else {
		c.Detail += "; use more elements"
	}
	return c
}

// checkMisfit asks whether the maps account for what a uniform sample gets wrong, with no forcing to help either. A map can bend
// to take up a part of any error in the equation or its boundaries, but only a true flaw leaves next to nothing over.
func (s *search) checkMisfit(ctx context.Context, d *statfem.Domain, modes size, found map[string]*Map) (infer.Check, error) {
	const most = 0.25
	c := infer.Check{Name: "map misfit"}
	uniform, claimed := s.prior(make([]texture, len(s.maps))).update(s.likelihood).mean, false
	for _, m := range found {
		claimed = claimed || !m.Uniform
	}
	var chi2 [2]float64
	var count float64
	err := cores.Each(2, func(i int) error {
		trial, err := s.trial(d, [][]float64{s.at, uniform}[i], modes.field)
		if err != nil {
			return err
		}
		trial.OpenLoop = true
		run, err := filter(ctx, s.data, trial)
		if chi2[i] = kernel.Dot(run.whitened, run.whitened); i == 0 {
			count = float64(len(run.whitened))
		}
		return err
	})
	if err != nil {
		c.Detail = fmt.Sprintf("the equation could not be run with no forcing (%v); try a shorter window", err)
		return c, ctx.Err()
	}
	left, before := chi2[0]-count, chi2[1]-count
	switch chance := 4 * math.Sqrt(2*count); {
	case left < chance:
		c.Passed, c.Detail = true, "with no forcing, the equation and its maps explain the data to within their noise"
	case left < most*before:
		c.Passed, c.Detail = true, fmt.Sprintf("with no forcing, the maps explain %.0f%% of what a uniform sample misses", 100*(1-left/before))
	case !claimed && left < count:
		c.Passed, c.Detail = true, "with no forcing, the equation misses the data by less than their noise again"
	default:
		c.Detail = fmt.Sprintf("with no forcing, the equation misses the data by %.2g times their noise, and the maps explain only %.0f%% of what a uniform "+
			"sample misses; the equation or its boundaries lack something, which a map can mistake for a flaw", math.Sqrt(chi2[0]/count), 100*max(0, 1-left/before))
	}
	return c, nil
}
