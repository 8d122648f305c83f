package swing

import (
	"cmp"
	"image"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// tracker states a steady frame as an object that moves on a path before a wall:
//
//	pixel = (1 − opacity) · wall + paint + noise
type tracker struct {
	wall still.Image
	// sprite has the object at its middle, and a rim of zeros. Its channels are the paint's, and then the opacity.
	sprite still.Image
	path   path
	// noise is that of a still value.
	noise float64

	// These follow from the rest: the object's half sizes, its squared contrast, and the weight of each place in the search.
	reachX, reachY int
	contrast       float64
	odds           still.Image
}

// sighting is the object in one frame.
type sighting struct {
	place complex128
	// variance is along the path, and merit is the sum of squares that the object explains, or zero if it is not there.
	variance, merit float64
}

// window returns an empty image of the sprite's size, with the frames' channels.
func (t *tracker) window() still.Image {
	return still.NewImage(camera.Picture{Width: t.sprite.Width, Height: t.sprite.Height, Channels: t.wall.Channels})
}

// corner is where the sprite's top left pixel lies when the object is at a place.
func (t *tracker) corner(place complex128) (x, y float64) {
	return real(place) - float64(t.sprite.Width/2), imag(place) - float64(t.sprite.Height/2)
}

// lay fills laid with the sprite on the picture's own grid, and returns the part of the picture that it lies on and its corner.
func (t *tracker) lay(laid still.Image, place complex128) (within image.Rectangle, corner image.Point) {
	x, y := t.corner(place)
	corner = image.Pt(int(math.Round(x)), int(math.Round(y)))
	t.sprite.Window(laid, float64(corner.X)-x, float64(corner.Y)-y)
	return image.Rect(0, 0, laid.Width, laid.Height).Add(corner).Intersect(image.Rect(0, 0, t.wall.Width, t.wall.Height)), corner
}

// effect is what a pixel of the sprite adds to one channel of the wall.
func effect(sprite []float32, channel, channels int, wall float32) float64 {
	return float64(sprite[channel] - sprite[channels]*wall)
}

// prepare derives what the search needs. A path is followed beyond where the object was seen, but with less faith.
func (t *tracker) prepare() {
	channels, behind := t.wall.Channels, t.window()
	x, y := t.corner(t.path.origin)
	t.wall.Window(behind, x, y)
	var sum, squares, spreadX, spreadY float64
	for p := range t.sprite.Width * t.sprite.Height {
		square := 0.0
		for c := range channels {
			square += math.Pow(effect(t.sprite.Pix[p*(channels+1):], c, channels, behind.Pix[p*channels+c]), 2)
		}
		dx, dy := float64(p%t.sprite.Width-t.sprite.Width/2), float64(p/t.sprite.Width-t.sprite.Height/2)
		sum, squares, spreadX, spreadY = sum+square, squares+square*square, spreadX+square*dx*dx, spreadY+square*dy*dy
	}
	sum = max(sum, t.noise*t.noise)
	// A box has a variance of a third of its half size squared.
	t.contrast, t.reachX, t.reachY = max(squares/sum, t.noise*t.noise), int(math.Sqrt(3*spreadX/sum)), int(math.Sqrt(3*spreadY/sum))
	t.odds = still.NewMap(t.wall.Picture)
	slack := float64(max(t.reachX, t.reachY) + 1)
	for p := range t.odds.Pix {
		along, aside := t.path.locate(complex(float64(p%t.odds.Width), float64(p/t.odds.Width)))
		switch {
		case math.Abs(aside) > t.path.width+slack:
		case along < t.path.first-slack || along > t.path.last+slack:
			t.odds.Pix[p] = 0.5
		default:
			t.odds.Pix[p] = 1
		}
	}
}

// find fits the object at each likely place, and keeps the best. It looks at no other frame, so it cannot lose the object.
func (t *tracker) find(frame still.Image) (best sighting) {
	for _, start := range t.candidates(frame) {
		s := t.fit(frame, start)
		x, y := min(max(int(real(s.place)), 0), frame.Width-1), min(max(int(imag(s.place)), 0), frame.Height-1)
		if s.merit *= float64(t.odds.Pix[t.odds.Index(x, y)]); s.merit > best.merit {
			best = s
		}
	}
	return best
}

// candidates are the places near the path where a patch of the object's size differs from the wall more than its surroundings do.
func (t *tracker) candidates(frame still.Image) (places []complex128) {
	const most = 5
	differs := distances(frame, t.wall)
	for p, v := range differs.Pix {
		differs.Pix[p] = min(v*v/float32(t.contrast), 1)
	}
	score, around := differs.Blurred(t.reachX, t.reachY), differs.Blurred(2*t.reachX+1, 2*t.reachY+1)
	for p, odds := range t.odds.Pix {
		score.Pix[p] = odds * (score.Pix[p] - around.Pix[p])
	}
	var least float32
	for len(places) < most {
		p := score.Peak()
		if score.Pix[p] <= least {
			break
		}
		x, y := p%score.Width, p/score.Width
		// A patch that stands out a quarter as much as the best is no rival to it.
		places, least = append(places, complex(float64(x), float64(y))), cmp.Or(least, score.Pix[p]/4)
		for j := max(y-t.reachY-1, 0); j <= min(y+t.reachY+1, score.Height-1); j++ {
			clear(score.Row(j)[max(x-t.reachX-1, 0):min(x+t.reachX+2, score.Width)])
		}
	}
	return places
}

// distances maps how far each pixel's colour is from the wall's, with zero where it is missing.
func distances(frame, wall still.Image) still.Image {
	far := still.NewMap(frame.Picture)
	for p := range far.Pix {
		var square float32
		for i := p * frame.Channels; i < (p+1)*frame.Channels; i++ {
			square += (frame.Pix[i] - wall.Pix[i]) * (frame.Pix[i] - wall.Pix[i])
		}
		if !still.Missing(square) {
			far.Pix[p] = float32(math.Sqrt(float64(square)))
		}
	}
	return far
}

// fit finds the likeliest place near a start, by Gauss-Newton steps.
func (t *tracker) fit(frame still.Image, start complex128) sighting {
	const steps, settled = 16, 0.01
	channels, laid := frame.Channels, still.NewImage(t.sprite.Picture)
	right, down := laid.Index(1, 0), laid.Index(0, 1)
	// The noise is found as the fit goes, since a blurred or turned object is never quite its sprite.
	s, variance := sighting{place: start}, t.contrast/4
	var normal still.Normal
	var shown, missed, squares, weights float64
	for range steps {
		normal, shown, missed, squares, weights = still.Normal{Size: 2}, 0, 0, 0, 0
		within, corner := t.lay(laid, s.place)
		within = within.Intersect(image.Rect(1, 1, laid.Width-1, laid.Height-1).Add(corner))
		for y := within.Min.Y; y < within.Max.Y; y++ {
			for x := within.Min.X; x < within.Max.X; x++ {
				i, j := frame.Index(x, y), laid.Index(x-corner.X, y-corner.Y)
				for c := range channels {
					wall := t.wall.Pix[i+c]
					at := func(offset int) float64 { return effect(laid.Pix[j+offset:], c, channels, wall) }
					own, slopes := at(0), [2]float64{(at(-right) - at(right)) / 2, (at(-down) - at(down)) / 2}
					steep, r := slopes[0]*slopes[0]+slopes[1]*slopes[1], float64(frame.Pix[i+c]-wall)-own
					if math.IsNaN(r) || own == 0 && steep == 0 {
						continue
					}
					weight := still.Weight(r * r / variance)
					normal.Add(slopes[:], r, weight/variance)
					squares, weights = squares+steep*weight*r*r, weights+steep*weight
					shown, missed = shown+own*own, missed+min(r*r, max(t.contrast, own*own))-t.noise*t.noise
				}
			}
		}
		// Nothing else holds a ruler that crosses the whole window from sliding along itself.
		_, heading := t.path.place(t.path.locate(s.place))
		_, aside := t.path.locate(s.place)
		normal.Add([]float64{-imag(heading), real(heading)}, -aside, 1/(t.path.width*t.path.width))
		normal.Add([]float64{real(heading), imag(heading)}, 0, 1/math.Pow(float64(laid.Width+laid.Height), 2))
		step := normal.Solve()
		s.place += complex(step[0], step[1]) / complex(max(1, math.Hypot(step[0], step[1])/float64(max(t.reachX, t.reachY, 1))), 0)
		s.variance = normal.Variance([still.MostUnknowns]float64{real(heading), imag(heading)})
		before := variance
		if variance = t.noise * t.noise; squares > variance*weights {
			variance = squares / weights
		}
		if math.Hypot(step[0], step[1]) < max(settled, math.Sqrt(s.variance)/4) && variance > before*0.8 {
			break
		}
	}
	// What is not there leaves all of its effect over, and so nearly does its shadow. A sliver at the picture's edge could be anything.
	if missed < 0.6*shown && shown > max(t.contrast*float64((2*t.reachX+1)*(2*t.reachY+1))/8, 25*t.noise*t.noise) {
		s.merit = shown - missed
	}
	return s
}

// Size has the distance aside from the path as the pose.
func (t *tracker) Size() (sites, pose int) { return 1, 1 }

// Read gives the distance along the path, in pixels.
func (t *tracker) Read(frame still.Image, values, variances, pose []float64) {
	if s := t.find(frame); s.merit > 0 {
		values[0], pose[0] = t.path.locate(s.place)
		variances[0] = s.variance
	}
}

// Draw leaves the object out if it has no place.
func (t *tracker) Draw(dst still.Image, values, pose []float64) {
	copy(dst.Pix, t.wall.Pix)
	if place, _ := t.path.place(values[0], pose[0]); math.Abs(real(place))+math.Abs(imag(place)) < math.MaxInt32 {
		t.paint(dst, place)
	}
}

func (t *tracker) paint(dst still.Image, place complex128) {
	laid := still.NewImage(t.sprite.Picture)
	within, corner := t.lay(laid, place)
	for y := within.Min.Y; y < within.Max.Y; y++ {
		for x := within.Min.X; x < within.Max.X; x++ {
			i, j := dst.Index(x, y), laid.Index(x-corner.X, y-corner.Y)
			for c := range dst.Channels {
				dst.Pix[i+c] += float32(effect(laid.Pix[j:], c, dst.Channels, dst.Pix[i+c]))
			}
		}
	}
}
