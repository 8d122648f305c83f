package nn

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Architecture is a kind of encoder and decoder.
type Architecture string

// The architectures.
const (
	// CNN halves the picture with 3×3 stride-2 convolutions of 32 channels until
	// at most 32 pixels are left, then has a dense layer. The decoder mirrors it,
	// and ends in a 1×1 convolution.
	CNN Architecture = "cnn"
	// MLP has two dense hidden layers each way.
	MLP Architecture = "mlp"
	// Aligned applies one small MLP to every patch of the picture, with one latent each.
	Aligned Architecture = "aligned"
)

// Likelihood is the distribution of a pixel, given the decoder's output.
type Likelihood string

// The likelihoods.
const (
	Bernoulli Likelihood = "bernoulli"
	Gaussian  Likelihood = "gaussian"
)

// The limits of a Spec.
const (
	MaxPixels  = 1 << 22
	MaxLatents = 1 << 16
	MaxHidden  = 1 << 12
	MaxWeights = 1 << 28
)

const defaultHidden = 128

// Spec describes a network completely, but for what it has learned.
type Spec struct {
	Network  Architecture `json:"network"`
	Height   int          `json:"height"`
	Width    int          `json:"width"`
	Channels int          `json:"channels"` // 1 or 3
	// Latent is the number of latents of a CNN or an MLP.
	Latent int `json:"latent,omitempty"`
	// Hidden is the width of an MLP's hidden layers, rounded up to a multiple of 32. Zero means 128.
	Hidden int `json:"hidden,omitempty"`
	// PatchHeight and PatchWidth size the patches of an aligned network. Zeros mean
	// pixel columns. Patches that do not divide the frame overlap a little.
	PatchHeight int        `json:"patch_height,omitempty"`
	PatchWidth  int        `json:"patch_width,omitempty"`
	Likelihood  Likelihood `json:"likelihood"`
	// LogVariance is where the encoder's log-variances start.
	LogVariance float64 `json:"log_variance"`
	Seed        uint64  `json:"seed"`
	// The encoder sees (byte/255 − Background)·Gain, and a Gaussian pixel's mean is
	// Background + output/Gain. Background is empty or has a value for each byte of
	// a frame. A Gain of zero means 1.
	Background []float32 `json:"background,omitempty"`
	Gain       float64   `json:"gain,omitempty"`
}

// Validate refuses a Spec that cannot be built. The other methods need a valid one.
func (s Spec) Validate() error {
	for _, check := range []func() error{s.checkFrames, s.checkShape, s.checkPixels} {
		if err := check(); err != nil {
			return err
		}
	}
	if n := s.design().weights(); n > MaxWeights {
		return fault.Limit("network", "would have %d weights, and the limit is %d: use smaller frames or another network", n, MaxWeights)
	}
	return nil
}

func (s Spec) checkFrames() error {
	switch {
	case s.Height < 1 || s.Width < 1:
		return fault.Invalid("height", "frames of %d×%d pixels are empty", s.Height, s.Width)
	case s.Height > MaxPixels/s.Width:
		return fault.Limit("height", "frames of %d×%d are past the limit of %d pixels: scale or crop them", s.Height, s.Width, MaxPixels)
	case s.Channels != 1 && s.Channels != 3:
		return fault.Invalid("channels", "must be 1 or 3, not %d", s.Channels)
	}
	return nil
}

func (s Spec) checkShape() error {
	switch {
	case s.Network != CNN && s.Network != MLP && s.Network != Aligned:
		return fault.Invalid("network", "unknown network %q: use cnn, mlp or aligned", s.Network)
	case s.PatchHeight < 0 || s.PatchHeight > s.Height:
		return fault.Invalid("patch_height", "%d does not fit frames %d high", s.PatchHeight, s.Height)
	case s.PatchWidth < 0 || s.PatchWidth > s.Width:
		return fault.Invalid("patch_width", "%d does not fit frames %d wide", s.PatchWidth, s.Width)
	case s.Hidden < 0 || s.Hidden > MaxHidden:
		return fault.Invalid("hidden", "must be from 0 to %d, not %d", MaxHidden, s.Hidden)
	case s.Latents() < 1:
		return fault.Invalid("latent", "must be positive, not %d", s.Latent)
	case s.Latents() > MaxLatents:
		return fault.Limit("latent", "%d latents are past the limit of %d", s.Latents(), MaxLatents)
	}
	return nil
}

func (s Spec) checkPixels() error {
	switch {
	case s.Likelihood != Bernoulli && s.Likelihood != Gaussian:
		return fault.Invalid("likelihood", "unknown likelihood %q: use bernoulli or gaussian", s.Likelihood)
	case !finite(float32(s.LogVariance)):
		return fault.Invalid("log_variance", "must be finite")
	case s.Gain < 0 || !finite(float32(s.gain()), float32(1/s.gain())):
		return fault.Invalid("gain", "must be positive and finite, not %v", s.Gain)
	case len(s.Background) != 0 && len(s.Background) != s.frameBytes():
		return fault.Invalid("background", "has %d values, but a frame has %d", len(s.Background), s.frameBytes())
	case !finite(s.Background...):
		return fault.Invalid("background", "must be finite")
	}
	return nil
}

func finite(values ...float32) bool {
	for _, v := range values {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}

func (s Spec) frameBytes() int { return s.Height * s.Width * s.Channels }

func (s Spec) gain() float64 {
	if s.Gain == 0 {
		return 1
	}
	return s.Gain
}

// Latents is the number of latents for each frame.
func (s Spec) Latents() int {
	if s.Network != Aligned {
		return s.Latent
	}
	down, across := s.patches()
	return down.count() * across.count()
}

// Centres gives the middle of each latent's patch, as fractions of the width from
// the left and of the height from the top. The patches go row by row from the top
// left. Only an aligned network has any.
func (s Spec) Centres() [][2]float64 {
	if s.Network != Aligned {
		return nil
	}
	down, across := s.patches()
	centres := make([][2]float64, s.Latents())
	for i := range centres {
		centres[i] = [2]float64{across.centre(i % across.count()), down.centre(i / across.count())}
	}
	return centres
}

// FLOPs counts the arithmetic of training on one frame, in the customary way: six
// operations for each multiplication of the layers as they are defined.
func (s Spec) FLOPs() float64 {
	encode, decode := s.design().multiplications()
	return 6 * float64(encode+decode)
}

func ceilDiv(n, by int) int       { return (n + by - 1) / by }
func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
