package video

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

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
