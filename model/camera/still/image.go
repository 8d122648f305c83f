// Package still has what the cameras of moving things share: the still picture behind the
// thing, the light and shake of each frame, and the robust arithmetic that finds them.
//
//	frame(p) = light(p) · scene(p − shift) + heavy-tailed noise
//
// A [Stage] takes the light and the shift out of a frame, and puts them back into a rendering.
// A [Survey] finds it, with a [Sample] of steadied frames to calibrate a camera on.
package still

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Image is a frame, or a map with any number of channels. A missing value is NaN.
type Image struct {
	camera.Picture
	Pix []float32
}

// NewImage returns an image of zeros.
func NewImage(p camera.Picture) Image { return Image{p, make([]float32, p.Size())} }

// NewMap returns an image of zeros with one channel.
func NewMap(p camera.Picture) Image {
	return NewImage(camera.Picture{Width: p.Width, Height: p.Height, Channels: 1})
}

// Clone returns a copy.
func (m Image) Clone() Image { return Image{m.Picture, slices.Clone(m.Pix)} }

// Index is where a pixel's first channel lies in Pix.
func (m Image) Index(x, y int) int { return (y*m.Width + x) * m.Channels }

// Row views one row.
func (m Image) Row(y int) []float32 { return m.Pix[m.Index(0, y):m.Index(0, y+1)] }

// Missing reports whether a value is NaN.
func Missing(v float32) bool { return v != v }

var nan = float32(math.NaN())

// Window fills dst from the part of m whose top left pixel is at (x, y), by cubic interpolation. Beyond its edges m repeats them.
func (m Image) Window(dst Image, x, y float64) {
	left, across := cubic(x)
	top, down := cubic(y)
	c := m.Channels
	line := make([]float32, (dst.Width+len(across)-1)*c)
	// The columns [from, to) of line lie within m.
	from := min(max(-left, 0), len(line)/c)
	to := max(min(m.Width-left, len(line)/c), from)
	for j := range dst.Height {
		clear(line)
		for k, weight := range down {
			row := m.Row(min(max(top+j+k, 0), m.Height-1))
			for i := range from * c {
				line[i] += weight * row[i%c]
			}
			if to > from {
				addScaled(line[from*c:to*c], weight, row[(left+from)*c:])
			}
			for i := to * c; i < len(line); i++ {
				line[i] += weight * row[len(row)-c+i%c]
			}
		}
		out := dst.Row(j)
		clear(out)
		for k, weight := range across {
			addScaled(out, weight, line[k*c:])
		}
	}
}

// Crop is Window, but what lies beyond the edges is missing.
func (m Image) Crop(dst Image, x, y float64) {
	m.Window(dst, x, y)
	beyond := func(at float64, size int) bool { return at < -0.5 || at > float64(size)-0.5 }
	for j := range dst.Height {
		rowBeyond := beyond(y+float64(j), m.Height)
		for i := range dst.Width {
			if rowBeyond || beyond(x+float64(i), m.Width) {
				for c := range m.Channels {
					dst.Pix[dst.Index(i, j)+c] = nan
				}
			}
		}
	}
}

// cubic returns the Catmull-Rom weights of the pixels from first on.
func cubic(at float64) (first int, weights []float32) {
	whole := math.Floor(at)
	t := float32(at - whole)
	if t == 0 {
		return int(whole), []float32{1}
	}
	u := 1 - t
	return int(whole) - 1, []float32{-t * u * u / 2, 1 + t*t*(1.5*t-2.5), 1 + u*u*(1.5*u-2.5), -u * t * t / 2}
}

func addScaled(dst []float32, factor float32, src []float32) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] += factor * src[i]
	}
}

// Blurred returns the means of a map over boxes that reach rx and ry pixels to each side, with zeros beyond its edges. None may be missing.
func (m Image) Blurred(rx, ry int) Image {
	out, sums := NewImage(m.Picture), make([]float32, m.Width)
	share := 1 / float32((2*rx+1)*(2*ry+1))
	for y := -ry; y < m.Height; y++ {
		if y+ry < m.Height {
			addScaled(sums, 1, m.Row(y+ry))
		}
		if y-ry > 0 {
			addScaled(sums, -1, m.Row(y-ry-1))
		}
		if y < 0 {
			continue
		}
		row, sum := out.Row(y), float32(0)
		for x := -rx; x < m.Width; x++ {
			if x+rx < m.Width {
				sum += sums[x+rx]
			}
			if x-rx > 0 {
				sum -= sums[x-rx-1]
			}
			if x >= 0 {
				row[x] = sum * share
			}
		}
	}
	return out
}

// Slope is the gradient at a value, from its neighbours.
func (m Image) Slope(index int) (dx, dy float64) {
	pixel, c := index/m.Channels, index%m.Channels
	x, y := pixel%m.Width, pixel/m.Width
	at := func(i, j int) float64 {
		return float64(m.Pix[m.Index(min(max(i, 0), m.Width-1), min(max(j, 0), m.Height-1))+c])
	}
	return (at(x+1, y) - at(x-1, y)) / 2, (at(x, y+1) - at(x, y-1)) / 2
}

// halved has a pixel for each two by two of m: the mean of those that are there.
func (m Image) halved() Image {
	c := m.Channels
	half := NewImage(camera.Picture{Width: (m.Width + 1) / 2, Height: (m.Height + 1) / 2, Channels: c})
	for y := range half.Height {
		upper, lower, out := m.Row(2*y), m.Row(min(2*y+1, m.Height-1)), half.Row(y)
		for x := range half.Width {
			left, right := 2*x*c, min(2*x+1, m.Width-1)*c
			for k := range c {
				var sum, count float32
				for _, v := range [...]float32{upper[left+k], upper[right+k], lower[left+k], lower[right+k]} {
					if !Missing(v) {
						sum, count = sum+v, count+1
					}
				}
				out[x*c+k] = sum / count
			}
		}
	}
	return half
}

// Fill gives each missing value one that goes smoothly with those around it, or zero if there are none.
func (m Image) Fill() {
	if !slices.ContainsFunc(m.Pix, Missing) {
		return
	}
	coarse := NewImage(m.Picture)
	if m.Width*m.Height > 1 {
		coarse = m.halved()
		coarse.Fill()
	}
	for i, v := range m.Pix {
		if pixel := i / m.Channels; Missing(v) {
			m.Pix[i] = coarse.between(float64(pixel%m.Width)/2-0.25, float64(pixel/m.Width)/2-0.25, i%m.Channels)
		}
	}
}

// between interpolates one channel linearly.
func (m Image) between(x, y float64, channel int) float32 {
	x, y = min(max(x, 0), float64(m.Width-1)), min(max(y, 0), float64(m.Height-1))
	left, top := int(x), int(y)
	u, v, i := float32(x-float64(left)), float32(y-float64(top)), m.Index(left, top)+channel
	right, down := 0, 0
	if u > 0 {
		right = m.Channels
	}
	if v > 0 {
		down = m.Width * m.Channels
	}
	return (1-v)*((1-u)*m.Pix[i]+u*m.Pix[i+right]) + v*((1-u)*m.Pix[i+down]+u*m.Pix[i+down+right])
}

// Spill returns the pixels of a map that a path through values above a level joins to the first, which it includes.
// It zeroes them, so the level must not be negative.
func (m Image) Spill(first int, level float32) []int {
	found := []int{first}
	m.Pix[first] = 0
	for next := 0; next < len(found); next++ {
		x, y := found[next]%m.Width, found[next]/m.Width
		for j := max(y-1, 0); j <= min(y+1, m.Height-1); j++ {
			for i := max(x-1, 0); i <= min(x+1, m.Width-1); i++ {
				if p := m.Index(i, j); m.Pix[p] > level {
					found, m.Pix[p] = append(found, p), 0
				}
			}
		}
	}
	return found
}

// Peak is the index of the greatest value.
func (m Image) Peak() (best int) {
	for i, v := range m.Pix {
		if v > m.Pix[best] {
			best = i
		}
	}
	return best
}
