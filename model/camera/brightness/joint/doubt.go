package joint

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// Posterior is the belief about the unknowns, with all else integrated out.
func (f *Fit) Posterior() (*infer.Posterior, error) {
	count := f.params.size()
	at, covariance := f.overSizes()
	for j := range at {
		at[j] += f.shrinkage(j)
	}
	at = f.clamped(at)
	parameters, cov := make([]infer.Parameter, count), make([][]float64, count)
	for j, u := range f.Unknowns {
		parameters[j], cov[j] = u.Parameter, covariance.Row(j)
		for k, other := range f.Unknowns {
			cov[j][k] *= u.Stretch(at[j]) * f.inflation[j] * other.Stretch(at[k]) * f.inflation[k]
		}
	}
	logLikelihood, readings := f.logLikelihood()
	posterior, err := infer.NewPosterior(parameters, f.values(at), cov, logLikelihood, readings)
	if err != nil {
		return nil, err
	}
	for _, rival := range f.rivals {
		posterior = posterior.WithRival(rival, 0)
	}
	return posterior, nil
}

// logLikelihood has all but the parameters integrated out. Unlike the evidence, it has the noise's own normalisation.
func (f *Fit) logLikelihood() (sum float64, readings int) {
	sum = f.evidence()
	for j := range f.params.size() {
		sum -= math.Log(math.Sqrt(2*math.Pi) * f.system.root.At(j, j))
	}
	for _, s := range f.shots {
		for _, v := range s.views {
			for _, trust := range v.trust {
				if trust > 0 {
					sum, readings = sum+math.Log(float64(trust)), readings+1
				}
			}
		}
	}
	return sum + float64(readings)*distuv.StudentsT{Sigma: 1, Nu: tails}.LogProb(0), readings
}

// shrinkage is how far the priors of the response and the shots have drawn a parameter back. They gain from whatever makes those
// smaller, as a response that smooths the field does, which says nothing of the physics. So their pull is taken out, to first order.
func (f *Fit) shrinkage(j int) (shift float64) {
	column := f.covariance(j)
	pulled := []span{f.bend}
	for _, s := range f.shots {
		if pulled = append(pulled, s.series, s.blotches, s.amplitudes); !f.integrates() {
			pulled = append(pulled, s.pixels)
		}
	}
	for _, unknowns := range pulled {
		for i := unknowns.from; i < unknowns.to; i++ {
			shift += column[i] * f.prior.precision[i] * f.x[i]
		}
	}
	return shift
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

// weighDoubt finds the inflations, by Huber's sandwich: the scatter of the gradient over the curvature, each against the system's.
// The system and the views must be at the peak.
func (f *Fit) weighDoubt(ctx context.Context) error {
	x, peak, sharedPeak, height := f.x, f.peak, f.sharedPeak, f.height
	f.release()
	f.inflation = make([]float64, f.params.size())
	for j := range f.inflation {
		column := f.covariance(j)
		curvature, err := f.curvatureAlong(ctx, j, column)
		if f.x, f.peak, f.sharedPeak, f.height = x, peak, sharedPeak, height; err != nil {
			return err
		}
		if f.inflation[j] = math.Sqrt(f.scatterAlong(j, column)) / max(curvature, 0.01); !(f.inflation[j] > 1) {
			f.inflation[j] = 1
		}
	}
	return nil
}

// curvatureAlong is that of a parameter's profile, out to two standard deviations, over the system's. The system
// overstates it: the tails flatten it, and waves that were fitted to noise only seem to inform. It leaves x elsewhere.
func (f *Fit) curvatureAlong(ctx context.Context, j int, column []float64) (float64, error) {
	const steps = 8
	u, peak, height, slope := f.Unknowns[j], f.x, f.height, make([]float64, len(f.x))
	reach := min(2*math.Sqrt(column[j]), 0.5)
	var places, chords [2]float64
	for side, move := range []float64{-reach, reach} {
		places[side] = min(max(peak[j]+move, u.Low), u.High)
		f.x = floats.AddScaledTo(make([]float64, len(peak)), peak, (places[side]-peak[j])/column[j], column)
		copy(f.x, f.clamped(f.x))
		cost := f.cost(f.x, slope)
		if math.IsInf(cost, 1) {
			return 0, nil
		}
		for k, other := range f.Unknowns {
			f.held[k] = k == j || f.x[k] <= other.Low && slope[k] < 0 || f.x[k] >= other.High && slope[k] > 0
		}
		f.factorShared()
		_, err := f.ascend(ctx, cost, slope, steps, roundSettled/10)
		if f.release(); err != nil {
			return 0, err
		}
		// The chord's slope is the profile's half-way out. At a bound there is no chord, and the peak's own slope serves.
		if chords[side] = kernel.Dot(column, slope) / column[j]; places[side] != peak[j] {
			chords[side] = (f.height - height) / (places[side] - peak[j])
		}
	}
	return 2 * column[j] * (chords[0] - chords[1]) / (places[1] - places[0]), nil
}

// scatterAlong is the variance of the gradient along a parameter's covariance with all other unknowns, over what the system expects. It leaves the views at x.
func (f *Fit) scatterAlong(j int, column []float64) float64 {
	const nudge = 0.01 // standard deviations
	variance, slope := column[j], make([]float64, len(f.x))
	step := math.Copysign(min(nudge/math.Sqrt(variance), 1e-3/variance), f.Unknowns[j].High-1e-3-f.x[j])
	f.cost(floats.AddScaledTo(make([]float64, len(f.x)), f.x, step, column), slope)
	var misses [][]float32
	for _, s := range f.shots {
		for _, v := range s.views {
			misses = append(misses, slices.Clone(v.miss))
		}
	}
	f.cost(f.x, slope)
	_, believed := surprise(f.Unknowns[j], f.x[j])
	scatter := f.scatterOfInfluence(misses)/(step*step) + (vagueness+believed*believed)*variance*variance
	for i, precision := range f.prior.precision {
		scatter += precision * column[i] * column[i]
	}
	return scatter / variance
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
