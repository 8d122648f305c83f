package waves

import (
	"math"
	"math/cmplx"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Exposure is when a frame was taken: the mean and standard deviation of its instants, counted from the first state.
// A frame from before that has a negative time, and shows no wave.
type Exposure struct{ Time, Spread float64 }

// Motion has the factor by which each term is multiplied in each frame. A
// term is a wave or, for an equation of the second order, its part that starts displaced or moving.
type Motion struct {
	Order, Frames int
	// Factors is [wave][order][frame].
	Factors []complex128
}

// Terms counts them.
func (m Motion) Terms() int { return len(m.Factors) / m.Frames }

// Of is one term's factors.
func (m Motion) Of(term int) []complex128 { return m.Factors[term*m.Frames:][:m.Frames] }

// Move overwrites dst with the motion of the box's waves. It fails if any grows beyond use.
func (b *Box) Move(dst *Motion, dispersion pdes.Dispersion, order int, exposures []Exposure) (ok bool) {
	frames := len(exposures)
	span := exposures[frames-1].Time
	*dst = Motion{order, frames, append(dst.Factors[:0], make([]complex128, len(b.Waves)*order*frames)...)}
	for i, w := range b.Waves {
		rates := dispersion(w.K)
		if !(real(rates[0])*span < faint) {
			return false
		}
		factors := dst.Factors[i*order*frames:]
		for frame, e := range exposures {
			switch {
			case e.Time < 0:
			case e.Spread == 0:
				addFactors(factors[frame:], frames, order, rates, e.Time, span, 1)
			default: // two-point Gauss
				addFactors(factors[frame:], frames, order, rates, e.Time-e.Spread, span, 0.5)
				addFactors(factors[frame:], frames, order, rates, e.Time+e.Spread, span, 0.5)
			}
		}
		for k := 0; b.turns != nil && k < order*frames; k++ {
			factors[k] *= b.turns[i]
		}
	}
	return true
}

// faint is the decay, in nats, after which nothing is left of a wave in double precision.
const faint = 36

func addFactors(dst []complex128, stride, order int, rates [2]complex128, t, span, share float64) {
	if real(rates[0])*t < -faint {
		return
	}
	weight := complex(share, 0)
	if order == 1 {
		// Phases count from the middle, so that a change of speed hardly turns the amplitudes.
		dst[0] += weight * cmplx.Exp(complex(real(rates[0])*t, imag(rates[0])*(t-span/2)))
		return
	}
	first, second, apart := cmplx.Exp(rates[0]*complex(t, 0)), cmplx.Exp(rates[1]*complex(t, 0)), rates[0]-rates[1]
	moving := first * complex(t, 0)
	if cmplx.Abs(apart)*t > 1e-6 {
		moving = (first - second) / apart
	}
	dst[0] += weight * (first + second) / 2
	dst[stride] += weight * moving * complex(cmplx.Abs(apart)/2+1/span, 0)
}

// Reach says how a pattern of about this wavenumber moves along an axis: how fast it travels, and its diffusivity.
func Reach(dispersion pdes.Dispersion, axis int, wavenumber float64) (speed, diffusivity float64) {
	rate := func(k float64) complex128 {
		return dispersion([2]fem.Vector{{X: k}, {Y: k}}[axis])[0]
	}
	const nudge = 1e-3
	here := rate(wavenumber)
	speed = math.Abs(math.Abs(imag(rate(wavenumber*(1+nudge))))-math.Abs(imag(here))) / (wavenumber * nudge)
	return speed, max(real(rate(0)-here), 0) / (wavenumber * wavenumber)
}
