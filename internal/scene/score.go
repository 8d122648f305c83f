package scene

import "gonum.org/v1/gonum/floats"

// RelativeError is the distance of some values from the truth, against the truth's own size.
func RelativeError(values, truth []float64) float64 {
	return floats.Distance(values, truth, 2) / floats.Norm(truth, 2)
}

// WrongPixels is the share of pixels that are light where the truth is dark, or dark where it is light.
func WrongPixels(pixels, truth []uint8) float64 {
	wrong := 0
	for i, pixel := range pixels {
		if pixel >= 128 != (truth[i] >= 128) {
			wrong++
		}
	}
	return float64(wrong) / float64(len(pixels))
}
