package examples_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// ending is what theory says of an example's last row. The solution is NaN where it says nothing.
type ending struct {
	solution  func(x, y, t float64) float64
	tolerance float64
}

var endings = map[string]ending{
	"heat": {func(x, _, t float64) float64 {
		decay := math.Exp(-0.05 * math.Pi * math.Pi * t)
		return decay*math.Sin(math.Pi*x) + 0.5*math.Pow(decay, 9)*math.Sin(3*math.Pi*x)
	}, 1e-3},
	"wave":                {func(x, _, _ float64) float64 { return -math.Exp(-(x - 0.5) * (x - 0.5) / 0.01) }, 0.01},
	"advection-diffusion": {func(x, _, _ float64) float64 { return math.Exp(-(x-0.5)*(x-0.5)/0.02) / math.Sqrt2 }, 1e-3},
	"oscillator": {func(_, _, t float64) float64 {
		omega := math.Sqrt(math.Pi*math.Pi - 0.01)
		return math.Exp(-0.1*t) * (math.Cos(omega*t) + 0.1/omega*math.Sin(omega*t))
	}, 1e-6},
	"beam":       {func(x, _, _ float64) float64 { return -x * x * (6 - 4*x + x*x) / 24 }, 1e-4},
	"kdv":        {func(x, _, t float64) float64 { return 3 / math.Pow(math.Cosh(10*(x-0.5-t)), 2) }, 0.01},
	"burgers":    {func(x, _, t float64) float64 { return (1 - math.Tanh(25*(x-0.25-t/2))) / 2 }, 5e-3},
	"fisher-kpp": {func(x, _, t float64) float64 { return math.Pow(1+math.Exp(x-5*t), -2) }, 5e-3},
	"custom":     {func(x, _, t float64) float64 { return 1 / (1 + math.Exp(x-t/2)) }, 5e-3},
	"elasticity": {func(x, _, _ float64) float64 { return 0.1 * x }, 1e-4},
	"two-region": {func(x, _, t float64) float64 {
		variance := 0.01 + 2*(0.005+0.09/50)*t
		return math.Exp(-(x-0.5-t)*(x-0.5-t)/(2*variance)) * math.Sqrt(0.01/variance)
	}, 0.01},
	"fitzhugh-nagumo": {func(x, _, t float64) float64 { return 1 / (1 + math.Exp(50*(x-0.2-0.4*t))) }, 0.06},
	// From fourth-order Runge-Kutta; x counts the variables.
	"lorenz63": {func(x, _, t float64) float64 { return lorenz([3]float64{-8, 7, 27}, t)[int(x)] }, 0.1},
	// The steel is nearly a perfect conductor of the field, which leaves a disc with its edge held: the first Bessel mode.
	"magnetic-diffusion": {func(x, y, t float64) float64 {
		const zero, radius = 2.404826, 0.02
		if r := math.Hypot(x, y); r < radius {
			return 1 - 2/(zero*math.J1(zero))*math.J0(zero*r/radius)*math.Exp(-0.0134*t*zero*zero/(radius*radius))
		}
		return math.NaN()
	}, 0.02},
}

func lorenz(u [3]float64, duration float64) [3]float64 {
	const steps = 10_000
	h := duration / steps
	for range steps {
		var slope, sum [3]float64
		for _, stage := range [][2]float64{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}} {
			x, y, z := u[0]+stage[0]*h*slope[0], u[1]+stage[0]*h*slope[1], u[2]+stage[0]*h*slope[2]
			slope = [3]float64{10 * (y - x), x*(28-z) - y, x*y - 2.6667*z}
			for i := range sum {
				sum[i] += stage[1] * slope[i]
			}
		}
		for i := range u {
			u[i] += h * sum[i] / 6
		}
	}
	return u
}

func TestEveryEquationHasAnExample(t *testing.T) {
	for _, equation := range pdes.All() {
		if _, err := os.Stat(filepath.Join("equations", equation.Name+".yaml")); err != nil {
			t.Error(err)
		}
	}
}

func TestEquationExamplesEndAsTheoryPredicts(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	for _, path := range testbed.Must(filepath.Glob("equations/*.yaml"))(t) {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			out := t.TempDir()
			if output, err := testbed.Command(testbed.Binary(t), "run", path, "--out", out).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			file := testbed.Must(os.ReadFile(filepath.Join(out, "field.npz")))(t)
			archive := testbed.Must(npz.OpenArchive(bytes.NewReader(file), int64(len(file))))(t)
			read := func(name string) []float64 { return testbed.Must(testbed.Must(archive.Open(name))(t).Floats())(t) }
			times, points, mean := read("t"), read("x"), read("mean")
			count := len(mean) / len(times)
			dimensions, worst, compared := len(points)/count, 0.0, 0
			for i, got := range mean[len(mean)-count:] {
				if want := endings[name].solution(points[dimensions*i], points[dimensions*(i+1)-1], times[len(times)-1]); !math.IsNaN(want) {
					worst, compared = max(worst, math.Abs(got-want)), compared+1
				}
			}
			if compared == 0 || !(worst < endings[name].tolerance) {
				t.Errorf("%d values miss by up to %.2g, want under %g", compared, worst, endings[name].tolerance)
			}
		})
	}
}
