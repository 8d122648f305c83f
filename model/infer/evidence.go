package infer

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// priorSpan is the width, in position, of the prior that a parameter with none of its own is given: four powers of ten.
const priorSpan = 4 * math.Ln10

// LogEvidence is the Laplace approximation to the log likelihood averaged over the prior. A parameter with no normal prior is
// taken to be uniform in its position, over its bounds or priorSpan if that is less. One of which the data say nothing costs nothing.
func (p *Posterior) LogEvidence() float64 {
	n := len(p.axes)
	if n == 0 {
		return p.logLikelihood
	}
	// The Occam factor is the volume after the data over that before them.
	evidence, before := p.logLikelihood, mat.NewSymDense(n, nil)
	for j, a := range p.axes {
		if a.PriorSD > 0 {
			z, sd := (p.values[j]-a.PriorMean)/a.PriorSD, a.PriorSD/a.stretch(p.at[j])
			evidence -= z * z / 2
			before.SetSym(j, j, sd*sd)
			continue
		}
		for k, b := range p.axes[:j+1] {
			if b.PriorSD == 0 {
				before.SetSym(j, k, p.curvatureCov.At(j, k))
			}
		}
		span := min(a.high-a.low, priorSpan)
		before.SetSym(j, j, before.At(j, j)+span*span/(2*math.Pi))
	}
	after, _ := mat.LogDet(p.curvatureCov)
	prior, _ := mat.LogDet(before)
	return evidence + (after-prior)/2
}
