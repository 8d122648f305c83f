package statfem

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

func parseInitial(t testing.TB, text string) (initial *Initial) {
	t.Helper()
	if text == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(text), &initial); err != nil {
		t.Fatal(err)
	}
	return initial
}

// readAt runs an experiment with no noise through some times, and reads its formulas at the points after the last.
func readAt(t testing.TB, d *Domain, times []float64, points []fem.Point, reads ...string) (values [][]float64) {
	t.Helper()
	system := testbed.Must(d.System(t.Context(), Setting{Gap: 1}))(t)
	mean := testbed.Must(system.First(t.Context(), times[0]))(t).Mean
	for row := 1; row < len(times); row++ {
		testbed.Must(system.Step(t.Context(), mean, times[row-1], times[row]))(t)
	}
	for _, read := range reads {
		var probes []Probe
		for _, p := range points {
			probes = append(probes, Probe{At: p, Formula: read})
		}
		values = append(values, make([]float64, len(points)))
		testbed.Must(system.Observe(probes))(t).Mean(values[len(values)-1], mean)
	}
	return values
}

const (
	shortRod   = `"mesh": {"interval": [0, 1], "elements": 16}`
	unitSquare = `"mesh": {"rectangle": [0, 0, 1, 1], "elements": 5}`
)

func allSides(condition string) string {
	return `"boundary": {"left": ` + strings.Join([]string{condition, `, "right": `, condition, `, "top": `, condition, `, "bottom": `, condition}, "") + "}"
}

// rigs have exact solutions, some by a source made to fit. Each is what the formulas must read at t = 1.
var rigs = map[string]struct {
	physics, initial, rate string
	exact                  map[string]string
}{
	"a value and a transfer that follow the time": {
		`"pde": "heat", "params": {"diffusivity": 0.5, "h": 2}, ` + shortRod + `, "boundary": {"left": {"value": "sin(4*t)"},
			"right": {"transfer": "h", "ambient": "exp(-2) * (sin(4*t-2) - (sin(4*t-2) + cos(4*t-2))/h)"}}`, `"exp(-2*x)*sin(-2*x)"`, "",
		map[string]string{"u": "exp(-2*x)*sin(4-2*x)", "rate": "4*exp(-2*x)*cos(4-2*x)", "flux": "exp(-2*x)*(sin(4-2*x) + cos(4-2*x))", "u^2*t + u": "(exp(-2*x)*sin(4-2*x))^2 + exp(-2*x)*sin(4-2*x)"},
	},
	"a source that moves": {
		`"pde": "heat", "params": {"diffusivity": 0.1, "source": "0.9*sin(3*x-5*t) - 5*cos(3*x-5*t)"}, ` + shortRod + `,
			"boundary": {"left": {"flux": "-0.3*cos(5*t)"}, "right": {"value": "sin(3*x-5*t)"}}`, `"sin(3*x)"`, "",
		map[string]string{"u": "sin(3*x-5)", "flux": "-0.3*cos(3*x-5)"},
	},
	"a coefficient and a transfer that change": {
		`"pde": "heat", "params": {"diffusivity": "0.2*t + 0.1"}, ` + shortRod + `, "boundary": {"right": {"transfer": "(0.2*t + 0.1)*tan(1)"}}`, `"cos(x)"`, "",
		map[string]string{"u": "exp(-0.2)*cos(x)", "flux": "0.3*exp(-0.2)*sin(x)"},
	},
	"a flow, whose flux is all that it carries": {
		`"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0.25}, ` + shortRod + `,
			"boundary": {"left": {"flux": "1.5*exp(3*t)"}, "right": {"flux": "-0.5*exp(3*t-2)"}}`, `"exp(-2*x)"`, "",
		map[string]string{"u": "exp(3-2*x)", "flux": "1.5*exp(3-2*x)"},
	},
	"a disc": {
		`"pde": "heat", "params": {"diffusivity": 0.25}, "mesh": {"interval": [0, 2], "elements": 24, "geometry": "radial"},
			"boundary": {"right": {"value": "exp(-x^2/(t+1))/(t+1)"}}`, `"exp(-x^2)"`, "",
		map[string]string{"u": "exp(-x^2/2)/2"},
	},
	"a graded shell": {
		`"pde": "heat", "params": {"diffusivity": 0.25}, "mesh": {"interval": [0.1, 10], "elements": 32, "geometry": "spherical", "spacing": "geometric"},
			"boundary": {"left": {"flux": "(0.25/x^2 + 0.25/x)*exp(t/4 - x)"}}`, `"exp(-x)/x"`, "",
		map[string]string{"u": "exp(0.25-x)/x", "flux": "(0.25/x^2 + 0.25/x)*exp(0.25-x)"},
	},
	"a body of revolution": {
		`"pde": "heat", "params": {"diffusivity": 0.25}, "mesh": {"rectangle": [0.2, 0, 1, 1], "elements": 8, "geometry": "axisymmetric", "spacing": "geometric"}, ` +
			allSides(`{"value": "exp(-(x^2+y^2)/(t+1))/(t+1)^1.5"}`), `"exp(-x^2-y^2)"`, "",
		map[string]string{"u": "exp(-(x^2+y^2)/2)/2^1.5", "flux": "x/4*exp(-(x^2+y^2)/2)/2^1.5"},
	},
	"a string that is shaken": {
		`"pde": "wave", "params": {"speed": 1}, ` + shortRod + `, "boundary": {"left": {"value": "sin(3*t)"}, "right": {"open": true}}`, `"sin(-3*x)"`, `"3*cos(3*x)"`,
		map[string]string{"u": "sin(3-3*x)", "rate": "3*cos(3-3*x)"},
	},
	"a string that is pushed": {
		`"pde": "wave", "params": {"speed": 1, "source": "-5*cos(2*x)*cos(3*t)"}, ` + shortRod + `, "boundary": {"right": {"value": "cos(2)*cos(3*t)"}}`, `"cos(2*x)"`, `"0"`,
		map[string]string{"u": "cos(2*x)*cos(3)", "acceleration": "-9*cos(2*x)*cos(3)"},
	},
	"a string that tightens": {
		`"pde": "wave", "params": {"speed": "sqrt(1+t)", "source": "(4*t-5)*cos(2*x)*cos(3*t)"}, ` + shortRod + `, "boundary": {"right": {"value": "cos(2)*cos(3*t)"}}`, `"cos(2*x)"`, `"0"`,
		map[string]string{"u": "cos(2*x)*cos(3)"},
	},
	"a shock that is fed": {
		`"pde": "burgers", "params": {"viscosity": 0.1}, ` + shortRod + `, "boundary": {"left": {"value": "0.5 - tanh(2.5*(x-t/2))/2"}, "right": {"value": "0.5 - tanh(2.5*(x-t/2))/2"}}`,
		`"0.5 - tanh(2.5*x)/2"`, "", map[string]string{"u": "0.5 - tanh(2.5*(x-0.5))/2", "rate": "0.625*sech(2.5*(x-0.5))^2"},
	},
	"two regions": { // c = 2s = exp(t − x)
		`"pde": "two-region", "params": {"velocity": 0.25, "diffusivity": 0.5, "mobile": 0.5, "exchange": 0.5}, ` + shortRod + `,
			"boundary": {"left": {"c": {"value": "exp(t)"}}, "right": {"c": {"flux": "-exp(t-1)/2"}}}`, `{"c": "exp(-x)", "s": "exp(-x)/2"}`, "",
		map[string]string{"c": "exp(1-x)", "s": "exp(1-x)/2", "flux": "0.75*exp(1-x)"},
	},
	"fields of the user's": {
		`"pde": "custom", "equation": {"fields": [{"name": "a", "diffusion": "0.1", "reaction": "(1 - a^2 - b^2)*a - spin*b", "source": "0.4*a"},
			{"name": "b", "diffusion": "0.1", "reaction": "(1 - a^2 - b^2)*b + spin*a + 0.4*b"}]}, "params": {"spin": 1.5}, "mesh": {"interval": [0, 3.141592653589793], "elements": 24, "periodic": true}`,
		`{"a": "cos(2*x)", "b": "sin(2*x)"}`, "", map[string]string{"a": "cos(2*x+1.5)", "b": "sin(2*x+1.5)"},
	},
	"an excitable medium": { // u = 2w = exp(t) cos(πx)/4
		`"pde": "fitzhugh-nagumo", "params": {"diffusivity": 0.1, "excitation": 2, "threshold": 0, "recovery": 1, "decay": 1,
			"stimulus": "(2 + 0.1*pi^2)*exp(t)*cos(pi*x)/4 - 2*(exp(t)*cos(pi*x)/4)^2*(1 - exp(t)*cos(pi*x)/4)"}, ` + shortRod,
		`{"u": "cos(pi*x)/4", "w": "cos(pi*x)/8"}`, "", map[string]string{"u": "exp(1)*cos(pi*x)/4", "w": "exp(1)*cos(pi*x)/8"},
	},
	"an elastic plate": { // a standing pressure wave along (1, 2), with the speed 1
		`"pde": "elasticity", "params": {"modulus": 0.91, "poisson": 0.3, "damping": 10,
			"load": "-10*sqrt(5)*sin(x + 2*y)*sin(sqrt(5)*t)", "load_y": "-20*sqrt(5)*sin(x + 2*y)*sin(sqrt(5)*t)"}, ` + unitSquare + `, ` +
			allSides(`{"u": {"value": "sin(x + 2*y)*cos(sqrt(5)*t)"}, "v": {"value": "2*sin(x + 2*y)*cos(sqrt(5)*t)"}}`),
		`{"u": "sin(x + 2*y)", "v": "2*sin(x + 2*y)"}`, `0`,
		map[string]string{"v": "2*sin(x + 2*y)*cos(sqrt(5))", "strain": "cos(x + 2*y)*cos(sqrt(5))", "u_y + v_x": "4*cos(x + 2*y)*cos(sqrt(5))"},
	},
}

func init() {
	for _, name := range []string{"two regions", "an excitable medium"} {
		rig := rigs[name]
		rig.physics = strings.Replace(rig.physics, shortRod, unitSquare, 1)
		rigs[name+" on a plane"] = rig
	}
}

// hasRig reports whether one of the rigs is of this equation, in these dimensions.
func hasRig(t *testing.T, pde string, dim int) bool {
	for _, rig := range rigs {
		if d := parseDomain(t, "%s", rig.physics); d.Physics.PDE == pde && d.Dim() == dim {
			return true
		}
	}
	return false
}

func TestRigsConvergeAtSecondOrder(t *testing.T) {
	for name, rig := range rigs {
		t.Run(name, func(t *testing.T) {
			experiment := Experiment{Initial: parseInitial(t, rig.initial), InitialRate: parseInitial(t, rig.rate), Reads: map[string]string{"any": "u*t"}}
			coarse := testbed.Must(experiment.NewDomain(parsePhysics(t, "%s", rig.physics), nil))(t)
			fine, points, times := testbed.Must(coarse.Refined())(t), coarse.Mesh.Vertices, []float64{0, 0.13, 0.5, 1}
			if coarse.Dim() == 2 && coarse.Linear() {
				times = []float64{0, 1}
			} else if !coarse.Linear() && coarse.Dim() == 1 { // so that the steps' error is far below the mesh's
				times = evenTimes(201, 0.005)
			}
			reads := slices.Sorted(maps.Keys(rig.exact))
			rough, better := readAt(t, coarse, times, points, reads...), readAt(t, fine, times, points, reads...)
			for k, read := range reads {
				exact, want := testbed.Must(formula.Parse(rig.exact[read], []string{"x", "y"}))(t), make([]float64, len(points))
				for i, p := range points {
					want[i] = exact.Eval(p[:])
				}
				before, after := relativeError(rough[k], want), relativeError(better[k], want)
				order := 1.55
				if read == "acceleration" {
					order = 1 // nothing damps the mesh's finest ripples, which derivatives bring out
				} else if read == "flux" && coarse.Dim() == 2 {
					order = 1.25 // it is 1 at the corners where two free sides meet
				}
				slope := math.Log2(before / after)
				if t.Logf("%s is off by %.2g, at order %.2f", read, after, slope); !(slope > order && after < 0.05) {
					t.Errorf("want an order above %g", order)
				}
			}
		})
	}
}

// An insulated rod keeps all the heat that it is given, however briefly.
func TestPulsesBetweenRowsAreResolved(t *testing.T) {
	power := Input{Name: "power", Times: []float64{-5, 3, 3, 3.25, 3.5, 40}, Values: []float64{0, 0, 4, 4, 0, 0}}
	for flux, want := range map[string]float64{
		"3.1 < t < 3.1001 ? 1e4 : 0": 1,
		"exp(-((t - 7.3)/1e-3)^2)":   1e-3 * math.SqrtPi,
		"t % 1 < 0.01":               0.1,
		"power":                      1.5,
		"power^2":                    4 + 4.0/3,
		"sin(40*t)^2":                5 - math.Sin(800)/160,
		"sqrt(t)":                    math.Sqrt(1000) * 2 / 3,
	} {
		for _, scheme := range []string{`"scheme": "exact"`, `"equation": {"diffusion": "1 + u^2"}`} {
			pde := `"pde": "custom"`
			if strings.Contains(scheme, "exact") {
				pde = `"pde": "heat", "params": {"diffusivity": 1}`
			}
			physics := parsePhysics(t, `%s, %s, "mesh": {"interval": [0, 1], "elements": 4}, "boundary": {"left": {"flux": %q}}`, pde, scheme, flux)
			d := testbed.Must(Experiment{Inputs: []Input{power}, Initial: &Initial{Formula: "0"}}.NewDomain(physics, nil))(t)
			u := readAt(t, d, []float64{10}, d.Mesh.Vertices, "u")[0]
			tolerance := map[bool]float64{true: 1e-6, false: 1e-3}[d.Linear()]
			if heat := (floats.Sum(u) - (u[0]+u[4])/2) / 4; !(math.Abs(heat/want-1) < tolerance) {
				t.Errorf("%s with %s leaves %.8g, want %.8g", flux, scheme, heat, want)
			}
		}
	}
}

// The steps on the mesh know nothing of the modes, so each way checks the other.
func TestABoundaryJumpsAlikeInTheModesAndOnTheMesh(t *testing.T) {
	physics := parsePhysics(t, `"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0.05}, "mesh": {"interval": [0, 1], "elements": 40},
		"boundary": {"left": {"value": "0.1 < t < 0.33"}}`)
	var fields [][]float64
	for _, denseLimit := range []int{DenseLimit, 10} {
		d := testbed.Must(newDomain(physics, nil, Experiment{Initial: &Initial{Formula: "0"}}, denseLimit, 8))(t)
		fields = append(fields, readAt(t, d, []float64{0, 0.25, 0.5}, d.Mesh.Vertices, "u")[0])
	}
	if miss := relativeError(fields[1], fields[0]); !(miss < 2e-4) {
		t.Errorf("they differ by %.2g", miss)
	}
}

func TestAReadoutsSlopeMatchesDifferences(t *testing.T) {
	reads := map[string]string{"a": "exp(u)*t + flux*gain", "b": "rate*u"}
	physics := parsePhysics(t, `"pde": "fisher-kpp", "params": {"diffusivity": 0.1, "growth": "1+t", "capacity": 1, "gain": 3}, %s, "boundary": {"left": {"value": "t"}}`, shortRod)
	d := testbed.Must(Experiment{Start: 0.4, Initial: &Initial{Formula: "0.4 + x^2"}, Reads: reads}.NewDomain(physics, nil))(t)
	system := testbed.Must(d.System(t.Context(), Setting{Start: Start{SD: 1}}))(t)
	readout := testbed.Must(system.Observe([]Probe{{At: fem.Point{0.3}, Formula: reads["a"], Gain: 2}, {At: fem.Point{0.7}, Formula: reads["b"]}}))(t)
	mean := testbed.Must(system.First(t.Context(), 0.6))(t).Mean
	slopes, differences := readout.At(mean).C, kalman.NewMatrix(2, system.Rank())
	for k := range system.Rank() {
		for _, step := range []float64{1e-6, -1e-6} {
			moved := slices.Clone(mean)
			moved[k] += step
			for i := range 2 {
				differences.Row(i)[k] += readout.Value(i, moved) / (2 * step)
			}
		}
	}
	if miss := relativeError(slopes.Data, differences.Data); !(miss < 1e-6) {
		t.Errorf("the slopes are off by %.2g", miss)
	}
}

func TestInterpolatedFlowsEqualExactOnes(t *testing.T) {
	for _, physics := range []string{
		`"pde": "heat", "params": {"diffusivity": "1e-3 + x^2", "source": "sin(t)"}`,
		`"pde": "advection-diffusion", "params": {"velocity": 300, "diffusivity": 0}, "boundary": {"left": {"flux": "t"}}`,
	} {
		d := parseDomain(t, `%s, "mesh": {"interval": [0, 1], "elements": 24}`, physics)
		p := testbed.Must(d.System(t.Context(), Setting{Process: 1, Length: 0.05}))(t).propagator
		for _, gap := range []float64{1e-4, 0.0313, 0.1249, 7.7} {
			got, want := testbed.Must(p.over(t.Context(), roundGap(gap)))(t).blocks()[0], p.generators[0].exact(t.Context(), roundGap(gap), p.speeds[0])
			if worst := max(floats.Distance(got.move.Data, want.move.Data, 2), relativeError(got.noise.Data, want.noise.Data), relativeError(got.drive.Data, want.drive.Data)); !(worst < 3e-7) {
				t.Errorf("%s: across %g the flow is off by %.2g", physics, gap, worst)
			}
		}
	}
}

func TestCoveringFewModesLeavesTheMeanExact(t *testing.T) {
	physics := parsePhysics(t, `"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0.01}, "mesh": {"interval": [0, 1], "elements": 60},
		"boundary": {"left": {"value": "t < 0.33 ? sin(9*t) : 0"}, "right": {"flux": 0.01}}`)
	d, times := testbed.Must(NewDomain(physics, nil))(t), []float64{0, 0.1, 0.2, 0.2371, 0.41, 0.41001, 0.7}
	var bands []Band
	for _, covered := range []int{0, 24} {
		band, _, system := smoothField(t, d, Setting{Process: 1, Length: 0.15, Gap: 0.1, Covered: covered}, nil, 1, times, kalman.NewMatrix(len(times), 0))
		if bands = append(bands, band); covered > 0 && system.Rank() != covered {
			t.Errorf("the rank is %d", system.Rank())
		}
	}
	if mean, sd := relativeError(bands[1].Mean.Data, bands[0].Mean.Data), relativeError(bands[1].SD.Data, bands[0].SD.Data); !(mean < 1e-6 && sd < 0.03) {
		t.Errorf("the means differ by %.2g and the sds by %.2g", mean, sd)
	}
}

func TestACancelStopsADenseStep(t *testing.T) {
	d := parseDomain(t, `"pde": "heat", "params": {"diffusivity": "1+x"}, %s`, shortRod)
	system, mean := testbed.Must(d.System(t.Context(), Setting{Process: 1}))(t), make([]float64, 17)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := system.Step(ctx, mean, 0, 1e6); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled step gave %v", err)
	}
	// What the cancel cut short is not kept.
	if step := testbed.Must(system.Step(t.Context(), mean, 0, 1e6))(t); math.Abs(step.F.Data[len(step.F.Data)-1]) > 1e-6 {
		t.Error("the roughest mode has not decayed")
	}
}
