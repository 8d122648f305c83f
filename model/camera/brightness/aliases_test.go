package brightness_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// swinging is a string whose modes have these sizes.
func swinging(speed float64, sizes ...float64) func(x, y, t float64) float64 {
	return func(x, _, t float64) float64 {
		light := 5.0
		for n, size := range sizes {
			k := math.Pi * float64(n+1)
			light += size * math.Sin(k*x) * math.Cos(k*speed*t)
		}
		return light
	}
}

// plucked has three modes. The lowest has two frames a period at a speed of as many as there are frames.
func plucked(frames int, speed float64) *camera.Footage {
	return film(48, 1, frames, 0.02, swinging(speed, 1, 0.4, 0.2))
}

// bounded gives a domain's one learned parameter some bounds, if there are any.
func bounded(t testing.TB, physics statfem.Physics, bounds ...float64) *statfem.Domain {
	if bounds != nil {
		physics.Bounds = map[string]statfem.Range{physics.Learn[0]: bounds}
	}
	return must(statfem.NewDomain(physics, nil))(t)
}

func heldString(t testing.TB, guess float64, bounds ...float64) *statfem.Domain {
	physics := learning(t, "wave", 1, map[string]float64{"speed": guess}, nil).Physics
	physics.Boundary = map[string]pdes.Boundary{"left": {Value: new(0.0)}, "right": {Value: new(0.0)}}
	return bounded(t, physics, bounds...)
}

func fails(r *fit.Result, name string) bool {
	return slices.ContainsFunc(r.Report.Checks, func(c infer.Check) bool { return c.Name == name && !c.Passed })
}

func TestAStringAtFewFramesAPeriodGivesItsSpeed(t *testing.T) {
	for _, speed := range []float64{49.6, 60, 69.6} {
		finds(t, must(run(t, plucked(80, speed), heldString(t, 32)))(t), "speed", speed, 1e-3)
	}
}

func TestAFaintModeTellsTwoSpeedsApart(t *testing.T) {
	footage := film(48, 1, 80, 0.02, swinging(57, 0, 1, 0, 0, 0, 0, 0.15))
	finds(t, must(run(t, footage, heldString(t, 32)))(t), "speed", 57, 1e-3)
}

func TestANarrowPeakIsFoundInNoise(t *testing.T) {
	finds(t, must(run(t, film(24, 1, 128, 0.8, swinging(83, 1, 0.4)), heldString(t, 32)))(t), "speed", 83, 1e-2)
}

func TestOnlyBoundsAskForAFastAlias(t *testing.T) {
	footage := plucked(80, 100)
	finds(t, must(run(t, footage, heldString(t, 110)))(t), "speed", 60, 1e-3)
	finds(t, must(run(t, footage, heldString(t, 110, 85, 130)))(t), "speed", 100, 1e-3)
	r := must(run(t, footage, heldString(t, 110, 30, 130)))(t)
	if e := r.Report.Parameters["speed"]; !fails(r, "peaks") || math.Abs(e.Estimate-60) > 0.1 || math.Abs(e.Upper-100) > 0.1 {
		t.Errorf("with both in the bounds it is %+v", e)
	}
}

func TestTheMeansOfFramesAddNoAliases(t *testing.T) {
	finds(t, must(run(t, film(32, 1, 1200, 0.02, swinging(2, 1)), heldString(t, 40, 1, 450)))(t), "speed", 2, 1e-3)
}

// stripes pass a fifth of the picture apart, so in 80 frames velocities that differ by 16 look alike.
func stripes(velocity float64) *camera.Footage {
	return film(48, 1, 80, 0.02, func(x, _, t float64) float64 {
		phase := 10 * math.Pi * (x - velocity*t)
		return 5 + math.Sin(phase) + 0.3*math.Sin(2*phase+1)
	})
}

func carried(t testing.TB, guess float64, bounds ...float64) *statfem.Domain {
	return bounded(t, learning(t, "advection-diffusion", 1, map[string]float64{"velocity": guess}, map[string]float64{"diffusivity": 0}).Physics, bounds...)
}

func TestPassingStripesTieWithTheirAlias(t *testing.T) {
	if !stripes(7).Moves() {
		t.Error("stripes that nearly swap places from frame to frame do not move")
	}
	r := must(run(t, stripes(18.5), carried(t, 17, 1, 21)))(t)
	if e := r.Report.Parameters["velocity"]; !fails(r, "peaks") || math.Abs(e.Estimate-2.5) > 0.1 || math.Abs(e.Upper-18.5) > 0.1 {
		t.Errorf("it is %+v", e)
	}
}

func TestAFalsePeakIsNotBelieved(t *testing.T) {
	outOfTune := func(x, y, t float64) float64 {
		return swinging(8, 1)(x, y, t) + 0.3*math.Sin(4*math.Pi*x)*math.Cos(2*math.Pi*27*t)
	}
	for name, c := range map[string]struct {
		footage *camera.Footage
		domain  *statfem.Domain
	}{
		"a mode out of tune":   {film(48, 1, 80, 0.02, outOfTune), heldString(t, 10)},
		"a shake that follows": {stripes(5), carried(t, 4, 3, 4.65)},
		"light that reshapes":  {plucked(80, 24.8), heldString(t, 24.8/30)},
	} {
		if _, err := run(t, c.footage, c.domain); !errors.Is(err, camera.ErrUseReadings) {
			t.Errorf("with %s, the fit ends in %v", name, err)
		}
	}
}

func TestAWaveThatIsNotSeenTwiceIsNotDetermined(t *testing.T) {
	if r := must(run(t, plucked(24, 14.9), learning(t, "wave", 1, map[string]float64{"speed": 10}, nil)))(t); !fails(r, "pace") {
		t.Errorf("it is %+v", r.Report.Parameters["speed"])
	}
}
