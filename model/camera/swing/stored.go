package swing

import (
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// stored is version 1 of the camera's file. It has a sprite or keys.
type stored struct {
	Rig        still.Stored
	Background []float32
	Noise      float64

	Sprite                    []float32
	SpriteWidth, SpriteHeight int
	Origin, Heading           complex128
	Bend, First, Last, Width  float64

	Active []int32
	Keys   [][]float32
	Marks  []float64
}

func (c swinging) Store() (camera.Stored, error) {
	s := stored{Rig: c.Stored()}
	switch d := c.Decoder.(type) {
	case *tracker:
		s.Background, s.Noise, s.Sprite, s.SpriteWidth, s.SpriteHeight = d.wall.Pix, d.noise, d.sprite.Pix, d.sprite.Width, d.sprite.Height
		s.Origin, s.Heading, s.Bend, s.First, s.Last, s.Width = d.path.origin, d.path.heading, d.path.bend, d.path.first, d.path.last, d.path.width
	case *morph:
		s.Background, s.Noise, s.Active, s.Keys, s.Marks = d.rest.Pix, d.noise, d.active, d.keys, d.marks
	}
	return camera.Pack(name, version, s)
}

func load(packed camera.Stored, _ *statfem.Domain) (camera.Camera, error) {
	var s stored
	if err := packed.Unpack(version, &s); err != nil {
		return nil, err
	}
	background := s.Rig.Image(s.Background)
	if s.Keys != nil {
		return swinging{s.Rig.Load(&morph{background, s.Active, s.Keys, s.Marks, s.Noise})}, nil
	}
	t := &tracker{wall: background, noise: s.Noise, path: path{s.Origin, s.Heading, s.Bend, s.First, s.Last, s.Width}}
	t.sprite = still.Image{Picture: camera.Picture{Width: s.SpriteWidth, Height: s.SpriteHeight, Channels: background.Channels + 1}, Pix: s.Sprite}
	t.prepare()
	return swinging{s.Rig.Load(t)}, nil
}
