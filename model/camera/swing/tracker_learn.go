package swing

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// fewestSightings is how many frames must show an object before it is believed.
const fewestSightings = 5

// learnTracker tries the median and each extreme of the frames as the wall, and carries on from the one
// that draws them best. It returns nil if it finds no object.
func learnTracker(ctx context.Context, survey *still.Survey, judge judge) (*tracker, error) {
	few, extremes := survey.Sample.Few(48), survey.Sample.Extremes(judge.rest)
	var best *tracker
	most := math.Inf(-1)
	for _, wall := range []still.Image{judge.rest, extremes.Low, extremes.High} {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t := &tracker{wall: wall, noise: survey.Stage.Noise}
		if !t.learn(few, t.guess(few, judge.haunt)) || !t.learn(few, t.findAll(few)) {
			continue
		}
		if left, read := judge.leftOver(t); (1-left)*read > most {
			best, most = t, (1-left)*read
		}
	}
	for range 2 {
		if best == nil || !best.learn(survey.Sample, best.findAll(survey.Sample)) {
			return nil, nil
		}
	}
	return best, ctx.Err()
}

func (t *tracker) findAll(sample still.Sample) []sighting {
	sightings := make([]sighting, len(sample))
	cores.Do(len(sample), func(k int) { sightings[k] = t.find(sample[k]) })
	return sightings
}

// guess takes the blob in each frame that stands out most within the object's haunt, and sizes the sprite to the usual blob.
func (t *tracker) guess(sample still.Sample, haunt still.Image) []sighting {
	sightings, reaches := make([]sighting, len(sample)), make([][2]float64, len(sample))
	cores.Do(len(sample), func(k int) {
		far := distances(sample[k], t.wall).Blurred(1, 1)
		likely := far.Clone()
		for p, weight := range haunt.Pix {
			if likely.Pix[p] *= weight; weight == 0 {
				far.Pix[p] = 0
			}
		}
		top := likely.Peak()
		peak := far.Pix[top]
		blob := far.Spill(top, max(peak/2, 0))
		var middle complex128
		for _, p := range blob {
			middle += complex(float64(p%far.Width), float64(p/far.Width)) / complex(float64(len(blob)), 0)
		}
		for _, p := range blob {
			reaches[k] = [2]float64{max(reaches[k][0], math.Abs(float64(p%far.Width)-real(middle))), max(reaches[k][1], math.Abs(float64(p/far.Width)-imag(middle)))}
		}
		sightings[k] = sighting{place: middle, merit: float64(peak)}
	})
	var peaks, across, down []float64
	for _, s := range sightings {
		peaks = append(peaks, s.merit)
	}
	// The object may be out of the picture in most of the frames.
	faintest := still.Quantile(peaks, 0.75) / 2
	for k, s := range sightings {
		if s.merit < faintest {
			sightings[k].merit = 0
		} else {
			across, down = append(across, reaches[k][0]), append(down, reaches[k][1])
		}
	}
	// The blob ends at half of its height. The window has room for its fainter parts, and a rim to move in.
	side := func(reaches []float64) int { return 2*int(1.4*still.Median(reaches)+4) + 1 }
	t.sprite = still.NewImage(camera.Picture{Width: side(across), Height: side(down), Channels: t.wall.Channels + 1})
	return sightings
}

// learn takes the path, the sprite and the wall from the object's sightings. It fails if they are too few.
func (t *tracker) learn(sample still.Sample, sightings []sighting) bool {
	var places []complex128
	var seen still.Sample
	for k, s := range sightings {
		if s.merit > 0 {
			places, seen = append(places, s.place), append(seen, sample[k])
		}
	}
	if len(places) < fewestSightings {
		return false
	}
	t.path = fitPath(places)
	t.learnSprite(seen, places)
	t.uncover(sample, sightings)
	t.learnSprite(seen, places)
	t.prepare()
	return true
}

// uncover takes the wall from the frames in which the object is clear of it, and paints in what none shows.
func (t *tracker) uncover(sample still.Sample, sightings []sighting) {
	covers := still.NewMap(t.sprite.Picture)
	for p := range covers.Pix {
		if t.sprite.Pix[(p+1)*t.sprite.Channels-1] > 0.1 {
			covers.Pix[p] = 1
		}
	}
	covers = covers.Blurred(1, 1)
	t.wall = sample.Median(func(k, x, y int) bool {
		left, top := t.corner(sightings[k].place)
		i, j := float64(x)-left+0.5, float64(y)-top+0.5
		return sightings[k].merit <= 0 || i < 0 || j < 0 || int(i) >= covers.Width || int(j) >= covers.Height || covers.Pix[covers.Index(int(i), int(j))] < 0.05
	})
}

// learnSprite lines the frames up on the object. Each pixel's opacity is how much of the passing wall's pattern it hides,
// or before a plain wall, how much it differs from that.
func (t *tracker) learnSprite(seen still.Sample, places []complex128) {
	channels := t.wall.Channels
	effects, walls := make(still.Sample, len(seen)), make(still.Sample, len(seen))
	cores.Do(len(seen), func(k int) {
		effects[k], walls[k] = t.window(), t.window()
		x, y := t.corner(places[k])
		seen[k].Crop(effects[k], x, y)
		t.wall.Window(walls[k], x, y)
		for i, v := range walls[k].Pix {
			effects[k].Pix[i] -= v
		}
	})
	usual := effects.Median(nil)
	sizes := distances(usual, t.window())
	greatest := float64(slices.Max(sizes.Pix))
	clear(t.sprite.Pix)
	const rim = 2
	cores.Do(t.sprite.Height-2*rim, func(row int) {
		for x := rim; x < t.sprite.Width-rim; x++ {
			// A median's noise is 1.25/√n of a value's, and three times that is chance.
			if size := float64(sizes.Pix[sizes.Index(x, row+rim)]); size > 4*t.noise*math.Sqrt(float64(channels)/float64(len(seen))) {
				i := usual.Index(x, row+rim)
				t.learnPixel(t.sprite.Pix[t.sprite.Index(x, row+rim):], effects, walls, i, usual.Pix[i:i+channels], size/greatest)
			}
		}
	})
}

// learnPixel fits effect = paint − opacity · wall to the values at one index, robustly about their usual effect.
func (t *tracker) learnPixel(pixel []float32, effects, walls still.Sample, index int, usual []float32, opacity float64) {
	channels := len(usual)
	var sizes []float64
	for _, frame := range effects {
		for c, v := range usual {
			if r := frame.Pix[index+c] - v; !still.Missing(r) {
				sizes = append(sizes, math.Abs(float64(r)))
			}
		}
	}
	if sizes == nil {
		return
	}
	variance := math.Pow(max(stats.Deviation*still.Median(sizes), t.noise), 2)
	normal := still.Normal{Size: channels + 1}
	for k, frame := range effects {
		for c, v := range usual {
			if r := float64(frame.Pix[index+c] - v); !math.IsNaN(r) {
				var slopes [4]float64
				slopes[c], slopes[channels] = 1, -float64(walls[k].Pix[index+c])
				normal.Add(slopes[:channels+1], float64(frame.Pix[index+c]), math.Pow(still.Weight(r*r/variance), 2)/variance)
			}
		}
	}
	// An opacity lies between 0 and 1.
	normal.Prior(channels, opacity, 0.25)
	if fitted := normal.Solve(); !math.IsNaN(fitted[0]) {
		for c := range channels + 1 {
			pixel[c] = float32(fitted[c])
		}
	}
}

// leaves reports whether the object is seen up to the picture's edge, and so may go beyond it.
func (t *tracker) leaves() bool {
	within := image.Rect(t.reachX+2, t.reachY+2, t.wall.Width-t.reachX-2, t.wall.Height-t.reachY-2)
	return slices.ContainsFunc([]float64{t.path.first, t.path.last}, func(along float64) bool {
		place, _ := t.path.place(along, 0)
		return !image.Pt(int(real(place)), int(imag(place))).In(within)
	})
}

// travels reports whether the object moves further than its own size, so that the wall behind it has been seen.
func (t *tracker) travels() bool {
	size := 2 * math.Hypot(real(t.path.heading)*float64(t.reachX+1), imag(t.path.heading)*float64(t.reachY+1))
	return t.path.last-t.path.first > size
}
