package fit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// BenchmarkIntervalCoverage fits 200 simulated records from a guess several times
// off, with no noise level given, and counts the 90% intervals that hold the truth.
func BenchmarkIntervalCoverage(b *testing.B) {
	const records = 200
	for b.Loop() {
		covered, bands := 0.0, 0.0
		for seed := range uint64(records) {
			record, field := stirredRod(100+seed, 200, 6)
			result := assimilated(b, record, sensor.Model{}, stirredPhysics, []float64{0.015, 0.3}[seed%2], 1.0, 32, learnDiffusivity)
			if e := result.Report.Parameters["diffusivity"]; e.Lower < stirredDiffusivity && stirredDiffusivity < e.Upper {
				covered++
			}
			bands += bandCoverage(result, field)
		}
		b.ReportMetric(covered/records, "covered")
		b.ReportMetric(bands/records, "field-covered")
		if covered < 0.85*records || covered > 0.95*records {
			b.Errorf("%g of %d intervals hold the truth", covered, records)
		}
	}
}

// BenchmarkAssimilateRows shows how the time grows with the rows, for 8 sensors on 64 elements.
func BenchmarkAssimilateRows(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 1_000_000} {
		for _, task := range [][2]string{{"smooth", stirredLevels}, {"learn", learnDiffusivity}} {
			b.Run(fmt.Sprintf("%s/%d", task[0], rows), func(b *testing.B) {
				record, _ := stirredRod(1, rows, 8)
				for b.Loop() {
					assimilated(b, record, sensor.Model{}, stirredPhysics, stirredDiffusivity, 1.0, 64, task[1])
				}
				b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

// BenchmarkAssimilatePlate follows a cooling plate on 10,000 nodes through 50 sensors and 200 rows.
func BenchmarkAssimilatePlate(b *testing.B) {
	const diffusivity = 0.007
	random, times, places := rand.New(rand.NewPCG(1, 1)), evenTimes(200, 0.03), make([]fem.Point, 50)
	for i := range places {
		places[i] = fem.Point{0.05 + 0.9*random.Float64(), 0.05 + 0.9*random.Float64()}
	}
	record := readField(1, places, times, 0.01, func(row int, at fem.Point) (u float64) {
		for _, k := range [][2]float64{{1, 1}, {2, 3}, {4, 1}} {
			u += math.Sin(k[0]*math.Pi*at[0]) * math.Sin(k[1]*math.Pi*at[1]) * math.Exp(-diffusivity*math.Pi*math.Pi*(k[0]*k[0]+k[1]*k[1])*times[row])
		}
		return u
	})
	for _, task := range [][2]string{{"smooth", `, "noise": {"process": 0.05, "length": 0.1, "observation": 0.01}`}, {"noise", ""}, {"learn", learnDiffusivity}} {
		b.Run(task[0], func(b *testing.B) {
			for b.Loop() {
				assimilated(b, record, sensor.Model{}, `"pde": "heat", "params": {"diffusivity": %g}, "mesh": {"rectangle": [0, 0, 1, 1], "elements": 99},
					"boundary": {"left": {"value": 0}, "right": {"value": 0}, "top": {"value": 0}, "bottom": {"value": 0}}%s`, diffusivity, task[1])
			}
		})
	}
}
