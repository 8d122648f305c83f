package statfem

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// BenchmarkSmooth is 10,000 rows of 8 sensors on 64 elements, a tenth missing, with variances at every vertex.
func BenchmarkSmooth(b *testing.B) {
	const rows = 10_000
	random, readings := rand.New(rand.NewPCG(1, 2)), noiseReadings(rows, 8)
	for range len(readings.Data) / 10 {
		readings.Data[random.IntN(len(readings.Data))] = math.NaN()
	}
	even, jittered := evenTimes(rows, 0.1), evenTimes(rows, 0.1)
	for i := range jittered {
		jittered[i] += 0.01 * random.Float64()
	}
	var points []fem.Point
	for i := range 8 {
		points = append(points, fem.Point{float64(4+8*i) / 64})
	}
	for _, c := range []struct {
		name, diffusivity string
		length            float64
		times             []float64
	}{
		{"smooth", "0.01", 0.1, even},
		{"white", "0.01", 0, even},
		{"coupled", `"0.01 + 0.01 * x"`, 0.1, even},
		{"smooth-jittered", "0.01", 0.1, jittered},
		{"coupled-jittered", `"0.01 + 0.01 * x"`, 0.1, jittered},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				d := parseDomain(b, `"pde": "heat", "params": {"diffusivity": %s}, "mesh": {"interval": [0, 1], "elements": 64}, `+heldEnds, c.diffusivity)
				smoothField(b, d, Setting{Process: 0.3, Length: c.length, Start: Start{SD: 1}}, points, 0.03, c.times, readings)
			}
			b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

// BenchmarkPlate is 200 rows of 50 sensors on a square, from the mesh to the smoothed field.
// The full-rank cases show the size at which keeping every mode stops paying.
func BenchmarkPlate(b *testing.B) {
	random, points := rand.New(rand.NewPCG(1, 2)), make([]fem.Point, 50)
	for i := range points {
		points[i] = fem.Point{random.Float64(), random.Float64()}
	}
	run := func(name string, side, denseLimit, rankLimit int, length float64) {
		b.Run(fmt.Sprintf("%s/nodes=%d", name, side*side), func(b *testing.B) {
			physics := parsePhysics(b, `"pde": "heat", "params": {"diffusivity": 0.01, "source": 1},
				"mesh": {"rectangle": [0, 0, 1, 1], "elements": %d}, "boundary": {"left": {"value": 0}}`, side-1)
			for b.Loop() {
				d := testbed.Must(newDomain(physics, nil, Experiment{}, denseLimit, rankLimit))(b)
				setting := Setting{Process: 0.3, Length: length, Start: Start{SD: 1, Length: length}}
				_, _, system := smoothField(b, d, setting, points, 0.03, evenTimes(200, 0.05), noiseReadings(200, len(points)))
				b.ReportMetric(system.VarianceKept(), "kept")
			}
		})
	}
	for _, side := range []int{16, 22, 28, 40} {
		run("full", side, math.MaxInt32, math.MaxInt32, 0.01)
	}
	for _, side := range []int{16, 22, 28, 40, 100, 178, 317} {
		run("default", side, DenseLimit, RankLimit, 1.0/14)
	}
}

// BenchmarkExtendedFilter is one clip of 40 frames of KdV on 64 Hermite elements.
func BenchmarkExtendedFilter(b *testing.B) {
	d := parseDomain(b, `"pde": "kdv", "params": {"nonlinearity": 1, "dispersion": 0.004}, "mesh": {"interval": [0, 2], "elements": 64, "periodic": true}`)
	start := d.Problem.Space.Project(func(p fem.Point) float64 { return math.Cos(math.Pi * p[0]) })
	truth, _, err := d.Simulate(b.Context(), start, nil, evenTimes(40, 0.02), nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, rank := range []int{32, 128} {
		b.Run(fmt.Sprint("rank=", rank), func(b *testing.B) {
			system := testbed.Must(d.System(b.Context(), Setting{Process: 0.05, Length: 0.15, Start: Start{SD: 1}, MaxRank: rank}))(b)
			sensors := kalman.Sensors{Readout: testbed.Must(system.Vertices())(b), Noise: slices.Repeat([]float64{1e-3}, d.Outputs())}
			m := kalman.Model{Dynamics: system, Times: evenTimes(40, 0.02), Prior: system.Prior(start, nil), Sensors: sensors}
			for b.Loop() {
				testbed.Must(kalman.Smooth(b.Context(), m, truth.Mean, kalman.Want{Gradient: dense.New(40, d.Outputs())}))(b)
			}
		})
	}
}
