package brightness

import (
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

const (
	kindName      = "brightness"
	storedVersion = 1
)

// stored is a Camera in a model's file.
type stored struct {
	Width, Height, Channels, Wide, Tall int
	Blend                               []float64
	Linear                              bool
	Size, Low, High, Base               float64
	Light, Slope, Flat, Background      []float64
	Variance, UsualLight, VarianceSlope float64
	Still, Usual, UsualCells, Tints     []float32
	Quiet                               []int
	// Scene and Scatter are empty unless the camera shakes.
	Scene, Scatter         []float32
	ClipsBelow, ClipsAbove float32
	SiteColumns, SiteRows  int
}

// Store implements camera.Camera.
func (c *Camera) Store() (camera.Stored, error) {
	s := stored{
		Width: c.Width, Height: c.Height, Channels: c.Channels, Wide: c.Wide, Tall: c.Tall, Blend: c.Blend, Linear: c.linear,
		Size: c.size, Low: c.Response.Low, High: c.Response.High, Base: c.Base, Light: c.Response.Light, Slope: c.Response.Slope, Flat: c.Flat, Background: c.Background,
		Variance: c.Noise.Usual, UsualLight: c.Noise.Light, VarianceSlope: c.Noise.Slope,
		Still: c.usualFrame, Usual: c.usual, UsualCells: c.usualCells, Tints: c.tints, Quiet: c.quiet,
		SiteColumns: len(c.across.centres), SiteRows: len(c.down.centres),
	}
	if c.stage != nil {
		s.Scene, s.Scatter, s.ClipsBelow, s.ClipsAbove = c.stage.Still.Pix, c.stage.Scatter.Pix, c.stage.Low, c.stage.High
	}
	return camera.Pack(kindName, storedVersion, s)
}

func load(packed camera.Stored, domain *statfem.Domain) (camera.Camera, error) {
	var s stored
	if err := packed.Unpack(storedVersion, &s); err != nil {
		return nil, err
	}
	l := lens{
		Picture: camera.Picture{Width: s.Width, Height: s.Height, Channels: s.Channels},
		Columns: s.Width / s.Wide, Rows: s.Height / s.Tall, Wide: s.Wide, Tall: s.Tall, Blend: s.Blend,
	}
	if s.Scene != nil {
		l.stage = still.Shaken(still.Image{Picture: l.Picture, Pix: s.Scene}, still.Image{Picture: l.Picture, Pix: s.Scatter}, s.ClipsBelow, s.ClipsAbove)
	}
	return &Camera{
		lens: l, size: s.Size, linear: s.Linear, usualFrame: s.Still, quiet: s.Quiet,
		Calibration: joint.Calibration{
			Response: joint.Response{Low: s.Low, High: s.High, Light: s.Light, Slope: s.Slope}, Base: s.Base, Flat: s.Flat, Background: s.Background,
			Noise: joint.Noise{Usual: s.Variance, Light: s.UsualLight, Slope: s.VarianceSlope},
		},
		palette: palette{s.Usual, s.UsualCells, s.Tints}, sites: sitesIn(l, domain, s.SiteColumns, s.SiteRows),
	}, nil
}
