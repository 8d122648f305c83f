package brightness

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Camera reads the field from the light of each place.
type Camera struct {
	lens
	joint.Calibration
	// size is the unit of the calibration, in the footage's.
	size   float64
	linear bool
	// usualFrame is the usual frame in cells. quiet lists those that the field never reached, from which a frame's gain is found.
	usualFrame []float32
	quiet      []int
	palette
	sites
}

func (f *film) newCamera(domain *statfem.Domain, response camera.Response) *Camera {
	c := &Camera{
		lens: f.lens, Calibration: joint.Uncalibrated(f.cells(), f.noise/f.size), size: f.size, linear: response == camera.Linear,
		usualFrame: f.still, palette: f.newPalette(), sites: newSites(f.lens, domain),
	}
	if !c.linear {
		c.quiet = f.quietCells()
	}
	return c
}

// quietCells are those that change with the gain and the noise alone. There are none unless they are many, as a few could be nodes of the field.
func (f *film) quietCells() (quiet []int) {
	squares := make([]float64, f.cells())
	for _, frame := range f.sample {
		gain := medianRatio(frame.Pixels, f.still, nil)
		for cell, v := range frame.Pixels {
			squares[cell] += math.Pow(float64(v)/gain-float64(f.still[cell]), 2) / float64(len(f.sample))
		}
	}
	for cell, square := range squares {
		if square < 2*f.noise*f.noise && float64(f.still[cell]) > 2*f.noise {
			quiet = append(quiet, cell)
		}
	}
	if 4*len(quiet) < f.cells() {
		return nil
	}
	return quiet
}

// Spec implements camera.Camera.
func (c *Camera) Spec() camera.Spec {
	if c.linear {
		return camera.Spec{View: camera.Brightness, Response: camera.Linear}
	}
	return camera.Spec{View: camera.Brightness, Response: camera.Learned}
}

// Read implements camera.Camera. A frame's conditions are its gain and its shake.
func (c *Camera) Read(ctx context.Context, footage *camera.Footage, clip int) (*camera.Reading, error) {
	r, shifts, err := c.reel(ctx, footage, clip)
	if err != nil {
		return nil, err
	}
	reading, noise := camera.NewReading(len(r), len(c.probes)), c.size*math.Sqrt(c.Noise.Usual)
	found := c.upsets(r, noise)
	for _, visit := range found.visits {
		reading.SetAside = append(reading.SetAside, c.hide(r, visit, noise))
	}
	reading.Conditions.Resize(len(r), 3)
	for i, frame := range r {
		gain := 1.0
		if c.quiet != nil {
			gain = medianRatio(frame.Pixels, c.usualFrame, c.quiet)
		}
		copy(reading.Conditions.Row(i), []float64{gain, shifts[i][0], shifts[i][1]})
		c.readFrame(reading.Values.Row(i), reading.Variances.Row(i), frame, gain)
	}
	for _, event := range found.events {
		reading.Events = append(reading.Events, event.after)
		if event.after > event.before+1 {
			reading.Values.Slice(event.before+1, event.after, 0, len(c.probes)).Fill(math.NaN())
			reading.SetAside = append(reading.SetAside, camera.Aside{From: event.before + 1, To: event.after, Reason: disturbed})
		}
	}
	return reading, nil
}

// readFrame gives each site the mean of its cells' fields, unless one of them is clipped or most are missing.
func (c *Camera) readFrame(values, variances []float64, frame joint.Frame, gain float64) {
	for site, cells := range c.members {
		var sum, variance, count float64
		for _, cell := range cells {
			light := float64(frame.Pixels[cell]) / c.size
			if math.IsNaN(light) {
				continue
			}
			field, slope := c.Response.Field((light/gain-c.Background[cell])/c.Flat[cell] + c.Base)
			if frame.Clipped != nil && frame.Clipped[cell] != 0 {
				field = math.NaN()
			}
			sum, variance, count = sum+field, variance+math.Pow(c.Noise.SD(light)/(gain*c.Flat[cell]*slope), 2), count+1
		}
		if 2*count > float64(len(cells)) {
			values[site], variances[site] = c.size*sum/count, c.size*c.size*variance/(count*count)
		}
	}
}

// Render implements camera.Camera.
func (c *Camera) Render(_ context.Context, dst []float32, values, conditions []float64) error {
	changes := c.spread(values)
	for cell, field := range changes {
		light, _, _, _ := c.Response.At(orZero(field) / c.size)
		changes[cell] = orZero(0*field + c.size*(c.Flat[cell]*(light-c.Base)+c.Background[cell]) - float64(c.usualCells[cell]))
	}
	if conditions == nil {
		conditions = []float64{1, 0, 0}
	}
	if c.paint(dst, c.lens, changes, conditions[0]); c.stage != nil {
		frame := still.Image{Picture: c.Picture, Pix: dst}
		frame.Clone().Window(frame, -conditions[1], -conditions[2])
	}
	return nil
}

// calibrated returns the camera with what a joint fit has found of it. One whose pixels are the field keeps them as they are.
func (c *Camera) calibrated(calibration joint.Calibration) *Camera {
	with := *c
	if with.Noise = calibration.Noise; !c.linear {
		with.Calibration = calibration
	}
	return &with
}
