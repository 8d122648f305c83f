package swing

import (
	"errors"
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/camera"
	. "github.com/fieldtwin/fieldtwin/model/camera/internal/studio"
)

const width, height, frames = 72, 44, 90

// motion is a distance in pixels at a time in frames.
type motion func(t float64) float64

func fading(size, held float64) motion {
	return func(t float64) float64 {
		t = max(t-held, 0)
		return size * math.Exp(-t/400) * math.Cos(0.27*t)
	}
}

type cover = func(x, y float64) float64

func scene(at func(t float64) cover) Scene {
	return Scene{Width: width, Height: height, Frames: frames, At: at, Thing: 0.1, Behind: 0.55}
}

func disc(cx, cy, radius float64) cover {
	return func(x, y float64) float64 {
		if math.Abs(x-cx) > radius+1 || math.Abs(y-cy) > radius+1 {
			return 0
		}
		return Edge(radius - math.Hypot(x-cx, y-cy))
	}
}

// pendulum hangs a bob by a faint thread from above a column, with a shadow if that is not zero.
func pendulum(column, radius, shadow float64) func(motion) Scene {
	const length, top = 32, 2
	return func(m motion) Scene {
		return scene(func(t float64) cover {
			sin, cos := math.Sincos(m(t) / length)
			bob, shade := disc(column+length*sin, top+length*cos, radius), disc(column+5+1.1*length*sin, top+6+length*cos, radius)
			return func(x, y float64) float64 {
				along, aside := (x-column)*sin+(y-top)*cos, (x-column)*cos-(y-top)*sin
				return max(bob(x, y), shadow*shade(x, y), 0.3*Edge(min(0.3-math.Abs(aside), along, length-along)))
			}
		})
	}
}

func spring(radius float64) func(motion) Scene {
	return func(m motion) Scene {
		return scene(func(t float64) cover { return disc(30, height/2-m(t), radius) })
	}
}

// ruler bends from the left edge, and m moves its tip.
func ruler(m motion) Scene {
	const length = 60
	return scene(func(t float64) cover {
		tip := m(t)
		return func(x, y float64) float64 {
			return Edge(min(1.5-math.Abs(y-height/2+tip*x*x/length/length), length-x))
		}
	})
}

// patched has its ball leave the picture, and pass a patch that is half as dark as it is.
func patched(m motion) Scene {
	return scene(func(t float64) cover {
		ball, patch := disc(m(t)-4, 30, 3), disc(9, 30, 6)
		return func(x, y float64) float64 { return 1 - (1-ball(x, y))*(1-0.5*patch(x, y)) }
	})
}

func lamp(m motion) Scene {
	return scene(func(t float64) cover {
		glass, glow := disc(40, 20, 9), 0.5+m(t)/2
		return func(x, y float64) float64 { return glow * glass(x, y) }
	})
}

func bubble(m motion) Scene { return scene(func(t float64) cover { return disc(36, 22, 12+m(t)) }) }

func TestReadings(t *testing.T) {
	all := Effects{Wall, Uneven, Blur, Flicker, Switch, Shake, Hand, Colour}
	bob := pendulum(36, 3, 0)
	pair := func(m motion) Scene {
		return scene(func(t float64) cover {
			one, other := disc(20+m(t), 30, 3), disc(58+5*math.Sin(0.4*t), 30, 3)
			return func(x, y float64) float64 { return max(one(x, y), other(x, y)) }
		})
	}
	for _, c := range []struct {
		name    string
		motion  motion
		scene   func(motion) Scene
		effects Effects
		// error bounds the root-mean-square error in pixels, and seen the share of the frames that are read.
		error, seen float64
		tracked     bool
	}{
		{"pendulum", fading(28, 0), pendulum(36, 3, 0.25), all, 0.15, 0.93, true},
		{"pendulum", fading(28, 0), bob, Effects{Wall, Speckle, Clip, Gamma}, 0.15, 0.95, true},
		{"pendulum", fading(28, 0), bob, Effects{Threshold}, 0.25, 0.99, true},
		{"wide swing", fading(46, 0), bob, Effects{Wall}, 0.08, 0.99, true},
		{"tiny bob", fading(28, 0), pendulum(36, 1, 0), Effects{Wall, Hand}, 0.1, 0.9, true},
		{"held", fading(28, 66), bob, Effects{Wall, Drift}, 0.08, 0.99, true},
		{"half out", fading(28, 0), pendulum(-4, 3, 0.25), Effects{Wall, Switch}, 0.08, 0.4, true},
		{"before a dark patch", fading(24, 0), patched, nil, 0.12, 0.35, true},
		{"one of two", fading(14, 0), pair, Effects{Wall}, 0.05, 0.99, true},
		{"spring", fading(14, 0), spring(4), Effects{Wall, Blur, Shake}, 0.1, 0.99, true},
		{"large mass", fading(5, 0), spring(10), Effects{Wall, Flicker}, 0.2, 0.99, false},
		{"trembling mass", fading(0.4, 0), spring(10), Effects{Hum}, 0.02, 0.99, false},
		{"ruler", fading(14, 0), ruler, Effects{Wall, Blur}, 0.6, 0.9, false},
		{"trembling ruler", fading(1, 0), ruler, Effects{Wall, Shake, Hand}, 0.3, 0.85, false},
		{"lamp", fading(0.8, 0), lamp, Effects{Wall, Flicker, Colour, Hand}, 0.02, 0.85, false},
		{"bubble", fading(5, 0), bubble, Effects{Uneven, Drift}, 0.3, 0.99, false},
	} {
		t.Run(c.name+" "+c.effects.String(), func(t *testing.T) {
			t.Parallel()
			found, reading := calibrated(t, c.scene(c.motion).Film(1, c.effects...))
			got := compare(reading, c.motion)
			if !(got.Error < c.error && got.Seen > c.seen) {
				t.Errorf("%v; want an error under %g and more than %g seen", got, c.error, c.seen)
			}
			_, tracked := found.(swinging).Decoder.(*tracker)
			if tracked != c.tracked {
				t.Fatalf("an object was tracked: %v", tracked)
			}
			if tracked && (math.Abs(got.Gain-1) > 0.01 || got.Covered < 0.8 || got.Stated > 3*got.Error) {
				t.Errorf("%v; want distances in pixels, with variances that hold them and are not idle", got)
			}
		})
	}
}

func calibrated(t testing.TB, footage *camera.Footage) (camera.Camera, *camera.Reading) {
	c := testbed.Must(Kind.Offer(t.Context(), footage, nil, ""))(t).Camera
	return c, testbed.Must(c.Read(t.Context(), footage, 0))(t)
}

func compare(reading *camera.Reading, m motion) Score {
	return Compare(reading, func(frame, _ int) (float64, bool) { return m(float64(frame)), true })
}

func TestStoredCameraReadsOneFrameAlike(t *testing.T) {
	for _, scene := range []Scene{pendulum(36, 3, 0)(fading(28, 0)), lamp(fading(0.8, 0))} {
		scene.Frames = 24
		Reloaded(t, Kind, nil, scene.Film(1, Wall, Shake, Flicker))
	}
}

func TestOddFootageIsSurvived(t *testing.T) { Survives(t, Kind, nil, spring(4)(fading(14, 0))) }

func BenchmarkLongClip(b *testing.B) {
	const side = 512
	scene := Scene{Width: side, Height: side, Frames: 1000, Thing: 0.1, Behind: 0.55, Sharp: true}
	scene.At = func(t float64) cover { return disc(side/2+fading(200, 0)(t), 300, 16) }
	footage := scene.Film(1, Wall, Flicker, Shake)
	for b.Loop() {
		_, reading := calibrated(b, footage)
		b.ReportMetric(compare(reading, fading(200, 0)).Error, "px")
	}
}

func TestStillFootageIsDeclined(t *testing.T) {
	for _, effects := range []Effects{
		nil, {Threshold}, {Wall, Speckle}, {Wall, Hum, Gamma}, {Wall, Hum, Clip, Uneven}, {Wall, Shake}, {Wall, Switch, Gamma, Shake, Colour},
	} {
		t.Run(effects.String(), func(t *testing.T) {
			t.Parallel()
			scene := spring(4)(fading(0, 0))
			scene.Frames = 48
			offer, err := Kind.Offer(t.Context(), scene.Film(2, effects...), nil, "")
			if _, declined := errors.AsType[camera.Declined](err); !declined {
				t.Errorf("got %v and %v", offer, err)
			}
		})
	}
}
