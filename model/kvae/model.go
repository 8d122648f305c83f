package kvae

import (
	"context"
	"fmt"
	"io"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// Model is the outcome of a training. It is used with the Domain that it was trained on.
type Model struct {
	// Spec is resolved.
	Spec    Spec
	Network nn.Spec
	Weights nn.State
	// Step is the usual time between the training frames.
	Step   float64
	Tuning Tuning
	Scale  ScaleSource
	// Doubts are tunings one standard deviation from Tuning, in independent directions.
	Doubts []Tuning
	// Bias is the standard deviation, in the encoder's units, of the errors that smoothing does not average away.
	Bias float64
}

const modelSignature = "fieldtwin model 1\n"

// Save writes the model, after a line with the format's version.
func (m *Model) Save(w io.Writer) error { return writeSigned(w, modelSignature, m) }

// Load reads what Save wrote.
func Load(r io.Reader) (*Model, error) {
	m := new(Model)
	if err := readSigned(r, modelSignature, m); err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	return m, nil
}

// Picture is the frames that the model takes.
func (m *Model) Picture() camera.Picture {
	return camera.Picture{Width: m.Network.Width, Height: m.Network.Height, Channels: m.Network.Channels}
}

// open readies the model's network for some data, whose video may be nil.
func (m *Model) open(data Data) (*footage, error) {
	if v := data.Video; v != nil {
		if err := m.Picture().Check(v.Picture); err != nil {
			return nil, err
		}
	}
	network, err := nn.New(m.Network)
	if err != nil {
		return nil, err
	}
	if err := network.Restore(m.Weights); err != nil {
		return nil, err
	}
	return newFootage(data, m.Spec.Dynamics, network, m.Step, m.Scale != Arbitrary)
}

// decode returns a frame for each row of values at the sites.
func decode(ctx context.Context, network *nn.Network, values dense.Matrix) ([][]uint8, error) {
	spec := network.Spec()
	size := spec.Width * spec.Height * spec.Channels
	frames, pixels := make([][]uint8, values.Rows), make([]uint8, values.Rows*size)
	for i := range frames {
		frames[i] = pixels[i*size : (i+1)*size]
	}
	return frames, network.Decode(ctx, values.Data[:values.Rows*values.Cols], frames)
}
