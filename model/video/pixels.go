package video

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// fitPixels lets a camera fit the parameters to the pixels itself, and makes the model from that.
// It returns camera.ErrUseReadings if it cannot, or if the field was measured too: the camera then keeps what calibration the pixels gave.
func (t *training) fitPixels(ctx context.Context) error {
	t.hooks.Progress("fitting the pixels", 0.1)
	fitted, err := t.offer.Model.Fit(ctx, t.Domain)
	if err != nil {
		return err
	}
	t.offer.Camera = fitted.(camera.Calibrated).Camera()
	if t.offer.Score, err = camera.Judge(ctx, t.offer.Camera, t.Footage); err != nil {
		return err
	}
	if t.needsReadings() {
		return camera.ErrUseReadings
	}
	t.hooks.Progress("checking", 0.6)
	result, err := fit.Judge(ctx, t.Domain, fitted)
	if err != nil {
		return err
	}
	t.report.Verdict, t.model.Camera = result.Report, t.offer.Camera
	if t.trial, err = fitted.(camera.Calibrated).Trial(ctx); err != nil {
		return err
	}
	learned := func(values infer.Values) map[string]float64 {
		params := map[string]float64{}
		for _, name := range t.Domain.Physics.Learn {
			params[name] = values[name]
		}
		return params
	}
	params, doubted := learned(result.Posterior.Values()), []map[string]float64(nil)
	for _, values := range result.Posterior.Deviations(t.Domain.Physics.Learn) {
		doubted = append(doubted, learned(values))
	}
	if t.model.Best, t.model.Scale, err = t.unforced(ctx, result, params); err != nil {
		return err
	}
	t.model.doubt(doubted)
	if problem := (tune.Problem{Domain: t.Domain}); t.model.Scale == Arbitrary && problem.EquationFixesScale() {
		held, err := t.Domain.Holding(params)
		if err == nil {
			_, err = t.model.rescale(ctx, Data{Footage: t.Footage, Domain: held})
		}
		return err
	}
	return nil
}

// needsReadings reports whether there is more to fit than pixels of the first field.
func (t *training) needsReadings() bool {
	return t.Table != nil && len(t.Table.Sensors) > 0 || t.Footage.Clips[0].Initial != nil || t.spec.Reads != ""
}

// unforced is the calibration of a camera whose pixels obey the equation with no random forcing. Its noise levels
// follow from the readings and from what the fit of the pixels left unexplained, with no filter's search.
func (t *training) unforced(ctx context.Context, result *fit.Result, params map[string]float64) (c Calibration, _ ScaleSource, err error) {
	const sampled, run = 48, 6
	var unknown []string
	for name, edge := range result.Report.Edges {
		if edge == observe.Unknown {
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	problem := &tune.Problem{Domain: t.Domain, Sites: sitesOf(t.model.Camera, ""), Step: t.model.Step}
	if len(unknown) > 0 {
		if problem.Domain, err = t.Domain.WithUnknown(unknown...); err != nil {
			return c, "", err
		}
	}
	takes, err := read(ctx, t.model.Camera, t.Footage, nil, camera.SampleWindows(t.Footage.Whole(), run, sampled))
	if err != nil {
		return c, "", err
	}
	mean, sd := tune.Moments(recordsOf(takes, 1, 0))
	records := recordsOf(takes, 1/sd, -mean/sd)
	tuning, source := problem.First(), FromPixels
	if tuning.Scale, tuning.Offset = sd, mean; t.model.Camera.Spec().Response != camera.Linear {
		source, tuning.Scale, tuning.Offset = Arbitrary, 1, problem.Levelled(tuning).Offset
	}
	change, noise := roughness(records)
	// The forcing is what would, in the length of a clip, have added the variance that the equation leaves unexplained.
	frames, order := float64(t.Footage.Count())/float64(len(t.Footage.Clips)), float64(t.Domain.Order())
	unexplained := t.offer.Score.Unexplained
	if len(params) > 0 {
		unexplained = 1 - result.Skill.Explained
	}
	tuning.Process = max(math.Sqrt((2*order-1)*min(max(unexplained, 0), 1))*math.Pow(frames*problem.Step, 0.5-order), problem.LeastProcess())
	tuning.Params, tuning.Observation, tuning.Start = params, noise, tune.BroadStart(problem.StartLength(records))
	c = tuned(problem, tuning)
	c.Scale, c.Offset, c.Variance, c.Rig.Unknown = c.Scale/sd, c.Offset-c.Scale*mean/sd, usualVariance(takes), unknown
	// An edge moves as the field within does, which takes this long to change by its own size.
	lasts := problem.Step / change
	for name := range c.Rig.Setting.Edges {
		c.Rig.Setting.Edges[name] = statfem.Driver{Jolt: tuning.Scale / math.Pow(lasts, 1.5), RateSD: tuning.Scale / lasts, Memory: lasts, Length: tuning.Start.Length}
	}
	c.Rig.Setting.Sampling, c.Rig.Setting.MaxRank = 0, 0
	if given := (tune.Problem{Domain: t.Domain}); source == Arbitrary && given.FeelsOffset(params) {
		c, err = t.levelled(ctx, c)
	}
	return c, source, err
}

// levelled returns the calibration with the offset at which the readings obey the equation, from one pass of the filter.
func (t *training) levelled(ctx context.Context, c Calibration) (Calibration, error) {
	// The field may lie far from its level of rest, against its spread of one.
	const frames, far = 16, 30
	count := len(t.Footage.Clips[0].Times)
	footage := t.Footage.Excerpt(0, camera.Spread(count, frames))
	takes, err := read(ctx, t.model.Camera, footage, nil, footage.Whole())
	if err != nil {
		return c, err
	}
	rig := c.Rig
	rig.Setting.Start.SD, rig.Errors = far, []sensor.Error{{Kind: sensor.Offset, Sensors: camera.Spread(len(rig.Sensors), len(rig.Sensors)), SD: far}}
	clip, _ := takes[0].rows(c, &gauges{}, nil, 0)
	in, err := rig.Instrument(ctx, t.Domain)
	if err != nil {
		return c, err
	}
	space, err := framesOf(ctx, in, clip)
	if err != nil {
		return c, err
	}
	filtered, err := space.Model.Filter(ctx, space.Observer)
	if err != nil {
		return c, err
	}
	c.Offset -= filtered.Last.Mean[0]
	c.Rig.Setting.Start.Level -= filtered.Last.Mean[0]
	return c, nil
}

// roughness returns the root mean square of the change from frame to frame in readings of unit size, and of their noise.
// Noise alone makes neighbouring changes correlate by −1/2, and second differences of six times its variance.
func roughness(records []tune.Record) (change, noise float64) {
	const least = 1e-3
	var products, bends, count float64
	for _, r := range records {
		for k, cols := 2*r.Readings.Cols, r.Readings.Cols; k < len(r.Readings.Data); k++ {
			v := r.Readings.Data
			if before, after := v[k-cols]-v[k-2*cols], v[k]-v[k-cols]; !math.IsNaN(before + after) {
				products, bends, count = products+before*after, bends+(after-before)*(after-before), count+1
			}
		}
	}
	variance := bends / max(6*count, 1)
	return math.Sqrt(max(products/max(count, 1)+variance, least*least)), max(math.Sqrt(variance), least)
}
