package joint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// Posterior is the belief about the unknowns, with all else integrated out.
func (f *Fit) Posterior() (*infer.Posterior, error) {
	count, at := f.params.size(), f.clamped(f.x)
	parameters, cov := make([]infer.Parameter, count), make([][]float64, count)
	for j, u := range f.Unknowns {
		parameters[j], cov[j] = u.Parameter, slices.Clone(f.covariance(j)[:count])
		for k, other := range f.Unknowns {
			cov[j][k] *= u.Stretch(at[j]) * f.inflation[j] * other.Stretch(at[k]) * f.inflation[k]
		}
	}
	// The evidence has every other unknown integrated out already, and the noise's own normalisation is added here.
	logLikelihood, readings := f.evidence(), 0
	for j := range count {
		logLikelihood -= math.Log(math.Sqrt(2*math.Pi) * f.system.root.At(j, j))
	}
	gammaAbove, _ := math.Lgamma((tails + 1) / 2.0)
	gammaBelow, _ := math.Lgamma(tails / 2.0)
	for _, s := range f.shots {
		for _, v := range s.views {
			for _, trust := range v.trust {
				if trust > 0 {
					logLikelihood, readings = logLikelihood+math.Log(float64(trust))+gammaAbove-gammaBelow-math.Log(tails*math.Pi)/2, readings+1
				}
			}
		}
	}
	return infer.NewPosterior(parameters, f.values(f.x), cov, logLikelihood, readings)
}

// covariance is the system's, between one unknown and all.
func (f *Fit) covariance(j int) []float64 {
	unit := make([]float64, len(f.x))
	unit[j] = 1
	return f.solve(unit)
}

// release lets go of the parameters at their bounds, so that they have a variance.
func (f *Fit) release() {
	clear(f.held)
	f.factorShared()
}

// weighDoubt finds the inflations. The system and the views must be at the peak.
func (f *Fit) weighDoubt() {
	f.release()
	f.inflation = make([]float64, f.params.size())
	for j := range f.inflation {
		f.inflation[j] = f.sandwich(j)
		if f.rival != nil { // the truth may as well lie at either
			f.inflation[j] = math.Hypot(f.inflation[j], (f.rival[j]-f.x[j])/math.Sqrt(2*f.covariance(j)[j]))
		}
	}
}

// sandwich is Huber's estimate of a parameter's standard deviation, over the system's. It steps along the parameter's
// covariance with all other unknowns, and sees how the gradient and each pixel respond.
func (f *Fit) sandwich(j int) float64 {
	const nudge = 0.01 // standard deviations
	column, slope, moved := f.covariance(j), make([]float64, len(f.x)), make([]float64, len(f.x))
	variance := column[j]
	step := min(nudge/math.Sqrt(variance), 1e-3/variance)
	// The equation is not asked for values past a bound, so the step starts a little inside.
	from := slices.Clone(f.x)
	for k, u := range f.Unknowns {
		room := 2 * math.Abs(step*column[k])
		from[k] = min(max(from[k], u.Low+room), u.High-room)
	}
	f.cost(floats.AddScaledTo(make([]float64, len(from)), from, step, column), moved)
	var misses [][]float32
	for _, s := range f.shots {
		for _, v := range s.views {
			misses = append(misses, slices.Clone(v.miss))
		}
	}
	f.cost(from, slope)
	scatter := f.scatterOfInfluence(misses) / (step * step * variance)
	for i, precision := range f.prior.precision {
		scatter += precision * column[i] * column[i] / variance
	}
	z := vagueness
	if _, slope := surprise(f.Unknowns[j], f.x[j]); slope > 0 {
		z += slope * slope
	}
	scatter += z * variance

	// The system overstates the curvature: the tails flatten it, and waves that were fitted to noise only seem to inform.
	// shortfall is the difference times the column, and the inverse of the true curvature follows from it to second order.
	shortfall := floats.SubTo(moved, moved, slope)
	floats.Scale(1/step, shortfall)
	shortfall[j]++
	first, second := kernel.Dot(column, shortfall)/variance, kernel.Dot(shortfall, f.solve(shortfall))/variance
	f.cost(f.x, slope)
	if inflation := math.Sqrt(scatter) * (1 + second - first*first) / max(1-first, 0.1); inflation > 1 {
		return inflation
	}
	return 1
}

// scatterOfInfluence takes each pixel's influence to be its pull times the change from its miss to another. Misses that hang
// together, over the picture or over time, give sums of influence whose squares add up to more than the pixels' own do.
func (f *Fit) scatterOfInfluence(misses [][]float32) float64 {
	const tiles, stretches = 6, 12
	var alone, overTime, overPicture float64
	for _, s := range f.shots {
		byTile, byStretch := make([]float64, tiles*tiles), make([]float64, stretches)
		for frame, v := range s.views {
			for pixel, pull := range v.pull {
				if pull == 0 {
					continue
				}
				influence := float64(pull) * float64(v.miss[pixel]-misses[0][pixel])
				alone += influence * influence
				byTile[pixel/f.Width*tiles/f.Height*tiles+pixel%f.Width*tiles/f.Width] += influence
				byStretch[frame*stretches/len(s.views)] += influence
			}
			misses = misses[1:]
		}
		overTime, overPicture = overTime+floats.Dot(byTile, byTile), overPicture+floats.Dot(byStretch, byStretch)
	}
	return max(alone, overTime, overPicture)
}
