package kvae

import (
	"context"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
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
	space *tune.Space
	// costly is set where the filter is too slow to run on every window of every step.
	costly bool
	// pixelFloor is the least variance of a Gaussian pixel.
	pixelFloor float64

	batch, withheld batch
	resumedFrom     int
	saved           time.Time
}

// Train fits the networks to a video. The same spec, data and machine give the same ones, to the bit.
// reads is the formula of the fields that the picture shows, or empty for the first field.
func Train(ctx context.Context, spec Spec, video *camera.Footage, domain *statfem.Domain, reads string, hooks Hooks) (*Trained, error) {
	t, err := newTrainer(ctx, spec, video, domain, reads, hooks)
	if err != nil {
		return nil, err
	}
	for t.Step < t.Plan.End {
		if err := t.advance(ctx); err != nil {
			if ctx.Err() != nil {
				t.checkpoint()
			}
			return nil, err
		}
		if time.Since(t.saved) > checkpointEvery {
			t.checkpoint()
		}
	}
	return t.finish(ctx)
}

func newTrainer(ctx context.Context, spec Spec, video *camera.Footage, domain *statfem.Domain, reads string, hooks Hooks) (*trainer, error) {
	shape := ShapeOf(video)
	spec, err := spec.Resolve(shape, domain)
	if err != nil {
		return nil, err
	}
	t := &trainer{spec: spec, hooks: hooks, split: newSplit(video, spec.Window, spec.Seed), saved: time.Now()}
	network := spec.networkSpec(shape, domain)
	variance := max(measurePicture(&network, video), 1e-6)
	built, err := nn.New(network)
	if err != nil {
		return nil, err
	}
	if t.footage, err = newFootage(video, domain, built, spec.Dynamics, reads); err != nil {
		return nil, err
	}
	// With less variance the decoder would hold the encoder to its first reading more firmly than the dynamics could move it.
	t.pixelFloor = variance * min(readingFloor*float64(video.Size())/float64(t.sites.count), 1)
	t.network.SetPixelVariance(variance)
	t.Tuning, t.costly = t.First(), t.tooCostly()
	t.Finest = t.Tuning.Start.Length
	if spec.Dynamics == None {
		t.Linear = Unrelated(t.sites.count)
	}
	guided := spec.Dynamics == Learned || spec.Dynamics == Physics && t.Open()
	t.Plan = newSchedule(spec, guided)
	if guided {
		if t.guide, err = t.makeGuide(); err != nil {
			return nil, err
		}
	}
	t.withheld.windows = camera.SampleWindows(t.split.withheld, spec.Window, 160)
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
	p := patchesOf(t.video, t.network.Spec(), t.sites, dim)
	if t.Starts != nil {
		picked := camera.Spread(len(t.split.learned), 256)
		frames, known := make([][]uint8, len(picked)), dense.New(len(picked), t.sites.count)
		for i, pick := range picked {
			frames[i] = t.video.Bytes(t.split.learned[pick].Clip, 0)
			copy(known.Row(i), t.encoding(t.split.learned[pick].Clip))
		}
		return fittedGuide(p, frames, known)
	}
	if dim > 0 {
		return principalGuide(p, sampleFrames(t.video, 256), 1, false), nil
	}
	frames := t.appendFrames(nil, camera.SampleWindows(t.split.learned, 1024, 1024)...)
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
	learnedDue := t.spec.Dynamics == Learned && t.Step >= t.Plan.Guided && t.Step%max(t.Plan.Guided/2, 1) == 0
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
		if p.Step >= t.Calibrated || t.spec.Dynamics == Learned && p.Step >= t.Plan.Guided {
			losses = append(losses, p.Withheld)
		}
	}
	const natsPerPixel = 2e-4
	t.Plan.settle(t.Step, losses, natsPerPixel*float64(t.video.Size()))
	return nil
}

// adopt builds the space that the steps are trained against.
func (t *trainer) adopt(ctx context.Context) error {
	s, err := t.priorSpace(ctx)
	if err != nil {
		return err
	}
	// Gains depend only on the times, so blank windows serve: two that start a clip, and two that do not.
	var templates []tune.Record
	for _, clip := range t.split.learned[:min(2, len(t.split.learned))] {
		for from := range 1 + min(max(clip.To-t.spec.Window, 0), 1) {
			w := camera.Window{Clip: clip.Clip, From: from, To: min(from+t.spec.Window, clip.To)}
			r := t.record(w, dense.New(w.Length(), t.sites.count))
			templates = append(templates, r, r)
		}
	}
	if err := s.Share(ctx, templates); err != nil {
		return err
	}
	t.space = s
	return nil
}

func (t *trainer) priorSpace(ctx context.Context) (*tune.Space, error) {
	if t.Linear != nil {
		return t.Linear.space(), nil
	}
	tuning := t.Tuning
	tuning.Start, tuning.Observation = tune.BroadStart(t.Finest), max(tuning.Observation, math.Sqrt(readingFloor))
	if t.Starts != nil { // the anchor pulls towards these
		tuning.Scale, tuning.Offset = t.Starts.Size, t.Starts.Level
	}
	return t.Space(ctx, tuning)
}
