package swing

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"gonum.org/v1/gonum/floats"
)

// principal returns each frame's share of the first principal component within the haunt, by the power method.
func (l *learner) principal() []float64 {
	leads := make([][]float64, len(l.sample))
	cores.Do(len(leads), func(k int) {
		for p, v := range l.direction.Lead(l.sample[k], l.rest).Pix {
			if l.haunt.Pix[p] > 0 {
				leads[k] = append(leads[k], float64(v))
			}
		}
	})
	weights, mean := evenWeights(leads), make([]float64, len(leads[0]))
	for k, lead := range leads {
		floats.AddScaled(mean, weights[k], lead)
	}
	for _, lead := range leads {
		floats.AddScaled(lead, -1/floats.Sum(weights), mean)
	}
	weights, pattern, readings := evenWeights(leads), mean, make([]float64, len(leads))
	for k := range readings {
		readings[k] = math.Sin(float64(k * k))
	}
	for range 24 {
		clear(pattern)
		for k, lead := range leads {
			floats.AddScaled(pattern, weights[k]*readings[k], lead)
		}
		floats.Scale(1/floats.Norm(pattern, 2), pattern)
		for k, lead := range leads {
			readings[k] = floats.Dot(pattern, lead)
		}
	}
	return readings
}

// evenWeights let the vectors that are larger than most count the less, so that a hand cannot take over.
func evenWeights(vectors [][]float64) []float64 {
	weights := make([]float64, len(vectors))
	for k, v := range vectors {
		weights[k] = floats.Dot(v, v) + math.SmallestNonzeroFloat64
	}
	usual := still.Quantile(slices.Clone(weights), 0.7)
	for k, size := range weights {
		weights[k] = math.Pow(min(usual/size, 1), 2)
	}
	return weights
}

// centres returns where along their path the middle of each frame's change lies, or nil if those hardly move.
func (l *learner) centres() []float64 {
	var places []complex128
	for _, frame := range l.sample {
		var sum complex128
		mass := math.SmallestNonzeroFloat64
		for p, v := range distances(frame, l.rest).Pix {
			if weight := float64(v * v); l.haunt.Pix[p] > 0 && float64(v) > 4*l.noise {
				sum, mass = sum+complex(weight*float64(p%frame.Width), weight*float64(p/frame.Width)), mass+weight
			}
		}
		if places = append(places, sum/complex(mass, 0)); sum == 0 {
			places[len(places)-1] = cmplx.NaN()
		}
	}
	known := slices.DeleteFunc(slices.Clone(places), cmplx.IsNaN)
	if len(known) < fewestSightings {
		return nil
	}
	axis, readings := fitAxis(known), make([]float64, len(places))
	for k, place := range places {
		readings[k], _ = axis.locate(place)
	}
	if low, high := span(readings); high-low < float64(l.breadth)/4 {
		return nil
	}
	return readings
}
