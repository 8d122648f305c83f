package joint

import "math"

const (
	// wild is the miss, in standard deviations, that normal noise gives once in two million pixels.
	wild = 5
	// trimmedVariance is the mean of min(z², 9) for a normal z.
	trimmedVariance = 0.995
)

// Noise is the variance of a pixel in one frame. It is Usual at one Light, and follows that with a Slope, as that of counted photons does.
type Noise struct{ Usual, Light, Slope float64 }

// noise says how far each pixel is trusted.
type noise struct {
	Noise
	// wary is set once the fit is close enough for large misses to be blamed on the pixels.
	wary bool
}

// SD is that of a pixel at this light.
func (n Noise) SD(light float64) float64 {
	return math.Sqrt(max(n.Usual+n.Slope*(light-n.Light), n.Usual/4))
}

// eachPixel visits the pixels that are used and not clipped, with the model's light and a miss scaled to that of one frame.
func (f *Fit) eachPixel(stride int, visit func(light, miss float64)) {
	for _, s := range f.shots {
		for i, frame := range s.Frames {
			v, scale := &s.views[i], math.Sqrt(float64(frame.Count))
			for pixel := i % stride; pixel < len(v.miss); pixel += stride {
				if v.trust[pixel] > 0 && !frame.clipped(pixel) {
					visit(float64(frame.Pixels[pixel]-v.miss[pixel]), float64(v.miss[pixel])*scale)
				}
			}
		}
	}
}

// learnNoise regresses the trimmed squares of the misses on the light. freedom is the share of the pixels that the unknowns have not used up.
func (f *Fit) learnNoise(freedom float64) {
	n, total := &f.noise, 0
	for _, s := range f.shots {
		total += len(s.Frames) * f.Pixels()
	}
	for range 3 {
		var count, lights, squares, spread, both float64
		f.eachPixel(total/50_000|1, func(light, miss float64) {
			sd := n.SD(light)
			square, off := min(miss*miss, 9*sd*sd)/(trimmedVariance*freedom), light-n.Light
			count, lights, squares, spread, both = count+1, lights+off, squares+square, spread+off*off, both+off*square
		})
		if count == 0 {
			return
		}
		n.Light, n.Usual, n.Slope = n.Light+lights/count, max(squares/count, f.Least*f.Least), 0
		// Until the response is free, the misses grow with the light for that reason.
		if spread -= lights * lights / count; n.wary && spread > 0 {
			n.Slope = (both - lights*squares/count) / spread
		}
	}
}

// trustPixels sets how far each pixel is trusted, from the noise and the last misses.
func (f *Fit) trustPixels() {
	for _, s := range f.shots {
		for i, frame := range s.Frames {
			v, scale := &s.views[i], math.Sqrt(float64(frame.Count))
			for pixel, value := range frame.Pixels {
				v.trust[pixel] = float32(scale / f.noise.SD(float64(value-v.miss[pixel])))
				if value != value {
					v.trust[pixel] = 0
				}
			}
			if f.noise.wary {
				f.reject(frame, v)
			}
		}
	}
}

// reject stops trusting the pixels that lie among wild ones. Heavy tails deal with a lone speck,
// but the faint pulls of a hand's many pixels all point one way, and add up.
func (f *Fit) reject(frame Frame, v *view) {
	near, rejected := make([]int8, f.Pixels()), make([]bool, f.Pixels())
	v.rejected = rejected
	for pixel, miss := range v.miss {
		z := miss * v.trust[pixel]
		if !(z*z > wild*wild) || frame.Clipped != nil && float32(frame.Clipped[pixel])*z < 0 {
			continue
		}
		row, column := pixel/f.Width, pixel%f.Width
		for y := max(row-1, 0); y <= min(row+1, f.Height-1); y++ {
			for x := max(column-1, 0); x <= min(column+1, f.Width-1); x++ {
				near[y*f.Width+x]++
			}
		}
	}
	for pixel, count := range near {
		if rejected[pixel] = int(count) > f.Dim(); rejected[pixel] {
			v.trust[pixel] = 0
		}
	}
}

// lastingTexture is the score test for a background of each pixel's own, in standard deviations.
func (f *Fit) lastingTexture() float64 {
	var sum, count float64
	for _, s := range f.shots {
		pulls, squares := make([]float64, f.Pixels()), make([]float64, f.Pixels())
		for _, v := range s.views {
			for pixel, pull := range v.pull {
				pulls[pixel], squares[pixel] = pulls[pixel]+float64(pull), squares[pixel]+float64(pull*pull)
			}
		}
		for pixel, square := range squares {
			if square > 0 {
				sum, count = sum+pulls[pixel]*pulls[pixel]/square-1, count+1
			}
		}
	}
	return sum / math.Sqrt(2*max(count, 1))
}
