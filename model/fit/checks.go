package fit

import (
	"context"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// outcome is a check, with the errors that it measured and the refits that it made.
type outcome struct {
	infer.Check
	errors []infer.Shift
	refits []Refit
}

func passed(name, format string, args ...any) outcome {
	return outcome{Check: infer.Check{Name: name, Passed: true, Detail: fmt.Sprintf(format, args...)}}
}

func failed(name, format string, args ...any) outcome {
	return outcome{Check: infer.Check{Name: name, Detail: fmt.Sprintf(format, args...)}}
}

// fail marks the check as failed for one parameter. The first failure gives the detail.
func (o *outcome) fail(parameter, format string, args ...any) {
	if o.Passed {
		o.Passed, o.Detail = false, fmt.Sprintf(format, args...)
	}
	if !slices.Contains(o.Parameters, parameter) {
		o.Parameters = append(o.Parameters, parameter)
	}
}

// examiner makes the checks of one fit.
type examiner struct {
	domain *statfem.Domain
	fitted observe.Fitted
	// posterior has the derived quantities too. learned names them, after the parameters.
	posterior *infer.Posterior
	learned   []string
}

func newExaminer(domain *statfem.Domain, fitted observe.Fitted) examiner {
	x := examiner{domain, fitted, withDerived(domain, fitted.Posterior()), slices.Clone(domain.Physics.Learn)}
	for _, quantity := range domain.Derived {
		if name := derivedName(quantity); len(quantity.Uses) > 0 && x.posterior.Has(name) {
			x.learned = append(x.learned, name)
		}
	}
	return x
}

// examine makes every check that has a meaning for the fit.
func (x examiner) examine(ctx context.Context, mesh outcome) (outcomes []outcome, skill observe.Skill) {
	skill, err := x.fitted.Skill(ctx)
	if err != nil {
		outcomes = append(outcomes, failed("forecast", "the fitted equation could not be run ahead (%v); try a finer mesh or closer guesses", err))
	} else {
		outcomes = append(outcomes, checkForecast(skill), x.checkOpenLoop(ctx, skill))
	}
	outcomes = append(outcomes, x.checkParts(ctx)...)
	outcomes = append(outcomes, x.checkPeaks(), mesh, x.checkReading(ctx))
	return slices.DeleteFunc(outcomes, func(o outcome) bool { return o.Name == "" }), skill
}

// checkForecast fails a fit that is worse than a naive forecast by more than chance explains.
func checkForecast(skill observe.Skill) outcome {
	if skill.Horizon == 0 {
		return outcome{}
	}
	const figures = "forecast %d steps ahead, withheld data are missed by %.2g times as much as by the last reading or the mean"
	if !(skill.ForecastRatio < 1+significant*skill.ForecastDoubt) {
		return failed("forecast", figures+"; the equation or its boundaries do not describe this record, so try others, or a window in which they hold", skill.Horizon, skill.ForecastRatio)
	}
	return passed("forecast", figures, skill.Horizon, skill.ForecastRatio)
}

func (x examiner) checkPeaks() outcome {
	o := passed("peaks", "no other peak that was found fits as well")
	for _, name := range x.learned {
		if rivals := x.posterior.Rivals(name); len(rivals) > 0 {
			o.fail(name, "%s = %.4g fits about as well as %.4g; give bounds that leave one of them", name, rivals[0], x.posterior.Values()[name])
		}
	}
	return o
}
