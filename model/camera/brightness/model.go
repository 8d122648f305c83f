package brightness

import (
	"context"
	"sync"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// model is the observation model that fits the pixels.
type model struct {
	film   *film
	camera *Camera
}

// Fit implements observe.Model.
func (m *model) Fit(ctx context.Context, domain *statfem.Domain) (observe.Fitted, error) {
	f, err := m.fit(ctx, domain)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (m *model) fit(ctx context.Context, domain *statfem.Domain) (*fitted, error) {
	takes, aside := m.film.takes(domain.Order() > 1)
	if len(takes) == 0 {
		return nil, camera.ErrUseReadings
	}
	problem, err := m.film.newProblem(domain, takes, m.camera.linear)
	if err != nil {
		return nil, err
	}
	f := &fitted{film: m.film, palette: &m.camera.palette}
	if f.fit, err = joint.Solve(ctx, problem); err != nil {
		return nil, err
	}
	if f.shares = f.fit.Shares(); f.shares.Stirred() || f.fit.Disguised() {
		return nil, camera.ErrUseReadings
	}
	if f.posterior, err = f.fit.Posterior(); err != nil {
		return nil, err
	}
	// Only bounds can ask for a swing that is too fast for the frames to show.
	for j, u := range problem.Unknowns {
		if u.ManyPeaks && domain.Physics.Bounds[u.Name] != nil {
			for _, alias := range f.fit.Aliases(ctx, j) {
				f.posterior = f.posterior.WithRival(alias, 0)
			}
		}
	}
	f.camera, f.findings = m.camera.calibrated(f.fit.Calibration()), m.film.findings(domain, f, aside)
	return f, nil
}

// fitted implements camera.Calibrated.
type fitted struct {
	film *film
	// palette is nil where the film is of another camera's readings.
	palette   *palette
	fit       *joint.Fit
	shares    joint.Shares
	posterior *infer.Posterior
	camera    camera.Camera
	findings  observe.Findings

	// lock lets one refit at a time have its memory and the cores. The earlier half's serves for the skill too.
	lock    sync.Mutex
	earlier *infer.Posterior
	sight   joint.Foresight
}

func (f *fitted) Posterior() *infer.Posterior { return f.posterior }
func (f *fitted) Findings() observe.Findings  { return f.findings }
func (f *fitted) Camera() camera.Camera       { return f.camera }

func (f *fitted) Parts() []observe.Part {
	return []observe.Part{
		{Kind: observe.Stretches, Name: "the earlier frames", Index: int(joint.Earlier)},
		{Kind: observe.Stretches, Name: "the later frames", Index: int(joint.Later)},
		{Kind: observe.Pixels, Name: "the left of the picture", Index: int(joint.Left)},
		{Kind: observe.Pixels, Name: "the right of the picture", Index: int(joint.Right)},
	}
}

// Refit has no other mesh, as the waves are exact, and no other forcing, as there is none.
func (f *fitted) Refit(ctx context.Context, variant observe.Variant) (*infer.Posterior, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	var refit *joint.Fit
	var err error
	switch {
	case variant.FinerReading:
		refit, err = f.fit.Finer(ctx)
	case variant.Part == nil:
		return nil, observe.ErrNoVariant
	case joint.Half(variant.Part.Index) == joint.Earlier:
		return f.fitEarlier(ctx)
	default:
		refit, err = f.fit.Alone(ctx, joint.Half(variant.Part.Index))
	}
	if err != nil {
		return nil, err
	}
	return refit.Posterior()
}

func (f *fitted) fitEarlier(ctx context.Context) (*infer.Posterior, error) {
	if f.earlier != nil {
		return f.earlier, nil
	}
	refit, err := f.fit.Alone(ctx, joint.Earlier)
	if err != nil {
		return nil, err
	}
	f.sight = f.fit.Foresee(refit)
	f.earlier, err = refit.Posterior()
	return f.earlier, err
}

func (f *fitted) Skill(ctx context.Context) (observe.Skill, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	_, err := f.fitEarlier(ctx)
	// Where little changes, both forecasts are nearly all noise and flicker, and their ratio is 1 to within about this.
	const doubt = 0.1
	return observe.Skill{Horizon: f.sight.Horizon, ForecastRatio: f.sight.Ratio, ForecastDoubt: doubt, Explained: 1 - f.shares.Unexplained}, err
}

// Trial has the frames as they are when steadied. The middle frame stands for those of a mean.
func (f *fitted) Trial(ctx context.Context) (*camera.Trial, error) {
	if f.palette == nil {
		return nil, nil
	}
	if _, err := f.Skill(ctx); err != nil {
		return nil, err
	}
	frames, footage := f.sight.Frames, f.film.footage
	middle := func(i int) int { return frames[i].First + frames[i].Count/2 }
	trial := &camera.Trial{Shown: f.sight.Shown, Read: func(dst []float32, i int) { f.film.read(dst, footage, frames[i].Clip, middle(i)) }}
	for i, frame := range frames {
		trial.Times = append(trial.Times, footage.Clips[frame.Clip].Times[middle(i)])
	}
	trial.Render = func(dst []float32, i int) error {
		changes := make([]float64, f.film.cells())
		for cell, light := range frames[i].Pixels {
			changes[cell] = orZero(f.film.size*float64(light) - float64(f.palette.usualCells[cell]))
		}
		f.palette.paint(dst, f.film.lens, changes, 1)
		return nil
	}
	return trial, nil
}
