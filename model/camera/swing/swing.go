// Package swing is the camera of an equation with no mesh: one thing that swings before a still
// background. It reads an object's distance along its path, in pixels. Of a brightness, a shape,
// or an object that moves less than its own size, it reads how far the picture has changed.
package swing

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Kind suits any equation with no mesh, and reads its first variable.
var Kind = camera.Kind{
	Name: name,
	View: camera.Outline,
	Suits: func(domain *statfem.Domain, response camera.Response) bool {
		return domain.Mesh == nil && response != camera.Linear
	},
	Offer: offer,
	Load:  load,
}

const name, version = "swing", 1

func offer(ctx context.Context, footage *camera.Footage, _ *statfem.Domain, _ camera.Response) (*camera.Offer, error) {
	survey, err := still.NewSurvey(ctx, footage)
	if err != nil {
		return nil, err
	}
	defer survey.Release()
	haunt := findHaunt(survey.Travel)
	t, err := learnTracker(ctx, survey, haunt)
	if err != nil {
		return nil, err
	}
	offered := func(d still.Decoder, note string) (*camera.Offer, error) {
		c := swinging{still.NewRig(survey, d)}
		return &camera.Offer{Camera: c, Notes: append([]string{note}, c.Notes()...)}, nil
	}
	if t != nil && t.travels() {
		return offered(t, t.describe())
	}
	m, few := learnMorph(survey, haunt, still.Quantum(footage)), survey.Sample.Few(24)
	switch {
	case m == nil:
		return nil, camera.Declined("nothing moves in the picture, apart from the light and the camera")
	case t != nil && misfitOf(t, few, t.noise) < misfitOf(m, few, t.noise):
		return offered(t, t.describe())
	}
	return offered(m, "No object was seen to travel, so the variable was read as how far the picture has changed.")
}

func (t *tracker) describe() string {
	shape := "a straight line"
	if t.path.bend != 0 {
		shape = fmt.Sprintf("an arc of radius %.0f pixels", 1/math.Abs(t.path.bend))
	}
	return fmt.Sprintf("The variable was read as the place of an object that moves %.0f pixels along %s, through (%.0f, %.0f).",
		t.path.last-t.path.first, shape, real(t.path.origin), imag(t.path.origin))
}

// misfitOf says how well a decoder draws frames from its readings of them.
func misfitOf(d still.Decoder, sample still.Sample, noise float64) float64 {
	return sample.Misfit(noise, func(dst still.Image, k int) {
		values, pose := []float64{math.NaN()}, []float64{0}
		d.Read(sample[k], values, []float64{1}, pose)
		d.Draw(dst, values, pose)
	})
}

// swinging is the calibrated camera.
type swinging struct{ still.Rig }

func (swinging) Spec() camera.Spec {
	return camera.Spec{View: camera.Outline, Response: camera.Learned}
}

func (swinging) Sites() []statfem.Probe { return []statfem.Probe{{}} }
