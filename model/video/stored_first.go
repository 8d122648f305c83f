package video

import (
	"encoding/gob"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// firstModel is what is still needed of a model in format 1, which always has a network.
type firstModel struct {
	Spec    struct{ Dynamics string }
	Network struct {
		Network, Likelihood                     string
		Width, Height, Channels                 int
		Latent, Hidden, PatchWidth, PatchHeight int
		Background                              []float32
		Gain                                    float64
	}
	Weights struct {
		Weights       []float32
		PixelVariance float64
	}
	// Bias is in the encoder's units.
	Step, Bias float64
	Scale      string
	Tuning     firstTuning
	Doubts     []firstTuning
}

type firstTuning struct {
	Params                                            map[string]float64
	Scale, Offset, Process, Observation, Jolt, Length float64
	Start                                             struct{ Spread, Error, Length float64 }
	Linear                                            *storedLinear
}

func (t firstTuning) calibration(p *tune.Problem) Calibration {
	return tuned(p, tune.Tuning{
		Params: t.Params, Scale: t.Scale, Offset: t.Offset, Process: t.Process, Observation: t.Observation, Jolt: t.Jolt, Length: t.Length,
		Start: tune.Start{Spread: t.Start.Spread, Error: t.Start.Error, Length: t.Start.Length},
	})
}

func loadFirst(in *gob.Decoder, domain *statfem.Domain) (*Model, error) {
	var s firstModel
	if err := in.Decode(&s); err != nil {
		return nil, err
	}
	n := s.Network
	network, err := kvae.NewCamera(nn.Spec{
		Network: nn.Architecture(n.Network), Likelihood: nn.Likelihood(n.Likelihood), Width: n.Width, Height: n.Height, Channels: n.Channels,
		Latent: n.Latent, Hidden: n.Hidden, PatchWidth: n.PatchWidth, PatchHeight: n.PatchHeight, Background: n.Background, Gain: n.Gain,
	}, nn.State{Weights: s.Weights.Weights, PixelVariance: s.Weights.PixelVariance}, kvae.Levels{}, domain)
	if err != nil {
		return nil, err
	}
	problem := &tune.Problem{Domain: domain, Sites: network.Sites(), Step: s.Step}
	m := &Model{
		Picture: camera.Picture{Width: n.Width, Height: n.Height, Channels: n.Channels}, Levels: kvae.Levels{White: math.MaxUint8}, Step: s.Step,
		Camera: network, Scale: ScaleSource(s.Scale), Best: s.Tuning.calibration(problem), Bias: s.Bias * math.Abs(s.Tuning.Scale),
	}
	for _, doubt := range s.Doubts {
		m.Doubts = append(m.Doubts, doubt.calibration(problem))
	}
	switch kvae.Dynamics(s.Spec.Dynamics) {
	case kvae.Learned:
		m.Linear = s.Tuning.Linear.system()
		m.Linear.Step = s.Step
	case kvae.None:
		m.Linear = kvae.Unrelated(len(problem.Sites))
	}
	return m, nil
}
