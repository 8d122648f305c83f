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
	d, note, err := choose(ctx, survey, still.Quantum(footage))
	if err != nil {
		return nil, err
	}
	c := swinging{still.NewRig(survey, d)}
	return &camera.Offer{Camera: c, Notes: append([]string{note}, c.Notes()...)}, nil
}

// choose prefers a tracker, whose readings are true distances. It gives way if a chain of pictures leaves
// less than half as much over, as with a ruler that bends, or the crescents beside a large thing that hardly moves.
func choose(ctx context.Context, survey *still.Survey, quantum float64) (d still.Decoder, note string, err error) {
	var t *tracker
	haunt, found := findHaunt(survey.Travel, survey.Stage.Noise)
	judge, left, read := newJudge(survey, haunt), 1.0, 0.0
	if found {
		if t, err = learnTracker(ctx, survey, judge); err != nil {
			return nil, "", err
		}
	}
	if t != nil && t.travels() {
		// A tenth is what a thread and a shadow leave.
		if left, read = judge.leftOver(t); left < 0.1 && (read > 0.8 || t.leaves()) {
			return t, t.describe(), nil
		}
	}
	m, missed := learnMorph(survey, judge, quantum)
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case left < 0.75 && (m == nil || left < 2*missed):
		return t, t.describe(), nil
	case m == nil:
		return nil, "", camera.Declined("nothing moves in the picture, apart from the light and the camera")
	}
	return m, "No object was seen to travel, so the variable was read as how far the picture has changed.", nil
}

func (t *tracker) describe() string {
	shape := "a straight line"
	if t.path.bend != 0 {
		shape = fmt.Sprintf("an arc of radius %.0f pixels", 1/math.Abs(t.path.bend))
	}
	return fmt.Sprintf("The variable was read as the place of an object that moves %.0f pixels along %s, through (%.0f, %.0f).",
		t.path.last-t.path.first, shape, real(t.path.origin), imag(t.path.origin))
}

// swinging is the calibrated camera.
type swinging struct{ still.Rig }

func (swinging) Spec() camera.Spec {
	return camera.Spec{View: camera.Outline, Response: camera.Learned}
}

func (swinging) Sites() []statfem.Probe { return []statfem.Probe{{}} }
