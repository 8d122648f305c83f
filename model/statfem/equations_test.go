package statfem

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// solved is a problem whose solution is known as a formula of x, y and t.
type solved struct {
	name, physics, mesh, exact string
	end                        float64
	elements, steps            int     // of the coarser of two runs
	order                      float64 // in the cell size, with the step shrinking to match
}

const (
	unitRod, unitRing     = `"interval": [0, 1]`, `"interval": [0, 1], "periodic": true`
	unitPlate, unitTorus  = `"rectangle": [0, 0, 1, 1]`, `"rectangle": [0, 0, 1, 1], "periodic": true`
	heldSides             = `"boundary": {"left": {"value": 0}, "right": {"value": 0}, "bottom": {"value": 0}, "top": {"value": 0}}`
	solitonPhysics        = `"pde": "kdv", "params": {"nonlinearity": 6, "dispersion": 1, "speed": 0.5}`
	solitonSolution       = "0.5 * sech((x - 1.5*t) / 2)^2"
	logisticGrowthPhysics = `"pde": "fisher-kpp", "params": {"diffusivity": 0.02, "growth": "2 - 0.02*CURVE/BUMP", "capacity": "BUMP - 0.01*CURVE"}`
	porousPhysics         = `"pde": "custom", "equation": {"diffusion": "k*u", "advection": "u", "reaction": "u^2 * (SLOPE_X - 1 - k*(SLOPE2/BUMP + CURVE)) / BUMP"}, "params": {"k": 0.05}`
)

// A bump with no slope at the edges, from which solutions are manufactured: its
// value, its Laplacian, its slope in x and its squared gradient.
var bumps = map[int]*strings.Replacer{
	1: strings.NewReplacer("BUMP", "(2 + cos(pi*x))", "CURVE", "(-pi^2*cos(pi*x))", "SLOPE_X", "(-pi*sin(pi*x))", "SLOPE2", "(pi*sin(pi*x))^2"),
	2: strings.NewReplacer("BUMP", "(2 + cos(pi*x)*cos(pi*y))", "CURVE", "(-2*pi^2*cos(pi*x)*cos(pi*y))", "SLOPE_X", "(-pi*sin(pi*x)*cos(pi*y))",
		"SLOPE2", "(pi^2*((sin(pi*x)*cos(pi*y))^2 + (cos(pi*x)*sin(pi*y))^2))"),
}

var solvedProblems = []solved{
	{"rod", `"pde": "heat", "params": {"diffusivity": 0.1, "loss": 0.5, "ambient": 2, "source": "0.5*x"}, "boundary": {"left": {"value": 2}, "right": {"flux": 0.1}}`,
		unitRod, "2 + x + sin(1.5*pi*x) * exp(-(0.5 + 0.225*pi^2)*t)", 0.5, 16, 8, 2},
	{"plate", `"pde": "heat", "params": {"diffusivity": 0.02}, ` + heldSides,
		unitPlate, "sin(pi*x) * sin(2*pi*y) * exp(-0.1*pi^2*t)", 1, 16, 8, 2},
	{"string", `"pde": "wave", "params": {"speed": 2, "damping": 0.6}, ` + heldEnds,
		unitRod, "sin(pi*x) * exp(-0.3*t) * sin(sqrt(4*pi^2 - 0.09)*t + 1)", 0.8, 16, 16, 2},
	{"open end", `"pde": "wave", "params": {"speed": 2}, "boundary": {"left": {"open": true}, "right": {"open": true}}`,
		unitRod, "exp(-(x - 0.5 - 2*t)^2/0.015) + exp(-(x - 0.5 + 2*t)^2/0.015)", 0.28, 60, 16, 2},
	{"drum", `"pde": "wave", "params": {"speed": 0.5}, ` + heldSides,
		unitPlate, "sin(pi*x) * sin(pi*y) * cos(pi*t/sqrt(2) + 1)", 2, 12, 64, 2},
	{"dye", `"pde": "advection-diffusion", "params": {"velocity": -0.7, "diffusivity": 0.01}`,
		unitRing, "sin(2*pi*(x + 0.7*t)) * exp(-0.04*pi^2*t)", 1, 16, 32, 2},
	{"outflow", `"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0}, "boundary": {"right": {"open": true}}`,
		unitRod, "exp(-(x - 0.5 - t)^2/0.02)", 0.55, 60, 30, 2},
	{"drift", `"pde": "advection-diffusion", "params": {"velocity": 0.5, "velocity_y": -0.2, "diffusivity": 0.005}`,
		unitTorus, "sin(2*pi*(x + y - 0.3*t)) * exp(-0.04*pi^2*t)", 1, 16, 8, 2},
	{"span", `"pde": "beam", "params": {"stiffness": 0.04, "load": 0.96}, "boundary": {"left": {"support": "pinned"}, "right": {"support": "pinned"}}`,
		unitRod, "x^4 - 2*x^3 + x + sin(2*pi*x) * cos(0.8*pi^2*t)", 0.5, 8, 32, 4},
	{"soliton", solitonPhysics, `"interval": [-20, 22], "periodic": true`, solitonSolution, 1, 80, 16, 4},
	{"soliton in a channel", solitonPhysics + `, "boundary": {"left": {"value": 0}, "right": {"open": true}}`, `"interval": [-20, 22]`, solitonSolution, 1, 80, 16, 4},
	{"Cole-Hopf", `"pde": "burgers", "params": {"viscosity": 0.1}, ` + heldEnds,
		unitRod, "0.2*pi*sin(pi*x) / (1.3*exp(0.1*pi^2*t) + cos(pi*x))", 0.5, 20, 8, 2},
	{"front", `"pde": "fisher-kpp", "params": {"diffusivity": 1, "growth": 6, "capacity": 3}`,
		`"interval": [-14, 14]`, "3 / (1 + exp(x - 5*t))^2", 0.5, 112, 8, 2},
	{"colony", logisticGrowthPhysics, unitPlate, "BUMP / (1 + 4*exp(-2*t))", 1, 12, 8, 2},
	{"porous rod", porousPhysics, unitRod, "BUMP / (1 + t)", 0.5, 16, 8, 2},
	{"porous plate", porousPhysics, unitPlate, "BUMP / (1 + t)", 0.25, 12, 4, 2},
}

func (c solved) dim() int { return 1 + strings.Count(c.mesh, "rectangle") }

// failure is the relative error at the vertices at the end.
func (c solved) failure(t *testing.T, elements, steps int, stepping string) float64 {
	t.Helper()
	d := parseDomain(t, `%s, "mesh": {%s, "elements": %d} %s`, bumps[c.dim()].Replace(c.physics), c.mesh, elements, stepping)
	exact := testbed.Must(formula.Parse(bumps[c.dim()].Replace(c.exact), []string{"x", "y", "t"}))(t)
	initial := d.Problem.Space.Project(func(p fem.Point) float64 { return exact.Eval([]float64{p[0], p[1], 0}) })
	rate := d.Problem.Space.Project(func(p fem.Point) float64 {
		_, slope := exact.Tangent(p[:], 2, 0)
		return slope
	})
	band, _, err := d.Simulate(t.Context(), initial, rate, evenTimes(steps+1, c.end/float64(steps)), nil)
	if err != nil {
		t.Fatal(err)
	}
	var want []float64
	for _, p := range d.Mesh.Vertices {
		want = append(want, exact.Eval([]float64{p[0], p[1], c.end}))
	}
	return relativeError(band.Mean.Row(steps), want)
}

func TestEquationsConvergeInSpaceAndTime(t *testing.T) {
	const oneStep = `, "scheme": "crank-nicolson", "substeps": 1`
	for _, c := range solvedProblems {
		t.Run(c.name, func(t *testing.T) {
			if testing.Short() && c.dim() == 2 {
				t.Skip("two dimensions take longer")
			}
			coarse, fine := c.failure(t, c.elements, c.steps, oneStep), c.failure(t, 2*c.elements, int(c.order)*c.steps, oneStep)
			slope := math.Log2(coarse / fine)
			byDefault := c.failure(t, 2*c.elements, 2, "")
			t.Logf("%.2g, then %.2g: order %.2f; by default, %.2g", coarse, fine, slope, byDefault)
			if !(math.Abs(slope-c.order) < c.order/10) {
				t.Errorf("converges at order %.2f, want %g", slope, c.order)
			}
			if !(byDefault < 0.01) {
				t.Errorf("with the default scheme and two long rows, the error is %.2g", byDefault)
			}
		})
	}
}

// lorenzAt integrates the Lorenz system by many small classical Runge-Kutta steps.
func lorenzAt(u []float64, end float64) []float64 {
	const steps = 5000
	for range steps {
		next, slope := slices.Clone(u), make([]float64, 3)
		for stage, reach := range []float64{0, 0.5, 0.5, 1} {
			v := floats.AddScaledTo(make([]float64, 3), u, reach*end/steps, slope)
			slope = []float64{10 * (v[1] - v[0]), v[0]*(28-v[2]) - v[1], v[0]*v[1] - 2.5*v[2]}
			floats.AddScaled(next, []float64{1, 2, 2, 1}[stage]*end/steps/6, slope)
		}
		u = next
	}
	return u
}

// solvedSystems are the equations with no mesh, from time 0 to 1.
var solvedSystems = []struct {
	physics             string
	initial, rate, want []float64
}{
	{`"pde": "oscillator", "params": {"frequency": 1.3, "damping": 0.8}`, []float64{1}, []float64{-0.4},
		[]float64{math.Exp(-0.4) * math.Cos(math.Sqrt(2.6*2.6*math.Pi*math.Pi-0.16))}},
	{`"pde": "lorenz63", "params": {"sigma": 10, "rho": 28, "beta": 2.5}`, []float64{1, 2, 20}, nil, lorenzAt([]float64{1, 2, 20}, 1)},
}

func TestEquationsWithNoMeshConverge(t *testing.T) {
	for _, c := range solvedSystems {
		failure := func(stepping string) float64 {
			band, _, err := parseDomain(t, "%s %s", c.physics, stepping).Simulate(t.Context(), c.initial, c.rate, []float64{0, 1}, nil)
			if err != nil {
				t.Fatal(err)
			}
			return relativeError(band.Mean.Row(1), c.want)
		}
		if slope, byDefault := math.Log2(failure(`, "substeps": 200`)/failure(`, "substeps": 400`)), failure(""); !(math.Abs(slope-2) < 0.05 && byDefault < 1e-3) {
			t.Errorf("%s: order %.2f, and an error of %.2g by default", c.physics, slope, byDefault)
		}
	}
}

func TestEveryEquationHasAKnownSolution(t *testing.T) {
	covered := map[string]bool{}
	for _, c := range solvedProblems {
		covered[fmt.Sprint(parsePhysics(t, "%s", c.physics).PDE, " ", c.dim())] = true
	}
	for _, c := range solvedSystems {
		covered[parsePhysics(t, "%s", c.physics).PDE+" 0"] = true
	}
	for _, e := range pdes.All() {
		dimensions := e.Dimensions
		if e.Meshless() {
			dimensions = []int{0}
		}
		for _, dim := range dimensions {
			if !covered[fmt.Sprint(e.Name, " ", dim)] && !hasRig(t, e.Name, dim) {
				t.Errorf("%s has no convergence test in %d dimensions", e.Name, dim)
			}
		}
	}
}

// Zabusky and Kruskal's cosine, from before it steepens until it has split into solitons.
func TestKdVKeepsItsInvariants(t *testing.T) {
	const dispersion = 0.022 * 0.022
	d := parseDomain(t, `"pde": "kdv", "params": {"nonlinearity": 1, "dispersion": %g}, "mesh": {"interval": [0, 2], "elements": 256, "periodic": true}`, dispersion)
	space, system := d.Problem.Space, testbed.Must(d.System(t.Context(), Setting{}))(t)
	state := system.Mean(space.Project(func(p fem.Point) float64 { return 0.2 + math.Cos(math.Pi*p[0]) }), nil)
	field := state[len(state)-space.Size():]
	points := make([]fem.Point, 4096)
	for i := range points {
		points[i][0] = 2 * (float64(i) + 0.5) / float64(len(points))
	}
	u, slope := make([]float64, len(points)), make([]float64, len(points))
	// The means of u, u² and u³/3 − dispersion·u_x².
	invariants := func() (means [3]float64) {
		testbed.Must(space.Interpolate(points, 0))(t).Mul(u, field, 1)
		testbed.Must(space.Interpolate(points, 1))(t).Mul(slope, field, 1)
		for i, v := range u {
			floats.AddScaled(means[:], 1/float64(len(u)), []float64{v, v * v, v*v*v/3 - dispersion*slope[i]*slope[i]})
		}
		return means
	}
	before := invariants()
	for range 12 {
		testbed.Must(system.Step(t.Context(), state, 0, 0.1))(t)
	}
	after := invariants()
	for k, tolerance := range []float64{1e-9, 1e-9, 1e-3} {
		if drift := math.Abs(after[k]/before[k] - 1); !(drift < tolerance) {
			t.Errorf("invariant %d drifts by %.2g, want under %g", k+1, drift, tolerance)
		}
	}
	if tallest := slices.Max(u); tallest < 2 {
		t.Errorf("the tallest wave is %g, so no soliton has formed", tallest)
	}
}

// A soliton's tails do not quite meet on a ring, which sheds ripples far faster than itself.
func TestFaintRipplesDoNotSetTheSubsteps(t *testing.T) {
	d := parseDomain(t, `"pde": "kdv", "params": {"nonlinearity": 1, "dispersion": 0.0025}, "mesh": {"interval": [0, 2], "elements": 96, "periodic": true}`)
	soliton := func(crest float64) []float64 {
		return d.Problem.Space.Project(func(p fem.Point) float64 { return 3 / math.Pow(math.Cosh(10*(p[0]-crest)), 2) })
	}
	w, y, substeps := newStepper(testbed.Must(d.System(t.Context(), Setting{}))(t)), soliton(0.5), 0
	for range 20 {
		if err := w.cross(t.Context(), y, 0, 0.025, func(float64) { substeps++ }); err != nil {
			t.Fatal(err)
		}
	}
	floats.Sub(y, soliton(1))
	if miss := math.Sqrt(w.square(y) / w.square(soliton(1))); substeps > 600 || !(miss < 1e-3) {
		t.Errorf("%d substeps miss the soliton by %.2g of its size", substeps, miss)
	}
}

func TestSolitonLeavesByAnOpenEnd(t *testing.T) {
	leftBehind := func(end string) float64 {
		d := parseDomain(t, `"pde": "kdv", "params": {"nonlinearity": 6, "dispersion": 1, "speed": 20}, "mesh": {"interval": [-15, 15], "elements": 90},
			"boundary": {"left": {"value": 0}, "right": {%s}}`, end)
		last := lastRow(t, d, func(p fem.Point) float64 { return 0.5 / math.Pow(math.Cosh(p[0]/2), 2) }, evenTimes(6, 0.22))
		return floats.Norm(last, math.Inf(1)) / 0.5
	}
	// Holding the slope at zero reflects a ripple, of about √(dispersion/speed) over the wave's width.
	if open, held := leftBehind(`"open": true`), leftBehind(`"value": 0`); !(open < 0.1 && held > 0.5) {
		t.Errorf("an open end leaves %.2g of its height behind, and a held one %.2g", open, held)
	}
}
