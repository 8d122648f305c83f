package swing

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// placedFrame is a frame's values, with its link of a chain and its share of the way along that.
type placedFrame struct {
	values []float32
	key    int
	share  float32
}

// valueFitter fits one value's course along a chain, by reweighted least squares. The normal equations are tridiagonal.
type valueFitter struct {
	frames                          []placedFrame
	noise                           float32
	fitted, diagonal, beside, right []float32
	values, residuals, sizes        []float32
}

func newValueFitter(frames []placedFrame, keys int, noise float64) *valueFitter {
	f := &valueFitter{frames: frames, noise: float32(noise)}
	f.fitted, f.diagonal, f.beside, f.right = make([]float32, keys), make([]float32, keys), make([]float32, keys), make([]float32, keys)
	f.values, f.residuals = make([]float32, len(frames)), make([]float32, len(frames))
	return f
}

// fit returns the value at each key, in storage that the next call reuses.
func (f *valueFitter) fit(index int32, rest float32) []float32 {
	for k, frame := range f.frames {
		f.values[k] = frame.values[index] - rest
	}
	clear(f.fitted)
	f.step(float32(math.Inf(1)))
	f.step(f.variance())
	f.step(f.variance())
	for key := range f.fitted {
		f.fitted[key] += rest
	}
	return f.fitted
}

// variance updates the residuals. It is generous, since a value may be at rest in most frames and far from it in the others.
func (f *valueFitter) variance() float32 {
	f.sizes = f.sizes[:0]
	for k, frame := range f.frames {
		r := f.values[k] - (1-frame.share)*f.fitted[frame.key] - frame.share*f.fitted[frame.key+1]
		if f.residuals[k] = r; !still.Missing(r) {
			f.sizes = append(f.sizes, r*r)
		}
	}
	if len(f.sizes) == 0 {
		return 1
	}
	return max(still.Quantile(f.sizes, 0.8), f.noise*f.noise)
}

func (f *valueFitter) step(variance float32) {
	// A key with no frames near it follows its neighbours, and a value with no frames at all stays at rest.
	const stiffness, anchor = 0.05, 1e-4
	last := len(f.fitted) - 1
	for key := range f.fitted {
		f.diagonal[key], f.beside[key], f.right[key] = 2*stiffness+anchor, -stiffness, 0
	}
	f.diagonal[0], f.diagonal[last] = stiffness+anchor, stiffness+anchor
	for k, frame := range f.frames {
		if v := f.values[k]; !still.Missing(v) {
			weight := float32(1)
			if r := f.residuals[k]; r*r > 0 {
				weight = float32(still.Weight(float64(r * r / variance)))
			}
			a, b, key := weight*(1-frame.share), weight*frame.share, frame.key
			f.diagonal[key], f.diagonal[key+1], f.beside[key] = f.diagonal[key]+a*(1-frame.share), f.diagonal[key+1]+b*frame.share, f.beside[key]+a*frame.share
			f.right[key], f.right[key+1] = f.right[key]+a*v, f.right[key+1]+b*v
		}
	}
	for key := range last {
		ratio := f.beside[key] / f.diagonal[key]
		f.diagonal[key+1], f.right[key+1] = f.diagonal[key+1]-ratio*f.beside[key], f.right[key+1]-ratio*f.right[key]
	}
	f.fitted[last] = f.right[last] / f.diagonal[last]
	for key := last - 1; key >= 0; key-- {
		f.fitted[key] = (f.right[key] - f.beside[key]*f.fitted[key+1]) / f.diagonal[key]
	}
}
