package joint

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// A climb reaches the peak from about a radian away, over the whole clip.
func TestTheScanEndsOnThePeakOfALongClip(t *testing.T) {
	const width, frames, gap, noise = 48, 120, 0.1, 0.5
	random := rand.New(rand.NewPCG(1, 2))
	axes, err := infer.NewAxes([]infer.Parameter{{Name: "speed", Start: 4, Log: true, ManyPeaks: true}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, speed := range []float64{1.3, 4.85, 6.27, 9.11} {
		var take Take
		for i := range frames {
			frame := Frame{Time: gap * float64(i), Count: 1, First: i}
			for pixel := range width {
				swing := math.Sin(math.Pi*(float64(pixel)+0.5)/width) * math.Cos(math.Pi*speed*frame.Time)
				frame.Pixels = append(frame.Pixels, float32(5+swing+noise*random.NormFloat64()))
			}
			take.Frames = append(take.Frames, frame)
		}
		p := &Problem{Grid: waves.Grid{Width: width, Height: 1, Extent: [2]float64{1, 1}}, Walls: [2]waves.Wall{waves.Held, waves.Held},
			Takes: []Take{take}, Noise: noise, Order: 2, Travels: true, Unknowns: axes}
		p.Dispersion = func(values []float64) (pdes.Dispersion, error) {
			return func(k fem.Vector) [2]complex128 {
				return [2]complex128{complex(0, values[0]*k.X), complex(0, -values[0]*k.X)}
			}, nil
		}
		if found := p.values(p.newScanner(p.turnover()).scan(t.Context()))[0]; !(math.Abs(found-speed)*math.Pi*frames*gap < 1) {
			t.Errorf("it finds %g, for %g", found, speed)
		}
	}
}

func TestMissesThatSwingFastAreNotNoise(t *testing.T) {
	f, _ := everything(t, false)
	f.Travels = true
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []float64{0, 2} {
		for i, v := range f.shots[0].views {
			for pixel := range v.miss {
				v.trust[pixel], v.miss[pixel] = 1, float32(size*math.Cos(2*math.Pi*float64(i)/3+float64(pixel))+random.NormFloat64())
			}
		}
		if lasting := f.lasting() / float64(f.Frames()*f.Pixels()); size == 0 && lasting > 0.1 || size > 0 && lasting < 0.5 {
			t.Errorf("of a swing of %g in three frames, %g a pixel lasts", size, lasting)
		}
	}
}

func TestTheMeanOfSomeHeightsTakesNoSwingOutOfAGlimpse(t *testing.T) {
	const width = 32
	var frames []Frame
	for i := range 12 {
		frame := Frame{Time: float64(i), Count: 1}
		for pixel := range width {
			frame.Pixels = append(frame.Pixels, float32(math.Sin(2*math.Pi*(float64(pixel)+0.5)/width)*math.Cos(0.7*frame.Time)))
		}
		frames = append(frames, frame)
	}
	p := &Problem{Grid: waves.Grid{Width: width, Height: 1, Extent: [2]float64{1, 1}}, Linear: true, Travels: true}
	if variance := p.beyondNoise(p.newGlimpse(frames)); math.Abs(variance-0.25) > 0.05 {
		t.Errorf("a swing with a variance of a quarter leaves %g", variance)
	}
}
