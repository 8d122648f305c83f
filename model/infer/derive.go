package infer

import (
	"math"
	"slices"
)

// Derive estimates a function of the parameters, by its slope at the peak. A function that keeps its sign
// is taken to be normal in its logarithm, as products and ratios of the parameters are.
// uses names the parameters that it depends on. It returns false if the function is not finite there.
func (p *Posterior) Derive(function func(Values) float64) (e Estimate, uses []string, finite bool) {
	const nudge = 1e-6
	value, slope := function(p.Values()), make([]float64, len(p.axes))
	for j, a := range p.axes {
		up, down := slices.Clone(p.values), slices.Clone(p.values)
		high, low := a.clamp(p.at[j]+nudge), a.clamp(p.at[j]-nudge)
		up[j], down[j] = a.value(high), a.value(low)
		if slope[j] = (function(p.named(up)) - function(p.named(down))) / (high - low); slope[j] != 0 {
			uses = append(uses, a.Name)
		}
	}
	var variance float64
	for j := range slope {
		for k := range slope {
			variance += slope[j] * p.cov.At(j, k) * slope[k]
		}
	}
	reach := p.quantile() * math.Sqrt(max(variance, 0))
	e = Estimate{Estimate: value, Lower: value - reach, Upper: value + reach, Determined: true}
	keepsSign := value != 0 && !slices.ContainsFunc(p.Deviations(uses), func(v Values) bool { return !(function(v)*value > 0) })
	if ratio := math.Exp(min(reach/math.Abs(value), math.Log(searchReach))); keepsSign {
		e.Lower, e.Upper = min(value*ratio, value/ratio), max(value*ratio, value/ratio)
	}
	if reach > openReach*math.Abs(value) && (keepsSign || slices.ContainsFunc(uses, func(name string) bool { return !p.Estimate(name).Determined })) {
		e.Determined, e.Note = false, "the data do not determine it: very different values fit about as well"
	}
	for _, rival := range p.rivals {
		if other := function(p.named(rival)); math.Abs(other-value) > 2*reach && !math.IsInf(other, 0) {
			e.Lower, e.Upper = min(e.Lower, other), max(e.Upper, other)
			e.Determined, e.Note = false, "the data do not determine it: another peak fits about as well"
		}
	}
	return e, uses, !math.IsNaN(e.Lower - e.Lower + e.Upper - e.Upper)
}
