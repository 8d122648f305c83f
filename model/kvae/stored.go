package kvae

import (
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// KindName is the Kind of a stored Camera.
const KindName = "network"

const storedVersion = 1

// storedCamera never changes within a version.
type storedCamera struct {
	Architecture, Likelihood                string
	Width, Height, Channels                 int
	Latent, Hidden, PatchWidth, PatchHeight int
	Background, Weights                     []float32
	Gain, PixelVariance, Black, White       float64
}

// Store implements camera.Camera.
func (c *Camera) Store() (camera.Stored, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	spec, state := c.network.Spec(), c.network.State()
	return camera.Pack(KindName, storedVersion, storedCamera{
		Architecture: string(spec.Network), Likelihood: string(spec.Likelihood), Width: spec.Width, Height: spec.Height, Channels: spec.Channels,
		Latent: spec.Latent, Hidden: spec.Hidden, PatchWidth: spec.PatchWidth, PatchHeight: spec.PatchHeight,
		Background: spec.Background, Weights: state.Weights, Gain: spec.Gain, PixelVariance: state.PixelVariance, Black: c.levels.Black, White: c.levels.White,
	})
}

// Load undoes Store.
func Load(stored camera.Stored, domain *statfem.Domain) (*Camera, error) {
	var s storedCamera
	if err := stored.Unpack(storedVersion, &s); err != nil {
		return nil, err
	}
	return NewCamera(nn.Spec{
		Network: nn.Architecture(s.Architecture), Likelihood: nn.Likelihood(s.Likelihood), Width: s.Width, Height: s.Height, Channels: s.Channels,
		Latent: s.Latent, Hidden: s.Hidden, PatchWidth: s.PatchWidth, PatchHeight: s.PatchHeight, Background: s.Background, Gain: s.Gain,
	}, nn.State{Weights: s.Weights, PixelVariance: s.PixelVariance}, Levels{s.Black, s.White}, domain)
}
