package video

import (
	"context"
	"errors"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// FitToCompare fits the data's physics so that its evidence can be set beside that of other physics. A stated camera is chosen, and its
// frames picked, for a reference domain that all of them share, so that each is judged on the very same readings.
func FitToCompare(ctx context.Context, spec Spec, data Data, reference *statfem.Domain, progress func(string, float64)) (*fit.Result, error) {
	var asked camera.Spec
	if spec.Camera != nil {
		asked = *spec.Camera
	}
	offer, err := camera.Choose(ctx, kinds, asked, data.Footage, reference)
	if reason, declined := errors.AsType[camera.Declined](err); declined {
		return nil, fault.Invalid("camera", "no stated camera can have filmed this: %s; crop the picture to the field", reason)
	} else if err != nil {
		return nil, err
	}
	t := &training{Data: data, spec: spec, hooks: Hooks{Progress: progress}, offer: offer, report: &Report{}, model: &Model{Camera: offer.Camera}}
	return fit.Run(ctx, data.Domain, rival{t, fittedWindows(data.Footage, reference, len(offer.Camera.Sites()))})
}

// rival is the observation model of one physics among several.
type rival struct {
	*training
	windows []camera.Window
}

func (r rival) Fit(ctx context.Context, domain *statfem.Domain) (observe.Fitted, error) {
	data := r.Data
	data.Domain = domain
	s, err := readSites(ctx, data, r.offer.Camera, r.spec.Reads, r.windows, true)
	if err == nil {
		err = s.guessAfresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	fitted, err := s.fit(ctx, r.hooks.Progress)
	if err != nil {
		return nil, err
	}
	// Each physics rescales the readings to suit itself, which the likelihood must be charged for.
	price := fitted.Price()
	for _, take := range s.takes {
		for _, v := range take.Values.Data {
			if !math.IsNaN(v) {
				price -= math.Log(math.Abs(s.first.Scale))
			}
		}
	}
	return priced{r.witness(fitted), price}, nil
}

type priced struct {
	observe.Fitted
	price float64
}

func (p priced) Price() float64 { return p.price }
