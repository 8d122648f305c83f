package video

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// CheckLive refuses a model from which no twin can be made. One can from its Best, Doubts and Bias, fed with what Read returns.
func (m *Model) CheckLive() error {
	if m.Linear != nil {
		return fault.Invalid("", "the model's dynamics are not the physics, which a twin needs")
	}
	return nil
}

// Read returns what the camera sees in a clip, which may be a few frames of a stream. A Calibration's Reading turns that into a sensor's.
func (m *Model) Read(ctx context.Context, footage *camera.Footage, clip int) (*camera.Reading, error) {
	if err := m.Picture.Check(footage.Picture); err != nil {
		return nil, err
	}
	return m.Camera.Read(ctx, footage, clip)
}

// Reading gives a value and variance of the camera's as those of the rig's sensor.
func (c Calibration) Reading(value, variance float64) (reading, relativeVariance float64) {
	return c.Offset + c.Scale*value, variance / c.Variance
}
