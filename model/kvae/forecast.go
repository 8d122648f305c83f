package kvae

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Query says what to forecast.
type Query struct {
	// Steps is the number of rows after the last frame, and Step the time between them: the model's own if zero.
	Steps int
	Step  float64
	// Initial and Rate, as the space's unknowns, are the state at the first row of every clip. Without a video, Initial is needed.
	Initial, Rate []float64
	// FillGaps adds a row wherever a frame is missing.
	FillGaps bool
	// Samples is the number of futures to draw for one Clip.
	Samples, Clip int
	Seed          uint64
	// Progress, if not nil, is told the share of the clips that are done, from several goroutines.
	Progress func(fraction float64)
}

// Check refuses a query that cannot be put to a video of so many clips. With none, there is no video.
func (q Query) Check(clips int) error {
	switch {
	case clips == 0 && q.Initial == nil:
		return fault.Invalid("dataset", "a forecast needs a dataset of the frames seen so far, an initial state, or both")
	case q.Rate != nil && q.Initial == nil:
		return fault.Invalid("initial_rate", "needs initial as well")
	case q.Clip < 0 || q.Clip >= max(clips, 1):
		return fault.Invalid("clip", "must be from 0 to %d, not %d", max(clips, 1)-1, q.Clip)
	}
	return nil
}

// Forecast is the field at the frames' times, in the light of all the frames, and then ahead.
type Forecast struct {
	Times []float64
	// Observed is the number of rows up to the last frame.
	Observed int
	// FrameRows has the row of each frame of the query's clip. Times are on the first clip's clock, so they may not be its own.
	FrameRows []int
	// Field has a band at the domain's vertices for each clip.
	Field []statfem.Band
	// Samples are drawn futures of the query's clip. They start at the last observed row, or at the first without a video.
	Samples []kalman.Matrix
	Scale   ScaleSource
	// System is nil unless the dynamics are the physics.
	System *statfem.System

	network *nn.Network
	atSites []dense.Matrix
}

// Frames decodes the rows [from, to) of a clip. It is for one goroutine at a time.
func (f *Forecast) Frames(ctx context.Context, clip, from, to int) ([][]uint8, error) {
	return decode(ctx, f.network, f.atSites[clip].Slice(from, to, 0, f.atSites[clip].Cols))
}

// forecaster is one call to Forecast.
type forecaster struct {
	*footage
	Query
	out     *Forecast
	records []record
	// best is the model at its tuning, and doubted at each of its doubts.
	best    view
	doubted []view
	bias    float64
}

// Forecast smooths the field through the data's frames and carries it on. The data's video may be nil.
func (m *Model) Forecast(ctx context.Context, data Data, q Query) (*Forecast, error) {
	clips := 0
	if data.Video != nil {
		if clips = len(data.Video.Clips); clips == 0 {
			return nil, fault.Invalid("dataset", "the video has no clips")
		}
	}
	err := q.Check(clips)
	var seen []float64
	if err == nil && data.Video != nil {
		data.Video, seen, err = onOneClock(data.Video, q.FillGaps)
	}
	if err != nil {
		return nil, err
	}
	footage, err := m.open(data)
	if err != nil {
		return nil, err
	}
	out := &Forecast{Times: withSteps(seen, q.Steps, cmp.Or(q.Step, m.Step)), Observed: len(seen), Scale: m.Scale, network: footage.network}
	if data.Video != nil {
		for _, t := range data.Video.Clips[q.Clip].Times {
			out.FrameRows = append(out.FrameRows, sort.SearchFloat64s(seen, t))
		}
	}
	f := &forecaster{footage: footage, Query: q, out: out}
	if err := f.read(ctx, m.Tuning); err != nil {
		return nil, err
	}
	if data.Video != nil {
		f.bias = m.Bias
	}
	tuning, doubts, err := f.fitSensors(ctx, m)
	if err != nil {
		return nil, err
	}
	if f.best, err = f.view(ctx, tuning); err != nil {
		return nil, err
	}
	for _, doubt := range doubts {
		v, err := f.view(ctx, doubt)
		if err != nil {
			return nil, err
		}
		f.doubted = append(f.doubted, v)
	}
	f.bias *= math.Abs(tuning.Scale)
	f.out.System = f.best.system
	return f.out, f.run(ctx)
}

// read encodes every clip.
func (f *forecaster) read(ctx context.Context, t Tuning) error {
	windows := []window{{}}
	if f.Video != nil {
		windows = wholeClips(f.Video)
	}
	encoded, err := f.encode(ctx, windows...)
	if err != nil {
		return err
	}
	f.records = make([]record, len(windows))
	first := 0
	for i, w := range windows {
		r := f.record(w, encoded.Slice(first, first+w.length(), 0, encoded.Cols), f.out.Times)
		first += w.length()
		switch {
		case f.Initial == nil:
		case f.dynamics == Physics:
			r.initial, r.rate = f.Initial, f.Rate
		default: // the baselines have no field in their state, so it stands in for the first frame
			for site, value := range f.sites.read(f.Initial) {
				r.readings.Set(0, site, (value-t.Offset)/t.Scale)
			}
		}
		f.records[i] = r
	}
	return nil
}

// fitSensors fits the noise of any sensors, and with them a scale that the training left arbitrary.
func (f *forecaster) fitSensors(ctx context.Context, m *Model) (Tuning, []Tuning, error) {
	if f.gauges.sensors() == 0 {
		return m.Tuning, m.Doubts, nil
	}
	records := f.records[:1]
	if m.Scale != Arbitrary || f.Video == nil {
		c, err := f.calibrate(ctx, m.Tuning, f.gaugeKnobs(m.Tuning), records, effort{})
		if err != nil {
			return Tuning{}, nil, err
		}
		doubts := slices.Clone(m.Doubts)
		for i := range doubts {
			doubts[i].Gauge = c.tuning.Gauge
		}
		return c.tuning, doubts, nil
	}
	knobs := func(t Tuning) []knob { return append(f.scaleKnobs(t), f.gaugeKnobs(t)...) }
	c, err := f.calibrateScales(ctx, m.Tuning, records, knobs, effort{})
	if err != nil {
		return Tuning{}, nil, err
	}
	f.out.Scale, f.bias = f.scaleFound(c), f.warp(records, c.tuning)
	doubts := c.doubts(nil, f.out.Scale)
	for _, doubt := range m.Doubts {
		doubts = append(doubts, c.tuning)
		doubts[len(doubts)-1].Params = doubt.Params
	}
	return c.tuning, doubts, nil
}

// run works out the first clip's spread once for all the clips that are timed like it.
func (f *forecaster) run(ctx context.Context) error {
	clips := len(f.records)
	f.out.Field, f.out.atSites = make([]statfem.Band, clips), make([]dense.Matrix, clips)
	shown := f.records[f.Clip]
	sharedSD, err := f.clip(ctx, f.Clip, dense.Matrix{})
	if err != nil {
		return err
	}
	var done atomic.Int64
	return cores.Each(clips, func(i int) (err error) {
		switch {
		case i == f.Clip:
		case f.best.blind.Dynamics.Linear() && shown.timedLike(f.records[i]):
			_, err = f.clip(ctx, i, sharedSD)
		default:
			_, err = f.clip(ctx, i, dense.Matrix{})
		}
		if f.Progress != nil {
			f.Progress(float64(done.Add(1)) / float64(clips))
		}
		return err
	})
}
