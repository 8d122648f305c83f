package kvae

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Dynamics says what links one frame's field to the next.
type Dynamics string

// The kinds of dynamics.
const (
	// Physics is the stochastic equation.
	Physics Dynamics = "physics"
	// Learned is a linear system fitted to the video: the original Kalman VAE.
	Learned Dynamics = "learned"
	// None treats the frames as unrelated: a plain VAE.
	None Dynamics = "none"
)

// The limits on a Spec.
const (
	MaxSteps  = 10_000_000
	MaxBatch  = 256
	MaxWindow = 4096
	MaxLatent = 256
)

// Spec says how to train. Resolve fills in what is left at zero.
type Spec struct {
	// Network is chosen from the data when left out.
	Network  nn.Architecture `json:"network,omitempty" enums:"cnn,mlp,aligned"`
	Dynamics Dynamics        `json:"dynamics,omitempty" enums:"physics,learned,none"`
	// Likelihood is bernoulli for black-and-white frames, and otherwise gaussian.
	Likelihood nn.Likelihood `json:"likelihood,omitempty" enums:"bernoulli,gaussian"`
	// Steps are run exactly. Without them training stops once the withheld objective has settled, or at max_steps.
	Steps    int `json:"steps,omitempty"`
	MaxSteps int `json:"max_steps,omitempty"`
	// Batch is the number of clips in a step.
	Batch int `json:"batch,omitempty"`
	// Window is the most frames of one clip in a step. Longer clips are cut at random.
	Window int `json:"window,omitempty"`
	// Latent is the number of sites at which a frame is read, or for the aligned network the most. On a plane it is a square number.
	Latent int `json:"latent,omitempty"`
	// States is the size of the state under learned dynamics.
	States int `json:"states,omitempty"`
	// LearningRate is the peak rate of Adam.
	LearningRate float64 `json:"learning_rate,omitempty"`
	Seed         uint64  `json:"seed"`
}

// Shape is as much as Resolve needs to know of a video.
type Shape struct {
	Clips, Frames, LongestClip int
	Width, Height, Channels    int
	Binary, Initial            bool
	// Openings returns the first frames of some clips, with their first states. It is called only to choose a network.
	Openings func() (*camera.Footage, error)
}

// Openings is the number of clips whose first frames are enough to choose a network.
const Openings = 64

// ShapeOf describes footage that is at hand.
func ShapeOf(video *camera.Footage) Shape {
	shape := Shape{
		Clips: len(video.Clips), Width: video.Width, Height: video.Height, Channels: video.Channels, Binary: video.Binary,
		Openings: func() (*camera.Footage, error) { return video, nil },
	}
	for _, clip := range video.Clips {
		shape.Frames += len(clip.Times)
		shape.LongestClip = max(shape.LongestClip, len(clip.Times))
		shape.Initial = clip.Initial != nil
	}
	return shape
}

// Resolve checks the spec against the video and the physics, and fills in its defaults. Resolving twice changes nothing.
func (s Spec) Resolve(shape Shape, domain *statfem.Domain) (Spec, error) {
	s.Dynamics = cmp.Or(s.Dynamics, Physics)
	if err := cmp.Or(s.checkRanges(), s.checkInputs(shape, domain)); err != nil {
		return s, err
	}
	if s.Network == "" {
		var err error
		if s.Network, err = chooseNetwork(shape, domain); err != nil {
			return s, err
		}
	}
	if s.Likelihood == "" {
		s.Likelihood = nn.Gaussian
		if shape.Binary {
			s.Likelihood = nn.Bernoulli
		}
	}
	if err := s.resolveLatent(domain); err != nil {
		return s, err
	}
	network := s.networkSpec(shape, domain)
	if err := network.Validate(); err != nil {
		return s, err
	}
	if s.Dynamics == Learned {
		s.States = cmp.Or(s.States, min(2*network.Latents(), 32))
	}
	s.resolveBudget(shape)
	return s, nil
}

func (s Spec) checkRanges() error {
	for _, count := range []struct {
		field       string
		value, most int
	}{
		{"steps", s.Steps, MaxSteps}, {"max_steps", s.MaxSteps, MaxSteps}, {"batch", s.Batch, MaxBatch},
		{"window", s.Window, MaxWindow}, {"latent", s.Latent, MaxLatent}, {"states", s.States, MaxLatent},
	} {
		if count.value < 0 || count.value > count.most {
			return fault.Invalid(count.field, "must be from 1 to %d, not %d", count.most, count.value)
		}
	}
	switch {
	case !slices.Contains([]Dynamics{Physics, Learned, None}, s.Dynamics):
		return fault.Invalid("dynamics", "%q is not one of %s, %s and %s", s.Dynamics, Physics, Learned, None)
	case s.Steps > 0 && s.MaxSteps > 0:
		return fault.Invalid("max_steps", "steps are run exactly, so give steps or max_steps, not both")
	case s.Window == 1:
		return fault.Invalid("window", "needs at least 2 frames to show any motion")
	case s.States > 0 && s.Dynamics != Learned:
		return fault.Invalid("states", "is for learned dynamics only")
	case !(s.LearningRate >= 0 && s.LearningRate < 1e9):
		return fault.Invalid("learning_rate", "must be positive and below 1e9, not %g", s.LearningRate)
	}
	return nil
}

func (s Spec) checkInputs(shape Shape, domain *statfem.Domain) error {
	switch {
	case s.Dynamics != None && shape.LongestClip < 2:
		return fault.Invalid("dataset", "no clip has more than one frame, so there is no motion to learn from")
	case s.Network == nn.Aligned && domain.Dim() == 0:
		return fault.Invalid("network", "aligned lays the picture over a mesh, and there is none; use mlp or cnn")
	}
	return nil
}

func (s *Spec) resolveLatent(domain *statfem.Domain) error {
	dim := domain.Dim()
	s.Latent = cmp.Or(s.Latent, defaultLatent(s.Network, domain))
	switch side := int(math.Sqrt(float64(s.Latent))); {
	case dim == 0 && s.Latent != domain.Outputs():
		return fault.Invalid("latent", "must be %d, the number of variables of %s", domain.Outputs(), domain.Physics.PDE)
	case dim == 2 && side*side != s.Latent:
		return fault.Invalid("latent", "the sites on a plane form a square grid, and %d is not a square number", s.Latent)
	}
	return nil
}

func defaultLatent(network nn.Architecture, domain *statfem.Domain) int {
	if network == nn.Aligned {
		return [...]int{1: 64, 2: 144}[domain.Dim()]
	}
	return [...]int{domain.Outputs(), 32, 64}[domain.Dim()]
}

func (s *Spec) resolveBudget(shape Shape) {
	if s.Window == 0 {
		s.Window = min(shape.LongestClip, 64)
		if s.Batch > 0 { // whoever counts in clips means whole ones
			s.Window = min(shape.LongestClip, 1024)
		}
	}
	s.Batch = cmp.Or(s.Batch, min(max(80/s.Window, 2), 16))
	s.LearningRate = cmp.Or(s.LearningRate, map[nn.Architecture]float64{nn.CNN: 3e-3, nn.MLP: 2e-3, nn.Aligned: 6e-3}[s.Network])
	if s.Steps == 0 && s.MaxSteps == 0 {
		// More footage has more to teach, though far less than in proportion.
		more := min(max(math.Sqrt(float64(shape.Frames)/8000), 1), 4)
		s.MaxSteps = 100 * int(math.Round(12*more))
	}
}

// networkSpec is the network's shape, without what is measured from the frames.
func (s Spec) networkSpec(shape Shape, domain *statfem.Domain) nn.Spec {
	network := nn.Spec{
		Network: s.Network, Likelihood: s.Likelihood, Height: shape.Height, Width: shape.Width, Channels: shape.Channels,
		Latent: s.Latent, LogVariance: math.Log(readingFloor), Seed: s.Seed,
	}
	if s.Network == nn.MLP {
		network.Hidden = min(max(4*s.Latent, 64), 128)
	}
	if s.Network == nn.Aligned {
		network.Latent = 0
		if domain.Dim() == 1 {
			network.PatchHeight, network.PatchWidth = shape.Height, ceilDiv(shape.Width, s.Latent)
		} else {
			side := int(math.Sqrt(float64(s.Latent)))
			network.PatchHeight, network.PatchWidth = ceilDiv(shape.Height, side), ceilDiv(shape.Width, side)
		}
	}
	return network
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
