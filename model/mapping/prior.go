package mapping

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// texture describes a map's prior. The zero value is a uniform map.
type texture struct {
	// size is the root mean square of the map about its mean, in positions, and length the distance over which it changes.
	size, length float64
	// smoothness is Matérn's ν.
	smoothness float64
}

// deviations writes the prior standard deviation of each mode but the first.
func (u *unknowns) deviations(dst []float64, t texture) {
	clear(dst[1:])
	if t.size == 0 {
		return
	}
	for k, wavenumber2 := range u.wavenumber2[1:] {
		dst[1+k] = math.Pow(1+wavenumber2*t.length*t.length/(2*t.smoothness), -(2*t.smoothness+float64(u.home.Dim))/4)
	}
	dense.From(1, len(dst)-1, dst[1:]).Scale(t.size / math.Sqrt(kernel.Dot(dst[1:], dst[1:])))
}

// prior is a normal belief in which the unknowns are independent.
type prior struct{ mean, sd []float64 }

// prior takes a texture for each map.
func (u *unknowns) prior(textures []texture) prior {
	p := prior{make([]float64, u.count), make([]float64, u.count)}
	for i, parameter := range u.parameters {
		if p.mean[parameter.first], p.sd[parameter.first] = parameter.belief(); parameter.mapped {
			u.deviations(u.of(parameter, p.sd), textures[i])
		}
	}
	return p
}

func (p prior) logDensity(at []float64) (sum float64) {
	for i, sd := range p.sd {
		if sd > 0 {
			z := (at[i] - p.mean[i]) / sd
			sum -= z * z / 2
		}
	}
	return sum
}

// belief is the posterior under a prior and a quadratic likelihood.
type belief struct {
	mean []float64
	// root has rootᵀ·root for the covariance.
	root dense.Matrix
	// logEvidence leaves out a constant that depends on the likelihood alone.
	logEvidence float64
}

// update works in units of the prior's deviations, in which an unknown that the prior holds fixed is no special case.
func (p prior) update(q quadratic) *belief {
	n := len(p.sd)
	scaled, b := q.information.Clone(), &belief{mean: slices.Clone(p.mean), root: dense.New(n, n)}
	for i := range n {
		for j, sd := range p.sd {
			scaled.Row(i)[j] *= p.sd[i] * sd
		}
	}
	dense.Whitener(b.root, scaled, slices.Repeat([]float64{1}, n))
	for i := range n {
		b.logEvidence += math.Log(b.root.At(i, i))
		for j, sd := range p.sd[:i+1] {
			b.root.Row(i)[j] *= sd
		}
	}
	pull := make([]float64, n)
	dense.MulVec(pull, b.root, q.slopeAt(p.mean))
	dense.MulVecT(dense.Add, b.mean, b.root, pull)
	b.logEvidence += q.rise(b.mean) + p.logDensity(b.mean)
	return b
}

// rise is the log likelihood at a point, less that at the quadratic's own.
func (q quadratic) rise(at []float64) float64 {
	step := slices.Clone(at)
	kernel.Axpy(-1, q.at, step)
	return (kernel.Dot(step, q.gradient) + kernel.Dot(step, q.slopeAt(at))) / 2
}

func (b *belief) cov() dense.Matrix {
	cov := dense.New(b.root.Cols, b.root.Cols)
	dense.MulT(dense.Set, cov, b.root, b.root)
	return cov
}
