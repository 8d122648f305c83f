package nn

import (
	"cmp"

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
