package video

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Model is the outcome of a training. It is used with its Report's Domain.
type Model struct {
	Picture camera.Picture
	// Levels are the values, in the footage's units, that its frames' bytes 0 and 255 stand for.
	Levels kvae.Levels
	// Step is the usual time between the training frames.
	Step   float64
	Camera camera.Camera
	// Reads is the formula of the fields that the camera sees. If it is empty, that is the first field.
	Reads string
	Scale ScaleSource
	// Best is the fit, and Doubts are one standard deviation from it, in independent directions.
	Best   Calibration
	Doubts []Calibration
	// Linear takes the place of the calibrations' rigs where the dynamics are not the physics.
	Linear *kvae.LinearSystem
	// Bias is the standard deviation, in the field's units, of the reading's errors that smoothing does not average away.
	Bias float64
}

// Calibration ties a camera's readings to the physics.
type Calibration struct {
	// The rig's first sensors are the camera's sites, and are given Offset + Scale × what it reads.
	Scale, Offset float64
	// Variance is the one, as the camera gives them, of a reading whose noise is the rig's.
	Variance float64
	Rig      sensor.Rig
}

// ScaleSource says what fixes the field's scale and sign, which a video alone cannot.
type ScaleSource string

// The sources of the field's scale.
const (
	// FromPixels is a camera whose response is linear: the pixels are the field.
	FromPixels ScaleSource = "pixels"
	// FromInitial is the clips' measured first states.
	FromInitial ScaleSource = "initial"
	// FromSensors is readings taken alongside the video.
	FromSensors ScaleSource = "sensors"
	// FromEquation is an equation that is nonlinear, or has sources or boundary values, so that only one scale fits it.
	FromEquation ScaleSource = "equation"
	// Arbitrary means that nothing does: the field is given with a standard deviation of about 1.
	Arbitrary ScaleSource = "arbitrary"
)

// sitesOf returns the probes with which a camera's sites read the field.
func sitesOf(c camera.Camera, reads string) []statfem.Probe {
	probes := slices.Clone(c.Sites())
	for i := range probes {
		probes[i].Cubic, probes[i].Formula = true, reads
	}
	return probes
}

func siteSensors(probes []statfem.Probe) []sensor.Sensor {
	sensors := make([]sensor.Sensor, len(probes))
	for i, probe := range probes {
		sensors[i] = sensor.Sensor{Probe: probe, Site: true}
	}
	return sensors
}

// tuned is the calibration that a tuning stands for.
func tuned(p *tune.Problem, t tune.Tuning) Calibration {
	setting, noise := p.Setting(t)
	return Calibration{t.Scale, t.Offset, 1, sensor.Rig{Setting: setting, Sensors: siteSensors(p.Sites), Noise: slices.Repeat([]float64{noise}, len(p.Sites))}}
}

// doubt adds the best calibration under each of these sets of parameters to the doubts.
func (m *Model) doubt(doubted []map[string]float64) {
	for _, params := range doubted {
		m.Doubts = append(m.Doubts, m.Best)
		m.Doubts[len(m.Doubts)-1].Rig.Setting.Params = params
	}
}

// gain is what the sites read of a field of size one.
func (c Calibration) gain() float64 {
	if gain := c.Rig.Sensors[0].Gain; gain != 0 {
		return gain
	}
	return 1
}

// noise gives the levels in force, in the field's units.
func (c Calibration) noise(domain *statfem.Domain) statfem.Noise {
	noise := statfem.Noise{Process: &c.Rig.Setting.Process, Observation: new(c.Rig.Noise[0] / math.Abs(c.gain()))}
	if domain.Mesh != nil {
		noise.Length = &c.Rig.Setting.Length
	}
	return noise
}
