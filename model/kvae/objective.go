package kvae

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Variances in the encoder's units.
const (
	// readingFloor is the least noise that training assumes in the encoder. Below it the objective is too stiff to climb.
	readingFloor = 1e-3
	// anchorVariance ties the first frame to the known first state, as firmly as all a window's frames together would be at this variance.
	anchorVariance = 0.01
	// pinVariance holds the encoder's scale and level where no state is known.
	pinVariance = 0.03
)

func diverged(what string) error {
	return fmt.Errorf("training diverged: %s stopped being finite; give a lower learning_rate, or leave it and physics.noise to their defaults", what)
}

// score is the objective on one batch.
type score struct {
	// loss is the negative evidence lower bound for each frame.
	loss float64
	// pixelError is the mean squared error of the rebuilt frames.
	pixelError float64
}

// objective scores a batch. With learn set, it leaves the gradient in the network.
func (t *trainer) objective(ctx context.Context, b *batch, random *rand.Rand, learn bool) (score, error) {
	b.lay(t.footage)
	encode, dSample := t.network.Infer, []float64(nil)
	if learn {
		encode, dSample = t.network.Encode, b.dSample.Data
	}
	if err := encode(ctx, b.frames, b.mean.Data, b.logVar.Data); err != nil {
		return score{}, err
	}
	if !dense.Finite(b.mean.Data) || !dense.Finite(b.logVar.Data) {
		return score{}, diverged("the encoder's output")
	}
	var bound float64
	err := cores.Each(1+len(b.windows), func(task int) (err error) {
		if task == 0 {
			bound = t.drawSample(b, random)
		} else {
			b.priors[task-1], err = t.prior(ctx, b, task-1)
		}
		return err
	})
	if err != nil {
		return score{}, err
	}
	fit, err := t.network.Reconstruct(ctx, b.sample.Data, b.frames[:b.filmed()], dSample)
	if err != nil {
		return score{}, err
	}
	for _, prior := range b.priors {
		bound += prior
	}
	frames := float64(b.filmed())
	s := score{loss: -(bound + fit.LogLikelihood) / frames, pixelError: fit.SquaredError / frames / float64(t.video.Size())}
	if math.IsNaN(s.loss - s.loss) {
		return s, diverged("the loss")
	}
	// Weights that were thrown far off can stay finite. No sound network is this sure of wrong pixels.
	const hopeless = 1000
	if nats := -fit.LogLikelihood / frames / float64(t.video.Size()); learn && nats > hopeless {
		return s, fmt.Errorf("training diverged at step %d: the loss leapt to %.3g nats a pixel; give a lower learning_rate", t.Step+1, nats)
	}
	if !learn {
		return s, nil
	}
	// The decoder tempts the encoder to stray from the field and carry other detail. Straying loosens the
	// fitted noise, which would let it stray further, so the decoder's pull is loosened in step.
	share := min(1, readingFloor*t.precision())
	if t.spec.Dynamics != Physics {
		share = 1
	}
	for i, slope := range dSample {
		b.dMean.Data[i] += share * slope
		b.dLogVar.Data[i] += slope * (b.sample.Data[i] - b.mean.Data[i]) / 2
	}
	t.anchor(b)
	t.pin(b)
	return s, t.network.BackEncode(ctx, b.dMean.Data, b.dLogVar.Data)
}

// precision is how firmly the prior holds one of the encoder's values.
func (t *trainer) precision() float64 {
	if t.spec.Dynamics == None {
		return 1
	}
	if t.space == nil {
		return 1 / t.guide.variance
	}
	return 1 / t.space.Blind.Sensors.Noise[0]
}

// drawSample draws what the decoder is given. It returns the part of the bound that depends on the encoder's
// variance alone, and sets its gradient: the entropy, and what the variance costs under the prior.
// Taking that cost in expectation, and the rest of the prior at the mean, keeps the sample's noise out of the prior's steep gradient.
func (t *trainer) drawSample(b *batch, random *rand.Rand) (bound float64) {
	precision := max(t.precision(), 1/readingFloor)
	if t.spec.Dynamics != Physics {
		precision = t.precision()
	}
	for i := range b.sample.Data {
		logVar := min(max(b.logVar.Data[i], -30), 5)
		sd := math.Exp(logVar / 2)
		b.sample.Data[i] = b.mean.Data[i] + sd*random.NormFloat64()
		b.dLogVar.Data[i] = (1 - sd*sd*precision) / 2
		bound += (logVar + math.Log(2*math.Pi*math.E) - sd*sd*precision) / 2
	}
	return bound
}

// target remembers where the filter pulled a window, for equations that are too costly to filter at every step.
type target struct {
	Values        []float64
	LogLikelihood float64
}

// prior returns the log-density of one window's encoding, and sets its gradient.
func (t *trainer) prior(ctx context.Context, b *batch, i int) (logDensity float64, err error) {
	mean, gradient, guided := b.part(b.mean, i), b.part(b.dMean, i), b.part(b.guided, i)
	if t.space == nil || t.pinned() {
		t.guide.read(guided, b.frames[b.firsts[i]:b.firsts[i+1]])
	}
	if t.space == nil {
		return pullTowards(guided.Data[:guided.Rows*guided.Cols], 1/t.guide.variance, mean, gradient), nil
	}
	if b.slots != nil && t.Targets[b.slots[i]].Values != nil {
		known := t.Targets[b.slots[i]]
		pullTowards(known.Values, t.precision(), mean, gradient)
		return known.LogLikelihood, nil
	}
	r := t.record(b.windows[i], mean)
	filtered, err := kalman.Smooth(ctx, t.space.Model(r), r.Readings, kalman.Want{Gradient: gradient, Brief: true})
	if err != nil {
		return 0, err
	}
	for _, site := range t.sites.blind {
		gradient.Slice(0, mean.Rows, site, site+1).AddScaled(-1/anchorVariance, mean.Slice(0, mean.Rows, site, site+1))
	}
	if b.slots != nil {
		values := mean.Clone()
		values.AddScaled(1/t.precision(), gradient)
		t.Targets[b.slots[i]] = target{values.Data, filtered.LogLikelihood}
	}
	return filtered.LogLikelihood, nil
}

// pullTowards adds the gradient of a normal density about the values, and returns its logarithm.
func pullTowards(values []float64, precision float64, mean, gradient dense.Matrix) (logDensity float64) {
	for i, value := range values {
		miss := value - mean.Data[i]
		gradient.Data[i] += precision * miss
		logDensity -= precision * miss * miss / 2
	}
	return logDensity + float64(len(values))*math.Log(precision/(2*math.Pi))/2
}
