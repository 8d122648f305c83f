// Package brightness is the camera for a field that lights or tints each place: dye, fluorescence, heat.
//
// Where the equation is linear with constant coefficients, package joint fits it and the camera together, to the pixels.
// For any other equation, and for a field that something unseen keeps stirring, the camera gives readings for the filter.
package brightness

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Kind offers this camera for any physics on a mesh.
var Kind = camera.Kind{
	Name: kindName, View: camera.Brightness, Offer: offer, Load: load,
	Suits: func(domain *statfem.Domain, _ camera.Response) bool { return domain.Mesh != nil },
}

const fewestPixels = 4

func offer(ctx context.Context, footage *camera.Footage, domain *statfem.Domain, response camera.Response) (*camera.Offer, error) {
	if footage.Width < fewestPixels || domain.Dim() == 2 && footage.Height < fewestPixels {
		return nil, camera.Declined("the picture has too few pixels to show a field by its brightness")
	}
	f, err := newFilm(ctx, footage, domain, response)
	if err != nil {
		return nil, err
	}
	if f.size == 0 {
		return nil, camera.Declined("the brightness never changes")
	}
	c := f.newCamera(domain, response)
	if len(c.probes) == 0 {
		return nil, camera.Declined("no part of the picture lies on the mesh")
	}
	if footage.Binary || !movesWaves(domain) {
		return &camera.Offer{Camera: c}, nil
	}
	return &camera.Offer{Camera: c, Model: &model{f, c}}, nil
}
