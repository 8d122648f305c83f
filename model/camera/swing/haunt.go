package swing

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// findHaunt weighs each pixel by how much the swinging thing goes through it, from 0 to 1. Of the separate regions in which
// things move, it keeps the one with the most travel, in which a thing that comes back counts each time.
func findHaunt(travel still.Image) still.Image {
	haunt := travel.Blurred(1, 1)
	// Speckle travels everywhere alike.
	floor := still.Median(slices.Clone(haunt.Pix))
	for p, v := range haunt.Pix {
		haunt.Pix[p] = max(v-floor, 0)
	}
	// The wider blur bridges a stand that the thing passes behind.
	bridge := max(haunt.Width, haunt.Height)/64 + 1
	regions := haunt.Blurred(bridge, bridge)
	level := regions.Pix[regions.Peak()] / 10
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
	weights, peak := still.NewMap(haunt.Picture), haunt.Pix[haunt.Peak()]
	for _, p := range best {
		weights.Pix[p] = max(haunt.Pix[p]/peak, math.SmallestNonzeroFloat32)
	}
	// What changes by less than its noise has no travel, and may be anywhere.
	for p := 0; best == nil && p < len(weights.Pix); p++ {
		weights.Pix[p] = 1
	}
	return weights
}
