package swagger

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// Rod is the logger's file that the examples fit. It holds the exact solution, with noise of 0.03 °C, for a rod of 0.3 m
// and a diffusivity of 3.4e-5 m²/s, whose left end is warmed and cooled every 200 s and whose right end is insulated.
func Rod() []byte {
	const length, diffusivity, angular = 0.3, 3.4e-5, 2 * math.Pi / 200
	k, random := cmplx.Sqrt(complex(0, angular/diffusivity)), rand.New(rand.NewPCG(1, 2))
	file := []byte("time,T1,T2,T3,T4\n")
	for time := 0.0; time < 600; time += 5 {
		file = fmt.Append(file, time)
		for _, x := range []float64{0, 0.03, 0.06, 0.1} {
			wave := cmplx.Cosh(k*complex(length-x, 0)) / cmplx.Cosh(k*length) * cmplx.Rect(6, angular*time)
			file = fmt.Appendf(file, ",%.2f", 40+imag(wave)+0.03*random.NormFloat64())
		}
		file = append(file, '\n')
	}
	return file
}
