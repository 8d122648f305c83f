package kvae

import (
	"context"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// Hooks lets a caller follow a training and carry it across a crash. Any of them may be nil.
type Hooks struct {
	// Progress is called before each step and each calibration.
	Progress func(Progress)
	// Checkpoint is called every few seconds, and when the context ends. What write produces is all that Resume needs.
	Checkpoint func(write func(io.Writer) error)
	// Resume may pass read the latest checkpoint of the same spec and data. The result is then that of an unbroken run, to the bit.
	Resume func(read func(io.Reader) error) error
}

// Progress says how far a training has come.
type Progress struct {
	// Stage is "training" or "calibrating".
	Stage string
	// Steps can shrink, when the objective settles.
	Step, Steps int
	Curve       []LossPoint
}

// LossPoint is the negative evidence lower bound for each frame, in nats.
type LossPoint struct {
	Step  int
	Train float64
	// Withheld is NaN where the video is too short to withhold any frames.
	Withheld float64
}

// checkpointEvery bounds the work that a crash can lose.
const checkpointEvery = 4 * time.Second

// trainer is one training. All of it that changes from step to step is in its state and its network.
type trainer struct {
	*footage
	state
	spec  Spec
	hooks Hooks
	split *split
	guide *guide
	// space is nil while the encoder learns from the guide.
	space *space
	// costly is set where the filter is too slow to run on every window of every step.
	costly bool
	// pixelFloor is the least variance of a Gaussian pixel.
	pixelFloor float64

	batch, withheld batch
	resumedFrom     int
	saved           time.Time
}

// Train fits a model to a video. The same spec, data and machine give the same model, to the bit.
func Train(ctx context.Context, spec Spec, data Data, hooks Hooks) (*Model, *Report, error) {
	if data.Domain == nil || data.Video == nil || len(data.Video.Clips) == 0 {
		return nil, nil, fault.Invalid("", "training needs a domain, and a video with a clip")
	}
	t, err := newTrainer(ctx, spec, data, hooks)
	if err != nil {
		return nil, nil, err
	}
	for t.Step < t.Plan.End {
		if err := t.advance(ctx); err != nil {
			if ctx.Err() != nil {
				t.checkpoint()
			}
			return nil, nil, err
		}
		if time.Since(t.saved) > checkpointEvery {
			t.checkpoint()
		}
	}
	return t.finish(ctx)
}

func newTrainer(ctx context.Context, spec Spec, data Data, hooks Hooks) (*trainer, error) {
	shape := shapeOf(data.Video)
	spec, err := spec.Resolve(shape, data.Domain)
	if err != nil {
		return nil, err
	}
	t := &trainer{spec: spec, hooks: hooks, split: newSplit(data.Video, spec.Window, spec.Seed), saved: time.Now()}
	network := spec.networkSpec(shape, data.Domain)
	if isStill(data.Video) {
		return nil, fault.Invalid("dataset", "every frame is the same, so there is nothing to learn; check meta.crop and meta.window")
	}
	variance := max(measurePicture(&network, data.Video), 1e-6)
	built, err := nn.New(network)
	if err != nil {
		return nil, err
	}
	if t.footage, err = newFootage(data, spec.Dynamics, built, data.Video.Step(), true); err != nil {
		return nil, err
	}
	// With less variance the decoder would hold the encoder to its first reading more firmly than the dynamics could move it.
	t.pixelFloor = variance * min(readingFloor*float64(data.Video.Size())/float64(t.sites.count), 1)
	t.network.SetPixelVariance(variance)
	t.Tuning, t.costly = t.firstTuning(), t.tooCostly()
	t.StartLength = t.Tuning.Start.Length
	guided := spec.Dynamics == Learned || spec.Dynamics == Physics && len(t.knobs(t.Tuning)) > 0
	t.Plan = newSchedule(spec, guided)
	if guided {
		if t.guide, err = t.makeGuide(); err != nil {
			return nil, err
		}
	}
	t.withheld.windows = sampleWindows(t.split.withheld, spec.Window, 160)
	if t.costly {
		t.withheld.windows = t.withheld.windows[:min(len(t.withheld.windows), 2)]
	}
	if hooks.Resume != nil {
		if err := hooks.Resume(t.restore); err != nil {
			return nil, err
		}
	}
	if !guided || t.Calibrated > 0 {
		err = t.adopt(ctx)
	}
	return t, err
}

func (t *trainer) makeGuide() (*guide, error) {
	dim := t.Domain.Dim()
	p := patchesOf(t.Video, t.network.Spec(), t.sites, dim)
	if t.starts != nil {
		picked := camera.Spread(len(t.split.learned), 256)
		frames, known := make([][]uint8, len(picked)), dense.New(len(picked), t.sites.count)
		for i, pick := range picked {
			frames[i] = t.Video.Bytes(t.split.learned[pick].Clip, 0)
			copy(known.Row(i), t.starts.encoding(t.split.learned[pick].Clip))
		}
		return fittedGuide(p, frames, known)
	}
	if dim > 0 {
		return principalGuide(p, sampleFrames(t.Video, 256), 1, false), nil
	}
	frames := t.appendFrames(nil, sampleWindows(t.split.learned, 1024, 1024)...)
	return principalGuide(p, frames, t.sites.count, t.Domain.Order() == 2), nil
}

// advance takes the next step, after any calibration that is due. If it fails, the state is still one to resume from.
func (t *trainer) advance(ctx context.Context) error {
	if t.due() {
		t.report("calibrating")
		if err := t.recalibrate(ctx); err != nil {
			return err
		}
	}
	if t.Scored < t.Step && t.Step%t.Plan.Every == 0 {
		if err := t.scoreCurve(ctx); err != nil || t.due() {
			return err
		}
	}
	t.report("training")
	t.deal()
	remembered := slices.Clone(t.Targets)
	s, err := t.objective(ctx, &t.batch, randomFor(t.spec.Seed, streamStep, t.Step), true)
	if err != nil {
		t.Targets = remembered
		return err
	}
	const clip = 100
	frames := t.batch.filmed()
	if norm := t.network.Update(t.spec.LearningRate*t.Plan.rate(t.Step), 1/float64(frames), clip); math.IsNaN(norm - norm) {
		return diverged("the gradient")
	}
	t.network.SetPixelVariance(max(0.9*t.network.PixelVariance()+0.1*s.pixelError, t.pixelFloor))
	t.Step, t.Frames, t.LossSum = t.Step+1, t.Frames+frames, t.LossSum+s.loss
	return nil
}

func (t *trainer) due() bool {
	learnedDue := t.dynamics == Learned && t.Step >= t.Plan.Guided && t.Step%max(t.Plan.Guided/2, 1) == 0
	return t.Calibrated < t.Step && (learnedDue || t.Plan.recalibrates(t.Step))
}

func (t *trainer) report(stage string) {
	if t.hooks.Progress != nil {
		t.hooks.Progress(Progress{Stage: stage, Step: t.Step, Steps: t.Plan.End, Curve: t.Curve})
	}
}

// scoreCurve adds a point to the loss curve, and ends the training early if the withheld loss has settled.
func (t *trainer) scoreCurve(ctx context.Context) error {
	point := LossPoint{Step: t.Step, Train: t.LossSum / float64(t.Step-t.Scored), Withheld: math.NaN()}
	if len(t.withheld.windows) > 0 {
		s, err := t.objective(ctx, &t.withheld, randomFor(t.spec.Seed, streamWithheld, 0), false)
		if err != nil {
			return err
		}
		point.Withheld = s.loss
	}
	t.Curve, t.Scored, t.LossSum = append(t.Curve, point), t.Step, 0
	if t.spec.Steps > 0 || t.space == nil || t.Step == t.Plan.End {
		return nil
	}
	var losses []float64
	for _, p := range t.Curve {
		if p.Step >= t.Calibrated || t.dynamics == Learned && p.Step >= t.Plan.Guided {
			losses = append(losses, p.Withheld)
		}
	}
	const natsPerPixel = 2e-4
	t.Plan.settle(t.Step, losses, natsPerPixel*float64(t.Video.Size()))
	return nil
}

// adopt builds the space that the steps are trained against.
func (t *trainer) adopt(ctx context.Context) error {
	tuning := t.broadened(t.Tuning)
	if t.starts != nil { // the anchor pulls towards these
		tuning.Scale, tuning.Offset = t.starts.size, t.starts.level
	}
	tuning.Observation = max(tuning.Observation, math.Sqrt(readingFloor))
	s, err := t.footage.space(ctx, tuning, t.searchRank())
	if err != nil {
		return err
	}
	// Gains depend only on the times, so blank windows serve: two that start a clip, and two that do not.
	var templates []record
	for _, clip := range t.split.learned[:min(2, len(t.split.learned))] {
		for from := range 1 + min(max(clip.To-t.spec.Window, 0), 1) {
			w := window{clip.Clip, from, min(from+t.spec.Window, clip.To)}
			r := t.record(w, dense.New(w.length(), t.sites.count), nil)
			templates = append(templates, r, r)
		}
	}
	if err := s.share(ctx, templates); err != nil {
		return err
	}
	t.space = s
	return nil
}
