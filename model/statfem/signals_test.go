package statfem

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// Each scene is a window on an exact solution in free space, which comes in by one edge and leaves by another.
func TestUnknownEdgesGiveTheParameterOfAWindow(t *testing.T) {
	const line, plane = `"mesh": {"interval": [0, 1], "elements": 48}`, `"mesh": {"rectangle": [0, 0, 1, 1], "elements": 11}`
	bump := func(s float64) float64 { return math.Exp(-s * s / 0.08) }
	drift := func(v float64) func(fem.Point, float64) float64 {
		return func(p fem.Point, t float64) float64 {
			return math.Exp(-squared(p[0]-0.5-v*(t-1))/(0.02*(t+2))) / math.Sqrt(t+2)
		}
	}
	for name, c := range map[string]struct {
		physics, param   string
		truth, tolerance float64
		jolt             float64
		field            func(p fem.Point, t float64) float64
	}{
		"heat": {`"pde": "heat", "params": {"diffusivity": 1}, ` + line, "diffusivity", 0.1, 0.02, 3, func(p fem.Point, t float64) float64 {
			return math.Exp(-5*p[0]) * math.Sin(5*t-5*p[0])
		}},
		"wave": {`"pde": "wave", "params": {"speed": 1}, ` + line, "speed", 1.5, 0.01, 10, func(p fem.Point, t float64) float64 {
			return bump(p[0]+0.7-1.5*t) - 0.5*bump(p[0]-2.5+1.5*t)
		}},
		"flow right": {`"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0.005}, ` + line, "velocity", 1, 0.01, 10, drift(1)},
		"flow left":  {`"pde": "advection-diffusion", "params": {"velocity": 1, "diffusivity": 0.005}, ` + line, "velocity", -1, 0.01, 10, drift(-1)},
		"shock": {`"pde": "burgers", "params": {"viscosity": 1}, ` + line, "viscosity", 0.04, 0.03, 3, func(p fem.Point, t float64) float64 {
			return 1 - 0.5*math.Tanh(0.5*(p[0]+0.5-t)/0.08)
		}},
		"beam": {`"pde": "beam", "params": {"stiffness": 1}, "mesh": {"interval": [0, 1], "elements": 12}`, "stiffness", 0.01, 0.02, 3, func(p fem.Point, t float64) float64 {
			return math.Sin(7*p[0] - 4.9*t)
		}},
		"drop": {`"pde": "heat", "params": {"diffusivity": 1}, ` + plane, "diffusivity", 0.05, 0.04, 1, func(p fem.Point, t float64) float64 {
			return math.Exp(-(squared(p[0]-0.8)+squared(p[1]-0.3))/(0.2*(t+0.7))) / (t + 0.7)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			closed := parseDomain(t, "%s", c.physics)
			open := testbed.Must(closed.WithUnknown(closed.Unlisted()...))(t)
			times, points := evenTimes(51, 0.04), closed.Mesh.Vertices
			readings := noiseReadings(len(times), len(points))
			for row, time := range times {
				for i, p := range points {
					readings.Set(row, i, c.field(p, time)+readings.At(row, i)/100)
				}
			}
			height := func(d *Domain, factor float64) float64 {
				setting := Setting{Params: map[string]float64{c.param: factor * c.truth}, Process: 0.003, Length: 0.1, Start: Start{SD: 1, Length: 0.15}, Edges: map[string]Driver{}}
				for _, edge := range d.Edges {
					setting.Edges[edge] = Driver{Jolt: c.jolt, Memory: 0.5, RateSD: 3, Length: 0.2}
				}
				_, logLikelihood, _ := smoothField(t, d, setting, points, 0.003, times, readings)
				return logLikelihood
			}
			below, at, above := height(open, 0.98), height(open, 1), height(open, 1.02)
			miss := 0.01 * (above - below) / (2*at - above - below)
			if t.Logf("the peak is off by %.2g", miss); !(math.Abs(miss) < c.tolerance && 2*at > above+below) {
				t.Errorf("want under %g", c.tolerance)
			}
			if perReading := at / float64(len(readings.Data)); !(perReading > 3) { // noise alone gives 4.39
				t.Errorf("the log likelihood is only %.2f a reading", perReading)
			}
			if !(height(closed, 1) < at-1000) {
				t.Error("edges with no flux do as well")
			}
		})
	}
}

func TestAWaveLeavesByAnUnknownEdge(t *testing.T) {
	d := parseDomain(t, `"pde": "wave", "params": {"speed": 1}, "mesh": {"interval": [0, 1], "elements": 100},
		"boundary": {"left": {"unknown": true}, "right": {"unknown": true}}`)
	last := lastRow(t, d, func(p fem.Point) float64 { return math.Exp(-squared(p[0]-0.5) / 0.01) }, []float64{0, 1})
	if left := column(last).Norm(); !(left < 0.003) {
		t.Errorf("%.2g of the wave came back", left)
	}
}

// A cycle that is never forgotten is a sine, whichever way the equation is stepped.
func TestACycleCarriesADrivenBoundaryOn(t *testing.T) {
	for _, pde := range []string{`"heat", "params": {"diffusivity": 1}`, `"wave", "params": {"speed": 1}`, `"burgers", "params": {"viscosity": 1}`} {
		d := parseDomain(t, `"pde": %s, "mesh": {"interval": [0, 1], "elements": 8}, "boundary": {"left": {"sensor": "A"}}`, pde)
		times, readings := evenTimes(120, 0.05), noiseReadings(120, 1)
		for row, time := range times {
			if readings.Data[row] = 2 + math.Sin(5*time+1); row >= 80 {
				readings.Data[row] = math.NaN()
			}
		}
		driver := Driver{Jolt: 1e-4, Cycles: []Cycle{{Period: 2 * math.Pi / 5, SD: 1}}}
		band, _, _ := smoothField(t, d, Setting{Start: Start{Level: 2, SD: 1}, Drivers: map[string]Driver{"A": driver}}, []fem.Point{{}}, 0.01, times, readings)
		if miss := band.Mean.At(119, 0) - 2 - math.Sin(5*times[119]+1); !(math.Abs(miss) < 0.02 && band.SD.At(119, 0) < 0.02) {
			t.Errorf("%s: the forecast misses by %.2g ± %.2g", pde, miss, band.SD.At(119, 0))
		}
	}
}
