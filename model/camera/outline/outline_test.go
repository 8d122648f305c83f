package outline

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness"
	. "github.com/fieldtwin/fieldtwin/model/camera/internal/studio"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

const width, height, frames = 64, 40, 60

// shape is a height in pixels, at a share of the width and a time in frames.
type shape func(x, t float64) float64

func plucked(size float64) shape {
	return func(x, t float64) (sum float64) {
		for mode, share := range []float64{0.7, -0.3, 0.15} {
			k := float64(mode + 1)
			sum += size * share * math.Sin(k*math.Pi*x) * math.Cos(0.23*k*t) * math.Exp(-t/300)
		}
		return sum
	}
}

// standing has two nodes besides its ends.
func standing(size float64) shape {
	return func(x, t float64) float64 { return size * math.Sin(3*math.Pi*x) * math.Cos(0.37*t) }
}

func travelling(size float64) shape {
	return func(x, t float64) float64 { return size * (0.8*math.Cos(11*x-0.31*t) + 0.2*math.Cos(11*x+0.31*t)) }
}

// drawn tabulates a shape once for each instant, as a row in pixels from the top.
func drawn(s shape, w, h int, cover func(below float64) float64) func(t float64) func(x, y float64) float64 {
	const fine, beyond = 12, 8
	return func(t float64) func(x, y float64) float64 {
		rows := make([]float64, fine*(w+2*beyond))
		for i := range rows {
			rows[i] = float64(h)/2 - s((float64(i)/fine-beyond)/float64(w), t)
		}
		return func(x, y float64) float64 { return cover(y - rows[int((x+beyond)*fine+0.5)]) }
	}
}

func line(s shape, thickness, grey, wall float64) Scene {
	cover := func(below float64) float64 { return Edge(thickness/2 - math.Abs(below)) }
	return Scene{Width: width, Height: height, Frames: frames, At: drawn(s, width, height, cover), Thing: grey, Behind: wall}
}

func surface(s shape, grey, sheer, wall float64) Scene {
	return Scene{Width: width, Height: height, Frames: frames, At: drawn(s, width, height, Edge), Thing: grey, Sheer: sheer, Behind: wall}
}

func interval(t testing.TB) *statfem.Domain {
	physics := statfem.Physics{PDE: "wave", Params: map[string]pdes.Value{"speed": {Number: 1}}, Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 16}}
	return testbed.Must(statfem.NewDomain(physics, nil))(t)
}

func compare(c camera.Camera, reading *camera.Reading, s shape, rows int) Score {
	return Compare(reading, func(frame, site int) (float64, bool) {
		v := s(c.Sites()[site].At[0], float64(frame))
		return v, math.Abs(v) < float64(rows)/2-3
	})
}

func brightLine(s shape) Scene { return line(s, 2, 0.85, 0.3) }
func silhouette(s shape) Scene { return surface(s, 0.15, 0, 0.7) }

func calibrated(t testing.TB, footage *camera.Footage) (camera.Camera, *camera.Reading) {
	c := testbed.Must(Kind.Offer(t.Context(), footage, interval(t), ""))(t).Camera
	return c, testbed.Must(c.Read(t.Context(), footage, 0))(t)
}

var everything = Effects{Wall, Uneven, Blur, Flicker, Drift, Shake, Hand, Colour}

func TestHeights(t *testing.T) {
	held := func(x, t float64) float64 { return plucked(14)(x, max(t-45, 0)) }
	pulse := func(x, t float64) float64 { return 30*math.Exp(-math.Pow(math.Mod(x-t/40+9, 1)-0.5, 2)/0.01) - 16 }
	for _, c := range []struct {
		name    string
		shape   shape
		scene   func(shape) Scene
		effects Effects
		// error bounds the root-mean-square error in pixels, and seen the share of the heights that are read.
		error, seen float64
	}{
		{"string", plucked(14), brightLine, Effects{Wall, Blur}, 0.06, 0.99},
		{"string", plucked(14), brightLine, everything, 0.12, 0.88},
		{"string", plucked(14), brightLine, Effects{Wall, Speckle, Clip, Switch}, 0.17, 0.93},
		{"dark thread", plucked(14), func(s shape) Scene { return line(s, 0.6, 0.05, 0.6) }, Effects{Wall, Gamma, Flicker}, 0.15, 0.98},
		{"beam", plucked(8), func(s shape) Scene { return line(s, 9, 0.1, 0.6) }, Effects{Wall, Hand, Uneven}, 0.12, 0.88},
		{"nodes", standing(9), brightLine, Effects{Wall, Blur, Drift}, 0.05, 0.99},
		{"hardly moving", standing(0.7), brightLine, Effects{Wall, Flicker}, 0.1, 0.99},
		{"held", held, brightLine, nil, 0.07, 0.99},
		{"leaving", plucked(30), brightLine, Effects{Wall, Blur}, 0.07, 0.98},
		{"flume", travelling(9), silhouette, nil, 0.05, 0.99},
		// The hand is much like the wall, and a few heights are read at its edge as it comes in.
		{"clear water", travelling(9), func(s shape) Scene { return surface(s, 0, 0.6, 0.6) }, everything, 0.5, 0.88},
		{"seiche", standing(6), silhouette, Effects{Wall, Clip, Speckle}, 0.35, 0.93},
		{"ripples", travelling(0.6), silhouette, Effects{Wall, Hum}, 0.3, 0.99},
		{"overflowing", travelling(24), silhouette, Effects{Wall}, 0.3, 0.97},
		{"pulse", pulse, silhouette, Effects{Threshold, Speckle}, 0.45, 0.88},
	} {
		t.Run(c.name+" "+c.effects.String(), func(t *testing.T) {
			t.Parallel()
			footage := c.scene(c.shape).Film(1, c.effects...)
			found, reading := calibrated(t, footage)
			got := compare(found, reading, c.shape, height)
			if !(got.Error < c.error && got.Seen > c.seen && math.Abs(got.Gain-1) < 0.06) {
				t.Errorf("%v; want a gain of 1, an error under %g and more than %g seen", got, c.error, c.seen)
			}
			// The variances leave out what the profile itself gets wrong, which a fit finds as their level.
			if got.Stated > 2*got.Error || got.Covered < 0.4 {
				t.Errorf("%v; the variances are more than a factor of two from the errors", got)
			}
			if shook := found.(*outlined).Stage.Shakes; shook != slices.Contains(c.effects, Shake) {
				t.Errorf("shake was found: %v", shook)
			}
			if slices.Contains(c.effects, Hand) && !slices.ContainsFunc(reading.SetAside, func(a camera.Aside) bool { return a.From < frames/2 && frames/2 <= a.To }) {
				t.Errorf("the hand is not among %v", reading.SetAside)
			}
			if score := testbed.Must(camera.Judge(t.Context(), found, footage))(t); score.Unexplained > 0.15 {
				t.Errorf("the rendering misses %.2f of the change", score.Unexplained)
			}
		})
	}
}

// Where noise outweighs the profile's own faults, the variances are right as they stand.
func TestVariancesHoldTheTruth(t *testing.T) {
	for _, scene := range []Scene{line(plucked(12), 2, 0.45, 0.3), surface(plucked(12), 0.5, 0, 0.65)} {
		found, reading := calibrated(t, scene.Film(3, Flicker))
		if got := compare(found, reading, plucked(12), height); !(got.Covered > 0.83 && got.Covered < 0.97 && got.Stated < 0.16) {
			t.Error(got)
		}
	}
}

func TestWidePictureSharesSites(t *testing.T) {
	const wide = 300
	scene := brightLine(plucked(14))
	scene.Width, scene.Frames = wide, 24
	scene.At = drawn(plucked(14), wide, height, func(below float64) float64 { return Edge(1 - math.Abs(below)) })
	found, reading := calibrated(t, scene.Film(1, Wall))
	if got := compare(found, reading, plucked(14), height); len(found.Sites()) > mostSites || !(got.Error < 0.07 && got.Seen > 0.99) {
		t.Errorf("%d sites: %v", len(found.Sites()), got)
	}
}

func TestHeldEndsShowTheTilt(t *testing.T) {
	physics := interval(t).Physics
	physics.Boundary = map[string]pdes.Boundary{"left": {Value: new(0.0)}, "right": {Value: new(0.0)}}
	footage := brightLine(func(x, t float64) float64 { return plucked(12)(x, t) + 6*(x-0.5) }).Film(1, Wall)
	found := testbed.Must(Kind.Offer(t.Context(), footage, testbed.Must(statfem.NewDomain(physics, nil))(t), ""))(t).Camera
	if got := compare(found, testbed.Must(found.Read(t.Context(), footage, 0))(t), plucked(12), height); !(got.Error < 0.12) {
		t.Error(got)
	}
	if score := testbed.Must(camera.Judge(t.Context(), found, footage))(t); score.Unexplained > 0.05 {
		t.Errorf("the rendering misses %.2f of the change", score.Unexplained)
	}
}

func TestStoredCameraReadsOneFrameAlike(t *testing.T) {
	for _, scene := range []Scene{brightLine(plucked(14)), silhouette(travelling(9))} {
		scene.Frames = 24
		Reloaded(t, Kind, interval(t), scene.Film(1, Wall, Shake, Flicker))
	}
}

// A front and a glow that move along a strip have no height.
func TestViewIsChosenFromTheData(t *testing.T) {
	strip := func(glow shape) Scene {
		return Scene{Width: width, Height: 16, Frames: 40, Thing: 0.8, Behind: 0.2, Sharp: true, At: func(t float64) func(x, y float64) float64 {
			return func(x, _ float64) float64 { return glow(x/width, t) }
		}}
	}
	short := func(s Scene) Scene { s.Frames = 40; return s }
	for name, c := range map[string]struct {
		scene Scene
		want  camera.View
	}{
		"front":   {strip(func(x, t float64) float64 { return 0.5 - math.Tanh((x-t/40)/0.03)/2 }), camera.Brightness},
		"glow":    {strip(func(x, t float64) float64 { return 0.5 + plucked(0.5)(x, t) }), camera.Brightness},
		"string":  {short(brightLine(plucked(14))), camera.Outline},
		"tremble": {short(brightLine(standing(1))), camera.Outline},
		"flume":   {short(silhouette(travelling(5))), camera.Outline},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kinds := []camera.Kind{Kind, brightness.Kind}
			offer := testbed.Must(camera.Choose(t.Context(), kinds, camera.Spec{}, c.scene.Film(1, Wall, Uneven), interval(t)))(t)
			if got := offer.Camera.Spec().View; got != c.want {
				t.Errorf("the view is %s", got)
			}
		})
	}
}

func TestStillFootageIsDeclined(t *testing.T) {
	for _, effects := range []Effects{nil, {Wall, Flicker}, {Threshold}, {Wall, Speckle}} {
		scene := brightLine(standing(0))
		scene.Frames = 30
		_, err := Kind.Offer(t.Context(), scene.Film(1, effects...), interval(t), "")
		if _, declined := errors.AsType[camera.Declined](err); !declined {
			t.Errorf("%v: got %v", effects, err)
		}
	}
}

func TestOddFootageIsSurvived(t *testing.T) { Survives(t, Kind, interval(t), brightLine(plucked(14))) }

func BenchmarkLongClip(b *testing.B) {
	const side = 512
	cover := func(below float64) float64 { return Edge(2 - math.Abs(below)) }
	scene := Scene{Width: side, Height: side, Frames: 1000, At: drawn(plucked(150), side, side, cover), Thing: 0.85, Behind: 0.3, Sharp: true}
	footage := scene.Film(1, Wall, Flicker, Shake)
	for b.Loop() {
		found, reading := calibrated(b, footage)
		b.ReportMetric(compare(found, reading, plucked(150), side).Error, "px")
	}
}
