package brightness

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// OfHeights is the joint fit for another camera's readings along a line, which are a film one pixel high with a linear response.
// The sites must run from left to right, about evenly. It is nil if the physics does not suit a joint fit.
func OfHeights(reader camera.Camera, footage *camera.Footage, domain *statfem.Domain) observe.Model {
	if domain.Mesh == nil || domain.Dim() != 1 || len(reader.Sites()) < fewestPixels || !movesWaves(domain) {
		return nil
	}
	return heights{reader, footage}
}

type heights struct {
	reader  camera.Camera
	footage *camera.Footage
}

// Fit implements observe.Model.
func (h heights) Fit(ctx context.Context, domain *statfem.Domain) (observe.Fitted, error) {
	var clips []camera.Clip
	var frames [][][]float32
	var aside []clipAside
	picked := camera.Spread(len(h.footage.Clips), mostClips)
	for _, clip := range picked {
		reading, err := h.reader.Read(ctx, h.footage, clip)
		if err != nil {
			return nil, err
		}
		rows := make([][]float32, reading.Values.Rows)
		for i := range rows {
			rows[i] = evenly(reading.Values.Row(i), h.reader.Sites(), domain)
		}
		for _, a := range reading.SetAside {
			aside = append(aside, clipAside{clip, a})
		}
		clips, frames = append(clips, camera.Clip{Times: h.footage.Clips[clip].Times}), append(frames, rows)
	}
	profiles := camera.FromFloats(camera.Picture{Width: len(h.reader.Sites()), Height: 1, Channels: 1}, clips, frames)
	f, err := newFilm(ctx, profiles, domain, camera.Linear)
	if err != nil {
		return nil, err
	} else if f.size == 0 {
		return nil, camera.ErrUseReadings
	}
	result, err := (&model{f, f.newCamera(domain, camera.Linear)}).fit(ctx, domain)
	if err != nil {
		return nil, err
	}
	for i, a := range result.findings.SetAside {
		result.findings.SetAside[i].Clip = picked[a.Clip]
	}
	for _, a := range aside {
		result.findings.SetAside = append(result.findings.SetAside, a.In(h.footage.Picture, a.clip, h.footage.Clips[a.clip].Times))
	}
	result.camera, result.palette = h.reader, nil
	return result, nil
}

// evenly interpolates values at the sites to the middles of as many equal cells.
func evenly(values []float64, sites []statfem.Probe, domain *statfem.Domain) []float32 {
	row := make([]float32, len(sites))
	for i, site := range sites {
		off := camera.Place(domain.Mesh, (float64(i)+0.5)/float64(len(sites)), 0)[0] - site.At[0]
		other := i + 1
		if other == len(sites) || off < 0 && i > 0 {
			other = i - 1
		}
		if row[i] = float32(values[i]); off*off > 1e-12*domain.Extent()*domain.Extent() {
			row[i] += float32(off * (values[other] - values[i]) / (sites[other].At[0] - site.At[0]))
		}
	}
	return row
}
