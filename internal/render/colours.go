package render

import (
	"image/color"
)

var (
	blue   = color.RGBA{31, 98, 173, 255}
	orange = color.RGBA{214, 104, 16, 255}
	ink    = color.RGBA{40, 40, 40, 255}
	muted  = color.RGBA{110, 110, 110, 255}
	faint  = color.RGBA{232, 232, 232, 255}
	white  = color.RGBA{255, 255, 255, 255}
)

func mix(from, to color.RGBA, share float64) color.RGBA {
	channel := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a)) + 0.5) }
	return color.RGBA{channel(from.R, to.R), channel(from.G, to.G), channel(from.B, to.B), 255}
}

// heat is the colour map at a position from 0 to 1. Its lightness rises evenly, as viridis's does.
func heat(position float64) color.RGBA {
	stops := [...]color.RGBA{{68, 1, 84, 255}, {59, 82, 139, 255}, {33, 145, 140, 255}, {94, 201, 98, 255}, {253, 231, 37, 255}}
	scaled := position * float64(len(stops)-1)
	i := min(int(scaled), len(stops)-2)
	return mix(stops[i], stops[i+1], scaled-float64(i))
}
