package scene

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
)

// Faults is a set of the things that go wrong when dye is filmed.
type Faults uint

// The faults. Of Gamma, Absorbing and Saturating, the first that is set counts.
const (
	Gamma Faults = 1 << iota
	Absorbing
	Saturating
	Overexposed
	UnevenLight
	Flicker
	Drift
	Shake
	Hand
	LateDrop
	Colour
	// Bleaching dims all that the lamp lights, and not the stray light from the table.
	Bleaching
	// FaultCount is how many there are.
	FaultCount = iota
)

func (f Faults) String() string {
	var names []string
	for i, name := range strings.Fields("gamma absorbing saturating overexposed uneven flicker drift shake hand late colour bleaching") {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// Dye is three oval blots that spread in an endless plane, of which the picture shows the unit square for one unit of time.
type Dye struct {
	Side, Frames int
	Faults       Faults
}

// Shoot films one clip, and returns the diffusivity.
func (d Dye) Shoot(seed uint64) (film Film, diffusivity float64) {
	random := rand.New(rand.NewPCG(seed, 0xd7e))
	diffusivity = 0.008 + 0.008*random.Float64()
	field, fell := blots(random, diffusivity), 0.0
	if d.Faults&LateDrop != 0 {
		fell = float64(d.Frames/5) / float64(d.Frames)
	}
	truth := func(x, y, t float64) float64 {
		if t < fell {
			return 0
		}
		return field(x, y, t-fell)
	}
	film = Film{Video: &dataset.Video{Width: d.Side, Height: d.Side, Channels: 1}, Truth: []Field{truth}, scene: Scene{Length: 1, Dim: 2}}
	if d.Faults&Colour != 0 {
		film.Channels = 3
	}
	set, clip := d.newSet(random), dataset.Clip{}
	for frame := range d.Frames {
		t := float64(frame) / float64(d.Frames)
		clip.Times, clip.Pixels = append(clip.Times, t), set.expose(clip.Pixels, truth, t, film.Channels)
	}
	film.Clips = []dataset.Clip{clip}
	return film, diffusivity
}

// blots are Gaussians, each of whose two variances grows by itself.
func blots(random *rand.Rand, diffusivity float64) Field {
	type blot struct{ x, y, long, short, cosine, sine, size float64 }
	var all []blot
	for _, size := range []float64{0.9, 0.6, 0.4} {
		sine, cosine := math.Sincos(math.Pi * random.Float64())
		width := 0.06 + 0.03*random.Float64()
		all = append(all, blot{0.25 + 0.5*random.Float64(), 0.25 + 0.5*random.Float64(), 2 * width * width, width * width, cosine, sine, size})
	}
	return func(x, y, t float64) (sum float64) {
		for _, b := range all {
			along, across := b.cosine*(x-b.x)+b.sine*(y-b.y), b.cosine*(y-b.y)-b.sine*(x-b.x)
			long, short := b.long+2*diffusivity*t, b.short+2*diffusivity*t
			sum += b.size * math.Sqrt(b.long*b.short/(long*short)) * math.Exp(-along*along/(2*long)-across*across/(2*short))
		}
		return sum
	}
}

// set is the room and the camera.
type set struct {
	Dye
	random      *rand.Rand
	dirt, table func(x, y float64) float64
	// The camera has wandered this far, in pictures.
	wanderX, wanderY float64
}

func (d Dye) newSet(random *rand.Rand) *set {
	return &set{Dye: d, random: random, dirt: texture(random, 25), table: texture(random, 40)}
}

// texture is a smooth random pattern of unit variance, with wavenumbers of about this size.
func texture(random *rand.Rand, wavenumber float64) func(x, y float64) float64 {
	waves := make([][3]float64, 16)
	for i := range waves {
		waves[i] = [3]float64{wavenumber * random.NormFloat64() / math.Sqrt2, wavenumber * random.NormFloat64() / math.Sqrt2, 2 * math.Pi * random.Float64()}
	}
	return func(x, y float64) (sum float64) {
		for _, w := range waves {
			sum += math.Cos(w[0]*x + w[1]*y + w[2])
		}
		return sum * math.Sqrt(2/float64(len(waves)))
	}
}

func (s *set) has(fault Faults) bool { return s.Faults&fault != 0 }

// expose appends one frame.
func (s *set) expose(pixels []uint8, field Field, t float64, channels int) []uint8 {
	gain, pitch := 1.0, 1/float64(s.Side)
	if s.has(Flicker) {
		gain += 0.03 * s.random.NormFloat64()
	}
	if s.has(Drift) {
		gain *= 1 - 0.25*t*t
	}
	if s.has(Overexposed) {
		gain *= 1.5
	}
	var shiftX, shiftY float64
	if s.has(Shake) {
		s.wanderX, s.wanderY = s.wanderX+0.1*pitch*s.random.NormFloat64(), s.wanderY+0.1*pitch*s.random.NormFloat64()
		shiftX, shiftY = s.wanderX+0.4*pitch*s.random.NormFloat64(), s.wanderY+0.4*pitch*s.random.NormFloat64()
	}
	for pixel := range s.Side * s.Side {
		x, y := (float64(pixel%s.Side)+0.5)*pitch+shiftX, 1-(float64(pixel/s.Side)+0.5)*pitch+shiftY
		u, lamp, table := field(x, y, t), 1.0, 0.0
		if s.has(UnevenLight) {
			lamp, table = (1-0.6*((x-0.4)*(x-0.4)+(y-0.7)*(y-0.7)))*(1+0.08*s.dirt(x, y)), 0.025*s.table(x, y)
		}
		if s.has(Bleaching) {
			lamp *= math.Exp(-0.3 * t)
		}
		for channel := range channels {
			light := gain * (lamp*s.respond(u*[...]float64{1, 0.6, 0.15}[channel]) + table)
			// A hand sweeps in from the right, and out again.
			if reach := 1 - 100*(t-0.6)*(t-0.6); s.has(Hand) && math.Hypot((x-1.3+0.6*reach)/0.35, (y-0.45)/0.15) < 1 {
				light = 0.55 * gain
			}
			light += math.Sqrt(0.008*0.008+2e-4*max(light, 0)) * s.random.NormFloat64()
			pixels = append(pixels, uint8(255*min(max(light, 0), 1)+0.5))
		}
	}
	return pixels
}

func (s *set) respond(u float64) float64 {
	switch {
	case s.has(Gamma):
		return math.Pow(0.03+0.6*u, 1/1.8)
	case s.has(Absorbing):
		return 0.08 + 0.55*math.Exp(-1.8*u)
	case s.has(Saturating):
		return 0.12 + 0.6*math.Tanh(1.3*u)
	}
	return 0.12 + 0.6*u
}
