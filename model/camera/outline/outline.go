// Package outline is the camera of a field that is seen from the side: a line, such as a string
// or a beam, or a surface, such as the water in a flume. It reads the height in each column of
// pixels, in pixels above the middle of the picture.
package outline

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Kind suits any field on an interval.
var Kind = camera.Kind{
	Name: name,
	View: camera.Outline,
	Suits: func(domain *statfem.Domain, response camera.Response) bool {
		return domain.Dim() == 1 && response != camera.Linear
	},
	Offer: offer,
	Load:  load,
}

const name, version = "outline", 1

// fewestRows leaves room for an edge between two sides, and for it to move.
const fewestRows = 6

func offer(ctx context.Context, footage *camera.Footage, domain *statfem.Domain, _ camera.Response) (*camera.Offer, error) {
	if footage.Height < fewestRows {
		return nil, camera.Declined(fmt.Sprintf("an outline needs a picture at least %d pixels high", fewestRows))
	}
	survey, err := still.NewSurvey(ctx, footage)
	if err != nil {
		return nil, err
	}
	defer survey.Release()
	d, traces, err := calibrate(ctx, survey)
	if err != nil {
		return nil, err
	}
	seen := smoothShare(traces)
	// An edge as soft as the picture is high is a change of brightness.
	if d == nil || seen < 1.0/3 || 2*newProfile(d.usual, d.surface).reach() > float64(footage.Height) {
		return nil, camera.Declined("no moving line or surface stands out from the background")
	}
	if heldLevel(domain) {
		d.tilt = tiltOf(traces)
	}
	c := newCamera(still.NewRig(survey, sites{d}), d, domain)
	what := "a line"
	if d.surface {
		what = "a surface"
	}
	note := fmt.Sprintf("The field was read as the height of %s, which was plain in %.0f%% of the frames' columns.", what, 100*seen)
	if d.tilt != 0 {
		note += fmt.Sprintf(" Its ends are held level, so the %.1f pixels between their heights were taken for the camera's tilt.", math.Abs(d.tilt)*float64(footage.Width))
	}
	return &camera.Offer{Camera: c, Notes: append([]string{note}, c.Notes()...)}, nil
}

// smoothShare is the share of the columns in which the outline is seen, and in line with its neighbours
// to within the pixel by which a hard edge steps. A path from speck to speck is not.
func smoothShare(traces [][]column) float64 {
	var smooth, all float64
	for _, trace := range traces {
		for x := 1; x < len(trace)-1; x++ {
			left, c, right := trace[x-1], trace[x], trace[x+1]
			if all++; left.seen && c.seen && right.seen && math.Abs(left.crossing[row]-2*c.crossing[row]+right.crossing[row]) < 1.5 {
				smooth++
			}
		}
	}
	return smooth / max(all, 1)
}

// outlined is the calibrated camera.
type outlined struct {
	still.Rig
	decoder *decoder
	probes  []statfem.Probe
}

func newCamera(rig still.Rig, d *decoder, domain *statfem.Domain) *outlined {
	c, s := &outlined{Rig: rig, decoder: d}, sites{d}
	for i := range s.count() {
		c.probes = append(c.probes, statfem.Probe{At: camera.Place(domain.Mesh, (s.middle(i)+0.5)/float64(d.behind.Width), 0)})
	}
	return c
}

func (c *outlined) Spec() camera.Spec {
	return camera.Spec{View: camera.Outline, Response: camera.Learned}
}

func (c *outlined) Sites() []statfem.Probe { return c.probes }

// stored is version 1 of the camera's file.
type stored struct {
	Rig                 still.Stored
	Surface             bool
	Behind, Front       []float32
	Doubts              [2][]float32
	Usual, Spread       [4]float64
	Noise, Misfit, Tilt float64
}

func (c *outlined) Store() (camera.Stored, error) {
	d := c.decoder
	return camera.Pack(name, version, stored{c.Stored(), d.surface, d.behind.Pix, d.front.Pix, [2][]float32{d.doubts[0].Pix, d.doubts[1].Pix}, d.usual, d.spread, d.noise, d.misfit, d.tilt})
}

func load(packed camera.Stored, domain *statfem.Domain) (camera.Camera, error) {
	var s stored
	if err := packed.Unpack(version, &s); err != nil {
		return nil, err
	}
	d := newDecoder(s.Rig.Image(s.Behind), s.Noise)
	d.surface, d.front, d.usual, d.spread, d.misfit = s.Surface, s.Rig.Image(s.Front), s.Usual, s.Spread, s.Misfit
	d.doubts[0].Pix, d.doubts[1].Pix, d.tilt = s.Doubts[0], s.Doubts[1], s.Tilt
	return newCamera(s.Rig.Load(sites{d}), d, domain), nil
}
