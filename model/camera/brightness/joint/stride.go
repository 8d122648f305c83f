package joint

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// stride takes a Gauss-Newton step from x, where the views and the system must be, and returns the new cost with its gradient in slope.
// A response trades against the parameters along a valley that is long, narrow and bent. Where a straight step would leave it, the stride
// follows the bend, and may land a little way up the side, at no more than the limit: the next system then leads back down in one step.
func (f *Fit) stride(cost float64, slope []float64, limit float64) (nextCost float64, straight bool) {
	step := f.solve(slope)
	f.aim(step)
	length, promise := f.trusted(step), kernel.Dot(step, slope)
	next, nextSlope := floats.AddScaledTo(make([]float64, len(step)), f.x, length, step), make([]float64, len(step))
	if nextCost = f.cost(next, nextSlope); nextCost < cost-length*promise/4 {
		f.x = next
		copy(slope, nextSlope)
		return nextCost, true
	}
	f.cost(f.x, slope)
	bend := f.swerve(step, slope, length/5)
	for range 6 {
		floats.AddScaledTo(next, f.x, length, step)
		kernel.Axpy(length*length, bend, next)
		if nextCost = f.cost(next, slope); nextCost < limit {
			f.x = next
			return nextCost, false
		}
		length *= 0.7
	}
	return f.cost(f.x, slope), true
}

// trusted is the share of a step that a linear model can be trusted with. The parameters, the response and the fading are exponents, which may move by one.
func (f *Fit) trusted(step []float64) float64 {
	return min(1, 1/floats.Norm(step[:f.fade.to], math.Inf(1)))
}

// swerve returns the second-order term of a path that sets out along a step, and on which the frames change as nearly in a straight line
// as they can. It is Transtrum and Sethna's geodesic acceleration, by differences over a share of the step. The views and the system must be at x.
func (f *Fit) swerve(step, slope []float64, share float64) []float64 {
	add := func(factor float64) {
		for _, s := range f.shots {
			for i, v := range s.views {
				if s.views[i].extra == nil {
					s.views[i].extra = make([]float32, len(v.miss))
				}
				kernel.Axpy(float32(factor/(2*share*share)), v.miss, s.views[i].extra)
			}
		}
	}
	there, bent := make([]float64, len(step)), make([]float64, len(step))
	add(-2)
	for _, side := range []float64{-share, share} {
		f.cost(floats.AddScaledTo(there, f.x, side, step), bent)
		add(1)
	}
	f.cost(f.x, bent)
	for _, s := range f.shots {
		for i := range s.views {
			s.views[i].extra = nil
		}
	}
	floats.Sub(bent, slope)
	return f.solve(bent)
}
