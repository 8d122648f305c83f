package nn

import (
	"math"
)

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
