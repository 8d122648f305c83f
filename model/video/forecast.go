package video

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kalman"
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
	// Clip is the one whose futures can be drawn.
	Clip int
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
	// Others has, for each clip, the same of each coupled field after the first.
	Others [][]statfem.Band
	Scale  ScaleSource
	// System is nil unless the dynamics are the physics.
	System *statfem.System
	// Notes says what the bands leave out, if anything.
	Notes []string

	query Query
	model *Model
	takes []take
	// views has the best calibration, and then the doubts.
	views []*view
	// expected has, for each clip, what the camera would read at every row. last is the belief from which the futures start.
	expected []dense.Matrix
	last     kalman.State
	// doubted has, for each doubt, the mean of the query's clip from that row on.
	doubted []dense.Matrix
}

// Render draws a row of a clip in the footage's units, under the conditions of the latest frame.
func (f *Forecast) Render(ctx context.Context, dst []float32, clip, row int) error {
	t := f.takes[clip]
	frame, filmed := slices.BinarySearch(t.times, f.Times[row])
	if !filmed {
		frame = max(frame-1, 0)
	}
	return f.model.Camera.Render(ctx, dst, f.expected[clip].Row(row), t.ConditionsAt(frame))
}

// Frames renders the rows [from, to) of a clip at 8 bits, between the model's Levels.
func (f *Forecast) Frames(ctx context.Context, clip, from, to int) (frames [][]uint8, err error) {
	frame := make([]float32, f.model.Picture.Size())
	for row := from; row < to && err == nil; row++ {
		err, frames = f.Render(ctx, frame, clip, row), append(frames, make([]uint8, len(frame)))
		camera.Quantise(frames[row-from], frame, f.model.Levels.Black, f.model.Levels.White)
	}
	return frames, err
}

// Forecast smooths the field through the data's frames and carries it on. The data's footage may be nil.
func (m *Model) Forecast(ctx context.Context, data Data, q Query) (*Forecast, error) {
	clips := 0
	if data.Footage != nil {
		if clips = len(data.Footage.Clips); clips == 0 {
			return nil, fault.Invalid("dataset", "the video has no clips")
		}
	}
	err := q.Check(clips)
	var seen []float64
	if err == nil && data.Footage != nil {
		if err = m.Picture.Check(data.Footage.Picture); err == nil {
			data.Footage, seen, err = onOneClock(data.Footage, q.FillGaps)
		}
	}
	if err != nil {
		return nil, err
	}
	f := &Forecast{Times: withSteps(seen, q.Steps, cmp.Or(q.Step, m.Step)), Observed: len(seen), query: q, model: m}
	g, err := f.read(ctx, m, data)
	if err != nil {
		return nil, err
	}
	if m, err = m.withGauges(ctx, g, f.takes[0], f.Times); err != nil {
		return nil, err
	}
	gap := stats.UsualGap(stats.Gaps(f.Times))
	for _, c := range append([]Calibration{m.Best}, m.Doubts...) {
		c.Rig.Setting.Gap = gap
		v, err := m.view(ctx, c, g)
		if err != nil {
			return nil, err
		}
		f.views = append(f.views, v)
	}
	f.Scale, f.System = m.Scale, f.views[0].system()
	if err := f.track(ctx); err != nil {
		return nil, err
	}
	if data.Footage != nil {
		for _, band := range f.Field {
			AddBias(band, m.Bias)
		}
	}
	return f, nil
}

// read fills in the takes, with their first states, and returns the gauges. A first state in the footage means nothing to a model whose scale is arbitrary.
func (f *Forecast) read(ctx context.Context, m *Model, data Data) (g *gauges, err error) {
	var starts *tune.Starts
	sites, heeded := sitesOf(m.Camera, m.Reads), m.Scale != Arbitrary && m.Linear == nil
	f.takes = []take{{Reading: camera.NewReading(0, len(sites))}}
	if data.Footage != nil {
		for _, t := range data.Footage.Clips[f.query.Clip].Times {
			f.FrameRows = append(f.FrameRows, sort.SearchFloat64s(f.Times, t))
		}
		if heeded {
			starts, err = tune.NewStarts(data.Footage, data.Domain, sites)
		}
		if err == nil {
			f.takes, err = read(ctx, m.Camera, data.Footage, starts, data.Footage.Whole())
		}
	}
	for i := 0; err == nil && i < len(f.takes) && f.query.Initial != nil; i++ {
		if t := &f.takes[i]; m.Linear == nil {
			t.initial, t.rate = f.query.Initial, f.query.Rate
		} else {
			err = f.standIn(t, m.Best, data.Domain, sites)
		}
	}
	if err != nil {
		return nil, err
	}
	return newGauges(data, heeded && starts == nil)
}

// standIn puts the query's first state in the place of a take's first frame, for dynamics that have no field in their state.
func (f *Forecast) standIn(t *take, c Calibration, domain *statfem.Domain, sites []statfem.Probe) error {
	atSites, err := domain.Reader(sites)
	if err != nil {
		return err
	}
	if len(t.times) == 0 {
		t.times, t.Reading = f.Times[:1], camera.NewReading(1, len(sites))
	}
	for site, value := range atSites(f.query.Initial) {
		t.Values.Set(0, site, (value-c.Offset)/c.Scale)
	}
	return nil
}
