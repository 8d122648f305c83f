package kalman_test

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// A random walk is read twice, and the smoother fills in the row between.
func ExampleSmooth() {
	one := kalman.NewMatrix(1, 1)
	one.Fill(1)
	walk := kalman.Model{
		Dynamics: kalman.Linear{F: one, Q: one},
		Times:    []float64{0, 1, 2},
		Prior:    kalman.State{Mean: []float64{0}, Cov: one},
		Sensors:  kalman.Sensors{Readout: kalman.Readout{C: one}, Noise: []float64{1e-6}},
	}
	readings := kalman.NewMatrix(3, 1)
	copy(readings.Data, []float64{1, math.NaN(), 3})
	_, err := kalman.Smooth(context.Background(), walk, readings, kalman.Want{Cov: true, Visit: func(s kalman.Smoothed) {
		if s.Row == 1 {
			fmt.Printf("mean %.2f, variance %.2f\n", s.Mean[0], s.Cov.At(0, 0))
		}
	}})
	if err != nil {
		fmt.Println(err)
	}
	// Output: mean 2.00, variance 0.50
}
