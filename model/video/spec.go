package video

import (
	"cmp"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Data is what a model is trained on or shown.
type Data struct {
	Footage *camera.Footage
	// Table, if not nil, was read during the first clip, on its clock.
	Table *Table
	// Domain is the physics. Learned dynamics and none use only its mesh.
	Domain *statfem.Domain
}

// Table is what some sensors read. Readings has a row for each time and a column for each sensor, with NaN where one is missing.
type Table struct {
	Sensors  []sensor.Sensor
	Times    []float64
	Readings kalman.Matrix
}

// Spec says how to read the footage.
type Spec struct {
	// Camera asks for a stated camera. Any key that only a network has asks for a network. With neither, the data decide.
	Camera *camera.Spec `json:"camera,omitempty"`
	// Reads is what the camera sees: one of several coupled fields, or a formula of them. By default it is the first field.
	Reads string `json:"reads,omitempty" example:"free + bound"`
	kvae.Spec
}

// asksForNetwork is true of every resolved spec that will train one for certain.
func (s Spec) asksForNetwork() bool {
	s.Dynamics = cmp.Or(s.Dynamics, kvae.Physics)
	return s.Spec != kvae.Spec{Dynamics: kvae.Physics, Seed: s.Seed}
}

// mayTrain reports whether a network could serve.
func (s Spec) mayTrain() bool {
	return s.Camera == nil || s.Camera.View == "" && s.Camera.Response != camera.Linear
}

// Resolve checks the spec against the footage and the physics, and fills in the defaults of a network that is sure to be trained.
// Measured first states ask for one too, unless a camera is given: they teach it far more than a stated camera can learn from them.
// Resolving twice changes nothing.
func (s Spec) Resolve(shape kvae.Shape, domain *statfem.Domain) (Spec, error) {
	if err := s.checkCamera(domain); err != nil {
		return s, fault.Within("camera", err)
	}
	if s.Reads != "" {
		if domain.Mesh == nil {
			return s, fault.Invalid("reads", "is for a field on a mesh")
		}
		if err := domain.CheckProbe(statfem.Probe{At: domain.Mesh.Vertices[0], Formula: s.Reads}); err != nil {
			return s, fault.At("reads", err)
		}
	}
	if len(domain.Physics.Maps) > 0 && cmp.Or(s.Dynamics, kvae.Physics) != kvae.Physics {
		return s, fault.Invalid("physics.maps", "dynamics %q does not use the equation, so it can learn no map", s.Dynamics)
	}
	if err := mapping.Check(domain, shape.Frames); err != nil {
		return s, fault.Within("physics", err)
	}
	network, err := s.Spec.Resolve(shape, domain)
	if s.Dynamics = network.Dynamics; s.asksForNetwork() || s.Camera == nil && shape.Initial {
		s.Spec = network
	}
	return s, err
}

func (s Spec) checkCamera(domain *statfem.Domain) error {
	switch c := s.Camera; {
	case c == nil:
		return nil
	case s.asksForNetwork():
		return fault.Invalid("", "is a stated camera, and keys such as network, steps and batch ask for a network; give one or the other")
	case !slices.Contains([]camera.View{"", camera.Brightness, camera.Outline}, c.View):
		return fault.Invalid("view", "%.80q is not %s or %s", c.View, camera.Brightness, camera.Outline)
	case !slices.Contains([]camera.Response{"", camera.Learned, camera.Linear}, c.Response):
		return fault.Invalid("response", "%.80q is not %s or %s", c.Response, camera.Learned, camera.Linear)
	case !s.mayTrain() && len(camera.Suited(kinds, *c, domain)) == 0:
		return fault.Invalid("", "no camera with this view and response can film %s in %d dimensions; leave them out", domain.Physics.PDE, domain.Dim())
	}
	return nil
}

// Cost estimates the memory, without the footage itself, and the time on two cores, of training with a resolved spec.
func (s Spec) Cost(shape kvae.Shape, domain *statfem.Domain) (bytes, seconds float64) {
	// A stated camera works on a few hundred frames at once, with a few numbers for each pixel. The fit holds some systems and its readings.
	const framesHeld, bytesPerPixel, bytesPerReading, passes = 256, 16, 256, 100
	pixels := float64(shape.Width * shape.Height * shape.Channels)
	bytes = 2*float64(domain.Bytes(true)) + bytesPerReading*float64(max(mostReadings, min(shape.Frames, fewestFrames)*brightness.MostSites(domain)))
	if len(domain.Physics.Learn) > 0 || !s.asksForNetwork() {
		seconds = passes * float64(min(shape.Frames, fittedFrames(domain, domain.Outputs()))) * domain.RowSeconds(true)
	}
	if !s.asksForNetwork() {
		bytes += bytesPerPixel * pixels * float64(min(shape.Frames, framesHeld))
	}
	if network, err := s.Spec.Resolve(shape, domain); err == nil && s.mayTrain() {
		if bytes = max(bytes, float64(network.Bytes(shape, domain))); s.asksForNetwork() {
			seconds += network.Seconds(shape, domain)
		}
	}
	mapBytes, mapSeconds := mapping.Cost(domain, shape.Frames)
	return bytes + mapBytes, seconds + mapSeconds
}
