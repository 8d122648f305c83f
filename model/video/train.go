package video

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Hooks lets a caller follow a training and carry it across a crash. Any of them may be nil.
type Hooks struct {
	// Network is for the training of a network, if there is one.
	Network kvae.Hooks
	// Progress is told what else is being done, and the fraction of that which is finished. It may be called from several goroutines.
	Progress func(stage string, fraction float64)
}

// Verdict is what every kind of fit reports.
type Verdict = fit.Report

// Report says what a training found, and how far its model can be trusted.
type Report struct {
	Verdict
	// Camera is the one that read the footage.
	Camera Chosen `json:"camera"`
	// Noise holds the levels in force, given or fitted, in the field's units.
	Noise statfem.Noise `json:"noise,omitzero"`
	// Scale is what fixes the field's scale and sign, or "arbitrary".
	Scale ScaleSource `json:"scale" enums:"pixels,initial,sensors,equation,arbitrary"`
	// Withheld is missing only where the video is too short to withhold any frames.
	Withheld *Withheld `json:"withheld,omitempty"`
	// FieldError is the relative error of the first states as read from the video alone, where they are known.
	// A cnn or mlp is measured on withheld clips, if there are any.
	FieldError *float64 `json:"field_error,omitempty"`
	// Maps has each parameter that was learned at every place.
	Maps map[string]*mapping.Map `json:"maps,omitempty"`
	kvae.Report

	// Domain is the model's. Where the physics left its mesh free, it may be finer than that given.
	Domain  *statfem.Domain `json:"-"`
	Example Example         `json:"-"`
}

// Chosen describes the camera that read some footage.
type Chosen struct {
	View     camera.View     `json:"view" enums:"brightness,outline,network"`
	Response camera.Response `json:"response" enums:"learned,linear"`
	// Network is given where the view is network.
	Network nn.Architecture `json:"network,omitempty" enums:"cnn,mlp,aligned"`
	// Sites is the number of places at which it reads the field.
	Sites int `json:"sites"`
	// Unexplained is the share of the picture's changes, beyond noise, that it cannot render.
	Unexplained float64 `json:"unexplained"`
}

// training is one call to Train.
type training struct {
	Data
	spec  Spec
	hooks Hooks
	// offer has the camera, of whatever kind. trained is nil unless that is a network.
	offer   *camera.Offer
	trained *kvae.Trained
	model   *Model
	report  *Report
	starts  *tune.Starts
	// trial is nil unless the pixels were fitted.
	trial *camera.Trial
}

// Train fits a model to some footage. The same spec, data and machine give the same model, to the bit.
func Train(ctx context.Context, spec Spec, data Data, hooks Hooks) (*Model, *Report, error) {
	if data.Domain == nil || data.Footage == nil || len(data.Footage.Clips) == 0 {
		return nil, nil, fault.Invalid("", "training needs a domain, and footage with a clip")
	}
	spec, err := spec.Resolve(kvae.ShapeOf(data.Footage), data.Domain)
	if err != nil {
		return nil, nil, err
	}
	if !data.Footage.Moves() {
		return nil, nil, fault.Invalid("dataset", "nothing moves: every frame is the same but for noise, so there is nothing to learn; check meta.crop and meta.window")
	}
	if hooks.Progress == nil {
		hooks.Progress = func(string, float64) {}
	}
	t := &training{Data: data, spec: spec, hooks: hooks, report: &Report{}, model: &Model{Picture: data.Footage.Picture, Step: data.Footage.Step(), Reads: spec.Reads}}
	t.model.Levels.Black, t.model.Levels.White = data.Footage.Levels()
	for _, stage := range []func(context.Context) error{t.chooseCamera, t.fit, t.forecastWithheld} {
		if err := stage(ctx); err != nil {
			return nil, nil, err
		}
	}
	t.describe()
	return t.model, t.report, ctx.Err()
}

// mostUnexplained is the share of the picture's changes that a camera may miss. Past a half, what it reads is not the main thing that happens.
const mostUnexplained = 0.5

// chooseCamera takes the best stated camera if that explains the footage or is the only choice, and otherwise trains a network.
func (t *training) chooseCamera(ctx context.Context) (err error) {
	var notes []string
	if !t.spec.asksForNetwork() {
		t.hooks.Progress("choosing a camera", 0)
		var asked camera.Spec
		if t.spec.Camera != nil {
			asked = *t.spec.Camera
		}
		t.offer, err = camera.Choose(ctx, kinds, asked, t.Footage, t.Domain)
		// With no mesh, what is missed is some other thing that moves, which would mislead a network more.
		if err == nil && t.offer.Model == nil && t.Domain.Mesh != nil && t.spec.mayTrain() && t.offer.Score.Unexplained > mostUnexplained {
			err = camera.Declined(fmt.Sprintf("the best misses %.0f%% of what changes", min(100*t.offer.Score.Unexplained, 100)))
		}
		reason, declined := errors.AsType[camera.Declined](err)
		if !declined {
			return err
		} else if !t.spec.mayTrain() {
			return fault.Invalid("camera", "it cannot have filmed this: %s; crop the picture to the field, or leave camera out", reason)
		}
		notes = []string{fmt.Sprintf("No stated camera explains the footage (%s), so a network was trained.", reason)}
	}
	if t.trained, err = kvae.Train(ctx, t.spec.Spec, t.Footage, t.Domain, t.spec.Reads, t.hooks.Network); err != nil {
		return err
	}
	t.offer, t.report.Report = &camera.Offer{Camera: t.trained.Camera, Notes: notes}, t.trained.Report
	t.offer.Score, err = camera.Judge(ctx, t.offer.Camera, t.Footage)
	return err
}

// fit fills in the model and the verdict.
func (t *training) fit(ctx context.Context) error {
	if len(t.Domain.Physics.Maps) > 0 {
		return t.fitMaps(ctx)
	}
	if t.offer.Camera.Spec().View == camera.Outline && t.offer.Score.Unexplained <= mostUnexplained && len(t.Domain.Physics.Learn) > 0 && !t.needsReadings() {
		t.offer.Model = brightness.OfHeights(t.offer.Camera, t.Footage, t.Domain)
	}
	if t.offer.Model != nil {
		if err := t.fitPixels(ctx); !errors.Is(err, camera.ErrUseReadings) {
			return err
		}
	}
	if t.trained != nil && (t.trained.Linear != nil || len(t.Domain.Physics.Learn) == 0) {
		s, err := t.readSites(ctx, t.Domain)
		if err != nil {
			return err
		}
		if len(s.gauges.sensors) == 0 {
			return t.keepTuning(ctx, s)
		}
	}
	result, err := fit.Run(ctx, t.Domain, t)
	if err != nil {
		return err
	}
	t.report.Verdict = result.Report
	t.model.Doubts, err = result.Fitted.(witnessed).sites.doubts(ctx, result.Posterior)
	return err
}

// keepTuning serves a network with no verdict to give and nothing else to read, whose training has fitted the noise.
func (t *training) keepTuning(ctx context.Context, s *siteReadings) error {
	t.report.Verdict = Verdict{Parameters: map[string]infer.Estimate{}, Checks: []infer.Check{}, SetAside: []observe.SetAside{}}
	t.model.Best, t.model.Linear = tuned(&s.problem, t.trained.Tuning), t.trained.Linear
	if t.model.Scale = s.source; t.trained.Linear != nil && s.problem.Starts == nil {
		t.model.Scale = Arbitrary
	}
	return t.checkFirstStates(ctx)
}

// Fit implements observe.Model, for the camera's readings at its sites. The latest fit, on the finest mesh, is the model's.
func (t *training) Fit(ctx context.Context, domain *statfem.Domain) (observe.Fitted, error) {
	t.Domain = domain
	s, err := t.readSites(ctx, domain)
	if err != nil {
		return nil, err
	}
	fitted, err := s.fit(ctx, t.hooks.Progress)
	if err != nil {
		return nil, err
	}
	if t.model.Best, err = fitted.calibration(ctx, nil); err != nil {
		return nil, err
	}
	t.model.Scale = fitted.scale()
	if err := t.checkFirstStates(ctx); err != nil {
		return nil, err
	}
	t.hooks.Progress("checking", 1)
	return t.witness(fitted), nil
}

// readSites reads as many frames as a fit can afford, and makes a first guess at their scale.
func (t *training) readSites(ctx context.Context, domain *statfem.Domain) (*siteReadings, error) {
	data, c := t.Data, t.offer.Camera
	data.Domain, t.model.Camera = domain, c
	windows := fittedWindows(t.Footage, domain, len(c.Sites()))
	if t.trained != nil {
		windows = t.trained.Evidence
	}
	s, err := readSites(ctx, data, c, t.spec.Reads, windows, t.spec.Dynamics == kvae.Physics)
	if err != nil {
		return nil, err
	}
	if t.starts = s.problem.Starts; t.trained != nil {
		s.guess(t.trained.Tuning)
		// A training that was given its steps may have searched before its encoder could read.
		s.searched = t.spec.Steps == 0
		return s, nil
	}
	return s, s.guessAfresh(ctx)
}

// describe completes the report.
func (t *training) describe() {
	m, r, spec := t.model, t.report, t.offer.Camera.Spec()
	r.Domain = t.Domain
	r.Scale, r.Camera = m.Scale, Chosen{View: spec.View, Response: spec.Response, Sites: len(m.Camera.Sites()), Unexplained: min(t.offer.Score.Unexplained, 1)}
	if m.Linear == nil {
		r.Noise = m.Best.noise(t.Domain)
	}
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(m.Scale == Arbitrary, "The field's scale, sign and offset are arbitrary: a video alone cannot fix them. "+
		"Speeds, frequencies and diffusivities do not depend on them. To fix them, give initial in the dataset, or sensors.")
	note(m.Scale == FromEquation, "The field's scale and sign come from the equation alone, and are only as right as its fixed parameters.")
	note(t.Domain.Mesh != nil && t.starts == nil, "The picture is taken to span the mesh exactly. If it does not, every length in the parameters is off in proportion.")
	note(m.Linear != nil && len(t.Domain.Physics.Learn) > 0, "Dynamics %q does not use the equation, so no parameter was learned.", t.spec.Dynamics)
	if t.trained != nil {
		r.Camera.Network = t.trained.Spec.Network
		note(t.trained.Misaligned, "The first states show that the picture does not lie exactly over the mesh, as the aligned network assumes. %s", t.remedy())
	}
	if r.FieldError != nil {
		note(*r.FieldError > poorlyRead, "The known first states are read with an error of %.0f%%. %s", 100**r.FieldError, t.remedy())
	}
	r.Notes = slices.Concat(notes, t.offer.Notes, r.Notes)
}

func (t *training) remedy() string {
	if t.trained == nil || t.trained.Spec.Network == nn.Aligned {
		return "Crop the picture to the mesh, with x rising to the right, or give network cnn and many clips."
	}
	return "It needs many clips that start differently; or crop the picture to the mesh and give network aligned."
}
