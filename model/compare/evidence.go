package compare

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// decades is the width of a positive parameter's prior, in powers of ten.
const decades = 6

// prior is that of one learned parameter, in its own units. None depends on the guess.
type prior struct {
	name, words string
	density     func(value float64) float64
	// low and high are where it ends.
	low, high float64
	// applied says that the posterior already holds it.
	applied bool
}

func statePriors(d *statfem.Domain, posterior *infer.Posterior) (priors []prior) {
	for _, name := range d.Physics.Learn {
		param, _ := d.Problem.Bounds(name)
		priors = append(priors, statePrior(posterior, name, isClosed(d.Physics.Bounds[name]), param.Unit == "u"))
	}
	return priors
}

// isClosed reports whether bounds have both ends. An open end is only as far as the search reaches from the guess, and cannot set a prior's width.
func isClosed(bounds statfem.Range) bool {
	return bounds != nil && !math.IsInf(bounds[1]-bounds[0], 0)
}

func indexOf(posterior *infer.Posterior, name string) int {
	return slices.IndexFunc(posterior.Parameters(), func(p infer.Parameter) bool { return p.Name == name })
}

// statePrior takes the user's word where there is any. A level is in the field's units, whose zero is arbitrary.
func statePrior(posterior *infer.Posterior, name string, bounded, level bool) prior {
	i := indexOf(posterior, name)
	p := posterior.Parameters()[i]
	stated := prior{name: name, low: p.Min, high: p.Max}
	switch {
	case p.PriorSD > 0:
		stated.density, stated.applied = distuv.Normal{Mu: p.PriorMean, Sigma: p.PriorSD}.Prob, true
		stated.words = fmt.Sprintf("normal about %g, with a standard deviation of %g", p.PriorMean, p.PriorSD)
	case bounded && p.Log:
		stated.density = func(v float64) float64 { return 1 / (v * math.Log(p.Max/p.Min)) }
		stated.words = fmt.Sprintf("uniform in its logarithm, from %g to %g", p.Min, p.Max)
	case bounded:
		stated.density = func(float64) float64 { return 1 / (p.Max - p.Min) }
		stated.words = fmt.Sprintf("uniform from %g to %g", p.Min, p.Max)
	case p.Log:
		stated.density = func(v float64) float64 { return 1 / (v * decades * math.Ln10) }
		stated.words = fmt.Sprintf("uniform in its logarithm, over %d powers of ten", decades)
	default:
		// This is Jeffreys' test of a term that may be absent, with the scale that Zellner and Siow gave it: what one reading could tell.
		cauchy := distuv.StudentsT{Nu: 1, Sigma: math.Sqrt(posterior.Cov()[i][i] * float64(max(posterior.Readings(), 1)))}
		if level {
			cauchy.Mu = posterior.Peak()[i]
		}
		if stated.words = fmt.Sprintf("Cauchy about %.3g, with a scale of %.3g", cauchy.Mu, cauchy.Sigma); p.Min == 0 {
			stated.words += ", and not negative"
		}
		share := cauchy.CDF(p.Max) - cauchy.CDF(p.Min)
		stated.density = func(v float64) float64 { return cauchy.Prob(v) / share }
	}
	return stated
}

// logEvidence is Laplace's approximation over the equation's parameters. The noise levels stay at their
// peak: every candidate has the same ones, about equally well known, so their share cancels.
func logEvidence(posterior *infer.Posterior, priors []prior) float64 {
	evidence, n := posterior.LogLikelihood(), len(priors)
	if n == 0 {
		return evidence
	}
	// Each parameter is measured in the standard deviation of a normal prior with the same density at the peak. A parameter
	// of which the data say nothing then costs nothing, where the plain formula would credit it with more than its prior's room.
	cov, peak := posterior.Cov(), posterior.Peak()
	after, before := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for j, p := range priors {
		row := indexOf(posterior, p.name)
		for k, q := range priors[:j+1] {
			column := indexOf(posterior, q.name)
			after.SetSym(j, k, 2*math.Pi*cov[row][column]*p.density(peak[row])*q.density(peak[column]))
			if !p.applied && !q.applied {
				before.SetSym(j, k, after.At(j, k))
			}
		}
		before.SetSym(j, j, before.At(j, j)+1)
		// Past a bound there is no prior. One that cuts a wide posterior is already allowed for.
		if normal := (distuv.Normal{Mu: peak[row], Sigma: math.Sqrt(cov[row][row])}); !posterior.Parameters()[row].Log {
			evidence += math.Log(max(normal.CDF(p.high)-normal.CDF(p.low), 0.5))
		}
	}
	volume, _ := mat.LogDet(after)
	room, _ := mat.LogDet(before)
	return evidence + (volume-room)/2
}
