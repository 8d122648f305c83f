package render

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"slices"
)

// yuvTable holds each palette index's colour in BT.601's limited range. Both
// chromas share a word, so that four pixels are summed at once.
type yuvTable struct {
	luma   [256]uint8
	chroma [256]uint32
}

func newYUVTable(p *palette) *yuvTable {
	t := new(yuvTable)
	for i, c := range p.colours {
		y, u, v := color.RGBToYCbCr(c.R, c.G, c.B)
		limited := func(chroma uint8) uint32 { return uint32(128.5 + (float64(chroma)-128)*224/255) }
		t.luma[i], t.chroma[i] = uint8(16.5+float64(y)*219/255), limited(u)|limited(v)<<16
	}
	return t
}

// yuvFrame is a canvas in planar YUV 4:2:0.
type yuvFrame struct {
	planes []uint8
	// shown is the canvas that planes holds.
	shown []uint8
}

// update converts the blocks of eight by two pixels that differ from what the frame held before.
func (f *yuvFrame) update(t *yuvTable, c canvas) {
	width, area := c.size.X, len(c.pixels)
	if f.planes == nil {
		f.planes, f.shown = make([]uint8, area*3/2), slices.Repeat([]uint8{unchanged}, area)
	}
	word := binary.LittleEndian.Uint64
	for at := 0; at < area; at += 2 * width {
		now, was, luma := c.pixels[at:at+2*width], f.shown[at:at+2*width], f.planes[at:]
		if bytes.Equal(now, was) {
			continue
		}
		u, v := f.planes[area+at/4:], f.planes[area*5/4+at/4:]
		for block := 0; block < width; block += 8 {
			if block+8 <= width && word(now[block:]) == word(was[block:]) && word(now[width+block:]) == word(was[width+block:]) {
				continue
			}
			for x := block; x < min(block+8, width); x += 2 {
				a, b, c, d := now[x], now[x+1], now[width+x], now[width+x+1]
				luma[x], luma[x+1], luma[width+x], luma[width+x+1] = t.luma[a], t.luma[b], t.luma[c], t.luma[d]
				sum := t.chroma[a] + t.chroma[b] + t.chroma[c] + t.chroma[d] + 0x20002
				u[x/2], v[x/2] = uint8(sum>>2), uint8(sum>>18)
			}
		}
		copy(was, now)
	}
}
