package nn

import (
	"cmp"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// A layout says where a frame's bytes lie in a buffer of the network.
type layout struct {
	size  int
	place func(b int) int
}

// plain leaves the bytes in their order.
func plain(size int) layout { return layout{size, every(1)} }

// bordered surrounds the picture with zeros. The view reads from it the 3×3
// window of each pixel of a stride-2 convolution.
func (s Spec) bordered() (layout, view) {
	line, small := s.Width*s.Channels, image{s.Height, s.Width}.half()
	pitch := line + 2*s.Channels
	size := roundUp((s.Height+2)*pitch, kernel.Chunk)
	return layout{size, func(b int) int { return (b/line+1)*pitch + s.Channels + b%line }}, view{
		stride: size, items: small.pixels(), features: 9 * s.Channels,
		item:    func(i int) int { return 2 * (i/small.width*pitch + i%small.width*s.Channels) },
		feature: func(k int) int { return k/(3*s.Channels)*pitch + k%(3*s.Channels) },
	}
}

// A cut covers one side of the picture with evenly spread patches.
type cut struct{ side, patch int }

func (s Spec) patches() (down, across cut) {
	return cut{s.Height, cmp.Or(s.PatchHeight, s.Height)}, cut{s.Width, cmp.Or(s.PatchWidth, 1)}
}

func (c cut) count() int { return ceilDiv(c.side, c.patch) }

func (c cut) start(i int) int {
	gaps := max(c.count()-1, 1)
	return (i*(c.side-c.patch) + gaps/2) / gaps
}

func (c cut) centre(i int) float64 {
	return (float64(c.start(i)) + float64(c.patch)/2) / float64(c.side)
}

// owner finds the one patch that decodes a pixel, and the pixel's place in it.
func (c cut) owner(pixel int) (patch, within int) {
	patch = pixel / c.patch // overlap only moves patches back, and by less than one
	if pixel >= c.start(patch)+c.patch {
		patch++
	}
	return patch, pixel - c.start(patch)
}

// byPatch reads the patches straight from a plain frame.
func (s Spec) byPatch() view {
	down, across := s.patches()
	line, patchLine := s.Width*s.Channels, across.patch*s.Channels
	return view{
		stride: roundUp(s.frameBytes(), kernel.Chunk), items: s.Latents(), features: down.patch * patchLine,
		item:    func(i int) int { return down.start(i/across.count())*line + across.start(i%across.count())*s.Channels },
		feature: func(k int) int { return k/patchLine*line + k%patchLine },
	}
}

// patchwork lays a frame out patch by patch, as the items of a view.
func (s Spec) patchwork(patches view) layout {
	down, across := s.patches()
	return layout{patches.stride, func(b int) int {
		pixel := b / s.Channels
		row, y := down.owner(pixel / s.Width)
		column, x := across.owner(pixel % s.Width)
		return patches.item(row*across.count()+column) + (y*across.patch+x)*s.Channels + b%s.Channels
	}}
}

// A canvas is a layout made ready for use. Where no byte lies, its weight is zero.
type canvas struct {
	weights, background []float32
	// Bytes move in runs of one length, to these places.
	run    int
	places []int32
}

func newCanvas(s Spec, l layout, weight float64) *canvas {
	c := &canvas{weights: make([]float32, l.size), background: make([]float32, l.size), run: s.frameBytes()}
	for b := range s.frameBytes() {
		place := l.place(b)
		c.weights[place] = float32(weight)
		if len(s.Background) > 0 {
			c.background[place] = s.Background[b]
		}
		if b > 0 && place != l.place(b-1)+1 {
			c.run = gcd(c.run, b)
		}
	}
	for b := 0; b < s.frameBytes(); b += c.run {
		c.places = append(c.places, int32(l.place(b)))
	}
	return c
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (c *canvas) size() int { return len(c.weights) }

// arrange copies a frame's bytes to their places.
func (c *canvas) arrange(dst, frame []uint8) {
	if c.run == 1 {
		for b, place := range c.places {
			dst[place] = frame[b]
		}
		return
	}
	for i, place := range c.places {
		copy(dst[place:], frame[i*c.run:][:c.run])
	}
}

// A palette tabulates the bytes for evenly spaced values. Those beyond its ends get the ends'.
type palette struct {
	levels        []uint8
	scale, offset float32 // from a value to its place
}

func newPalette(from, to float64, size int, brightness func(float64) float64) palette {
	scale := float64(size-1) / (to - from)
	p := palette{make([]uint8, size), float32(scale), float32(0.5 - from*scale)}
	for i := range p.levels {
		p.levels[i] = uint8(math.Round(255 * brightness(from+float64(i)/scale)))
	}
	return p
}

var (
	// Logits beyond ±6.5 round to black or white, and the table errs by 0.03 of a level.
	logits = newPalette(-6.5, 6.5, 1<<14, func(z float64) float64 { return 1 / (1 + math.Exp(-z)) })
	// negatives is for residuals against a black frame.
	negatives = newPalette(0, -1, 256, func(r float64) float64 { return -r })
)

// paint fills a frame from the values on the canvas.
func (c *canvas) paint(frame []uint8, values []float32, p palette) {
	levels, scale, offset := p.levels, p.scale, p.offset
	level := func(v float32) uint8 { return levels[min(max(int64(scale*v+offset), 0), int64(len(levels)-1))] }
	if c.run == 1 {
		for b, place := range c.places {
			frame[b] = level(values[place])
		}
		return
	}
	for i, place := range c.places {
		run := frame[i*c.run:][:c.run]
		for j, v := range values[place:][:len(run)] {
			run[j] = level(v)
		}
	}
}
