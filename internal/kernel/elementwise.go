package kernel

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

// Chunk must divide the length of the first slice given to this file's kernels.
const Chunk = twin.Chunk

func chunked(values []float32) int {
	if len(values) == 0 || len(values)%Chunk != 0 {
		panic("kernel: length is not a positive multiple of Chunk")
	}
	return len(values)
}

// Widen sets values to weights·(pixels/255 − background).
func Widen(values []float32, pixels []uint8, weights, background []float32) {
	n := chunked(values)
	runWiden(&twin.Widen{Values: values, Pixels: prefix(pixels, n), Weights: prefix(weights, n), Background: prefix(background, n)})
}

// Bernoulli returns the weighted log-likelihood of pixels/255, and replaces the
// logits with its gradient.
func Bernoulli(logits []float32, pixels []uint8, weights []float32) float32 {
	n := chunked(logits)
	call := twin.Bernoulli{Values: logits, Pixels: prefix(pixels, n), Weights: prefix(weights, n)}
	runBernoulli(&call)
	return call.Sum
}

// Gaussian returns the sum of squares of the residuals
// weights·(pixels/255 − background − unit·values), and replaces the values with
// scale times them.
func Gaussian(values []float32, pixels []uint8, weights, background []float32, unit, scale float32) float32 {
	n := chunked(values)
	call := twin.Gaussian{
		Values: values, Pixels: prefix(pixels, n), Weights: prefix(weights, n), Background: prefix(background, n),
		Unit: unit, Scale: scale,
	}
	runGaussian(&call)
	return call.Sum
}

// Adam is one step of Kingma and Ba's optimiser, with their default constants.
type Adam struct{ scale, rate, epsilon float32 }

// NewAdam prepares the step'th step, counted from 1, up scale times the gradient.
func NewAdam(step int, rate, scale float64) Adam {
	momentumBias := 1 - math.Pow(twin.MomentumDecay, float64(step))
	rootBias := math.Sqrt(1 - math.Pow(twin.VarianceDecay, float64(step)))
	return Adam{scale: float32(scale), rate: float32(rate * rootBias / momentumBias), epsilon: float32(1e-8 * rootBias)}
}

// Ascend moves some weights, and their running moments.
func (a Adam) Ascend(weights, gradient, momentum, variance []float32) {
	n := chunked(weights)
	runAdam(&twin.Adam{
		Weights: weights, Gradient: prefix(gradient, n), Momentum: prefix(momentum, n), Variance: prefix(variance, n),
		Scale: a.scale, Rate: a.rate, Epsilon: a.epsilon,
	})
}
