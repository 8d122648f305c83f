package joint

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// everything is a fit of a blot on a plane with every term of the camera in use, and a random direction that its priors allow.
func everything(t *testing.T, filled bool) (f *Fit, direction []float64) {
	const side, frames = 12, 8
	random, grid := rand.New(rand.NewPCG(1, 2)), waves.Grid{Width: side, Height: side, Extent: [2]float64{1, 1}}
	var take Take
	for i := range frames {
		frame := Frame{Time: float64(i) / frames, Count: 1, First: i}
		for pixel := range grid.Pixels() {
			place, variance := grid.Place(pixel), 0.02+0.04*frame.Time
			blot := 0.04 / variance * math.Exp(-(place.X*place.X+place.Y*place.Y)/(2*variance))
			frame.Pixels = append(frame.Pixels, float32(math.Sqrt(0.2+blot)+0.01*random.NormFloat64()))
		}
		take.Frames = append(take.Frames, frame)
	}
	axes, err := infer.NewAxes([]infer.Parameter{{Name: "diffusivity", Start: 0.02, Log: true}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := &Problem{Grid: grid, Takes: []Take{take}, Noise: 0.01, Least: 1e-3, Order: 1, Unknowns: axes, Dispersion: func(values []float64) (pdes.Dispersion, error) {
		return func(k fem.Vector) [2]complex128 { return [2]complex128{complex(-values[0]*(k.X*k.X+k.Y*k.Y), 0)} }, nil
	}}
	if f, err = begin(t.Context(), p, p.turnover(), []float64{axes[0].Position(0.02)}, false); err != nil {
		t.Fatal(err)
	}
	f.owned, f.filled = ownCount, filled
	for i := range f.lamp.Data {
		f.lamp.Data[i] = 0.1 * random.NormFloat64()
	}
	f.describe()
	f.resize(func(t term) bool { return t.kind != fieldShell }, 1)
	f.resize(isOffset, awake)
	copy(f.likeness.of(f.prior.precision), []float64{1, 1})
	direction = make([]float64, len(f.x))
	for i, precision := range f.prior.precision {
		if precision < fixed {
			direction[i] = random.NormFloat64() / math.Sqrt(100+precision)
		}
	}
	return f, direction
}

// underBothFadings runs a test with a pattern that fades, and with a dye that fills the scene and fades.
func underBothFadings(t *testing.T, test func(t *testing.T, f *Fit, direction []float64)) {
	for name, filled := range map[string]bool{"pattern": false, "all": true} {
		t.Run(name, func(t *testing.T) {
			f, direction := everything(t, filled)
			test(t, f, direction)
		})
	}
}

func TestTheGradientAgreesWithFiniteDifferences(t *testing.T) { underBothFadings(t, checkGradient) }

func checkGradient(t *testing.T, f *Fit, direction []float64) {
	floats.AddScaled(f.x, 0.1, direction)
	slope, s := make([]float64, len(f.x)), f.shots[0]
	f.cost(f.x, slope)
	for name, unknowns := range map[string]span{
		"parameter": f.params, "response": f.bend, "fading": f.fade, "shading": {f.level.from, f.backdrop.to},
		"likeness": f.likeness, "series": s.series, "blotches": s.blotches, "pixels": s.pixels, "field": s.amplitudes,
	} {
		const step = 1e-4
		cost := func(length float64) float64 {
			x := append([]float64(nil), f.x...)
			floats.AddScaled(unknowns.of(x), length, unknowns.of(direction))
			return f.cost(x, make([]float64, len(x)))
		}
		if got, want := kernel.Dot(unknowns.of(slope), unknowns.of(direction)), (cost(-step)-cost(step))/(2*step); !(math.Abs(got/want-1) < 0.02) { // the response is a table
			t.Errorf("along the %s it is %g, and differences give %g", name, got, want)
		}
	}
}

func TestTheSystemIsTheCurvatureOfTheFrames(t *testing.T) { underBothFadings(t, checkSystem) }

// The step d = H⁻¹g has dᵀHd = dᵀg, and dᵀHd is also the weighted square of the frames' change along it, with the priors'.
func checkSystem(t *testing.T, f *Fit, gradient []float64) {
	slope := make([]float64, len(f.x))
	f.cost(f.x, slope)
	f.factor()
	floats.Mul(gradient, f.prior.precision)
	step := f.solve(gradient)
	want := kernel.Dot(step, gradient)
	got, length := vagueness*step[0]*step[0], 0.1/math.Sqrt(want)
	for i, precision := range f.prior.precision {
		got += precision * step[i] * step[i]
	}
	var weights, misses []float32
	for _, v := range f.shots[0].views {
		weights = append(weights, v.weight...)
	}
	for _, side := range []float64{-length, length} {
		f.cost(floats.AddScaledTo(make([]float64, len(step)), f.x, side, step), slope)
		for _, v := range f.shots[0].views {
			misses = append(misses, v.miss...)
		}
	}
	prior := got
	for i, weight := range weights {
		got += float64(weight) * square(misses[i]-misses[len(weights)+i]) / (4 * length * length)
	}
	if !(math.Abs((got-prior)/(want-prior)-1) < 0.05) {
		t.Errorf("the frames give %g, and the system %g", got-prior, want-prior)
	}
}

func TestAStrideFollowsTheBendOfTheValley(t *testing.T) {
	f, _ := everything(t, false)
	if err := f.polish(t.Context()); err != nil {
		t.Fatal(err)
	}
	slope, step := make([]float64, len(f.x)), f.covariance(0)
	floats.Scale(3/math.Sqrt(step[0]), step)
	peak := f.cost(f.x, slope)
	bend, x := f.swerve(step, slope, 0.2), floats.AddTo(make([]float64, len(step)), f.x, step)
	straight := f.cost(x, slope) - peak
	floats.Add(x, bend)
	if bent := f.cost(x, slope) - peak; !(bent < straight/2) {
		t.Errorf("three standard deviations out, the cost has risen by %g on the bent path and %g on the straight one", bent, straight)
	}
}
