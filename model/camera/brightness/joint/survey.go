package joint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// glimpse is a few frames, less their mean.
type glimpse struct {
	Take
	// stretch has all the frames from which they were picked.
	stretch []Frame
	// changes has a row for each frame. ignored has orthonormal pictures that were taken out of them.
	changes, ignored dense.Matrix
	mean             []float64
	energy           float64
}

// glimpseFrames are enough to show a motion.
const glimpseFrames = 24

// newChanges takes out only the mean.
func newChanges(frames []Frame) glimpse {
	g := glimpse{stretch: frames}
	for _, i := range camera.Spread(len(frames), glimpseFrames) {
		g.Frames = append(g.Frames, frames[i])
	}
	pixels := len(frames[0].Pixels)
	g.changes, g.mean = dense.New(len(g.Frames), pixels), make([]float64, pixels)
	for pixel := range pixels {
		var sum, count float64
		for _, frame := range g.Frames {
			if v := float64(frame.Pixels[pixel]); !math.IsNaN(v) {
				sum, count = sum+v, count+1
			}
		}
		g.mean[pixel] = sum / max(count, 1)
		for i, frame := range g.Frames {
			if v := float64(frame.Pixels[pixel]); !math.IsNaN(v) {
				g.changes.Set(i, pixel, v-g.mean[pixel])
			}
		}
	}
	return g
}

// newGlimpse also takes out what flicker and a slight shake do to the mean. A pattern that travels would pass for a shake, and is left.
func (p *Problem) newGlimpse(frames []Frame) glimpse {
	g := newChanges(frames)
	shakes := p.Dim()
	if p.Travels {
		shakes = 0
	}
	g.ignored = dense.New(1+shakes, p.Pixels())
	copy(g.ignored.Row(0), g.mean)
	// Heights have an offset and no gain. Their mean is what is left of a swing, and would take that swing out with it.
	if p.Linear && p.Travels {
		copy(g.ignored.Row(0), slices.Repeat([]float64{1}, p.Pixels()))
	}
	for axis := range shakes {
		p.Rise(g.ignored.Row(1+axis), g.mean, axis)
	}
	waves.Orthonormalise(g.ignored)
	for i := range g.Frames {
		waves.Reject(g.changes.Row(i), g.ignored)
	}
	g.energy = kernel.Dot(g.changes.Data, g.changes.Data)
	return g
}

// nearest is the pixel that stays closest to a light, through all the frames.
func (g glimpse) nearest(light float64) int {
	distances := make([]float64, len(g.mean))
	for _, frame := range g.Frames {
		for pixel, value := range frame.Pixels {
			if value != value || frame.clipped(pixel) {
				value = float32(math.Inf(1))
			}
			distances[pixel] += square(value - float32(light))
		}
	}
	return floats.MinIdx(distances)
}

// centre takes from each column its mean over the pixels that change. A flat field made of such columns cannot trade against the field's scale.
func (g glimpse) centre(columns dense.Matrix) {
	weights, means := make([]float64, columns.Rows), make([]float64, columns.Cols)
	addColumnSquares(weights, g.changes)
	floats.Scale(1/max(g.energy, 1e-100), weights)
	dense.MulVecT(dense.Set, means, columns, weights)
	for pixel := range columns.Rows {
		kernel.Axpy(-1, means, columns.Row(pixel))
	}
}

// liveliest is the glimpse of so many frames in a row in which most changes.
func (p *Problem) liveliest(length int) glimpse {
	const tried = 16
	best := glimpse{energy: -1}
	for _, i := range camera.Spread(len(p.Takes), tried) {
		frames := p.Takes[i].Frames[p.Takes[i].Still:]
		length := min(length, len(frames))
		for _, first := range camera.Spread(len(frames)-length+1, max(min(2*len(frames)/length-1, 4*tried/len(p.Takes)), 1)) {
			if g := p.newGlimpse(frames[first : first+length]); g.energy > best.energy {
				best = g
			}
		}
	}
	return best
}

// turnover is the glimpse over which the pattern changes thoroughly, but not many times over.
// Only such a stretch has one broad peak of likelihood in a speed.
func (p *Problem) turnover() glimpse {
	whole := p.liveliest(math.MaxInt32)
	best := whole
	for length := longest(p.Takes) / 2; length >= 6; length = length * 2 / 3 {
		g := p.liveliest(length)
		if p.beyondNoise(g) < p.beyondNoise(whole)/2 {
			break
		}
		best = g
	}
	return best
}

func longest(takes []Take) (frames int) {
	for _, t := range takes {
		frames = max(frames, len(t.Frames)-t.Still)
	}
	return frames
}

// beyondNoise is the variance of a pixel in a glimpse, less that of its noise.
func (p *Problem) beyondNoise(g glimpse) float64 {
	return g.energy/float64((g.changes.Rows-1)*g.changes.Cols) - p.Noise*p.Noise/float64(g.Frames[0].Count)
}

// bandwidth is the wavenumber below which lies this share of what changes in a glimpse, noise aside.
func (p *Problem) bandwidth(g glimpse, share float64) float64 {
	box := waves.NewBox(p.Grid, p.Extent, p.Finest())
	step := 2 * math.Pi / slices.Max(p.Extent[:p.Dim()])
	tapered, taper := dense.New(p.Pixels(), g.changes.Rows), 0.0
	for pixel := range p.Pixels() {
		place := p.Place(pixel)
		weight := math.Cos(math.Pi*place.X/p.Extent[0]) * math.Cos(math.Pi*place.Y/p.Extent[1])
		for frame := range g.changes.Rows {
			tapered.Set(pixel, frame, weight*g.changes.At(frame, pixel))
		}
		taper += weight * weight
	}
	var sums waves.Sums
	box.Analyse(&sums, tapered)
	rings := make([]float64, int(p.Finest()/step)+2)
	powers := make([]float64, len(box.Waves))
	for i, w := range box.Waves {
		for frame := range g.changes.Rows {
			sum := sums.At(w, frame)
			powers[i] += real(sum)*real(sum) + imag(sum)*imag(sum)
		}
	}
	// Most waves are too short for any field, so their median is the noise's power if that is more than the pixels' own.
	floor := max(taper*float64(g.changes.Rows)*p.Noise*p.Noise/float64(g.Frames[0].Count), still.Median(slices.Clone(powers)))
	for i, w := range box.Waves {
		rings[int(w.Number()/step+0.5)] += max(powers[i]-2*floor, 0)
	}
	floats.CumSum(rings, rings)
	ring, _ := slices.BinarySearch(rings, share*rings[len(rings)-1])
	return min((float64(max(ring, 1))+0.5)*step, p.Finest())
}
