package joint

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// wantsShorterWaves reports whether the field has detail that the box leaves out. Where it spreads and the response bends, the misses
// need not show that, as a wrong bend can smooth the field to suit the box. Its shortest waves must then be faint too.
func (f *Fit) wantsShorterWaves() bool {
	// Noise alone gives up to 3, as waves that cancel in the picture are counted, and a blot's power falls fourfold from there to the next.
	const bent, faint = 1.3, 12
	return f.finerDetail() > telling || !f.Travels && f.Effects().Bend > bent && f.shortestWaves() > faint
}

// shortestWaves is the energy that the last tenth of the wavenumbers puts in the pixels, over what they would take from noise alone.
func (f *Fit) shortestWaves() (most float64) {
	for _, s := range f.shots {
		var energy, count float64
		p, light := f.newPainter(s), f.lightingAt(f.x, s)
		for frame, v := range s.views {
			p.turnTo(f.x, frame)
			count = 0
			for i, w := range f.box.Waves {
				if count++; w.Number() < 0.9*f.box.Cut {
					p.now[i], count = 0, count-1
				}
			}
			f.box.Draw(p.image, p.now, &p.canvas)
			for pixel, change := range p.image {
				_, slope, _, _ := f.curve.At(float64(v.field[pixel]))
				change *= slope * light.flat[pixel]
				energy += float64(v.weight[pixel]) * change * change
			}
		}
		most = max(most, energy/max(2*float64(f.Order)*count*f.density(), 1))
	}
	return most
}

// finerDetail is the score test for waves a little shorter than the box's, in standard deviations.
func (f *Fit) finerDetail() float64 {
	box := f.warpedBy(f.x, waves.NewBox(f.Grid, f.Extent, min(1.3*f.box.Cut, f.Finest())))
	dispersion, err := f.Dispersion(f.values(f.x))
	var excess, count float64
	var motion waves.Motion
	var sums waves.Sums
	image := dense.New(f.Pixels(), 1)
	for _, s := range f.shots {
		if err != nil || !box.Move(&motion, dispersion, f.Order, s.exposures()) {
			return 0
		}
		scores, variances := make([]complex128, motion.Terms()), make([]float64, motion.Terms())
		for frame, v := range s.views {
			var squares float64
			for pixel, pull := range v.pull {
				image.Data[pixel], squares = float64(pull), squares+float64(pull*pull)
			}
			box.Analyse(&sums, image)
			for term := range scores {
				factor := motion.Of(term)[frame]
				scores[term] += factor * sums.At(box.Waves[term/f.Order], 0)
				variances[term] += squares * (real(factor)*real(factor) + imag(factor)*imag(factor))
			}
		}
		for term, score := range scores {
			if box.Waves[term/f.Order].Number() > f.box.Cut && variances[term] > 0 {
				excess, count = excess+(real(score)*real(score)+imag(score)*imag(score))/variances[term]-1, count+1
			}
		}
	}
	return excess / math.Sqrt(max(count, 1))
}
