package twin

import "math"

// Chunk divides the length of every slice in this file's kernels, which is positive.
const Chunk = 16

// PixelUnit scales a byte to the range 0 to 1.
const PixelUnit = float32(1.0 / 255)

// Widen computes Values = Weights·(Pixels/255 − Background).
type Widen struct {
	Values, Weights, Background []float32
	Pixels                      []uint8
}

// Run does the work in plain Go.
func (w *Widen) Run() {
	for i := range w.Values {
		w.Values[i] = w.Weights[i] * (float32(w.Pixels[i])*PixelUnit - w.Background[i])
	}
}

// LogitLimit caps the logits inside the exponential, which keeps every gradient
// far above the denormal numbers that some processors crawl through.
const LogitLimit = 30

// Bernoulli sums the weighted log-likelihood of Pixels/255 under the logits in
// Values, and replaces them with its gradient.
type Bernoulli struct {
	Values, Weights []float32
	Pixels          []uint8
	Sum             float32
}

// Run does the work in plain Go.
func (b *Bernoulli) Run() {
	var sum float64
	for i, value := range b.Values {
		z, y, weight := float64(value), float64(float32(b.Pixels[i])*PixelUnit), float64(b.Weights[i])
		e := math.Exp(-min(math.Abs(z), LogitLimit))
		chance := e / (1 + e)
		if z > 0 {
			chance = 1 - chance
		}
		sum += weight * (y*z - max(z, 0) - math.Log1p(e))
		b.Values[i] = float32(weight * (y - chance))
	}
	b.Sum = float32(sum)
}

// Gaussian sums the squares of the residuals Weights·(Pixels/255 − Background − Unit·Values),
// and replaces Values with Scale times them.
type Gaussian struct {
	Values, Weights, Background []float32
	Pixels                      []uint8
	Unit, Scale, Sum            float32
}

// Run does the work in plain Go.
func (g *Gaussian) Run() {
	var sum float64
	for i, value := range g.Values {
		residual := g.Weights[i] * (float32(g.Pixels[i])*PixelUnit - g.Background[i] - g.Unit*value)
		sum += float64(residual * residual)
		g.Values[i] = g.Scale * residual
	}
	g.Sum = float32(sum)
}

// Adam's constants. The moments of a unit that has stopped learning decay
// towards denormal numbers, so the first is dropped below MomentFloor and the
// second is held above it.
const (
	MomentumDecay = 0.9
	VarianceDecay = 0.999
	MomentFloor   = 1e-30
)

// Adam takes one step up Scale·Gradient. Rate and Epsilon include the corrections for bias.
type Adam struct {
	Weights, Gradient, Momentum, Variance []float32
	Scale, Rate, Epsilon                  float32
}

// Run does the work in plain Go.
func (a *Adam) Run() {
	for i := range a.Weights {
		g := a.Scale * a.Gradient[i]
		m := MomentumDecay*a.Momentum[i] + (1-MomentumDecay)*g
		v := max(VarianceDecay*a.Variance[i]+(1-VarianceDecay)*g*g, MomentFloor)
		if max(m, -m) <= MomentFloor {
			m = 0
		}
		a.Momentum[i], a.Variance[i] = m, v
		a.Weights[i] += a.Rate * m / (float32(math.Sqrt(float64(v))) + a.Epsilon)
	}
}
