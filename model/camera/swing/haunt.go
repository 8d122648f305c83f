package swing

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// findHaunt weighs each pixel by how much the swinging thing goes through it, from 0 to 1. Of the separate regions in which things
// move, it keeps the one with the most travel. What changes by less than its noise has none, and may be anywhere.
func findHaunt(travel still.Image, noise float64) (weights still.Image, found bool) {
	haunt, weights := travel.Blurred(1, 1), still.NewMap(travel.Picture)
	peak := haunt.Pix[haunt.Peak()]
	if float64(peak) < noise {
		for p := range weights.Pix {
			weights.Pix[p] = 1
		}
		return weights, false
	}
	// The wider blur bridges a stand that the thing passes behind.
	bridge := max(haunt.Width, haunt.Height)/64 + 1
	regions := haunt.Blurred(bridge, bridge)
	level := regions.Pix[regions.Peak()] / 40
	var best []int
	var most float64
	for p := range regions.Pix {
		if regions.Pix[p] <= level {
			continue
		}
		// Squared, the travel of a small bob that passes twenty times outweighs that of a large hand that passes once.
		region, sum := regions.Spill(p, level), 0.0
		for _, q := range region {
			sum += math.Pow(float64(haunt.Pix[q]), 2)
		}
		if sum > most {
			best, most = region, sum
		}
	}
	for _, p := range best {
		weights.Pix[p] = max(haunt.Pix[p]/peak, 1e-6)
	}
	return weights, true
}
