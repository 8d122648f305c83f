package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Derive returns the posterior with a function of the parameters as one more of them, by its slope at the peak. A function that
// keeps its sign is taken to be normal in its logarithm, as products and ratios of the parameters are. It returns false, and
// the posterior as it was, if the function is not finite there. The result is for Estimate, Distance and Widened, and has no evidence.
func (p *Posterior) Derive(name string, function func(Values) float64) (_ *Posterior, finite bool) {
	const nudge = 1e-6
	n := len(p.axes)
	value, slope := function(p.Values()), make([]float64, n)
	var uses []string
	for j, a := range p.axes {
		up, down := slices.Clone(p.values), slices.Clone(p.values)
		high, low := a.clamp(p.at[j]+nudge), a.clamp(p.at[j]-nudge)
		up[j], down[j] = a.value(high), a.value(low)
		if slope[j] = (function(p.named(up)) - function(p.named(down))) / (high - low); slope[j] != 0 {
			uses = append(uses, a.Name)
		}
	}
	cross := make([]float64, n)
	for j := range cross {
		for k := range slope {
			cross[j] += p.cov.At(j, k) * slope[k]
		}
	}
	variance := max(floats.Dot(cross, slope), 0)
	if !dense.Finite([]float64{value, variance}) {
		return p, false
	}
	// Far above its scale a position is the logarithm of the size, whatever the sign.
	keepsSign := value != 0 && !slices.ContainsFunc(p.Deviations(uses), func(v Values) bool { return !(function(v)*value > 0) })
	a := searchAxis{Parameter: Parameter{Name: name, Start: value, Scale: math.Abs(value) / searchReach}}
	if !keepsSign {
		a.Scale = cmp.Or(math.Abs(value)+2*math.Sqrt(variance), 1)
	}
	a.Max = searchReach * max(a.Scale, math.Abs(value))
	a.Min = -a.Max
	a.low, a.high = a.position(a.Min), a.position(a.Max)

	with, stretch := *p, a.stretch(a.position(value))
	with.axes, with.at, with.values = append(slices.Clip(p.axes), a), append(slices.Clip(p.at), a.position(value)), append(slices.Clip(p.values), value)
	with.open = append(slices.Clip(p.open), "")
	if !keepsSign && p.quantile()*math.Sqrt(variance) > openReach*math.Abs(value) && slices.ContainsFunc(uses, func(name string) bool { return !p.Estimate(name).Determined }) {
		with.open[n] = "the data do not determine it, nor the parameters behind it"
	}
	with.cov, with.rivals = mat.NewSymDense(n+1, nil), nil
	if n > 0 {
		with.cov.CopySym(p.cov)
	}
	for j := range n {
		with.cov.SetSym(j, n, cross[j]/stretch)
	}
	with.cov.SetSym(n, n, variance/(stretch*stretch))
	for _, rival := range p.rivals {
		other := function(p.named(rival))
		if !dense.Finite([]float64{other}) {
			other = value
		}
		with.rivals = append(with.rivals, append(slices.Clip(rival), other))
	}
	return &with, true
}
