package joint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Shares say how much of the footage a fit accounts for.
type Shares struct {
	// Signal is the energy of the field's changes, over what noise alone would give a fit with as many waves.
	Signal float64
	// Unexplained is the energy of the misses that last or come back from frame to frame, over that and the field's.
	Unexplained float64
	// Reshaping is the share of the field's changes that is not one fixed pattern growing or fading. It is 1 where that does not matter.
	Reshaping float64
}

const (
	// LeastSignal is the Signal below which a fit is mostly of the noise.
	LeastSignal = 3
	// mostUnexplained is the share past which something else is at work.
	mostUnexplained = 0.02
)

// Stirred reports whether a clear field changes in ways that the fit does not explain.
func (s Shares) Stirred() bool { return s.Unexplained > mostUnexplained && s.Signal > LeastSignal }

// Shares measures them.
func (f *Fit) Shares() Shares {
	var changes, waves float64
	for _, s := range f.shots {
		light := f.lightingAt(f.x, s)
		waves += float64(s.amplitudes.size())
		for pixel := range f.Pixels() {
			var sum, squares, weights float64
			for i, v := range s.views {
				if s.Frames[i].clipped(pixel) {
					continue
				}
				lit, _, _, _ := f.curve.At(float64(v.field[pixel]))
				lit = (lit - f.base) * light.flat[pixel]
				weight := square(v.trust[pixel])
				sum, squares, weights = sum+weight*lit, squares+weight*lit*lit, weights+weight
			}
			if weights > 0 {
				changes += squares - sum*sum/weights
			}
		}
	}
	lasting := f.lasting()
	return Shares{Signal: changes / waves, Unexplained: lasting / max(lasting+changes, 1e-100), Reshaping: f.reshaping()}
}

// lasting is the energy of the misses that are not noise: the sum of their products with the next frame's. Those of a fast swing
// come back only after some frames, and within six they come to within a seventh of a cycle. There they must stand clear of chance.
func (f *Fit) lasting() float64 {
	const longestLag = 6
	most, _ := f.echo(1)
	for lag := 2; lag <= longestLag && f.Travels; lag++ {
		sum, chance := f.echo(lag)
		most = max(most, sum-telling*chance)
	}
	return max(most, 0)
}

// echo sums the products of the misses with those some frames earlier. chance is the sum's standard deviation if they are noise.
func (f *Fit) echo(lag int) (sum, chance float64) {
	for _, s := range f.shots {
		for i := lag; i < len(s.views); i++ {
			v, earlier := &s.views[i], &s.views[i-lag]
			for pixel, trust := range v.trust {
				if trust > 0 && earlier.trust[pixel] > 0 && !s.Frames[i].clipped(pixel) && !s.Frames[i-lag].clipped(pixel) {
					sum, chance = sum+float64(trimmed(v.miss[pixel]*trust)*trimmed(earlier.miss[pixel]*trust)), chance+1
				}
			}
		}
	}
	return sum, math.Sqrt(chance)
}

// spreads reports whether the camera is not known, and nothing but a pattern's width and its rate of decay give the parameters.
func (f *Fit) spreads() bool {
	dispersion, err := f.Dispersion(f.values(f.x))
	return err == nil && !f.Linear && !f.closed() && imag(dispersion(fem.Vector{X: f.box.Cut / 3, Y: float64(f.Dim()-1) * f.box.Cut / 4})[0]) == 0
}

// reshaping matters where the field only spreads.
// Any power of one fading pattern is another, with another width and rate, unless walls or a swing fix those.
func (f *Fit) reshaping() float64 {
	if !f.spreads() {
		return 1
	}
	var all, leading float64
	for _, s := range f.shots {
		var fields []Frame
		for _, v := range s.views[s.Still:] {
			fields = append(fields, Frame{Pixels: v.field})
		}
		changes := newChanges(fields).changes
		var values mat.SVD
		if values.Factorize(mat.NewDense(changes.Rows, changes.Cols, changes.Data), mat.SVDNone) {
			sizes := values.Values(nil)
			all, leading = all+floats.Dot(sizes, sizes), leading+sizes[0]*sizes[0]
		}
	}
	return 1 - leading/max(all, 1e-100)
}

// trimmed keeps a few wild misses from counting for many.
func trimmed(z float32) float32 { return min(max(z, -3), 3) }

// Rejected visits each frame in which pixels were rejected, with a mark for each of its pixels.
func (f *Fit) Rejected(visit func(frame Frame, pixels []bool)) {
	for _, s := range f.shots {
		for i, v := range s.views {
			if slices.Contains(v.rejected, true) {
				visit(s.Frames[i], v.rejected)
			}
		}
	}
}

// Frames counts those of the footage that the fit has used.
func (f *Fit) Frames() (count int) {
	for _, s := range f.shots {
		for _, frame := range s.Frames {
			count += frame.Count
		}
	}
	return count
}

// Calibration is what lasts of a camera from frame to frame. A pixel is Flat·(Response(u) − Base) + Background.
type Calibration struct {
	Response         Response
	Base             float64
	Flat, Background []float64
	Noise            Noise
}

// Uncalibrated is the camera whose pixels are the field.
func Uncalibrated(pixels int, noise float64) Calibration {
	straight := Response{0, 1, floats.Span(make([]float64, cells+1), 0, 1), slices.Repeat([]float64{1}, cells+1)}
	return Calibration{straight, 0, slices.Repeat([]float64{1}, pixels), make([]float64, pixels), Noise{Usual: noise * noise}}
}

// Calibration is that of the shot in which the field changes most.
func (f *Fit) Calibration() Calibration {
	light := f.lightingAt(f.x, f.liveliestShot())
	return Calibration{f.curve.Response, f.base, light.flat, light.back, f.noise.Noise}
}

func (f *Fit) liveliestShot() *shot {
	best, most := f.shots[0], 0.0
	for _, s := range f.shots {
		if energy := f.newGlimpse(s.Frames).energy; energy > most {
			best, most = s, energy
		}
	}
	return best
}

// Effects are the sizes of what the camera was found to do. Those that it does not do are near zero.
type Effects struct {
	// Bend is the ratio between the response's slopes a tenth of the way from its two ends, the larger over the smaller.
	Bend float64
	// Gain and Flat are standard deviations, as shares. Shake is one in pixels, and Background and Offset are in the pixels' units.
	Gain, Flat, Shake, Background, Offset float64
	// Fade is how far the logarithm of the field's size changes from first to last, beyond what the equation does.
	Fade float64
	// Warp is the furthest that a pixel is from its even place, as a share of the picture.
	Warp float64
}

// Effects measures them.
func (f *Fit) Effects() Effects {
	var series [seriesCount][]float64
	for _, s := range f.shots {
		for _, v := range s.views {
			for which, value := range v.series {
				series[which] = append(series[which], value)
			}
		}
	}
	sd := func(values []float64) float64 {
		mean := floats.Sum(values) / float64(len(values))
		return math.Sqrt(max(floats.Dot(values, values)/float64(len(values))-mean*mean, 0))
	}
	c := f.Calibration()
	dark, bright := c.Response.Light[0], c.Response.Light[cells]
	_, low := c.Response.Field(dark + (bright-dark)/10)
	_, high := c.Response.Field(bright - (bright-dark)/10)
	moved := make([]float64, f.Pixels())
	dense.MulVec(moved, f.warps, f.warp.of(f.x))
	return Effects{
		Warp: floats.Norm(moved, math.Inf(1)) / float64(f.Width),
		Bend: max(low/high, high/low), Gain: sd(series[gainSeries]), Flat: sd(c.Flat), Fade: 2 * math.Abs(f.x[f.fade.from]),
		Shake: math.Hypot(sd(series[acrossSeries]), sd(series[upSeries])), Background: sd(c.Background), Offset: sd(series[offsetSeries]),
	}
}

// Sealed reports whether the field is level across an edge, as it is where there is no flux. far picks the right or the bottom edge.
func (f *Fit) Sealed(axis int, far bool) bool {
	const level = 0.2 // of the usual slope
	stride, length, along, count := 1, f.Width, f.Width, f.Height
	if axis == 1 {
		stride, length, along, count = f.Width, f.Height, 1, f.Width
	}
	first := 0
	if far {
		first, stride = (length-1)*stride, -stride
	}
	var atEdge, inside float64
	for _, s := range f.shots {
		// Only changes count, as a lasting slope may be the background's.
		last := s.views[len(s.views)-1].field
		for _, v := range s.views[s.Still:] {
			for line := range count {
				rise := func(i int) float32 {
					pixel := first + line*along + i*stride
					return v.field[pixel+stride] - last[pixel+stride] - v.field[pixel] + last[pixel]
				}
				atEdge += square(2*rise(0) - rise(1))
				for i := range length - 1 {
					inside += square(rise(i)) / float64(length-1)
				}
			}
		}
	}
	return atEdge <= level*level*inside
}
