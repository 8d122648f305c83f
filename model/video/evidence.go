package video

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Withheld is the forecast of frames that the filter was not shown, and that no network learned from:
// the second half of each withheld clip or, where no clip can be spared, the last fifth of each.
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

// trial is some frames of a clip, of which the first are shown to the model, and the others it must forecast.
type trial struct {
	*camera.Footage
	shown int
}

func (t *training) trials() (trials []trial) {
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
		trials = append(trials, trial{t.Footage.Excerpt(clip, frames), shown})
	}
	withheld := kvae.Withhold(t.Footage)
	for _, w := range withheld[:min(len(withheld), most)] {
		if w.From == 0 {
			w.From = min((w.To+1)/2, reach)
		}
		add(w.Clip, max(w.From-reach, 0), w.From, min(w.To, w.From+reach))
	}
	if frames := len(t.Footage.Clips[0].Times); len(trials) == 0 {
		add(0, 0, frames, frames)
	}
	return trials
}

// forecastWithheld fills in the report's Withheld and Example.
func (t *training) forecastWithheld(ctx context.Context) error {
	const examples = 8
	v, err := t.model.view(ctx, t.model.Best, &gauges{Data: Data{Domain: t.Domain}})
	if err != nil {
		return err
	}
	var sum Withheld
	var pixels float64
	filmed, rendered, last := make([]float32, t.Footage.Size()), make([]float32, t.Footage.Size()), make([]float32, t.Footage.Size())
	for i, trial := range t.trials() {
		times := trial.Clips[0].Times
		takes, err := read(ctx, t.model.Camera, trial.Footage, nil, []camera.Window{{To: trial.shown}})
		if err != nil {
			return err
		}
		expected, err := v.smooth(ctx, takes[0], times)
		if err != nil {
			return err
		}
		trial.Read(last, 0, trial.shown-1)
		for frame, time := range times {
			example := i == 0 && (frame == 0 || frame*(examples-1)/(len(times)-1) > (frame-1)*(examples-1)/(len(times)-1))
			if frame < trial.shown && !example {
				continue
			}
			trial.Read(filmed, 0, frame)
			if err := t.model.Camera.Render(ctx, rendered, expected.Row(frame), takes[0].ConditionsAt(min(frame, trial.shown-1))); err != nil {
				return err
			}
			t.Footage.Clamp(rendered)
			if e := &t.report.Example; example {
				e.Times, e.Filmed, e.Rendered = append(e.Times, time), append(e.Filmed, slices.Clone(filmed)), append(e.Rendered, slices.Clone(rendered))
				if frame < trial.shown {
					e.Observed++
				}
			}
			if frame >= trial.shown {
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

// checkFirstStates smooths clips without telling the filter their first states, and holds the result against them.
// A camera's errors repeat from frame to frame, so the filter takes them for the field and its band misses them.
// What it misses here becomes the model's Bias.
func (t *training) checkFirstStates(ctx context.Context) error {
	if t.starts == nil {
		return nil
	}
	const longest, seconds, fewest, most = 64, 0.2, 4, 32
	clips := t.Footage.Whole()
	if t.trained != nil {
		clips = t.trained.Fresh
	}
	var windows []camera.Window
	for _, i := range camera.Spread(len(clips), int(min(max(seconds/longest/t.Domain.RowSeconds(true), fewest), most))) {
		windows = append(windows, camera.Window{Clip: clips[i].Clip, To: min(clips[i].To, longest)})
	}
	takes, err := read(ctx, t.model.Camera, t.Footage, nil, windows)
	if err != nil {
		return err
	}
	v, err := t.model.view(ctx, t.model.Best, &gauges{Data: Data{Domain: t.Domain}})
	if err != nil {
		return err
	}
	missed, excess := make([]float64, len(takes)), make([]float64, len(takes))
	if err := cores.Each(len(takes), func(i int) (err error) {
		missed[i], excess[i], err = t.missFirstState(ctx, v, takes[i])
		return err
	}); err != nil {
		return err
	}
	// A few first frames measure the excess only roughly, so the band allows for as much as they leave possible.
	lasting := max(stat.Mean(excess, nil), 0)
	if len(excess) > 1 {
		lasting += stats.Band90 * stat.StdErr(stat.StdDev(excess, nil), float64(len(excess)))
	}
	t.model.Bias, t.report.FieldError = math.Sqrt(lasting), new(math.Sqrt(stat.Mean(missed, nil))/t.starts.Size)
	const unreadable = 0.5
	if t.spec.Steps == 0 && !(*t.report.FieldError <= unreadable) {
		return fmt.Errorf("the camera could not learn to read the field: it misses the known first states by %.0f%%. %s", 100**t.report.FieldError, t.remedy())
	}
	return nil
}

// missFirstState returns the mean square of a take's misses at the sites that see something, and how far that exceeds their variance.
func (t *training) missFirstState(ctx context.Context, v *view, take take) (missed, excess float64, err error) {
	space, err := v.space(ctx, take, take.times)
	if err != nil {
		return 0, 0, err
	}
	readout, scale, offset := v.linear.Sensors.Readout, v.Scale, v.Offset
	if system := v.system(); system != nil {
		if readout, err = system.Observe(sitesOf(t.model.Camera, t.model.Reads)); err != nil {
			return 0, 0, err
		}
		scale, offset = 1, 0
	}
	first := statfem.NewBand(1, take.Values.Cols)
	_, err = space.Smooth(ctx, kalman.Want{Cov: true, Brief: true, Visit: func(s kalman.Smoothed) {
		if s.Row == 0 {
			first.Read(0, readout, s.State, s.Scratch)
		}
	}})
	var seeing float64
	for site, known := range t.starts.AtSites(take.Clip) {
		if miss, sd := offset+scale*first.Mean.At(0, site)-known, scale*first.SD.At(0, site); !math.IsNaN(take.Values.At(0, site)) {
			missed, excess, seeing = missed+miss*miss, excess+miss*miss-sd*sd, seeing+1
		}
	}
	return missed / max(seeing, 1), excess / max(seeing, 1), err
}
