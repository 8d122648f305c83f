package main

import (
	"math"
	"math/rand/v2"
)

// The true bridge: one simply supported span, whose first mode is at 2.5 Hz.
const (
	span          = 30.0   // m
	massPerLength = 12e3   // kg/m
	trueStiffness = 2.05e6 // EI over the mass per length, m⁴/s²
	trueDamping   = 0.6    // 1/s
	modes         = 6

	// microstrain is what a gauge 0.9 m below the neutral axis reads of a unit curvature, with deflection positive downwards.
	microstrain = -0.9e6
)

// motion holds the amplitude of each mode at each time.
type motion [][modes]float64

func wavenumber(mode int) float64 { return float64(mode+1) * math.Pi / span }

// strain is what a perfect gauge at x reads in one row.
func (m motion) strain(row int, x float64) (reading float64) {
	for mode, amplitude := range m[row] {
		k := wavenumber(mode)
		reading -= microstrain * amplitude * k * k * math.Sin(k*x)
	}
	return reading
}

// vehicle is a weight that crosses at a steady speed, bouncing on the rough deck.
type vehicle struct{ enters, speed, weight, bounce float64 }

// simulateTraffic solves the beam in its exact modes, with no finite elements, under vehicles that the fit knows nothing of.
func simulateTraffic(random *rand.Rand, rows int, gap float64) motion {
	var vehicles []vehicle
	for t := -1.0; t < float64(rows)*gap; t += 0.4 + 1.5*random.Float64() {
		vehicles = append(vehicles, vehicle{enters: t, speed: 18 + 10*random.Float64(), weight: 2e4 + 2e5*random.Float64()})
	}
	const substeps, bounceTime, bounceShare = 50, 0.02, 0.3
	h := gap / substeps
	keep := math.Exp(-h / bounceTime)
	var amplitude, rate [modes]float64
	history := make(motion, rows)
	for step := -int(1 / h); step < rows*substeps; step++ {
		if step >= 0 && step%substeps == 0 {
			history[step/substeps] = amplitude
		}
		for i := range vehicles {
			v := &vehicles[i]
			v.bounce = keep*v.bounce + bounceShare*math.Sqrt(1-keep*keep)*random.NormFloat64()
			for mode, x := 0, v.speed*(float64(step)*h-v.enters); mode < modes && x > 0 && x < span; mode++ {
				rate[mode] += h * 2 * v.weight * (1 + v.bounce) / (massPerLength * span) * math.Sin(wavenumber(mode)*x)
			}
		}
		for mode := range modes {
			rate[mode] -= h * (trueStiffness*math.Pow(wavenumber(mode), 4)*amplitude[mode] + trueDamping*rate[mode])
			amplitude[mode] += h * rate[mode]
		}
	}
	return history
}
