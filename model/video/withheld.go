package video

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
)

// Withheld is the forecast of frames that were not shown. A fit to the pixels forecasts the second half of a clip from the first. Otherwise they
// are frames that no network learned from: the second half of each withheld clip or, where no clip can be spared, the last fifth of each.
type Withheld struct {
	Frames int `json:"frames"`
	// ForecastError is the root-mean-square error of their pixels, which run from 0 to 1.
	ForecastError float64 `json:"forecast_error"`
	// RepeatError is the same for repeating the last frame that was seen.
	RepeatError float64 `json:"repeat_last_frame_error"`
}

// Example is a few frames beside the model's own, in the footage's units: smoothed for the first Observed, and forecast after.
type Example struct {
	Times            []float64
	Observed         int
	Filmed, Rendered [][]float32
}

// excerpt is some frames of a clip, of which the first are shown to the filter.
type excerpt struct {
	*camera.Footage
	shown int
}

func (t *training) excerpts() (excerpts []excerpt) {
	// A linear equation takes a long gap in one step, so it is given fewer frames from the same time. Another is given a shorter time.
	const most, longest, seconds, fewest = 4, 256, 0.05, 16
	affordable := int(min(max(seconds/t.Domain.RowSeconds(true), fewest), longest))
	reach := affordable
	if t.Domain.Linear() {
		reach = longest
	}
	add := func(clip, from, cut, to int) {
		var frames []int
		for _, i := range slices.Backward(camera.Spread(cut-from, affordable)) {
			frames = append(frames, cut-1-i)
		}
		shown := len(frames)
		for _, i := range camera.Spread(to-cut, affordable) {
			frames = append(frames, cut+i)
		}
		excerpts = append(excerpts, excerpt{t.Footage.Excerpt(clip, frames), shown})
	}
	withheld := kvae.Withhold(t.Footage)
	for _, w := range withheld[:min(len(withheld), most)] {
		if w.From == 0 {
			w.From = min((w.To+1)/2, reach)
		}
		add(w.Clip, max(w.From-reach, 0), w.From, min(w.To, w.From+reach))
	}
	if frames := len(t.Footage.Clips[0].Times); len(excerpts) == 0 {
		add(0, 0, frames, frames)
	}
	return excerpts
}

// trials are the filter's forecasts, unless a fit to the pixels has made its own.
func (t *training) trials(ctx context.Context) (trials []*camera.Trial, err error) {
	if t.trial != nil {
		return []*camera.Trial{t.trial}, nil
	}
	v, err := t.model.view(ctx, t.model.Best, &gauges{Data: Data{Domain: t.Domain}})
	if err != nil {
		return nil, err
	}
	for _, e := range t.excerpts() {
		takes, err := read(ctx, t.model.Camera, e.Footage, nil, []camera.Window{{To: e.shown}})
		if err != nil {
			return nil, err
		}
		expected, err := v.smooth(ctx, takes[0], e.Clips[0].Times)
		if err != nil {
			return nil, err
		}
		trials = append(trials, &camera.Trial{
			Times: e.Clips[0].Times, Shown: e.shown, Read: func(dst []float32, frame int) { e.Read(dst, 0, frame) },
			Render: func(dst []float32, frame int) error {
				return t.model.Camera.Render(ctx, dst, expected.Row(frame), takes[0].ConditionsAt(min(frame, e.shown-1)))
			},
		})
	}
	return trials, nil
}

// forecastWithheld fills in the report's Withheld and Example.
func (t *training) forecastWithheld(ctx context.Context) error {
	const examples = 8
	trials, err := t.trials(ctx)
	if err != nil {
		return err
	}
	var sum Withheld
	var pixels float64
	filmed, rendered, last := make([]float32, t.Footage.Size()), make([]float32, t.Footage.Size()), make([]float32, t.Footage.Size())
	for i, trial := range trials {
		times := trial.Times
		trial.Read(last, trial.Shown-1)
		for frame, time := range times {
			example := i == 0 && (frame == 0 || frame*(examples-1)/(len(times)-1) > (frame-1)*(examples-1)/(len(times)-1))
			if frame < trial.Shown && !example {
				continue
			}
			trial.Read(filmed, frame)
			if err := trial.Render(rendered, frame); err != nil {
				return err
			}
			t.Footage.Clamp(rendered)
			if e := &t.report.Example; example {
				e.Times, e.Filmed, e.Rendered = append(e.Times, time), append(e.Filmed, slices.Clone(filmed)), append(e.Rendered, slices.Clone(rendered))
				if frame < trial.Shown {
					e.Observed++
				}
			}
			if frame >= trial.Shown {
				pixels += sum.add(filmed, rendered, last)
			}
		}
	}
	if unit := t.model.Levels.White - t.model.Levels.Black; pixels > 0 {
		t.report.Withheld = &Withheld{sum.Frames, math.Sqrt(sum.ForecastError/pixels) / unit, math.Sqrt(sum.RepeatError/pixels) / unit}
	}
	return nil
}

// add sums the squared errors of one frame, and returns the number of pixels that count.
func (w *Withheld) add(filmed, forecast, last []float32) (pixels float64) {
	w.Frames++
	for i, v := range filmed {
		if miss, change := float64(forecast[i]-v), float64(last[i]-v); !math.IsNaN(miss + change) {
			w.ForecastError, w.RepeatError, pixels = w.ForecastError+miss*miss, w.RepeatError+change*change, pixels+1
		}
	}
	return pixels
}
