package statfem

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

const heldEnds = `"boundary": {"left": {"value": 0}, "right": {"value": 0}}`

func parsePhysics(t testing.TB, format string, args ...any) (physics Physics) {
	t.Helper()
	if err := json.Unmarshal(fmt.Appendf(nil, "{"+format+"}", args...), &physics); err != nil {
		t.Fatal(err)
	}
	return physics
}

func parseDomain(t testing.TB, format string, args ...any) *Domain {
	t.Helper()
	return testbed.Must(NewDomain(parsePhysics(t, format, args...), nil))(t)
}

func evenTimes(rows int, gap float64) []float64 {
	return floats.Span(make([]float64, rows), 0, gap*float64(rows-1))
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func noiseReadings(rows, sensors int) kalman.Matrix {
	random, readings := rand.New(rand.NewPCG(3, 4)), dense.New(rows, sensors)
	for i := range readings.Data {
		readings.Data[i] = 0.3 * random.NormFloat64()
	}
	return readings
}

// smoothField is the field that readings at these points give, with the log-likelihood.
func smoothField(t testing.TB, d *Domain, setting Setting, points []fem.Point, noise float64, times []float64, readings kalman.Matrix) (Band, float64, *System) {
	t.Helper()
	system := testbed.Must(d.System(t.Context(), setting))(t)
	probes := make([]Probe, len(points))
	for i, p := range points {
		probes[i].At = p
	}
	sensors := kalman.Sensors{Readout: testbed.Must(system.Observe(probes))(t), Noise: slices.Repeat([]float64{noise * noise}, len(points))}
	m := kalman.Model{Dynamics: system, Times: times, Prior: system.Prior(nil, nil), Sensors: sensors}
	vertices := testbed.Must(system.Vertices())(t)
	band := NewBand(readings.Rows, vertices.C.Rows)
	want := kalman.Want{Cov: true, Visit: func(s kalman.Smoothed) { band.Read(s.Row, vertices, s.State, s.Scratch) }}
	return band, testbed.Must(kalman.Smooth(t.Context(), m, readings, want))(t).LogLikelihood, system
}

func sameBand(t *testing.T, got, want Band, tolerance float64) {
	t.Helper()
	if mean, sd := relativeError(got.Mean.Data, want.Mean.Data), relativeError(got.SD.Data, want.SD.Data); !(mean < tolerance && sd < tolerance) {
		t.Errorf("the means differ by %.2g and the sds by %.2g, want under %g", mean, sd, tolerance)
	}
}

func lastRow(t testing.TB, d *Domain, start func(fem.Point) float64, times []float64) []float64 {
	t.Helper()
	band, _, err := d.Simulate(t.Context(), d.Problem.Space.Project(start), nil, times, nil)
	if err != nil {
		t.Fatal(err)
	}
	return band.Mean.Row(len(times) - 1)
}

func TestSchemesConvergeAtTheirOrder(t *testing.T) {
	const physics = `"pde": "heat", "params": {"diffusivity": 0.05, "source": 1}, "mesh": {"interval": [0, 1], "elements": 8},
		"boundary": {"left": {"value": 1}, "right": {"flux": 0.1}}, "scheme": %q`
	start := func(p fem.Point) float64 { return math.Cos(2 * p[0]) }
	exact := lastRow(t, parseDomain(t, physics, Exact), start, []float64{0, 1})
	for scheme, order := range map[Scheme]float64{CrankNicolson: 2, ImplicitEuler: 1, ExplicitEuler: 1} {
		d := parseDomain(t, physics, scheme)
		coarse, fine := lastRow(t, d, start, evenTimes(65, 1.0/64)), lastRow(t, d, start, evenTimes(129, 1.0/128))
		if slope := math.Log2(relativeError(coarse, exact) / relativeError(fine, exact)); !(math.Abs(slope-order) < 0.1) {
			t.Errorf("%s converges at order %.2f, want %g", scheme, slope, order)
		}
	}
}

func TestExactFlowEqualsVanLoan(t *testing.T) {
	const n, gap = 5, 0.7
	root := noiseReadings(n, n+1).Slice(0, n, 1, n+1)
	generator := affine{move: noiseReadings(n, n), noise: dense.Product(root, root.Transposed()), shift: []float64{1, 0, -2, 3, 0}}
	generator.move.Scale(5)
	loan := dense.New(2*n+1, 2*n+1)
	loan.Slice(0, n, 0, n).AddScaled(gap, generator.move)
	loan.Slice(0, n, n, 2*n).AddScaled(gap, generator.noise)
	loan.Slice(n, 2*n, n, 2*n).AddScaled(-gap, generator.move.Transposed())
	loan.Slice(0, n, 2*n, 2*n+1).AddScaled(gap, column(generator.shift))
	var exponential mat.Dense
	exponential.Exp(mat.NewDense(loan.Rows, loan.Cols, loan.Data))
	e := dense.From(loan.Rows, loan.Cols, exponential.RawMatrix().Data)
	move := e.Slice(0, n, 0, n).Clone()
	noise, shift := dense.Product(e.Slice(0, n, n, 2*n), move.Transposed()), e.Slice(0, n, 2*n, 2*n+1).Clone()

	// The propagator builds this gap from its digits.
	flow := testbed.Must(newPropagator(generator, []int{n}, n, &Domain{}).over(t.Context(), roundGap(gap)))(t)
	for tolerance, got := range map[float64]affine{1e-11: generator.exact(t.Context(), gap, fastestRate(generator.move)), 1e-6: flow.blocks()[0]} {
		if worst := max(relativeError(got.move.Data, move.Data), relativeError(got.noise.Data, noise.Data), relativeError(got.shift, shift.Data)); !(worst < tolerance) {
			t.Errorf("the flow is off by %.2g, want under %g", worst, tolerance)
		}
	}
}

func TestForcedRodSettlesAtItsKnownVariance(t *testing.T) {
	const diffusivity, process = 0.2, 0.7
	// White forcing has detail at every scale, so its error is of first order in the cell size.
	for length, tolerance := range map[float64]float64{0: 0.02, 0.1: 0.002} {
		d := parseDomain(t, `"pde": "heat", "params": {"diffusivity": %g}, "mesh": {"interval": [0, 1], "elements": 64}, `+heldEnds+
			`, "noise": {"process": %g, "length": %g}`, diffusivity, process, length)
		band, _, err := d.Simulate(t.Context(), make([]float64, d.Problem.Size), nil, []float64{0, 50}, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := make([]float64, d.Outputs())
		for i, p := range d.Mesh.Vertices {
			for k := math.Pi; k < 1e4; k += math.Pi {
				power := 1.0
				if length > 0 {
					power = math.Sqrt(2*math.Pi) * length * math.Exp(-length*length*k*k/2)
				}
				want[i] += process * process * power * math.Pow(math.Sin(k*p[0]), 2) / (diffusivity * k * k)
			}
			want[i] = math.Sqrt(want[i])
		}
		if miss := relativeError(band.SD.Row(1), want); !(miss < tolerance) {
			t.Errorf("with length %g the sd is off by %.3f", length, miss)
		}
	}
}

func TestDroppingUnforcedModesIsExact(t *testing.T) {
	const physics = `"pde": "wave", "params": {"speed": %s, "damping": 0.1}, "mesh": {"interval": [0, 1], "elements": 48}, ` + heldEnds
	setting, points := Setting{Process: 0.5, Length: 0.15, Start: Start{SD: 0.3}}, []fem.Point{{0.2}, {0.55}}
	few, _, small := smoothField(t, parseDomain(t, physics, "1"), setting, points, 0.05, evenTimes(30, 0.07), noiseReadings(30, 2))
	all, _, large := smoothField(t, parseDomain(t, physics, `"1 + 1e-8 * x"`), setting, points, 0.05, evenTimes(30, 0.07), noiseReadings(30, 2))
	if small.Rank() > 60 || large.Rank() != 94 {
		t.Fatalf("ranks %d and %d, want a cut one and the full 94", small.Rank(), large.Rank())
	}
	sameBand(t, few, all, 1e-6)
}

func TestLowRankOnSparseSolvesEqualsDense(t *testing.T) {
	points := []fem.Point{{0.2, 0.3}, {0.7, 0.6}, {0.5, 0.9}}
	for _, equation := range []string{
		`"pde": "heat", "params": {"diffusivity": "0.02 + 0.02 * x", "source": 0.5}`,
		`"pde": "wave", "params": {"speed": 0.5}`,
		`"pde": "fisher-kpp", "params": {"diffusivity": 0.03, "growth": 1, "capacity": 2}`,
	} {
		physics := parsePhysics(t, equation+`, "mesh": {"rectangle": [0, 0, 1, 1], "elements": 10}, "boundary": {"left": {"value": 0.2}}`)
		whole := testbed.Must(NewDomain(physics, nil))(t)
		cut := testbed.Must(newDomain(physics, nil, Experiment{}, 20, 40*whole.order))(t)
		setting := Setting{Process: 0.3, Length: 0.25, Start: Start{Level: 0.2, SD: 0.3, Length: 0.25}}
		want, _, _ := smoothField(t, whole, setting, points, 0.1, evenTimes(6, 0.1), noiseReadings(6, 3))
		got, _, system := smoothField(t, cut, setting, points, 0.1, evenTimes(6, 0.1), noiseReadings(6, 3))
		if system.Rank() > 40*whole.order || cut.Physics.Scheme != CrankNicolson {
			t.Fatalf("rank %d by %s is not the low-rank path", system.Rank(), cut.Physics.Scheme)
		}
		sameBand(t, got, want, 0.01)
		setting.MaxRank = 30 * whole.order
		coarse, _, _ := smoothField(t, cut, setting, points, 0.1, evenTimes(6, 0.1), noiseReadings(6, 3))
		sameBand(t, coarse, want, 0.05)
	}
}

func TestVarianceKeptFollowsTheExactSpectrum(t *testing.T) {
	const length, rank = 0.08, 40
	var spectrum []float64 // of the unit square with no flux
	for k := range 100 * 100 {
		spectrum = append(spectrum, math.Exp(-math.Pow(length*math.Pi*math.Hypot(float64(k/100), float64(k%100)), 2)/2))
	}
	slices.Sort(spectrum)
	want := floats.Sum(spectrum[len(spectrum)-rank:]) / floats.Sum(spectrum)
	physics := parsePhysics(t, `"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"rectangle": [0, 0, 1, 1], "elements": 48}`)
	d := testbed.Must(newDomain(physics, nil, Experiment{}, 20, rank))(t)
	if got := testbed.Must(d.System(t.Context(), Setting{Process: 1, Length: length}))(t).VarianceKept(); math.Abs(got-want) > 0.02 {
		t.Errorf("%.3f of the variance is said to be kept, want %.3f", got, want)
	}
}

func TestExtendedFilterEqualsLinearOnALinearModel(t *testing.T) {
	const rest = `, "mesh": {"interval": [0, 1], "elements": 16}, "boundary": {"left": {"sensor": "a"}, "right": {"value": 0.4}}, "substeps": 3`
	linear := parseDomain(t, `"pde": "heat", "params": {"diffusivity": 0.05}`+rest)
	extended := parseDomain(t, `"pde": "fisher-kpp", "params": {"diffusivity": 0.05, "growth": 1e-13, "capacity": 1}`+rest)
	if !linear.Linear() || extended.Linear() {
		t.Fatal("the two filters are not being compared")
	}
	setting := Setting{Process: 0.3, Length: 0.1, Start: Start{Level: 0.2, SD: 0.5}, Offsets: []float64{0.1},
		Drivers: map[string]Driver{"a": {Jolt: 2, Memory: 0.5, RateSD: 1}}}
	points, times := []fem.Point{{0}, {0.37}}, []float64{3, 3.1, 3.3, 3.3, 3.35, 4}
	want, wantLikelihood, _ := smoothField(t, linear, setting, points, 0.05, times, noiseReadings(6, 2))
	got, likelihood, _ := smoothField(t, extended, setting, points, 0.05, times, noiseReadings(6, 2))
	sameBand(t, got, want, 1e-8)
	if math.Abs(likelihood/wantLikelihood-1) > 1e-8 {
		t.Errorf("the log-likelihood is %g, want %g", likelihood, wantLikelihood)
	}
}

func TestTangentEqualsFiniteDifferences(t *testing.T) {
	d := parseDomain(t, `"pde": "burgers", "params": {"viscosity": 0.02}, "mesh": {"interval": [0, 1], "elements": 12, "periodic": true}, "substeps": 4`)
	system := testbed.Must(d.System(t.Context(), Setting{Start: Start{SD: 1}}))(t)
	vertices := testbed.Must(system.Vertices())(t)
	step := func(mode int, nudge float64) (kalman.Transition, []float64) {
		mean := system.Mean(d.Problem.Space.Project(func(p fem.Point) float64 { return math.Sin(2 * math.Pi * p[0]) }), nil)
		mean[mode] += nudge
		transition, field := testbed.Must(system.Step(t.Context(), mean, 0, 0.1))(t), make([]float64, d.Outputs())
		vertices.Mean(field, mean)
		return transition, field
	}
	transition, _ := step(0, 0)
	columns := dense.Product(vertices.C, transition.F.Full()).Transposed()
	for mode := range system.Rank() {
		_, up := step(mode, 1e-5)
		_, down := step(mode, -1e-5)
		floats.Sub(up, down)
		floats.Scale(0.5e5, up)
		if miss := relativeError(columns.Row(mode), up); !(miss < 1e-5) {
			t.Errorf("mode %d is off by %.2g", mode, miss)
		}
	}
}

func TestDrivenBoundarySendsItsSignalIn(t *testing.T) {
	const omega = 2 * math.Pi
	for equation, exact := range map[string]func(x, t float64) float64{
		`"pde": "heat", "params": {"diffusivity": 0.1}, "boundary": {"left": {"sensor": "a"}}`: func(x, t float64) float64 {
			k := math.Sqrt(omega / 0.2)
			return math.Exp(-k*x) * math.Sin(omega*t-k*x)
		},
		`"pde": "wave", "params": {"speed": 1.5}, "boundary": {"left": {"sensor": "a"}, "right": {"open": true}}`: func(x, t float64) float64 {
			return math.Sin(omega * (t - x/1.5))
		},
	} {
		d := parseDomain(t, equation+`, "mesh": {"interval": [0, 1], "elements": 40}`)
		times, readings := evenTimes(500, 0.02), dense.New(500, 1)
		for i, at := range times {
			readings.Data[i] = exact(0, at)
		}
		setting := Setting{Drivers: map[string]Driver{"a": {Jolt: 5, RateSD: 5}}, Start: Start{SD: 1}}
		band, _, _ := smoothField(t, d, setting, []fem.Point{{0}}, 1e-3, times, readings)
		for i, p := range d.Mesh.Vertices {
			if got, want := band.Mean.At(470, i), exact(p[0], times[470]); !(math.Abs(got-want) < 0.02) {
				t.Errorf("%s at x = %g is %.3f, want %.3f", d.Physics.PDE, p[0], got, want)
			}
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	run := func(metre, second, unit float64) Band {
		d := parseDomain(t, `"pde": "beam", "params": {"stiffness": %g}, "mesh": {"interval": [0, %g], "elements": 12},
			"boundary": {"left": {"support": "clamped"}}`, 0.1*math.Pow(metre, 4)/second/second, metre)
		setting := Setting{Process: unit * math.Pow(second, -1.5), Length: 0.2 * metre, Start: Start{SD: 0.3 * unit}}
		readings := noiseReadings(20, 2)
		readings.Scale(unit)
		band, _, _ := smoothField(t, d, setting, []fem.Point{{0.43 * metre}, {metre}}, 0.05*unit, evenTimes(20, 0.125*second), readings)
		band.Mean.Scale(1 / unit)
		band.SD.Scale(1 / unit)
		return band
	}
	plain := run(1, 1, 1)
	sameBand(t, run(1e-4, 1.0/(1<<20), 1e-8), plain, 1e-5)
	sameBand(t, run(100, 1<<10, 1e8), plain, 1e-5)
}

func TestBlowUpNamesTheTimeAndCause(t *testing.T) {
	// From u = −1, u' = u (1 − u) reaches −∞ at t = ln 2.
	d := parseDomain(t, `"pde": "fisher-kpp", "params": {"diffusivity": 1, "growth": 1, "capacity": 1}, "mesh": {"interval": [0, 1], "elements": 4}`)
	_, _, err := d.Simulate(t.Context(), slices.Repeat([]float64{-1}, 5), nil, evenTimes(5, 0.25), nil)
	if err == nil || !strings.Contains(err.Error(), "between t = 0.5 and 0.75") || !strings.Contains(err.Error(), "0.193 into the gap") {
		t.Errorf("got %v", err)
	}
}

func TestCheckStepFindsTheStabilityLimit(t *testing.T) {
	const rest = `, "mesh": {"interval": [0, 1], "elements": 20, "periodic": true}, "scheme": "explicit-euler"`
	heat := parseDomain(t, `"pde": "heat", "params": {"diffusivity": 1}`+rest)
	limit := 1.0 / (6 * 20 * 20)
	if err := heat.CheckStep(0.98 * limit); err != nil {
		t.Errorf("a stable step was refused: %v", err)
	}
	wave := parseDomain(t, `"pde": "wave", "params": {"speed": 1}`+rest)
	for _, err := range []error{heat.CheckStep(1.02 * limit), wave.CheckStep(1e-4)} {
		if err == nil || !strings.Contains(err.Error(), "unstable") {
			t.Errorf("an unstable step gave %v", err)
		}
	}
}

func TestResamplerRecoversASmoothField(t *testing.T) {
	field := func(p fem.Point) float64 { return math.Sin(2*math.Pi*p[0]) * math.Cos(2*p[1]) }
	for mesh, count := range map[string]int{`"interval": [0, 1], "periodic": true`: 100, `"rectangle": [0, 0, 1, 1]`: 3000} {
		d := parseDomain(t, `"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"elements": 10, %s}`, mesh)
		random, points, values := rand.New(rand.NewPCG(1, 1)), make([]fem.Point, count), make([]float64, count)
		for i := range points {
			for axis := range d.Mesh.Dim {
				points[i][axis] = random.Float64()
			}
			values[i] = field(points[i])
		}
		if miss := relativeError(testbed.Must(d.Resampler(points))(t)(values), d.Problem.Space.Project(field)); !(miss < 2e-3) {
			t.Errorf("on %s the field is off by %.2g", mesh, miss)
		}
		if _, err := d.Resampler([]fem.Point{{0, 0}, {0.1, 0.1}}); err == nil {
			t.Error("points in a corner of the mesh were accepted")
		}
	}
}

func TestBadPhysicsIsRefusedAtItsField(t *testing.T) {
	const heat, line = `"pde": "heat", "params": {"diffusivity": 1}, `, `"mesh": {"interval": [0, 1]}`
	for field, physics := range map[string]string{
		"mesh:":              heat + `"mesh": {"interval": [0, 1], "rectangle": [0, 0, 1, 1]}`,
		"mesh.interval":      heat + `"mesh": {"interval": [1, 0]}`,
		"mesh.elements":      heat + `"mesh": {"interval": [0, 1], "elements": 1000000000}`,
		"mesh.periodic":      heat + `"mesh": {"dataset": "d", "periodic": true}`,
		"learn":              heat + line + `, "learn": ["colour"]`,
		"bounds.diffusivity": heat + line + `, "learn": ["diffusivity"], "bounds": {"diffusivity": [2, 3]}`,
		"priors.loss":        heat + line + `, "priors": {"loss": {"mean": 1, "sd": 1}}`,
		"noise.observation":  heat + line + `, "noise": {"observation": 0}`,
		"scheme":             heat + `"mesh": {"interval": [0, 1], "elements": 5000}, "scheme": "exact"`,
		"equation":           `"pde": "custom", ` + line,
	} {
		if _, err := NewDomain(parsePhysics(t, "%s", physics), nil); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("want a refusal of %s, got %v", field, err)
		}
	}
}
