package still

import (
	"context"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// FindShake returns the stage of footage in which the whole scene shakes, and nil for any other. It is for a camera that finds the light by itself.
func FindShake(ctx context.Context, footage *camera.Footage) (*Stage, error) {
	sample := make(Sample, min(footage.Count(), fewestSampled))
	release, err := memory.Reserve(ctx, "a sample of the frames", float64(4*footage.Size()*(len(sample)+working+3*cores.Count())))
	if err != nil {
		return nil, err
	}
	defer release()
	for k := range sample {
		sample[k] = NewImage(footage.Picture)
	}
	if stage := newStage(footage, sample, footage.Sample(len(sample))); stage.Shakes {
		return stage, nil
	}
	return nil, nil
}

// Shaken makes the stage that FindShake found again.
func Shaken(still, scatter Image, low, high float32) *Stage {
	s := &Stage{Still: still, Scatter: scatter, Shakes: true, Low: low, High: high}
	s.prepare()
	return s
}

// Unshake moves a frame to where the usual one lies, and returns its shift in pixels. What that brings in from beyond the edges is missing.
func (s *Stage) Unshake(frame Image) (x, y float64) {
	conditions := make([]float64, s.Conditions())
	s.measure(frame, conditions)
	frame.Clone().Crop(frame, conditions[shiftX], conditions[shiftY])
	return conditions[shiftX], conditions[shiftY]
}
