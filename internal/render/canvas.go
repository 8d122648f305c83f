package render

import (
	"bytes"
	"image"
	"image/color"
)

// canvas is a paletted image whose rows are packed.
type canvas struct {
	pixels []uint8
	size   image.Point
}

func newCanvas(size image.Point) canvas {
	return canvas{bytes.Repeat([]byte{paper}, size.X*size.Y), size}
}

func (c canvas) bounds() image.Rectangle { return image.Rectangle{Max: c.size} }

func (c canvas) row(y, from, to int) []uint8 { return c.pixels[y*c.size.X+from : y*c.size.X+to] }

func (c canvas) image(p *palette) *image.Paletted {
	colours := make(color.Palette, len(p.colours))
	for i, colour := range p.colours {
		colour.A = 255
		colours[i] = colour
	}
	return &image.Paletted{Pix: c.pixels, Stride: c.size.X, Rect: c.bounds(), Palette: colours}
}

func (c canvas) fill(box image.Rectangle, index uint8) {
	for y := box.Min.Y; y < box.Max.Y; y++ {
		row := c.row(y, box.Min.X, box.Max.X)
		for x := range row {
			row[x] = index
		}
	}
}

// stroke draws a column from one height to another, shading its end pixels by how much it covers them.
func (c canvas) stroke(x int, top, bottom float64, p *pen) {
	for y := int(top); float64(y) < bottom; y++ {
		cover := min(bottom, float64(y+1)) - max(top, float64(y))
		pixel := &c.pixels[y*c.size.X+x]
		*pixel = p[int(cover*coverLevels+0.5)][*pixel]
	}
}
