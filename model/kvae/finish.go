package kvae

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// Report says how a training went.
type Report struct {
	// Steps were run, and Settled says whether they ended early because the withheld objective had stopped improving. A stated camera takes none.
	Steps   int  `json:"steps"`
	Settled bool `json:"settled"`
	// FramesTrained counts a frame each time that a step learned from it.
	FramesTrained int `json:"frames_trained"`
	// ResumedFromStep is zero unless the training was interrupted.
	ResumedFromStep int `json:"resumed_from_step"`

	Curve []LossPoint `json:"-"`
}

// Trained is the outcome of a training.
type Trained struct {
	Camera *Camera
	Report Report
	// Spec is resolved.
	Spec Spec
	// Tuning is the physics' last calibration, with a belief about first states that suits any clip.
	Tuning tune.Tuning
	// Linear takes the place of the equation and the noise levels under the other dynamics.
	Linear *LinearSystem
	// Evidence is as many frames as a fit of the parameters can afford, and Fresh the clips on which to judge the reading.
	// A free network can learn its own training clips by heart, so where enough others were withheld it is judged on those alone.
	Evidence, Fresh []camera.Window
	// Misaligned says that the first states show a picture that does not lie over the mesh, as the aligned network takes it to.
	Misaligned bool
}

func (t *trainer) finish(ctx context.Context) (*Trained, error) {
	t.checkpoint()
	t.report("calibrating")
	if t.Scored < t.Step {
		if err := t.scoreCurve(ctx); err != nil {
			return nil, err
		}
	}
	out := &Trained{
		Spec: t.spec, Fresh: t.video.Whole(),
		Report: Report{Steps: t.Step, Settled: t.Plan.Settled, FramesTrained: t.Frames, ResumedFromStep: t.resumedFrom, Curve: t.Curve},
	}
	const enough = 8
	free, evidence := t.spec.Network != nn.Aligned, out.Fresh
	if free && t.split.byClip {
		if out.Fresh = t.split.withheld; len(out.Fresh) >= enough {
			evidence = out.Fresh
		}
	}
	if out.Evidence = t.calibrationWindows(evidence, 2); t.costly && len(t.Tuning.Params) > 0 { // the checks refit a dozen times
		out.Evidence = t.calibrationWindows(evidence, 1)
	}
	out.Misaligned = !free && t.Starts != nil && misaligned(t.video, patchesOf(t.video, t.network.Spec(), t.sites, t.Domain.Dim()), t.Starts)
	var err error
	switch {
	case t.spec.Dynamics == Learned:
		err = t.refitLinear(ctx, 4096)
	case t.spec.Dynamics == Physics && t.Open() && (len(t.Tuning.Params) == 0 || t.Calibrated == 0): // parameters get a full fit afterwards
		err = t.retune(ctx, out.Evidence, 8)
	}
	if err != nil {
		return nil, err
	}
	out.Tuning, out.Linear = t.Tuning, t.Linear
	out.Tuning.Start = tune.BroadStart(t.Finest)
	black, white := t.video.Levels()
	out.Camera, err = NewCamera(t.network.Spec(), t.network.State(), Levels{black, white}, t.Domain)
	return out, err
}
