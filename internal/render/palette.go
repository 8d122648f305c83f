package render

import (
	"cmp"
	"image/color"
	"slices"
	"sync"
)

// A palette starts with ramps of grey, blue and orange, and then the colour
// map if a panel needs it. The rest is fitted to the colour frames.
const (
	greys, blues, oranges, heats = 64, 16, 8, 80

	firstBlue   = greys
	firstOrange = firstBlue + blues
	firstHeat   = firstOrange + oranges
	// unchanged is the GIF's transparent index, which nothing is drawn in.
	unchanged = 255

	paper      = greys - 1
	rule       = greys - 7
	axisGrey   = greys / 2
	solidBlue  = firstOrange - 1
	solidAmber = firstHeat - 1
)

var basePalette = sync.OnceValue(func() []color.RGBA {
	var colours []color.RGBA
	for i := range greys {
		colours = append(colours, mix(color.RGBA{}, white, float64(i)/(greys-1)))
	}
	for i := range blues {
		colours = append(colours, mix(white, blue, float64(i+1)/blues))
	}
	for i := range oranges {
		colours = append(colours, mix(white, orange, float64(i+1)/oranges))
	}
	return colours
})

func nearest(colours []color.RGBA, want color.RGBA) uint8 {
	best, least := 0, 1<<30
	for i, c := range colours {
		r, g, b := int(c.R)-int(want.R), int(c.G)-int(want.G), int(c.B)-int(want.B)
		if distance := 3*r*r + 4*g*g + 2*b*b; distance < least {
			best, least = i, distance
		}
	}
	return uint8(best)
}

const coverLevels = 8

// pen gives the index that results when its colour covers some eighths of a pixel of each index.
type pen [coverLevels + 1][256]uint8

func newPen(colour color.RGBA, opacity float64) func() *pen {
	return sync.OnceValue(func() *pen {
		p := new(pen)
		for level := range p {
			for under := range p[level] {
				p[level][under] = uint8(under)
			}
			for under, c := range basePalette() {
				p[level][under] = nearest(basePalette(), mix(c, colour, opacity*float64(level)/coverLevels))
			}
		}
		return p
	})
}

var (
	inkPen, mutedPen   = newPen(ink, 1), newPen(muted, 1)
	bluePen, orangePen = newPen(blue, 1), newPen(orange, 1)
	samplePen, bandPen = newPen(blue, 0.35), newPen(blue, 3.0/blues)
)

// palette holds a movie's colours.
type palette struct {
	colours []color.RGBA
	// fitted maps five bits each of red, green and blue to an index.
	fitted *[1 << 15]uint8
}

func newPalette(panels []Panel, rows int) *palette {
	p := &palette{colours: slices.Clone(basePalette())}
	var samples []color.RGBA
	for _, panel := range panels {
		if frames, ok := panel.(Frames); ok {
			samples = append(samples, frames.colours(rows)...)
		}
		if _, mapped := panel.(Surface); mapped && len(p.colours) == firstHeat {
			for i := range heats {
				p.colours = append(p.colours, heat(float64(i)/(heats-1)))
			}
		}
	}
	if samples != nil {
		p.colours = append(p.colours, medianCut(samples, unchanged-len(p.colours))...)
		p.fitted = new([1 << 15]uint8)
		for key := range p.fitted {
			p.fitted[key] = nearest(p.colours, color.RGBA{uint8(key>>10<<3 | 4), uint8(key>>5<<3 | 4), uint8(key<<3 | 4), 255})
		}
	}
	p.colours = append(p.colours, make([]color.RGBA, 256-len(p.colours))...)
	return p
}

// index looks up a pixel of one channel or three.
func (p *palette) index(pixel []uint8) uint8 {
	if len(pixel) == 1 {
		return pixel[0] >> 2
	}
	return p.fitted[int(pixel[0]>>3)<<10|int(pixel[1]>>3)<<5|int(pixel[2]>>3)]
}

// colourBox is a group of colours, and the channel along which they differ most.
type colourBox struct {
	colours        []color.RGBA
	channel, width int
}

func channelOf(c color.RGBA, channel int) int { return int([3]uint8{c.R, c.G, c.B}[channel]) }

func newColourBox(colours []color.RGBA) colourBox {
	box := colourBox{colours: colours}
	for channel := range 3 {
		low, high := 255, 0
		for _, c := range colours {
			low, high = min(low, channelOf(c, channel)), max(high, channelOf(c, channel))
		}
		if high-low > box.width {
			box.channel, box.width = channel, high-low
		}
	}
	return box
}

// medianCut picks up to count colours by halving the widest box, so that a small vivid object keeps its own.
func medianCut(samples []color.RGBA, count int) (chosen []color.RGBA) {
	boxes := []colourBox{newColourBox(samples)}
	for len(boxes) < count {
		slices.SortStableFunc(boxes, func(a, b colourBox) int { return cmp.Compare(b.width, a.width) })
		box := boxes[0]
		if box.width == 0 {
			break
		}
		slices.SortFunc(box.colours, func(a, b color.RGBA) int { return channelOf(a, box.channel) - channelOf(b, box.channel) })
		half := len(box.colours) / 2
		boxes[0] = newColourBox(box.colours[:half])
		boxes = append(boxes, newColourBox(box.colours[half:]))
	}
	for _, box := range boxes {
		var r, g, b int
		for _, c := range box.colours {
			r, g, b = r+int(c.R), g+int(c.G), b+int(c.B)
		}
		n := len(box.colours)
		chosen = append(chosen, color.RGBA{uint8(r / n), uint8(g / n), uint8(b / n), 255})
	}
	return chosen
}
