// Package fit is the one pipeline from physics and data to a verdict.
//
// Run flows one way: the observation model's posterior, then checks against what that did not assume,
// then the verdict. A later stage may widen an interval or withdraw "determined", and never moves an estimate. Bands makes the field and its forecast.
package fit

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Report is what every kind of fit tells its user.
type Report struct {
	// Parameters has each learned parameter with its 90% interval.
	Parameters map[string]infer.Estimate `json:"parameters"`
	// Derived has the physics' derived quantities, in the same form.
	Derived map[string]infer.Estimate `json:"derived,omitempty"`
	// Checks decide whether each parameter is determined.
	Checks []infer.Check `json:"checks"`
	// SetAside lists the sensors, readings and frames that the fit did not believe.
	SetAside []observe.SetAside `json:"set_aside"`
	// Notes puts in words what else deserves attention.
	Notes []string `json:"notes,omitempty"`
	// Edges says, of each edge that the physics does not list, whether it was taken to have no flux or to be unknown.
	Edges map[string]observe.Edge `json:"edges,omitempty"`
}

// Result is a Report with what lies behind it.
type Result struct {
	Report Report
	// Domain is the one that was fitted, whose mesh may be finer than that given.
	Domain *statfem.Domain
	Fitted observe.Fitted
	// Posterior is the Fitted's, widened by the errors that the checks measured. The intervals and bands come from it.
	Posterior *infer.Posterior
	Skill     observe.Skill
	// Refits are those that the checks made, and that succeeded.
	Refits []Refit
}

// Refit is the fit under a variant.
type Refit struct {
	observe.Variant
	Posterior *infer.Posterior

	derived *infer.Posterior // with the derived quantities
}

// Run fits a model's data with a domain's physics, checks the fit, and gives the verdict.
// Where nothing is learned there is no verdict to give, and only the model's own checks are reported.
func Run(ctx context.Context, domain *statfem.Domain, model observe.Model) (*Result, error) {
	return run(ctx, domain, model, func() {})
}

// run calls checking once the fitting is over. Where the mesh is free, it is refined until its error no longer matters.
func run(ctx context.Context, domain *statfem.Domain, model observe.Model, checking func()) (*Result, error) {
	for free := domain.MeshIsFree(); ; {
		fitted, err := model.Fit(ctx, domain)
		if err != nil {
			return nil, err
		}
		if refined, chose := fitted.(observe.Remeshed); chose {
			domain = refined.ChosenDomain()
		}
		x := newExaminer(domain, fitted)
		mesh := x.checkMesh(ctx)
		if !free || !x.wantsFiner(mesh) {
			checking()
			return x.judge(ctx, mesh)
		}
		domain = mesh.refits[0].Domain
	}
}

// Judge is Run for a model that has been fitted, on the mesh as it is.
func Judge(ctx context.Context, domain *statfem.Domain, fitted observe.Fitted) (*Result, error) {
	x := newExaminer(domain, fitted)
	return x.judge(ctx, x.checkMesh(ctx))
}

func (x examiner) judge(ctx context.Context, mesh outcome) (*Result, error) {
	domain, fitted := x.domain, x.fitted
	result, findings := &Result{Domain: domain, Fitted: fitted}, fitted.Findings()
	var outcomes []outcome
	if len(domain.Physics.Learn) > 0 {
		outcomes, result.Skill = x.examine(ctx, mesh)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	report := Report{Checks: []infer.Check{}, SetAside: append([]observe.SetAside{}, findings.SetAside...), Notes: slices.Clone(findings.Notes), Edges: findings.Edges}
	var errors []infer.Shift
	for _, o := range outcomes {
		report.Checks, errors, result.Refits = append(report.Checks, o.Check), append(errors, o.errors...), append(result.Refits, o.refits...)
	}
	report.Checks = append(report.Checks, findings.Checks...)
	result.Posterior = fitted.Posterior().Widened(errors...)
	report.Parameters = map[string]infer.Estimate{}
	for _, name := range domain.Physics.Learn {
		report.Parameters[name] = verdict(result.Posterior.Estimate(name), report.Checks, name)
	}
	report.Derived = derive(domain, x.posterior.Widened(errors...), report.Checks, findings.Checks)
	result.Report = report
	return result, nil
}

// fail adds a failed check that bears on every estimate.
func (r *Report) fail(check infer.Check) {
	r.Checks = append(r.Checks, check)
	for _, estimates := range []map[string]infer.Estimate{r.Parameters, r.Derived} {
		for name, e := range estimates {
			estimates[name] = verdict(e, []infer.Check{check}, name)
		}
	}
}

// verdict withdraws "determined" from an estimate if a check has failed that bears on one of the parameters behind it.
func verdict(e infer.Estimate, checks []infer.Check, behind ...string) infer.Estimate {
	if note := infer.Objection(checks, behind...); e.Determined && note != "" {
		e.Determined, e.Note = false, note
	}
	return e
}
