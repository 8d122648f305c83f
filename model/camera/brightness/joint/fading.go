package joint

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// fades is the number of powers of time in the logarithm of what multiplies the field, as when a dye bleaches.
// A freer history could copy a bent response, since a power of a spreading drop is another drop that fades.
const fades = 2

// ages has the fading's polynomials at a frame's time.
func (f *Fit) ages(s *shot, frame int) (powers [fades]float64) {
	legendre(powers[:], 2*max(s.Frames[frame].Time-s.Frames[s.Still].Time, 0)/f.longest-1)
	return powers
}

// fadeAt returns what multiplies a frame's waves, and what multiplies its light. One of them is 1.
func (f *Fit) fadeAt(x []float64, age [fades]float64) (ofWaves, ofLight float64) {
	fade := math.Exp(kernel.Dot(age[:], f.fade.of(x)))
	if f.filled {
		return 1, fade
	}
	return fade, 1
}

// byFading is the derivative of a pixel's light in the logarithm of the fading, given that light and its slope in the field.
func (p *painter) byFading(field, light, slope float64) float64 {
	if p.filled {
		return light
	}
	return slope * (field - p.even)
}
