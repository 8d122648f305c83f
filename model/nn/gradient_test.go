package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	gonum "gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// awkward covers every layer, on shapes that divide nothing.
var awkward = []Spec{
	{Network: CNN, Height: 1, Width: 1, Channels: 1, Latent: 1, Likelihood: Bernoulli},
	{Network: CNN, Height: 13, Width: 10, Channels: 3, Latent: 35, Likelihood: Gaussian, Gain: 3},
	{Network: CNN, Height: 3, Width: 131, Channels: 1, Latent: 3, Likelihood: Bernoulli},
	{Network: MLP, Height: 5, Width: 7, Channels: 3, Latent: 2, Hidden: 64, Likelihood: Gaussian, Gain: 0.5},
	{Network: MLP, Height: 2, Width: 3, Channels: 1, Latent: 40, Hidden: 32, Likelihood: Bernoulli},
	{Network: Aligned, Height: 37, Width: 9, Channels: 1, Likelihood: Bernoulli},
	{Network: Aligned, Height: 7, Width: 11, Channels: 1, PatchHeight: 3, PatchWidth: 4, Likelihood: Bernoulli},
	{Network: Aligned, Height: 9, Width: 8, Channels: 3, PatchHeight: 4, PatchWidth: 4, Likelihood: Gaussian, Gain: 2},
}

func describe(s Spec) string {
	return fmt.Sprintf("%s/%dx%dx%d", s.Network, s.Height, s.Width, s.Channels)
}

// example is a network and the inputs of one step.
type example struct {
	*Network
	frames                 [][]uint8
	x, dMean, dLogVariance []float64
	mean, logVariance, dx  []float64
}

func newExample(t testing.TB, spec Spec, frames int) *example {
	r := rand.New(rand.NewPCG(7, 7))
	for i := 0; spec.Likelihood == Gaussian && i < spec.frameBytes(); i++ {
		spec.Background = append(spec.Background, r.Float32())
	}
	n, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	e := &example{Network: n}
	for range frames {
		frame := make([]uint8, spec.frameBytes())
		for i := range frame {
			frame[i] = uint8(r.Uint32())
		}
		e.frames = append(e.frames, frame)
	}
	for _, array := range []*[]float64{&e.x, &e.dMean, &e.dLogVariance, &e.mean, &e.logVariance, &e.dx} {
		for range frames * spec.Latents() {
			*array = append(*array, r.NormFloat64())
		}
	}
	return e
}

// differentiate runs a step but for its update.
func (e *example) differentiate(t testing.TB) Fit {
	check(t, e.Encode(t.Context(), e.frames, e.mean, e.logVariance))
	fit, err := e.Reconstruct(t.Context(), e.x, e.frames, e.dx)
	check(t, err)
	check(t, e.BackEncode(t.Context(), e.dMean, e.dLogVariance))
	return fit
}

func (e *example) step(t testing.TB) {
	e.differentiate(t)
	e.Update(1e-3, 1/float64(len(e.frames)), 100)
}

// gradient takes the gradient out of the shards.
func (e *example) gradient() (all []float64) {
	for _, p := range e.pieces {
		e.gather(&p)
		for _, g := range p.gradient {
			all = append(all, float64(g))
		}
	}
	e.dropGradient()
	return all
}

func (e *example) row(array []float64, f int) []float64 { return array[f*e.latents:][:e.latents] }

func check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, tolerance float64, got, want []float64) {
	t.Helper()
	if miss, size := gonum.Distance(got, want, 2), gonum.Norm(want, 2); !(miss <= tolerance*size) || size == 0 {
		t.Errorf("%s is off by %.3g in %.3g", what, miss, size)
	}
}

func TestNetworksMatchTheirDefinitions(t *testing.T) {
	for _, spec := range awkward {
		t.Run(describe(spec), func(t *testing.T) {
			e := newExample(t, spec, 5)
			e.step(t) // so that the buffers hold something, and the weights have moved
			fit, r := e.differentiate(t), newReference(e.Network)
			var want Fit
			for f, frame := range e.frames {
				mean, logVariance := r.encode(frame)
				near(t, "mean", 1e-4, e.row(e.mean, f), mean)
				near(t, "log-variance", 1e-4, e.row(e.logVariance, f), logVariance)
				one := r.fit(e.row(e.x, f), frame)
				want = Fit{want.LogLikelihood + one.LogLikelihood, want.SquaredError + one.SquaredError}
			}
			near(t, "log-likelihood", 1e-5, []float64{fit.LogLikelihood}, []float64{want.LogLikelihood})
			near(t, "squared error", 1e-5, []float64{fit.SquaredError}, []float64{want.SquaredError})

			check(t, e.Decode(t.Context(), e.x, e.frames))
			for b, expected := range r.decode(e.row(e.x, 4)) {
				if got := e.frames[4][b]; math.Abs(float64(got)-255*min(max(expected, 0), 1)) > 0.53 {
					t.Fatalf("byte %d decodes to %d, want %v", b, got, 255*expected)
				}
			}
		})
	}
}

// slope differentiates an objective along a direction in some of its values.
func slope(objective func() float64, values, direction []float64) float64 {
	start := slices.Clone(values)
	defer copy(values, start)
	return fd.Derivative(func(h float64) float64 {
		gonum.AddScaledTo(values, start, h, direction)
		return objective()
	}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-7})
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, spec := range awkward[pick(3, 0):] {
		t.Run(describe(spec), func(t *testing.T) {
			e, random := newExample(t, spec, 3), rand.New(rand.NewPCG(1, 1))
			e.step(t)
			e.differentiate(t)
			gradient, r := e.gradient(), newReference(e.Network)
			encoding := func() (sum float64) {
				for f, frame := range e.frames {
					mean, logVariance := r.encode(frame)
					sum += gonum.Dot(mean, e.row(e.dMean, f)) + gonum.Dot(logVariance, e.row(e.dLogVariance, f))
				}
				return sum
			}
			decoding := func() (sum float64) {
				for f, frame := range e.frames {
					sum += r.fit(e.row(e.x, f), frame).LogLikelihood
				}
				return sum
			}
			// A random direction catches any wrong entry. Unlike the gradient's own, it also catches a missing one.
			compare := func(what string, objective func() float64, values, gradient []float64) {
				direction := make([]float64, len(values))
				for i := range direction {
					direction[i] = random.NormFloat64()
				}
				got, want := gonum.Dot(gradient, direction), slope(objective, values, direction)
				if !(math.Abs(got-want) < 2e-4*gonum.Norm(gradient, 2)) {
					t.Errorf("%s: slope %v, want %v", what, got, want)
				}
			}
			compare("latents", decoding, e.x, e.dx)
			for i, l := range e.design.layers().parts() {
				info, objective := l.info(), encoding
				if i >= len(e.design.encoder) {
					objective = decoding
				}
				from, middle, to := info.offset, info.offset+info.matrix, info.offset+info.size()
				compare(fmt.Sprint(info.name, i, " matrix"), objective, r.weights[from:middle], gradient[from:middle])
				compare(fmt.Sprint(info.name, i, " biases"), objective, r.weights[middle:to], gradient[middle:to])
			}
		})
	}
}

// Frames are independent, so how they fall into shards and tiles, and whether a
// tile is kept or recomputed, must change nothing but rounding.
func TestManyFramesEqualTheSumOfSingleOnes(t *testing.T) {
	for _, spec := range []Spec{awkward[3], awkward[6], awkward[2]}[:pick(2, 3)] {
		t.Run(describe(spec), func(t *testing.T) {
			testbed.UseCores(t, 3)
			e := newExample(t, spec, 6*spec.design().plan().tile+4)
			e.plan.kept = 1
			e.differentiate(t)
			together, mean, dx := e.gradient(), slices.Clone(e.mean), slices.Clone(e.dx)
			for f := range e.frames {
				(&example{
					e.Network, e.frames[f : f+1], e.row(e.x, f), e.row(e.dMean, f), e.row(e.dLogVariance, f),
					e.row(e.mean, f), e.row(e.logVariance, f), e.row(e.dx, f),
				}).differentiate(t)
			}
			near(t, "gradient", 1e-5, together, e.gradient())
			near(t, "mean", 1e-6, mean, e.mean)
			near(t, "dx", 1e-6, dx, e.dx)
		})
	}
}
