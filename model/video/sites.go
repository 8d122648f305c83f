package video

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// mostReadings bounds the readings in one fit, and so its memory, unless that would leave it under fewestFrames.
const mostReadings, fewestFrames = 200_000, 100

// fittedFrames is how many frames of so many sites a fit takes: as many as one core filters in a quarter of a second, and at least a short clip.
func fittedFrames(domain *statfem.Domain, sites int) int {
	const seconds = 0.25
	return max(int(min(seconds/domain.RowSeconds(true), mostReadings/float64(sites))), fewestFrames)
}

// fittedWindows are whole clips if the fit can afford them, and otherwise stretches from all over them.
func fittedWindows(footage *camera.Footage, domain *statfem.Domain, sites int) []camera.Window {
	frames := fittedFrames(domain, sites)
	if footage.Count() <= frames {
		return footage.Whole()
	}
	return camera.SampleWindows(footage.Whole(), frames/2, frames)
}

// siteReadings are what a camera read of some windows, with all that ties them to the field.
type siteReadings struct {
	Data
	camera  camera.Camera
	problem tune.Problem
	gauges  *gauges
	takes   []take
	// first has the first guess at the scale and offset, and source is what could fix them.
	first  Calibration
	source ScaleSource
	// knownSD is how far the first states, where they are known, are from their readings.
	knownSD float64
	// tuning, if not nil, has guesses at the parameters and the noise.
	tuning *tune.Tuning
	// searched says that those guesses come from a wide search of readings as good as these.
	searched bool
	// mirrored, if not nil, is the same with a guess of the other sign, which the equation may suit as well.
	mirrored *siteReadings
}

// readSites reads the windows, and the stretches of the first clip in which the table was read. Only physical dynamics have gauges.
func readSites(ctx context.Context, data Data, c camera.Camera, reads string, windows []camera.Window, physical bool) (s *siteReadings, err error) {
	s = &siteReadings{Data: data, camera: c, problem: tune.Problem{Domain: data.Domain, Sites: sitesOf(c, reads), Step: data.Footage.Step()}}
	if s.problem.Starts, err = tune.NewStarts(data.Footage, data.Domain, s.problem.Sites); err != nil {
		return nil, err
	}
	if s.gauges, err = newGauges(data, physical && s.problem.Starts == nil); err != nil {
		return nil, err
	}
	if first := data.Footage.Whole()[0]; s.gauges.tabled > 0 {
		gauged := slices.DeleteFunc(camera.SampleWindows([]camera.Window{first}, kvae.CalibrationWindow, first.To), func(w camera.Window) bool {
			times := data.Footage.Clips[0].Times
			return len(s.gauges.during(0, times[w.From], times[w.To-1])) == 0 ||
				slices.ContainsFunc(windows, func(o camera.Window) bool { return o.Clip == 0 && o.From < w.To && w.From < o.To })
		})
		for _, i := range camera.Spread(len(gauged), len(windows)) {
			windows = append(slices.Clip(windows), gauged[i])
		}
	}
	if s.takes, err = read(ctx, c, data.Footage, s.problem.Starts, windows); err != nil {
		return nil, err
	}
	s.first = Calibration{Scale: 1, Variance: usualVariance(s.takes)}
	switch {
	case c.Spec().Response == camera.Linear:
		s.source = FromPixels
	case s.problem.Starts != nil:
		s.source = FromInitial
	case s.gauges.tabled > 0:
		s.source = FromSensors
	case len(s.gauges.points) > 0:
		s.source = FromInitial
	case s.problem.EquationFixesScale():
		s.source = FromEquation
	default:
		s.source = Arbitrary
	}
	return s, nil
}

// guess takes the scale and offset from a tuning of the readings as they are, unless something was measured that shows them.
// It reports whether there was.
func (s *siteReadings) guess(t tune.Tuning) (measured bool) {
	s.tuning = new(t)
	known, read := s.gauges.pairs(s.problem.Sites, s.takes, s.problem.Step)
	for _, take := range s.takes {
		if take.initial != nil {
			known, read = append(known, s.problem.Starts.AtSites(take.Clip)...), append(read, take.Values.Row(0)...)
		}
	}
	if s.source == FromPixels {
		t.Scale, t.Offset, measured = 1, 0, true
	} else if t, measured = t.Regauged(known, read, 0.5); measured && s.problem.Starts == nil {
		s.tuning = nil // its parameters may go with another scale
	}
	s.first.Scale, s.first.Offset = t.Scale, t.Offset
	var squares, count float64
	for i, v := range read {
		if miss := t.Offset + t.Scale*v - known[i]; !math.IsNaN(miss) {
			squares, count = squares+miss*miss, count+1
		}
	}
	s.knownSD = math.Sqrt(squares / max(count, 1))
	return measured
}

// guessAfresh guesses the scale of readings in no particular unit: so that they have a spread of one or, where the equation needs a scale, by a search.
func (s *siteReadings) guessAfresh(ctx context.Context) (err error) {
	mean, sd := tune.Moments(recordsOf(s.takes, 1, 0))
	if !(sd > 0) {
		return fault.Invalid("dataset", "the camera reads no change in the field; check meta.crop and meta.window")
	}
	raw := func(t tune.Tuning) tune.Tuning {
		t.Scale, t.Offset = t.Scale/sd, t.Offset-t.Scale*mean/sd
		return t
	}
	plain := s.problem.First()
	measured := s.guess(raw(s.problem.Levelled(plain)))
	if s.tuning = nil; measured || !s.problem.EquationFixesScale() {
		return nil
	}
	records := recordsOf(s.takes, 1/sd, -mean/sd)
	plain.Start.Length = s.problem.StartLength(records)
	const steps = 8
	found, err := s.problem.Search(ctx, plain, records, steps)
	if err != nil {
		return err
	}
	if s.searched = true; len(found) > 1 {
		mirrored := *s
		mirrored.guess(raw(found[1]))
		s.mirrored = &mirrored
	}
	s.guess(raw(found[0]))
	return nil
}

// siteFit is the fit of some siteReadings.
type siteFit struct {
	*sensor.Fit
	*siteReadings
	// tied, if not nil, is the fit with the other sign, which is about as likely.
	tied *sensor.Fit
}

// fit fits the readings like a table of sensors, with each sign that may suit them.
func (s *siteReadings) fit(ctx context.Context, progress func(stage string, fraction float64)) (siteFit, error) {
	// decisive is odds of 150 to one.
	const decisive = 5
	best, err := s.fitAsGuessed(ctx, progress)
	if err != nil || s.mirrored == nil {
		return best, err
	}
	other, err := s.mirrored.fitAsGuessed(ctx, progress)
	if err != nil {
		return best, ctx.Err()
	}
	lead := best.logLikelihood() - other.logLikelihood()
	if lead < 0 {
		best, other = other, best
	}
	if math.Abs(lead) < decisive {
		best.tied = other.Fit
	}
	return best, nil
}

// logLikelihood is that of the camera's own readings, whatever scale they were given.
func (f siteFit) logLikelihood() float64 {
	return f.Posterior().LogLikelihood() + float64(f.Posterior().Readings())*math.Log(math.Abs(f.first.Scale))
}

func (s *siteReadings) fitAsGuessed(ctx context.Context, progress func(stage string, fraction float64)) (siteFit, error) {
	m := sensor.Model{Sensors: append(siteSensors(s.problem.Sites), s.gauges.sensors...), MaxRank: s.problem.Rank(), Progress: progress}
	switch {
	case s.source == FromPixels || s.problem.Starts != nil:
	case s.source == Arbitrary:
		m.Scale = sensor.Shifted
	default:
		m.Scale = sensor.Scaled
	}
	// A position is read as it is. A brightness or a network's output may be any rising function of the field, unless first states have straightened it.
	m.Curved = m.Scale != sensor.Calibrated && s.camera.Spec().View != camera.Outline
	if s.tuning != nil {
		m.Guess, m.Local = s.tuning.Params, s.searched
	}
	records := recordsOf(s.takes, 1, 0)
	if s.camera.Spec().View == camera.Network {
		tune.Thin(records)
	}
	for i, t := range s.takes {
		t.Reading = &camera.Reading{Values: records[i].Readings, Variances: t.Variances, Events: t.Events}
		clip, _ := t.rows(s.first, s.gauges, nil, s.knownSD)
		m.Clips = append(m.Clips, clip)
	}
	fitted, err := fitSensors(ctx, m, s.Domain)
	return siteFit{Fit: fitted, siteReadings: s}, err
}

func fitSensors(ctx context.Context, m sensor.Model, domain *statfem.Domain) (*sensor.Fit, error) {
	// The gauges are what gives the field its units, so they have no offsets of their own.
	m.Offsets = new(false)
	fitted, err := m.Fit(ctx, domain)
	if err != nil {
		return nil, err
	}
	return fitted.(*sensor.Fit), nil
}

// scale is the source of the scale, or Arbitrary if the fit sought it and found it open.
func (f siteFit) scale() ScaleSource {
	if p := f.Posterior(); f.tied != nil || p.Has(sensor.SiteGain) && !p.Estimate(sensor.SiteGain).Determined {
		return Arbitrary
	}
	return f.source
}

// calibration is the fit at some values, or at its peak, as it applies to other clips: of the sites alone,
// with their offset known, and a belief about the first state that is as broad as anything that the footage showed.
func (f siteFit) calibration(ctx context.Context, values infer.Values) (Calibration, error) {
	in, err := f.Instrument(ctx, values)
	if err != nil {
		return Calibration{}, err
	}
	offset, err := f.offset(ctx, in)
	c, sites := f.first, len(f.problem.Sites)
	c.Offset, c.Rig = c.Offset-offset, in.Rig
	c.Rig.Sensors, c.Rig.Noise = in.Rig.Sensors[:sites], in.Rig.Noise[:sites]
	c.Rig.Errors = slices.DeleteFunc(slices.Clone(in.Rig.Errors), func(e sensor.Error) bool { return e.Kind == sensor.Offset || e.Sensors[0] >= sites })
	c.Rig.Responses = slices.DeleteFunc(slices.Clone(in.Rig.Responses), func(r sensor.Response) bool { return r.Sensors[0] >= sites })
	for i := range c.Rig.Responses {
		c.Rig.Responses[i].Low -= offset
		c.Rig.Responses[i].High -= offset
	}
	records := recordsOf(f.takes, f.first.Scale, f.first.Offset)
	for _, r := range records {
		for k, v := range r.Readings.Data {
			if !math.IsNaN(v) {
				r.Readings.Data[k] = (in.Straighten(0, v) - offset) / c.gain()
			}
		}
	}
	mean, sd := tune.Moments(records)
	start := &c.Rig.Setting.Start
	start.Level, start.SD, start.Length = mean, max(start.SD, 2*sd), f.problem.StartLength(records)
	return c, err
}

// offset is the sites' shared one. Each clip has its own, so it is the mean of a few.
func (f siteFit) offset(ctx context.Context, in *sensor.Instrument) (offset float64, err error) {
	const enough = 8
	clips := camera.Spread(len(f.takes), enough)
	shared := slices.ContainsFunc(in.Rig.Errors, func(e sensor.Error) bool { return e.Kind == sensor.Offset && e.Sensors[0] == 0 })
	for i := 0; i < len(clips) && shared; i++ {
		space, err := f.StateSpace(ctx, in, clips[i], nil)
		if err != nil {
			return 0, err
		}
		filtered, err := space.Model.Filter(ctx, space.Observer)
		if err != nil {
			return 0, err
		}
		offset += in.Offsets(filtered.Last)[0].Estimate / float64(len(clips))
	}
	return offset, nil
}

// doubts returns a calibration one standard deviation away along each independent direction in which the
// parameters, and a scale and response that were measured, are uncertain. A forecast's band adds up how far they move it.
func (f siteFit) doubts(ctx context.Context, posterior *infer.Posterior) (doubts []Calibration, err error) {
	names := slices.Clone(f.Domain.Physics.Learn)
	for _, p := range posterior.Parameters() {
		if f.scale() != Arbitrary && (p.Name == sensor.SiteGain || strings.HasPrefix(p.Name, sensor.BendPrefix)) {
			names = append(names, p.Name)
		}
	}
	for _, values := range posterior.Deviations(names) {
		doubt, err := f.calibration(ctx, values)
		if err != nil {
			return nil, err
		}
		doubts = append(doubts, doubt)
	}
	return doubts, nil
}
