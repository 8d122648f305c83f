package joint

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// Each pixel's own gain is integrated out, and not just set to its best value. There are thousands, and a fit that only set them would
// win up to a nat from each by making the frames more sensitive to it, as with a drifting exposure that cancels a fading. The integral
// pays that back: half the logarithm of the gain's information, once the pixel's background has taken its part, over its prior's.

// integrates reports whether the pixels have gains of their own.
func (f *Fit) integrates() bool { return f.owned > ownGain }

// gainDoubt has the variance of a pixel's own gain with all but its background known, and how much of a change in it that background takes up.
type gainDoubt struct{ variance, taken float64 }

// expectedWeight is the Fisher information of a Student-t pixel. One that is clipped says too little to count.
func (s *shot) expectedWeight(frame, pixel int) float64 {
	if s.Frames[frame].clipped(pixel) {
		return 0
	}
	return square(s.views[frame].trust[pixel]) * (tails + 1) / (tails + 3)
}

// integrate returns the pixels' doubts, and the integral's cost. The views must be at x.
func (f *Fit) integrate(s *shot, x []float64, l lighting) (doubts []gainDoubt, cost float64) {
	doubts = make([]gainDoubt, f.Pixels())
	backPriors, gainPriors := s.own(ownBackground).of(f.prior.precision), s.own(ownGain).of(f.prior.precision)
	var costs [strands]float64
	cores.Do(strands, func(strand int) {
		from, to := strand*f.Pixels()/strands, (strand+1)*f.Pixels()/strands
		moments := make([][3]float64, to-from)
		for frame := range s.views {
			v := &s.views[frame]
			gain := 1 + v.series[gainSeries]
			_, dimming := f.fadeAt(x, f.ages(s, frame))
			for i := range moments {
				light, _, _, _ := f.curve.At(float64(v.field[from+i]))
				weight, lit, m := s.expectedWeight(frame, from+i)*gain*gain, l.flat[from+i]*(dimming*light-f.base), &moments[i]
				m[0], m[1], m[2] = m[0]+weight, m[1]+weight*lit, m[2]+weight*lit*lit
			}
		}
		for i, m := range moments {
			taken := m[1] / (m[0] + backPriors[from+i])
			information := gainPriors[from+i] + m[2] - taken*m[1]
			doubts[from+i] = gainDoubt{1 / information, taken}
			costs[strand] += math.Log(information/gainPriors[from+i]) / 2
		}
	})
	return doubts, floats.Sum(costs[:])
}

// payForIntegral takes the gradient of that cost from the one in image, and from the tally. It returns the part in the frame's gain.
func (p *painter) payForIntegral(frame int, l lighting, doubts []gainDoubt, t *tally) (byGain float64) {
	v := &p.shot.views[frame]
	gain := 1 + v.series[gainSeries]
	var byField, byFade float64
	for pixel, field := range v.field {
		light, slope, cell, share := p.curve.At(float64(field))
		lit := l.flat[pixel] * (p.dimming*light - p.base)
		left := lit - doubts[pixel].taken
		pull := -p.shot.expectedWeight(frame, pixel) * gain * gain * left * doubts[pixel].variance
		byGain += pull * left / gain
		t.byLighting.flat[pixel] += pull * lit
		pull *= l.flat[pixel] * p.dimming
		t.byLight[cell] += pull * (1 - share)
		t.byLight[cell+1] += pull * share
		p.image[pixel] += pull * slope
		byField, byFade = byField+pull*slope, byFade+pull*p.byFading(float64(field), light, slope)
	}
	t.byLevel += byField
	kernel.Axpy(byFade, p.age[:], t.byFade[:])
	return byGain
}
