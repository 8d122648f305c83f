package scene

import (
	"math"
	"math/rand/v2"
)

// Camera gives a pixel's brightness, from 0 to 1. It is told the field under the
// pixel, and the pixel's place as fractions of the picture from the left and the bottom.
type Camera func(value, across, up float64, random *rand.Rand) float64

// Silhouette films a surface from the side, dark below it. The picture runs from low to high.
func Silhouette(low, high float64) Camera {
	return func(value, _, up float64, _ *rand.Rand) float64 {
		if low+up*(high-low) > value {
			return 1
		}
		return 0
	}
}

// Thermal films a field of about unit size as a brightness that saturates, with noise in every pixel.
func Thermal(noise float64) Camera {
	return func(value, _, _ float64, random *rand.Rand) float64 {
		return 0.5 + 0.45*math.Tanh(value) + noise*random.NormFloat64()
	}
}

// Pulse is a bump that travels round a ring of length 3 and keeps its shape. It starts within spread of 0.
func Pulse(velocity, spread float64) Scene {
	return Scene{
		Length: 3, Dim: 1, Step: 0.01, Width: 32, Height: 32, Camera: Silhouette(-0.12, 1.1),
		Draw: func(random *rand.Rand) Field {
			start := spread * random.Float64()
			return func(x, _, t float64) float64 {
				distance := math.Remainder(x-start-velocity*t, 3)
				return math.Exp(-10 * distance * distance)
			}
		},
	}
}

// StirredRod is heat in a rod of unit length whose ends are held at zero, under a smooth random source.
// Its solutions are defined at the frames' times only.
func StirredRod(diffusivity float64) Scene {
	const modes, step, smoothness = 10, 0.1, 0.12
	return Scene{
		Length: 1, Dim: 1, Step: step, Width: 32, Height: 8, Camera: Thermal(0.08),
		Draw: func(random *rand.Rand) Field {
			source := rand.New(rand.NewPCG(random.Uint64(), 0))
			var history [][modes]float64
			extend := func() {
				var next [modes]float64
				for m := range next {
					k := math.Pi * float64(m+1)
					settled := 0.4 * math.Exp(-k*k*smoothness*smoothness/4) / (k * math.Sqrt(2*diffusivity))
					next[m] = settled * source.NormFloat64()
					if len(history) > 0 {
						kept := math.Exp(-diffusivity * k * k * step)
						next[m] = kept*history[len(history)-1][m] + math.Sqrt(1-kept*kept)*next[m]
					}
				}
				history = append(history, next)
			}
			return func(x, _, t float64) (value float64) {
				frame := int(math.Round(t / step))
				for len(history) <= frame {
					extend()
				}
				for m, size := range history[frame] {
					value += size * math.Sin(math.Pi*float64(m+1)*x)
				}
				return value
			}
		},
	}
}

// Plate is heat leaving a unit square whose edge is held at zero.
func Plate(diffusivity float64) Scene {
	return Scene{
		Length: 1, Dim: 2, Step: 0.05, Width: 16, Height: 16, Camera: Thermal(0.02),
		Draw: func(random *rand.Rand) Field {
			orders := [][2]float64{{1, 1}, {2, 1}, {1, 2}, {2, 2}}
			sizes := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
			return func(x, y, t float64) (value float64) {
				for i, order := range orders {
					kx, ky := math.Pi*order[0], math.Pi*order[1]
					value += 0.3 * sizes[i] * math.Exp(-diffusivity*(kx*kx+ky*ky)*t) * math.Sin(kx*x) * math.Sin(ky*y)
				}
				return value
			}
		},
	}
}

// Pendulum is a small bright bob that swings in front of a still, patterned wall. The field is its displacement.
func Pendulum(frequency, damping float64) Scene {
	camera := func(value, across, up float64, random *rand.Rand) float64 {
		wall := 0.35 + 0.2*math.Sin(23*across)*math.Cos(17*up)
		cover := math.Exp(-math.Pow(math.Hypot(across-0.5-0.35*value, up-0.4)/0.07, 4))
		return wall + cover*(0.95-wall) + 0.01*random.NormFloat64()
	}
	return Scene{
		Step: 1.0 / 30, Width: 24, Height: 24, Camera: camera,
		Draw: func(random *rand.Rand) Field {
			phase := 2 * math.Pi * random.Float64()
			undamped := 2 * math.Pi * frequency
			angular := math.Sqrt(undamped*undamped - damping*damping/4)
			return func(_, _, t float64) float64 { return math.Exp(-damping*t/2) * math.Cos(angular*t+phase) }
		},
	}
}
