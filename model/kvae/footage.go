package kvae

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// footage is a video with all that ties it to the field. Training and forecasting both work on one.
type footage struct {
	Data
	dynamics Dynamics
	network  *nn.Network
	sites    *sites
	starts   *starts // nil where the first states are not known
	gauges   *gauges
	// step is the usual time between the training frames.
	step float64
}

// newFootage heeds the video's first states only if asked to.
func newFootage(data Data, dynamics Dynamics, network *nn.Network, step float64, heedStarts bool) (*footage, error) {
	f := &footage{Data: data, dynamics: dynamics, network: network, gauges: &gauges{}, step: step}
	var err error
	if f.sites, err = newSites(network.Spec(), data.Domain); err != nil {
		return nil, err
	}
	heedStarts = heedStarts && data.Video != nil && data.Video.Clips[0].Initial != nil
	if heedStarts {
		if f.starts, err = newStarts(data.Video, data.Domain, f.sites); err != nil {
			return nil, err
		}
	}
	if dynamics == Physics {
		if f.gauges, err = newGauges(data, heedStarts && f.starts == nil); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// window is the frames [From, To) of a clip.
type window struct{ Clip, From, To int }

func (w window) length() int { return w.To - w.From }

func (f *footage) times(w window) []float64 {
	if w.length() == 0 {
		return nil
	}
	return f.Video.Clips[w.Clip].Times[w.From:w.To]
}

func (f *footage) appendFrames(frames [][]uint8, windows ...window) [][]uint8 {
	for _, w := range windows {
		for i := w.From; i < w.To; i++ {
			frames = append(frames, f.Video.Bytes(w.Clip, i))
		}
	}
	return frames
}

// encode returns the encoder's mean, a row for each frame.
func (f *footage) encode(ctx context.Context, windows ...window) (dense.Matrix, error) {
	frames := f.appendFrames(nil, windows...)
	encoded := dense.New(len(frames), f.sites.count)
	if err := f.network.Infer(ctx, frames, encoded.Data, nil); err != nil {
		return encoded, err
	}
	if !dense.Finite(encoded.Data) {
		return encoded, diverged("the encoder's output")
	}
	return encoded, nil
}
