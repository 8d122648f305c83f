package kvae

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
)

// CalibrationWindow is the longest stretch of a field that calibration filters in one piece.
const CalibrationWindow = 128

// calibrationWindows picks from some windows so many times the frames that a calibration during training can afford to filter.
func (t *trainer) calibrationWindows(from []camera.Window, times int) []camera.Window {
	frames := times * min(max(32_000/t.sites.count, 320), 4096)
	if t.costly {
		frames = times * 160
	}
	length := frames / 2
	if t.sites.count > 4 {
		length = min(length, CalibrationWindow)
	}
	return camera.SampleWindows(from, length, frames)
}

// recalibrate fits the dynamics to what the encoder now reads, and trains against them from here on.
func (t *trainer) recalibrate(ctx context.Context) error {
	var err error
	if t.spec.Dynamics == Learned {
		err = t.refitLinear(ctx, 1280)
	} else {
		err = t.retune(ctx, t.calibrationWindows(t.split.learned, 1), 4)
	}
	if err != nil {
		return err
	}
	t.Calibrated, t.Targets = t.Step, nil
	return t.adopt(ctx)
}

// retune searches far and wide the first time, and afterwards climbs by some steps from where the tuning stands.
func (t *trainer) retune(ctx context.Context, windows []camera.Window, steps int) error {
	records, err := t.records(ctx, windows)
	if err != nil {
		return err
	}
	tuning, err := t.regauged(ctx)
	if err != nil {
		return err
	}
	tune.Thin(records)
	finest := t.Finest
	if t.Calibrated > 0 {
		tuning, err = t.Climb(ctx, tuning, records, steps)
	} else {
		if finest = t.StartLength(records); t.Starts != nil {
			finest = min(finest, tuning.Start.Length)
		}
		tuning.Start.Length = finest
		var found []tune.Tuning
		if found, err = t.Search(ctx, tuning, records, 2*steps); err == nil {
			tuning = found[0]
		}
	}
	if err == nil {
		t.Tuning, t.Finest = tuning, finest
	}
	return err
}

// regauged sets the scale and offset by regression on any known first states. The encoder's gain wanders
// a little from step to step, and against a known start a small error in it looks like a large one in a rate of decay.
func (t *trainer) regauged(ctx context.Context) (tune.Tuning, error) {
	if t.Starts == nil {
		return t.Tuning, nil
	}
	var firsts []camera.Window
	var known, read []float64
	for _, clip := range camera.Spread(len(t.video.Clips), 256) {
		firsts, known = append(firsts, camera.Window{Clip: clip, To: 1}), append(known, t.Starts.AtSites(clip)...)
	}
	records, err := t.records(ctx, firsts)
	if err != nil {
		return t.Tuning, err
	}
	for _, r := range records {
		read = append(read, r.Readings.Row(0)...)
	}
	tuning, _ := t.Tuning.Regauged(known, read, 0.9)
	return tuning, nil
}

func (t *trainer) refitLinear(ctx context.Context, frames int) error {
	records, err := t.records(ctx, camera.SampleWindows(t.split.learned, 256, frames))
	if err != nil {
		return err
	}
	linear, err := fitLinear(ctx, records, t.spec.States, t.Problem.Step)
	if err == nil {
		t.Linear = linear
	}
	return err
}
