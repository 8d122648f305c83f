package fit

import (
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// withDerived adds the physics' derived quantities to a posterior, but for those that are not finite.
// Each then answers to the checks by how far they move it, which may be far more or less than they move the parameters behind it.
func withDerived(domain *statfem.Domain, posterior *infer.Posterior) *infer.Posterior {
	for _, quantity := range domain.Derived {
		posterior, _ = posterior.Derive(derivedName(quantity), func(values infer.Values) float64 {
			numbers := map[string]float64{}
			for _, name := range quantity.Uses {
				numbers[name] = values[name]
			}
			return quantity.At(numbers)
		})
	}
	return posterior
}

// derivedName keeps a quantity apart from a parameter of the same name.
func derivedName(quantity statfem.Derived) string { return "derived " + quantity.Name }

// derive estimates the derived quantities from a posterior that has them. One of the model's own checks bears on them through their parameters.
func derive(domain *statfem.Domain, posterior *infer.Posterior, checks, own []infer.Check) map[string]infer.Estimate {
	if len(domain.Derived) == 0 {
		return nil
	}
	estimates := map[string]infer.Estimate{}
	for _, quantity := range domain.Derived {
		estimate, name := infer.Estimate{Note: "its formula is not finite at the fitted parameters"}, derivedName(quantity)
		if posterior.Has(name) {
			estimate = posterior.Estimate(name)
		}
		if len(quantity.Uses) > 0 {
			estimate = verdict(verdict(estimate, checks, name), own, quantity.Uses...)
		}
		estimates[quantity.Name] = estimate
	}
	return estimates
}
