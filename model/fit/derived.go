package fit

import (
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// derive estimates the physics' derived quantities, which answer to the checks of the parameters behind them.
func derive(domain *statfem.Domain, posterior *infer.Posterior, checks []infer.Check) map[string]infer.Estimate {
	if len(domain.Derived) == 0 {
		return nil
	}
	estimates := map[string]infer.Estimate{}
	for _, quantity := range domain.Derived {
		estimate, _, finite := posterior.Derive(func(values infer.Values) float64 {
			numbers := map[string]float64{}
			for _, name := range quantity.Uses {
				numbers[name] = values[name]
			}
			return quantity.At(numbers)
		})
		if !finite {
			estimate = infer.Estimate{Note: "its formula is not finite at the fitted parameters"}
		}
		estimates[quantity.Name] = verdict(estimate, checks, quantity.Uses...)
	}
	return estimates
}
