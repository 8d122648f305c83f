package brightness_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// learning is physics on the unit interval or square, which learns every one of guesses.
func learning(t testing.TB, pde string, dim int, guesses, fixed map[string]float64) *statfem.Domain {
	physics := statfem.Physics{PDE: pde, Params: map[string]pdes.Value{}, Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 32}}
	if dim == 2 {
		physics.Mesh = &statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 16}
	}
	for name, value := range fixed {
		physics.Params[name] = pdes.Value{Number: value}
	}
	for name, value := range guesses {
		physics.Params[name], physics.Learn = pdes.Value{Number: value}, append(physics.Learn, name)
	}
	slices.Sort(physics.Learn)
	return must(statfem.NewDomain(physics, nil))(t)
}

func heat(t testing.TB, dim int, guess float64) *statfem.Domain {
	return learning(t, "heat", dim, map[string]float64{"diffusivity": guess}, nil)
}

func run(t testing.TB, footage *camera.Footage, d *statfem.Domain) (*fit.Result, error) {
	return fit.Run(t.Context(), d, must(brightness.Kind.Offer(t.Context(), footage, d, ""))(t).Model)
}

// film records light(x, y, t) as floats, for one unit of time.
func film(width, height, frames int, noise float64, light func(x, y, t float64) float64) *camera.Footage {
	random, clip, pixels := rand.New(rand.NewPCG(1, 2)), camera.Clip{}, make([][]float32, frames)
	for i := range pixels {
		clip.Times = append(clip.Times, float64(i)/float64(frames))
		for p := range width * height {
			x, y := (float64(p%width)+0.5)/float64(width), 1-(float64(p/width)+0.5)/float64(height)
			pixels[i] = append(pixels[i], float32(light(x, y, clip.Times[i])+noise*random.NormFloat64()))
		}
	}
	return camera.FromFloats(camera.Picture{Width: width, Height: height, Channels: 1}, []camera.Clip{clip}, [][][]float32{pixels})
}

// finds holds an estimate to the truth: it is determined, within two half-widths, and no wider on each side than a share of the truth.
func finds(t *testing.T, r *fit.Result, name string, truth, widest float64) {
	t.Helper()
	e := r.Report.Parameters[name]
	if reach := (e.Upper - e.Lower) / 2; !e.Determined || math.Abs(e.Estimate-truth) > 2*reach || reach > widest*math.Abs(truth) {
		t.Errorf("%s is %+v, for %g ± %g%%", name, e, truth, 100*widest)
	}
}

func TestBadlyFilmedDyeGivesItsDiffusivity(t *testing.T) {
	mixtures := []scene.Faults{
		scene.Gamma | scene.Flicker | scene.Shake,
		scene.Absorbing | scene.Hand | scene.Colour,
		scene.Overexposed | scene.Drift | scene.LateDrop,
		scene.Saturating | scene.LateDrop | scene.Flicker,
		scene.UnevenLight | scene.Drift | scene.Shake,
		scene.Hand | scene.Shake | scene.Drift,
		scene.Gamma | scene.Hand | scene.LateDrop,
		scene.Absorbing | scene.Flicker | scene.LateDrop,
	}
	if testing.Short() {
		mixtures = mixtures[2:3]
	}
	covered := 0
	for i, faults := range mixtures {
		t.Run(faults.String(), func(t *testing.T) {
			clip, truth := scene.Dye{Side: 32, Frames: 30, Faults: faults}.Shoot(uint64(i))
			r := must(run(t, adapt.Footage(clip.Video), heat(t, 2, 4*truth)))(t)
			finds(t, r, "diffusivity", truth, 0.08)
			if e := r.Report.Parameters["diffusivity"]; e.Lower <= truth && truth <= e.Upper {
				covered++
			}
			seen := slices.ContainsFunc(r.Report.SetAside, func(s observe.SetAside) bool { return s.From < 0.65 && s.To > 0.55 })
			if seen != (faults&scene.Hand != 0) {
				t.Errorf("it set aside %+v", r.Report.SetAside)
			}
		})
	}
	if covered < len(mixtures)-2 {
		t.Errorf("%d of %d intervals hold the truth", covered, len(mixtures))
	}
}

func TestADyeInUnevenLightGivesItsDiffusivity(t *testing.T) {
	for name, c := range map[string]struct {
		faults scene.Faults
		seed   uint64
	}{
		"the background shows the lamp":       {scene.UnevenLight | scene.Absorbing, 0},
		"shorter waves invent no fading":      {scene.UnevenLight | scene.Gamma | scene.LateDrop, 1054},
		"the pixels' gains invent no drift":   {scene.UnevenLight | scene.Bleaching, 1},
		"all the light fades as gain goes up": {scene.UnevenLight | scene.Bleaching | scene.Drift, 2},
	} {
		t.Run(name, func(t *testing.T) {
			clip, truth := scene.Dye{Side: 32, Frames: 30, Faults: c.faults}.Shoot(c.seed)
			finds(t, must(run(t, adapt.Footage(clip.Video), heat(t, 2, 4*truth)))(t), "diffusivity", truth, 0.1)
		})
	}
}

// spreading is a blot on a line.
func spreading(x, t, centre, diffusivity float64) float64 {
	variance := 0.003 + 2*diffusivity*t
	return math.Sqrt(0.003/variance) * math.Exp(-(x-centre)*(x-centre)/(2*variance))
}

func TestADyeThatBleachesIsNotTakenForACurvedResponse(t *testing.T) {
	footage := film(96, 1, 40, 0.004, func(x, _, t float64) float64 {
		return 2 + (spreading(x, t, 0.4, 0.01)+0.5*spreading(x, t, 0.6, 0.01))*math.Exp(-0.7*t)
	})
	finds(t, must(run(t, footage, heat(t, 1, 0.002)))(t), "diffusivity", 0.01, 0.04)
}

func TestADyeThatBleachesUnderAGammaIsAllowedBoth(t *testing.T) {
	footage := film(96, 1, 40, 0.002, func(x, _, t float64) float64 {
		return math.Pow(0.05+(spreading(x, t, 0.35, 0.01)+0.5*spreading(x, t, 0.6, 0.01))*math.Exp(-0.4*t), 1/2.2)
	})
	finds(t, must(run(t, footage, heat(t, 1, 0.002)))(t), "diffusivity", 0.01, 0.04)
}

func TestABleachMayRecoverFastAtFirst(t *testing.T) {
	footage := film(96, 1, 14, 0.03, func(x, _, t float64) float64 {
		return 4 - spreading(x, t, 0.5, 0.005)*(0.45+0.55*math.Exp(-4*t))
	})
	d := learning(t, "heat", 1, map[string]float64{"diffusivity": 0.002, "loss": 0.2}, nil)
	finds(t, must(run(t, footage, d))(t), "diffusivity", 0.005, 0.3)
}

func TestARodThatCoolsIsNotTakenForALightThatFails(t *testing.T) {
	for _, truth := range []float64{0.13, 0.14, 0.15, 0.18, 0.24, 0.29} {
		footage := film(64, 1, 24, 0.011, func(x, _, t float64) float64 {
			fade := math.Exp(-truth * math.Pi * math.Pi * t)
			return 0.5 + 0.4*math.Tanh(1.5*fade*math.Sin(math.Pi*x)+0.05*math.Pow(fade, 4)*math.Sin(2*math.Pi*x))
		})
		if e := must(run(t, footage, heat(t, 1, 2*truth)))(t).Report.Parameters["diffusivity"]; e.Determined && math.Abs(e.Estimate-truth) > e.Upper-e.Lower {
			t.Errorf("it found %+v, for %g", e, truth)
		}
	}
}

func TestASecondDropStartsTheFitAfresh(t *testing.T) {
	footage := film(96, 1, 60, 0.01, func(x, _, t float64) float64 {
		if t < 0.5 {
			return spreading(x, t, 0.4, 0.02)
		}
		return spreading(x, t, 0.4, 0.02) + spreading(x, t-0.5, 0.7, 0.02)
	})
	finds(t, must(run(t, footage, heat(t, 1, 0.1)))(t), "diffusivity", 0.02, 0.04)
}

func TestPatternsMayComeFromOutsideThePicture(t *testing.T) {
	pattern := func(x, y float64) float64 {
		return math.Sin(9*x+4*y) + 0.7*math.Cos(5*x-13*y+1) + 0.5*math.Sin(17*x+2*y+2) + 0.4*math.Cos(3*x+11*y)
	}
	t.Run("a flow", func(t *testing.T) {
		d := learning(t, "advection-diffusion", 2, map[string]float64{"velocity": 0.1, "velocity_y": 0}, map[string]float64{"diffusivity": 0})
		r := must(run(t, film(24, 24, 24, 0.05, func(x, y, t float64) float64 { return 5 + pattern(x+0.45*t, y-0.3*t) }), d))(t)
		finds(t, r, "velocity", -0.45, 0.01)
		finds(t, r, "velocity_y", 0.3, 0.01)
		if r.Report.Edges["right"] != observe.Unknown {
			t.Errorf("the edges are %v", r.Report.Edges)
		}
	})
	t.Run("waves both ways, many times over", func(t *testing.T) {
		footage := film(48, 1, 240, 0.05, func(x, _, t float64) float64 { return 5 + pattern(x-6*t, 0) + 0.5*pattern(x+6*t, 1) })
		finds(t, must(run(t, footage, learning(t, "wave", 1, map[string]float64{"speed": 1.5}, nil)))(t), "speed", 6, 0.005)
	})
}

func TestASpeedSeenInPerspectiveIsTheAverage(t *testing.T) {
	// The far end is foreshortened, and most of what can be seen of the pulses is seen there.
	footage := film(48, 1, 200, 0.02, func(x, _, t float64) float64 {
		return 3 + (0.3+x)*math.Pow(math.Sin(2*(x+0.3*x*(1-x)-5*t)), 16)
	})
	d := learning(t, "advection-diffusion", 1, map[string]float64{"velocity": 2}, map[string]float64{"diffusivity": 0})
	finds(t, must(run(t, footage, d))(t), "velocity", 5, 0.02)
}

func TestASlowPulseThatCrossesFastGivesItsSpeedOrNone(t *testing.T) {
	// Each beat rises in a few frames and dies away over a hundred. It crosses in seven, or in half of one.
	beats := func(speed float64) *camera.Footage {
		return film(24, 1, 600, 0.1, func(x, _, t float64) float64 {
			age := math.Mod(600*(t-x/speed)+140, 150)
			return 9 + (0.5+x)*(1-math.Exp(-age*age/16))*(1-age/150)*(1-age/150)
		})
	}
	d := learning(t, "advection-diffusion", 1, map[string]float64{"velocity": 40}, map[string]float64{"diffusivity": 0})
	finds(t, must(run(t, beats(85), d))(t), "velocity", 85, 0.15)
	if e := must(run(t, beats(1200), d))(t).Report.Parameters["velocity"]; e.Determined && math.Abs(e.Estimate-1200) > e.Upper-e.Lower {
		t.Errorf("it found %+v, for 1200", e)
	}
}

// cooling is a rod whose ends are held, which soon has only its first mode left, under a camera that saturates.
func cooling(second float64) *camera.Footage {
	return film(16, 1, 40, 0.007, func(x, _, t float64) float64 {
		fade := math.Exp(-2 * t)
		return 0.5 + 0.4*math.Tanh(1.5*fade*math.Sin(math.Pi*x)+second*math.Pow(fade, 4)*math.Sin(2*math.Pi*x))
	})
}

func TestOneFadingModeNeedsItsWalls(t *testing.T) {
	const truth = 2 / (math.Pi * math.Pi)
	d := heat(t, 1, 0.05)
	for _, second := range []float64{0, 0.1, 0.3} {
		if e := must(run(t, cooling(second), d))(t).Report.Parameters["diffusivity"]; e.Determined && math.Abs(e.Estimate-truth) > e.Upper-e.Lower {
			t.Errorf("with unknown edges it found %+v, for %g", e, truth)
		}
	}
	physics, zero := d.Physics, pdes.Boundary{Value: new(0.0)}
	physics.Boundary = map[string]pdes.Boundary{"left": zero, "right": zero}
	finds(t, must(run(t, cooling(0.3), must(statfem.NewDomain(physics, nil))(t)))(t), "diffusivity", truth, 0.15)
}

func TestASealedEdgeIsToldFromAnOpenOne(t *testing.T) {
	// The blot has its mirror image in the left edge, and runs out over the right one.
	footage := film(64, 1, 40, 0.003, func(x, _, t float64) float64 {
		return spreading(x, t, 0.15, 0.02) + spreading(x, t, -0.15, 0.02) + spreading(x, t, 0.88, 0.02)
	})
	if edges := must(run(t, footage, heat(t, 1, 0.01)))(t).Report.Edges; edges["left"] != observe.NoFlux || edges["right"] != observe.Unknown {
		t.Errorf("the edges are %v", edges)
	}
}

func TestALongClipIsAveragedWithoutBias(t *testing.T) {
	footage := film(64, 1, 900, 0.05, func(x, _, t float64) float64 { return spreading(x, t, 0.45, 0.015) })
	finds(t, must(run(t, footage, heat(t, 1, 0.1)))(t), "diffusivity", 0.015, 0.04)
}

func TestAStillPictureDeterminesNothing(t *testing.T) {
	footage := film(48, 1, 40, 0.02, func(x, _, _ float64) float64 { return 1 + 0.2*math.Sin(20*x) })
	if r, err := run(t, footage, heat(t, 1, 0.01)); !errors.Is(err, camera.ErrUseReadings) && must(r, err)(t).Report.Parameters["diffusivity"].Determined {
		t.Errorf("it found %+v", r.Report.Parameters)
	}
}

func TestAStirredFieldIsLeftToTheFilter(t *testing.T) {
	if _, err := run(t, adapt.Footage(scene.StirredRod(0.05).Shoot(1, 1, 100).Video), heat(t, 1, 0.05)); !errors.Is(err, camera.ErrUseReadings) {
		t.Errorf("the error is %v", err)
	}
}

func TestAStoredCameraReadsTheFieldOfAnotherClip(t *testing.T) {
	dye, d := scene.Dye{Side: 32, Frames: 30, Faults: scene.Gamma | scene.Flicker}, heat(t, 2, 0.01)
	first, _ := dye.Shoot(1)
	fitted := must(must(brightness.Kind.Offer(t.Context(), adapt.Footage(first.Video), d, ""))(t).Model.Fit(t.Context(), d))(t)
	c := must(brightness.Kind.Load(must(fitted.(camera.Calibrated).Camera().Store())(t), d))(t)

	second, _ := dye.Shoot(2)
	footage := adapt.Footage(second.Video)
	reading := must(c.Read(t.Context(), footage, 0))(t)
	var read, truth []float64
	for frame, time := range second.Clips[0].Times {
		for site, probe := range c.Sites() {
			if v := reading.Values.At(frame, site); !math.IsNaN(v) {
				read, truth = append(read, v), append(truth, second.Truth[0](probe.At[0], probe.At[1], time))
			}
		}
	}
	// The light itself correlates with the field by 0.97.
	if r := stat.Correlation(read, truth, nil); !(r > 0.99) {
		t.Errorf("the readings correlate with the field by %.4f", r)
	}
	if score := must(camera.Judge(t.Context(), c, footage))(t); score.Unexplained > 0.05 {
		t.Errorf("its rendering misses %.2g of the changes", score.Unexplained)
	}
}

// BenchmarkCoverage fits one clip an iteration, each with three faults drawn at random, from a guess three times off.
func BenchmarkCoverage(b *testing.B) {
	var clips, covered, determined, wrong, errors, widths float64
	for seed := uint64(0); b.Loop(); seed++ {
		var faults scene.Faults
		for _, i := range rand.New(rand.NewPCG(seed, 7)).Perm(scene.FaultCount)[:3] {
			faults |= 1 << i
		}
		clip, truth := scene.Dye{Side: 32, Frames: 30, Faults: faults}.Shoot(1000 + seed)
		e := infer.Estimate{Upper: math.Inf(1)}
		if r, err := run(b, adapt.Footage(clip.Video), heat(b, 2, truth*math.Pow(3, float64(2*int(seed%2)-1)))); err == nil {
			e = r.Report.Parameters["diffusivity"]
		}
		miss, reach := math.Abs(e.Estimate-truth), (e.Upper-e.Lower)/2
		if testing.Verbose() {
			fmt.Printf("%3d %-32v %+6.2f%% ± %.2f%% %v %s\n", seed, faults, 100*(e.Estimate/truth-1), 100*reach/truth, e.Determined, e.Note)
		}
		if clips++; !e.Determined {
			continue
		}
		determined, errors, widths = determined+1, errors+miss/truth, widths+reach/truth
		if e.Lower <= truth && truth <= e.Upper {
			covered++
		} else if miss > 2*reach {
			wrong++
		}
	}
	b.ReportMetric(100*determined/clips, "%determined")
	b.ReportMetric(100*covered/determined, "%covered")
	b.ReportMetric(100*wrong/clips, "%wrong")
	b.ReportMetric(100*errors/determined, "%error")
	b.ReportMetric(100*widths/determined, "%half-width")
}
