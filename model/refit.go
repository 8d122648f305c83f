package model

import (
	"context"
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// knobs are all that a training calibrates, the parameters first.
func (t *trainer) knobs(from Tuning) []knob {
	return slices.Concat(t.parameterKnobs(from), t.scaleKnobs(from), t.noiseKnobs(from))
}

// calibrationFrames is how many frames a calibration during training can afford to filter.
func (t *trainer) calibrationFrames() int {
	if t.costly {
		return 160
	}
	return min(max(20_000/t.sites.count, 320), 2048)
}

// calibrationRecords encodes about so many frames of these windows, and all the stretches in which sensors were read.
func (t *trainer) calibrationRecords(ctx context.Context, from []window, frames int) ([]record, error) {
	length := max(frames/2, 2)
	if t.sites.count > 4 {
		length = min(length, 128)
	}
	windows := sampleWindows(from, length, frames)
	if t.gauges.sensors() > 0 {
		read := slices.DeleteFunc(sampleWindows(from[:1], length, from[0].length()), func(w window) bool {
			times := t.times(w)
			return slices.Contains(windows, w) || len(t.gauges.during(w.Clip, times[0], times[len(times)-1])) == 0
		})
		for _, i := range spread(len(read), len(windows)) {
			windows = append(windows, read[i])
		}
	}
	return t.records(ctx, windows)
}

// recalibrate fits the dynamics to what the encoder now reads, and trains against them from here on.
func (t *trainer) recalibrate(ctx context.Context) error {
	tuning, err := t.refit(ctx)
	if err != nil {
		return err
	}
	if t.Calibrated == 0 {
		t.FirstParams = maps.Clone(tuning.Params)
	}
	t.Tuning, t.Calibrated, t.Targets = tuning, t.Step, nil
	return t.adopt(ctx)
}

func (t *trainer) refit(ctx context.Context) (Tuning, error) {
	if t.dynamics == Learned {
		return t.refitLinear(ctx, 1280)
	}
	records, err := t.calibrationRecords(ctx, t.split.learned, t.calibrationFrames())
	if err != nil {
		return Tuning{}, err
	}
	c, err := t.search(ctx, records, 4)
	if err != nil {
		return Tuning{}, err
	}
	return c.tuning, nil
}

// search calibrates every knob: far and wide the first time, and afterwards by some steps from where they stand.
func (t *trainer) search(ctx context.Context, records []record, steps int) (*calibration, error) {
	from := t.Tuning
	if t.Calibrated > 0 {
		return t.calibrate(ctx, from, t.knobs(from), records, effort{steps: steps})
	}
	from.StartLength = t.startLength(t.encodedRows(records))
	if t.starts != nil {
		from.StartLength = min(from.StartLength, t.Tuning.StartLength)
	}
	seeks := len(from.Params) > 0 || t.starts == nil && t.scaleSource() != Arbitrary
	return t.calibrateScales(ctx, from, records, t.knobs, effort{global: seeks, steps: 2 * steps})
}

// encodedRows stacks the rows that the encoder read.
func (t *trainer) encodedRows(records []record) dense.Matrix {
	var values []float64
	for _, r := range records {
		for frame := range r.frames {
			values = append(values, r.readings.Row(r.frameRow(frame))[:t.sites.count]...)
		}
	}
	for i, v := range values {
		if v != v {
			values[i] = 0
		}
	}
	return dense.From(len(values)/t.sites.count, t.sites.count, values)
}

func (t *trainer) refitLinear(ctx context.Context, frames int) (Tuning, error) {
	tuning := t.Tuning
	records, err := t.records(ctx, sampleWindows(t.split.learned, 256, frames))
	if err == nil {
		tuning.Linear, err = fitLinear(ctx, records, t.spec.States, t.step)
	}
	return tuning, err
}

// finalWindows are those from which the reported parameters come. A free network can
// learn its own training clips by heart, so where enough others were withheld it is judged on those alone.
func (t *trainer) finalWindows() []window {
	const enough = 8
	if t.spec.Network != nn.Aligned && t.split.byClip && len(t.split.withheld) >= enough && t.gauges.sensors() == 0 {
		return t.split.withheld
	}
	return wholeClips(t.Video)
}
