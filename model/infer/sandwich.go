package infer

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// flatInformation keeps the information invertible where the data say nothing.
const flatInformation = 1e-4

// summarise turns the best peak into a posterior, whose covariance is Fisher's, widened by the sandwich estimate.
func (l *landscape) summarise(best *climber, rivals []*climber) *Posterior {
	n := len(l.axes)
	p := &Posterior{axes: l.axes, at: best.at, values: l.values(best.at), logLikelihood: best.logLikelihood, readings: best.count, open: make([]string, n)}
	if n == 0 {
		return p
	}
	p.cov, p.curvatureCov = mat.NewSymDense(n, nil), invertInformation(best.slope.information, best.slope.prior)
	alone := invertInformation(best.slope.information, make([]float64, n))
	inflation := sandwichInflation(p.curvatureCov, best.slope.blocks)
	for j, a := range l.axes {
		for k := range j + 1 {
			p.cov.SetSym(j, k, p.curvatureCov.At(j, k)*inflation[j]*inflation[k])
		}
		if a.PriorSD > 0 && p.quantile()*inflation[j]*math.Sqrt(alone.At(j, j)) > openReach {
			p.open[j] = fromPrior
		}
	}
	for _, rival := range rivals {
		p = p.WithRival(l.values(rival.at), best.height-rival.height)
	}
	return p
}

// invertInformation works on the correlation form, as the entries span many powers of ten.
func invertInformation(information *mat.SymDense, prior []float64) *mat.SymDense {
	p := len(prior)
	size := make([]float64, p)
	scaled := mat.NewSymDense(p, nil)
	for j := range p {
		size[j] = math.Sqrt(information.At(j, j) + prior[j] + flatInformation)
		for k := range j {
			scaled.SetSym(j, k, information.At(j, k)/(size[j]*size[k]))
		}
		scaled.SetSym(j, j, 1+1e-12)
	}
	cov := mat.NewSymDense(p, nil)
	var factor mat.Cholesky
	inverted := factor.Factorize(scaled) && factor.InverseTo(cov) == nil
	for j := range p {
		for k := range j + 1 {
			switch {
			case inverted:
				cov.SetSym(j, k, cov.At(j, k)/(size[j]*size[k]))
			case j == k:
				cov.SetSym(j, j, 1/flatInformation)
			default:
				cov.SetSym(j, k, 0)
			}
		}
	}
	return cov
}

// sandwichInflation compares how far the stretches of the record pull each
// estimate with how far they would under the model. Autocorrelated or
// heavy-tailed innovations pull further, and widen the interval by that factor.
func sandwichInflation(cov *mat.SymDense, blocks [][]float64) []float64 {
	p := cov.SymmetricDim()
	inflation := make([]float64, p)
	for j := range p {
		var sum, squares float64
		for _, score := range blocks {
			var pull float64
			for k := range p {
				pull += cov.At(j, k) * score[k]
			}
			sum += pull
			squares += pull * pull
		}
		inflation[j] = 1
		if ratio := (squares - sum*sum/float64(len(blocks))) / cov.At(j, j); ratio > 1 && !math.IsInf(ratio, 1) {
			inflation[j] = math.Sqrt(ratio)
		}
	}
	return inflation
}
