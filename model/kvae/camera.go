package kvae

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Camera is a trained encoder and decoder, as a camera.Camera.
type Camera struct {
	sites  *sites
	levels Levels
	// lock guards the network, which serves one goroutine at a time.
	lock    sync.Mutex
	network *nn.Network
}

// Levels are the values, in the footage's units, that a network sees as 0 and 255. If they are left
// out, as by the first format of model, it sees each footage's whole range and reads by its encoder alone.
type Levels struct{ Black, White float64 }

// NewCamera lays a network's sites over a domain.
func NewCamera(spec nn.Spec, weights nn.State, levels Levels, domain *statfem.Domain) (*Camera, error) {
	network, err := nn.New(spec)
	if err != nil {
		return nil, err
	}
	weights.Momentum, weights.Variance = nil, nil
	return &Camera{sites: newSites(spec, domain), levels: levels, network: network}, network.Restore(weights)
}

// Spec implements camera.Camera.
func (c *Camera) Spec() camera.Spec {
	return camera.Spec{View: camera.Network, Response: camera.Learned}
}

// Sites implements camera.Camera.
func (c *Camera) Sites() []statfem.Probe { return c.sites.probes }

// ToVertices has a row for each of a domain's vertices or variables, with the weights that carry the sites' values over to it.
func (c *Camera) ToVertices(domain *statfem.Domain) kalman.Matrix { return c.sites.toVertices(domain) }

// Read implements camera.Camera. The encoder gives the first guess, which the pixels' likelihood under the decoder then corrects.
// Black-and-white pixels keep the guess: they follow from the field with no chance in them, and the correction doubles the error.
func (c *Camera) Read(ctx context.Context, footage *camera.Footage, clip int) (*camera.Reading, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	const piece = 256
	count, spec := len(footage.Clips[clip].Times), c.network.Spec()
	reading := camera.NewReading(count, c.sites.count)
	for first := 0; first < count; first += piece {
		frames := make([][]uint8, min(piece, count-first))
		for i := range frames {
			frames[i] = c.bytes(footage, clip, first+i)
		}
		values, err := encode(ctx, c.network, frames)
		if err == nil && spec.Likelihood == nn.Gaussian && c.levels != (Levels{}) {
			err = refine(ctx, c.network, frames, values)
		}
		if err != nil {
			return nil, err
		}
		copy(reading.Values.Data[first*c.sites.count:], values.Data)
	}
	c.sites.fillBlind(reading.Values, math.NaN())
	return reading, nil
}

// bytes returns a frame at the levels of the training footage. One of 8 bits is taken as it is.
func (c *Camera) bytes(footage *camera.Footage, clip, frame int) []uint8 {
	var own Levels
	own.Black, own.White = footage.Levels()
	wanted := c.levels
	if wanted == (Levels{}) && footage.Low == 0 && !math.IsInf(footage.High, 1) {
		wanted.White = footage.High
	}
	if wanted = cmp.Or(wanted, own); own == wanted || own == (Levels{White: math.MaxUint8}) {
		return footage.Bytes(clip, frame)
	}
	pixels, bytes := make([]float32, footage.Size()), make([]uint8, footage.Size())
	footage.Read(pixels, clip, frame)
	camera.Quantise(bytes, pixels, wanted.Black, wanted.White)
	return bytes
}

// Render implements camera.Camera.
func (c *Camera) Render(ctx context.Context, dst []float32, values, _ []float64) error {
	values = slices.Clone(values)
	for i, v := range values {
		if math.IsNaN(v) || slices.Contains(c.sites.blind, i) {
			values[i] = 0
		}
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	frames, err := decode(ctx, c.network, dense.From(1, len(values), values))
	levels := cmp.Or(c.levels, Levels{White: math.MaxUint8})
	for i, v := range frames[0] {
		dst[i] = float32(levels.Black + (levels.White-levels.Black)*float64(v)/math.MaxUint8)
	}
	return err
}

// decode returns a frame for each row of values at the sites.
func decode(ctx context.Context, network *nn.Network, values dense.Matrix) ([][]uint8, error) {
	spec := network.Spec()
	size := spec.Width * spec.Height * spec.Channels
	frames := slices.Collect(slices.Chunk(make([]uint8, values.Rows*size), size))
	return frames, network.Decode(ctx, values.Data[:values.Rows*values.Cols], frames)
}
