package joint

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// sizeSteps are the standard deviations, against the usual one, that are equally likely beforehand: from none to speak of up to a strong effect.
var sizeSteps = []float64{1.0 / 243, 1.0 / 81, 1.0 / 27, 1.0 / 9, 1.0 / 3, 1, 3}

// fadingOdds are those of each size of a fading against none. Most footage has none, and waves that
// were fitted to noise make the system overstate what it knows of one, by up to twice.
const fadingOdds = 1.0 / 20

// averaged picks the terms whose size rests on a coefficient or two. Its likeliest
// value is often nothing where one that moves the parameters is nearly as likely, so all are weighed.
func (t term) averaged() bool { return t.kind == convexity || t.kind == waviness || t.kind == fading }

// choice is one size for each averaged term, and what follows from it where the likelihood of the shared unknowns is normal.
type choice struct {
	sizes     map[term]float64
	precision []float64
	// evidence is the logarithm of its probability, up to a constant.
	evidence, probability float64
	// shift is the parameters' move from the peak, and rootᵀ·root their covariance.
	shift []float64
	root  dense.Matrix
}

// choices lists every one.
func (f *Fit) choices() []choice {
	list := []choice{{sizes: map[term]float64{}, precision: f.sharedPrecision()}}
	for _, c := range f.prior.components {
		if !c.averaged() {
			continue
		}
		var more []choice
		for _, known := range list {
			for _, step := range sizeSteps {
				other := choice{sizes: maps.Clone(known.sizes), precision: slices.Clone(known.precision)}
				if other.evidence = known.evidence; c.kind == fading && step > sizeSteps[0] {
					other.evidence += math.Log(fadingOdds)
				}
				other.sizes[c.term] = step * step * c.usual
				for _, s := range c.shares {
					other.precision[s.unknown] = 1 / (other.sizes[c.term] * s.weight)
				}
				more = append(more, other)
			}
		}
		list = more
	}
	return list
}

// weighChoices lists them with their probabilities.
func (f *Fit) weighChoices() []choice {
	count, list, pull := f.params.size(), f.choices(), f.sharedPrecision()
	// The parameters are measured from their peak, so that every prior is about zero.
	peak := slices.Clone(f.sharedPeak)
	clear(peak[:count])
	floats.Mul(pull, peak)
	for i := range pull {
		for j, value := range peak {
			pull[i] += f.system.left.At(max(i, j), min(i, j)) * value
		}
	}
	evidences, whitened := make([]float64, len(list)), make([]float64, len(pull))
	for n := range list {
		c, root := &list[n], f.system.sharedRoot(list[n].precision)
		dense.MulVec(whitened, root, pull)
		evidences[n], c.shift, c.root = c.evidence+kernel.Dot(whitened, whitened)/2, make([]float64, count), root.Slice(0, root.Rows, 0, count)
		for i, precision := range c.precision {
			evidences[n] += math.Log(root.At(i, i) * math.Sqrt(precision))
		}
		dense.MulVecT(dense.Set, c.shift, c.root, whitened)
	}
	total := floats.LogSumExp(evidences)
	for n := range list {
		if list[n].probability = math.Exp(evidences[n] - total); f.weighed != nil {
			list[n].probability = f.weighed[n].probability
		}
	}
	return list
}

// averageSizes gives each averaged term the geometric mean of its sizes.
func (f *Fit) averageSizes() {
	logarithms := map[term]float64{}
	for _, c := range f.weighChoices() {
		for t, size := range c.sizes {
			logarithms[t] += c.probability * math.Log(size)
		}
	}
	for t, logarithm := range logarithms {
		f.prior.sizes[t] = math.Exp(logarithm)
	}
}

// overSizes returns the mean and covariance of the parameters' positions over all choices.
func (f *Fit) overSizes() (mean []float64, covariance dense.Matrix) {
	count, list := f.params.size(), f.weighChoices()
	mean, covariance = make([]float64, count), dense.New(count, count)
	for _, c := range list {
		floats.AddScaled(mean, c.probability, c.shift)
	}
	for _, c := range list {
		floats.Sub(c.shift, mean)
		for _, spread := range []dense.Matrix{c.root, dense.From(1, count, c.shift)} {
			spread.Scale(math.Sqrt(c.probability))
			dense.MulT(dense.Add, covariance, spread, spread)
		}
	}
	floats.Add(mean, f.params.of(f.peak))
	return mean, covariance
}
