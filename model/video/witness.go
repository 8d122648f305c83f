package video

import (
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// poorlyRead is the relative error of the first states past which a camera cannot be said to read the field.
const poorlyRead = 0.15

// witnessed is a fit of a camera's readings, with what is known of that camera.
type witnessed struct {
	observe.Fitted
	sites     siteFit
	posterior *infer.Posterior
	findings  observe.Findings
}

func (w witnessed) Posterior() *infer.Posterior { return w.posterior }
func (w witnessed) Findings() observe.Findings  { return w.findings }

// witness adds to a fit what the camera set aside, and the check that its readings are the field.
func (t *training) witness(fitted siteFit) observe.Fitted {
	w := witnessed{fitted.Fit, fitted, fitted.Posterior(), fitted.Findings()}
	w.findings.SetAside = slices.Clone(w.findings.SetAside)
	for i := range w.findings.SetAside {
		w.findings.SetAside[i].Clip = fitted.takes[w.findings.SetAside[i].Clip].Clip
	}
	for _, take := range fitted.takes {
		w.findings.SetAside = append(w.findings.SetAside, take.setAside(t.Footage.Picture)...)
	}
	w.findings.Checks = append(slices.Clip(w.findings.Checks), t.checkCamera())
	if fitted.tied != nil {
		var peak []float64
		values := fitted.tied.Posterior().Values()
		for _, p := range w.posterior.Parameters() {
			if peak = append(peak, p.Start); slices.Contains(t.Domain.Physics.Learn, p.Name) {
				peak[len(peak)-1] = values[p.Name]
			}
		}
		w.posterior = w.posterior.WithRival(peak, 0)
	}
	w.posterior = w.posterior.Widened(t.misreadings()...)
	return w
}

// misreadings are the errors that a network's reading leaves in the parameters, where first states have measured it. A field that
// is misread by some share, while it changes by about its own size, gives a rate that is off by about that share. An aligned
// network misreads only heights, which leaves speeds and frequencies as they are, and only by the part of its error that lasts,
// which in black-and-white frames is all of it.
func (t *training) misreadings() (errors []infer.Shift) {
	if t.trained == nil || t.report.FieldError == nil {
		return nil
	}
	for _, p := range observe.Parameters(t.Domain) {
		if t.bends() || t.Footage.Binary && !p.ManyPeaks {
			errors = append(errors, infer.Shift{p.Name: *t.report.FieldError})
		} else if !p.ManyPeaks {
			errors = append(errors, infer.Shift{p.Name: t.model.Bias / t.starts.Size})
		}
	}
	return errors
}

// bends reports whether the camera is a network that mixes its sites freely, and so can stretch or smooth the field to suit a wrong parameter.
func (t *training) bends() bool {
	return t.trained != nil && t.trained.Spec.Network != nn.Aligned && len(t.model.Camera.Sites()) > 1
}

func (t *training) checkCamera() infer.Check {
	check := func(passed bool, format string, args ...any) infer.Check {
		return infer.Check{Name: "camera", Passed: passed, Detail: fmt.Sprintf(format, args...)}
	}
	missed, fieldError := min(t.offer.Score.Unexplained, 1), t.report.FieldError
	switch {
	case missed > mostUnexplained:
		return check(false, "the camera cannot render %.0f%% of what changes in the picture; crop it to the field, mask the rest, or give a network more steps", 100*missed)
	case t.bends() && fieldError == nil:
		return check(false, "with no known first states, a %s can bend its reading to suit a wrong parameter; give initial in the dataset, or leave network out", t.trained.Spec.Network)
	case t.bends() && t.trained.Fresh[0].Clip == 0:
		return check(false, "no clip could be withheld, so nothing shows whether the %s reads the field; give more clips, or leave network out", t.trained.Spec.Network)
	case t.trained != nil && t.trained.Misaligned:
		return check(false, "the picture does not lie over the mesh, so lengths are off. %s", t.remedy())
	case fieldError != nil && *fieldError > poorlyRead:
		return check(false, "the known first states are read with an error of %.0f%%. %s", 100**fieldError, t.remedy())
	}
	return check(true, "the camera renders all but %.2g%% of what changes in the picture", 100*missed)
}
