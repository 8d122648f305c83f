package kvae

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// knobs are all that a training calibrates, the parameters first.
func (t *trainer) knobs(from Tuning) []knob {
	knobs := slices.Concat(t.parameterKnobs(from), t.scaleKnobs(from), t.noiseKnobs(from))
	if len(knobs) == 0 {
		return nil
	}
	return append(knobs, t.startKnobs(from)...)
}

// broadened returns the tuning with a belief about first states that suits other clips than those it was fitted to.
func (t *trainer) broadened(tuning Tuning) Tuning {
	tuning.Start = broadStart(t.StartLength)
	return tuning
}

// regauged sets the scale and offset by regression on the known first states. The encoder's gain wanders
// a little from step to step, and against a known start a small error in it looks like a large one in a rate of decay.
func (t *trainer) regauged(ctx context.Context, tuning Tuning) (Tuning, error) {
	var firsts []window
	var known, read []float64
	for _, clip := range camera.Spread(len(t.Video.Clips), 256) {
		firsts = append(firsts, window{Clip: clip, To: 1})
	}
	encoded, err := t.encode(ctx, firsts...)
	if err != nil {
		return tuning, err
	}
	for i, w := range firsts {
		for site, value := range t.starts.atSites(w.Clip) {
			if !slices.Contains(t.sites.blind, site) {
				known, read = append(known, value), append(read, encoded.At(i, site))
			}
		}
	}
	if stat.Correlation(known, read, nil) > 0.9 {
		level, gain := stat.LinearRegression(known, read, nil, false)
		tuning.Scale, tuning.Offset = 1/gain, -level/gain
	}
	return tuning, nil
}

// calibrationFrames is how many frames a calibration during training can afford to filter.
func (t *trainer) calibrationFrames() int {
	if t.costly {
		return 160
	}
	return min(max(32_000/t.sites.count, 320), 4096)
}

// calibrationWindow is the longest stretch of a field that calibration filters in one piece.
const calibrationWindow = 128

// calibrationRecords encodes about so many frames of these windows, and all the stretches in which sensors were read.
func (t *trainer) calibrationRecords(ctx context.Context, from []window, frames int) ([]record, error) {
	length := max(frames/2, 2)
	if t.sites.count > 4 {
		length = min(length, calibrationWindow)
	}
	windows := sampleWindows(from, length, frames)
	if t.gauges.sensors() > 0 {
		read := slices.DeleteFunc(sampleWindows(from[:1], length, from[0].length()), func(w window) bool {
			times := t.times(w)
			return slices.Contains(windows, w) || len(t.gauges.during(w.Clip, times[0], times[len(times)-1])) == 0
		})
		for _, i := range camera.Spread(len(read), len(windows)) {
			windows = append(windows, read[i])
		}
	}
	records, err := t.records(ctx, windows)
	return t.thinned(records), err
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
	if t.starts != nil {
		var err error
		if from, err = t.regauged(ctx, from); err != nil {
			return nil, err
		}
	}
	if t.Calibrated > 0 {
		return t.calibrate(ctx, from, t.knobs(from), records, effort{steps: steps})
	}
	if t.StartLength = t.startLength(encodedRows(records, t.sites.count)); t.starts != nil {
		t.StartLength = min(t.StartLength, from.Start.Length)
	}
	from.Start.Length = t.StartLength
	seeks := len(from.Params) > 0 || t.starts == nil && t.scaleSource() != Arbitrary
	return t.calibrateScales(ctx, from, records, t.knobs, effort{global: seeks, steps: 2 * steps})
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
