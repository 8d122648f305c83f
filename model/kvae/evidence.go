package kvae

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Withheld is the forecast of frames that the networks never learned from: the second
// half of each withheld clip or, where no clip can be spared, the last fifth of each.
type Withheld struct {
	Frames int `json:"frames"`
	// ForecastError is the root-mean-square error of their pixels, which run from 0 to 1.
	ForecastError float64 `json:"forecast_error"`
	// RepeatError is the same for repeating the last frame that was seen.
	RepeatError float64 `json:"repeat_last_frame_error"`
}

// Example is some frames beside the model's own: smoothed for the first Observed, and forecast after.
type Example struct {
	Times           []float64
	Observed        int
	Filmed, Decoded [][]uint8
}

// trial is a window whose first frames are shown to the model, and whose others it must forecast.
type trial struct {
	window
	shown int
}

func (t *trainer) trials() (trials []trial) {
	const longest = 256
	for _, w := range t.split.withheld {
		shown := min(w.From, longest)
		if w.From -= shown; t.split.byClip {
			w.To = min(w.To, 2*longest)
			shown = ceilDiv(w.length(), 2)
		}
		trials = append(trials, trial{w, shown})
	}
	if len(trials) == 0 {
		return []trial{{t.split.learned[0], t.split.learned[0].length()}}
	}
	return trials[:min(len(trials), 4)]
}

// forecastWithheld fills in the report's Withheld and Example.
func (t *trainer) forecastWithheld(ctx context.Context, tuning Tuning, r *Report) error {
	s, err := t.footage.space(ctx, tuning, t.searchRank())
	if err != nil {
		return err
	}
	var sum Withheld
	for i, trial := range t.trials() {
		e, err := t.attempt(ctx, s, trial)
		if err != nil {
			return err
		}
		for frame := trial.shown; frame < len(e.Filmed); frame++ {
			sum.Frames++
			sum.ForecastError += pixelDistance(e.Decoded[frame], e.Filmed[frame])
			sum.RepeatError += pixelDistance(e.Filmed[trial.shown-1], e.Filmed[frame])
		}
		if i == 0 {
			r.Example = e
		}
	}
	if frames := float64(sum.Frames); frames > 0 {
		r.Withheld = &Withheld{sum.Frames, math.Sqrt(sum.ForecastError / frames), math.Sqrt(sum.RepeatError / frames)}
	}
	return nil
}

func (t *trainer) attempt(ctx context.Context, s *space, trial trial) (Example, error) {
	e := Example{Times: t.times(trial.window), Observed: trial.shown, Filmed: t.appendFrames(nil, trial.window)}
	shown := window{trial.Clip, trial.From, trial.From + trial.shown}
	encoded, err := t.encode(ctx, shown)
	if err != nil {
		return e, err
	}
	r := t.record(shown, encoded, e.Times).videoOnly(t.sites.count)
	means, err := s.means(ctx, r, s.atSites)
	if err != nil {
		return e, err
	}
	e.Decoded, err = decode(ctx, t.network, means[0])
	return e, err
}

// pixelDistance is the mean squared difference of two frames.
func pixelDistance(a, b []uint8) float64 {
	sum := 0
	for i, v := range a {
		sum += (int(v) - int(b[i])) * (int(v) - int(b[i]))
	}
	return float64(sum) / float64(len(a)) / (255 * 255)
}

// checkFirstStates smooths clips without telling the filter their first states, and holds the result against them.
// An encoder's errors repeat from frame to frame, so the filter takes them for the field and its band misses them.
// What it misses here becomes the model's Bias.
func (t *trainer) checkFirstStates(ctx context.Context, m *Model, report *Report) error {
	if t.starts == nil {
		return nil
	}
	// The aligned network is too small to learn its clips by heart, so they are evidence too.
	windows, most := slices.Clone(t.split.learned), 32
	if t.split.byClip && t.spec.Network == nn.Aligned {
		windows = slices.Concat(t.split.withheld, windows)
	} else if t.split.byClip {
		windows = slices.Clone(t.split.withheld)
	}
	if t.costly || t.Plan.Guided == 0 || t.Domain.Dim() == 2 {
		most = 4
	}
	windows = windows[:min(len(windows), most)]
	s, err := t.footage.space(ctx, m.Tuning, t.searchRank())
	if err != nil {
		return err
	}
	for i := range windows {
		windows[i].To = min(windows[i].To, 64)
	}
	records, err := t.records(ctx, windows)
	if err != nil {
		return err
	}
	for i := range records {
		records[i] = records[i].videoOnly(t.sites.count)
	}
	bands := make([]statfem.Band, len(records))
	err = cores.Each(len(records), func(i int) error {
		r := records[i]
		tracked, _, err := statfem.Track(ctx, s.model(r), r.readings, kalman.Want{}, s.atSites)
		if err == nil {
			bands[i] = tracked[0]
		}
		return err
	})
	if err != nil {
		return err
	}
	missed, excess := make([]float64, len(windows)), make([]float64, len(windows))
	seeing := float64(t.sites.count - len(t.sites.blind))
	for i, w := range windows {
		for site, known := range t.starts.atSites(w.Clip) {
			if !slices.Contains(t.sites.blind, site) {
				miss := bands[i].Mean.At(0, site) - (known-m.Tuning.Offset)/m.Tuning.Scale
				missed[i] += miss * miss / seeing
				excess[i] += (miss*miss - math.Pow(bands[i].SD.At(0, site), 2)) / seeing
			}
		}
	}
	report.FieldError = new(math.Sqrt(stat.Mean(missed, nil)) * math.Abs(m.Tuning.Scale) / t.starts.size)
	// A few first frames measure the excess only roughly, so the band allows for as much as they leave possible.
	lasting := max(stat.Mean(excess, nil), 0)
	if len(excess) > 1 {
		lasting += stats.Band90 * stat.StdErr(stat.StdDev(excess, nil), float64(len(excess)))
	}
	m.Bias = math.Sqrt(lasting)
	return nil
}
