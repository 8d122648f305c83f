// Package studio films things that move before a wall, badly, for the tests of the cameras.
// It draws them from their geometry, and shares nothing with the decoders.
package studio

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Effect is one way to film badly.
type Effect string

// The effects.
const (
	// Wall is a pattern on the wall, and Uneven a light that falls off to one side.
	Wall   Effect = "wall"
	Uneven Effect = "uneven"
	// Blur keeps the shutter open for most of each frame.
	Blur Effect = "blur"
	// Flicker changes the light by 5% in each frame, Hum does so steadily, Drift by half over the clip, and Switch twice, unevenly.
	Flicker Effect = "flicker"
	Hum     Effect = "hum"
	Drift   Effect = "drift"
	Switch  Effect = "switch"
	// Shake moves the camera by a pixel or two.
	Shake Effect = "shake"
	// Hand crosses the picture in a sixth of the clip.
	Hand Effect = "hand"
	// Colour films in three channels.
	Colour Effect = "colour"
	// Speckle inverts one pixel in 25.
	Speckle Effect = "speckle"
	// Clip overexposes by half, and Gamma encodes the light as cameras do.
	Clip  Effect = "clip"
	Gamma Effect = "gamma"
	// Threshold makes each pixel black or white, by its centre.
	Threshold Effect = "threshold"
)

// Effects are several at once.
type Effects []Effect

func (e Effects) String() string {
	names := []string{"filmed"}
	for _, effect := range e {
		names = append(names, string(effect))
	}
	return strings.Join(names, "+")
}

// Scene is a thing before a wall. Places are in pixels from the picture's top left corner, and times in frames.
type Scene struct {
	Width, Height, Frames int
	// At gives the share of each point that the thing covers at a time.
	At func(t float64) func(x, y float64) float64
	// Thing and Behind are grey levels, from 0 to 1.
	Thing, Behind float64
	// Sheer is how much of the wall shows through the thing.
	Sheer float64
	// Sharp takes one point in each pixel, in place of nine.
	Sharp bool
}

// Film returns one clip of 8-bit frames, with noise of 3 grey levels.
func (s Scene) Film(seed uint64, effects ...Effect) *camera.Footage {
	has := func(e Effect) bool { return slices.Contains(effects, e) }
	size := func(e Effect, size float64) float64 {
		if has(e) {
			return size
		}
		return 0
	}
	picture := camera.Picture{Width: s.Width, Height: s.Height, Channels: 1 + int(size(Colour, 2))}
	w, h := float64(s.Width), float64(s.Height)
	pattern, instants, points := newPattern(seed, s.Width, s.Height), []float64{0}, []float64{1.0 / 6, 0.5, 5.0 / 6}
	if has(Blur) {
		instants = []float64{-0.35, -0.21, -0.07, 0.07, 0.21, 0.35}
	}
	if s.Sharp || has(Threshold) {
		points = []float64{0.5}
	}
	frames, times := make([][]uint8, s.Frames), make([]float64, s.Frames)
	cores.Do(s.Frames, func(k int) {
		rng, t := rand.New(rand.NewPCG(seed, uint64(k))), float64(k)
		gone := t / float64(s.Frames)
		dx, dy := size(Shake, 1.2*math.Sin(2*math.Pi*gone)+0.4*rng.NormFloat64()), size(Shake, math.Cos(4*math.Pi*gone)+0.4*rng.NormFloat64())
		gain := (1 + size(Flicker, 0.05*rng.NormFloat64()) + size(Hum, 0.08*math.Sin(t/2)) + size(Drift, (gone-0.5)/2)) * (1 + size(Clip, 0.5))
		lamp := size(Switch, []float64{0, -0.3, 0.25}[int(3*gone)])
		var covers []func(x, y float64) float64
		for _, instant := range instants {
			covers = append(covers, s.At(t+instant))
		}
		frames[k], times[k] = make([]uint8, picture.Size()), t
		for p := range s.Width * s.Height {
			x, y, cover := float64(p%s.Width)+dx, float64(p/s.Width)+dy, 0.0
			for _, at := range covers {
				for _, u := range points {
					for _, v := range points {
						cover += at(x+u, y+v) / float64(len(covers)*len(points)*len(points))
					}
				}
			}
			light := gain * (1 + lamp*(0.5+x/w/2)) * (1 - size(Uneven, 0.4*x*x/w/w+0.2*y/h))
			hand := has(Hand) && math.Hypot(x/w-(gone-0.4)*6, (y/h-0.6)/2.5) < 0.13
			speck := has(Speckle) && rng.IntN(25) == 0
			for c := range picture.Channels {
				wall := s.Behind * (1 + size(Wall, 0.2*pattern.at(x, y, c)))
				v := wall + cover*(s.Thing*[]float64{1, 0.7, 0.4}[c]+s.Sheer*wall-wall)
				if hand {
					v = 0.6 - 0.1*float64(c) + 0.03*pattern.at(y, x, c)
				}
				if v *= light; has(Gamma) {
					v = math.Pow(max(v, 0), 1/2.2)
				}
				if v += 3.0 / 255 * rng.NormFloat64(); has(Threshold) {
					v = math.Round(v)
				}
				if speck {
					v = 1 - v
				}
				frames[k][p*picture.Channels+c] = uint8(min(max(v, 0), 1)*255 + 0.5)
			}
		}
	})
	return camera.FromBytes(picture, []camera.Clip{{Times: times}}, [][][]uint8{frames})
}

// pattern is smooth noise with a variance near 1, from random values four pixels apart.
type pattern struct {
	side   int
	values []float64
}

func newPattern(seed uint64, width, height int) pattern {
	p, rng := pattern{side: max(width, height)/4 + 8}, rand.New(rand.NewPCG(seed, math.MaxUint64))
	for range p.side * p.side * 3 {
		p.values = append(p.values, 1.3*min(max(rng.NormFloat64(), -2), 2))
	}
	return p
}

func (p pattern) at(x, y float64, channel int) float64 {
	i, u := math.Modf(x/4 + 3)
	j, v := math.Modf(y/4 + 3)
	u, v = u*u*(3-2*u), v*v*(3-2*v)
	corner := p.values[(channel*p.side+int(j))*p.side+int(i):]
	return (1-v)*((1-u)*corner[0]+u*corner[1]) + v*((1-u)*corner[p.side]+u*corner[p.side+1])
}

// Edge covers a point that lies this far inside a shape. It is as soft as the points that Film takes are far apart.
func Edge(inside float64) float64 { return min(max(0.5+3*inside, 0), 1) }
