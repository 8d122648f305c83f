package joint

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// lighting has each of the pixels' own terms, with what they share added in, or the derivatives in them.
type lighting struct{ back, flat []float64 }

func (l lighting) of(which int) []float64 {
	return [...][]float64{ownBackground: l.back, ownGain: l.flat}[which]
}

func (f *Fit) newLighting() lighting {
	return lighting{make([]float64, f.Pixels()), make([]float64, f.Pixels())}
}

func (f *Fit) lightingAt(x []float64, s *shot) lighting {
	l, gains, backgrounds := f.newLighting(), s.own(ownGain).of(x), s.own(ownBackground).of(x)
	for n, which := range f.blotched() {
		dense.MulVec(l.of(which), f.blotches, f.blotchesOf(s, n).of(x))
	}
	for pixel := range l.flat {
		polynomials := f.polynomials.Row(pixel)
		l.flat[pixel] = math.Exp(l.flat[pixel] + gains[pixel] + kernel.Dot(polynomials, f.shading.of(x)) + kernel.Dot(f.lamp.Row(pixel), f.likeness.of(x)))
		l.back[pixel] += f.base + backgrounds[pixel] + kernel.Dot(polynomials, f.backdrop.of(x))
	}
	return l
}

// readLamp takes the lamp from the scene as it would be with an even field. A dye that darkens a blank scene is lit just as that scene is, so the
// background tells the flat field far better than the dye's own changes do. Its broad features are kept apart from the finest, which are mostly dirt.
func (f *Fit) readLamp() {
	const dimmest = 0.1 // of the usual light, to keep the logarithm finite
	if !f.rough || f.Linear || f.base <= 0 {
		return
	}
	s := f.shots[0]
	l, usual := f.lightingAt(f.x, s), 0.0
	for _, field := range s.views[len(s.views)-1].field {
		light, _, _, _ := f.curve.At(float64(field))
		usual += (light - f.base) / float64(f.Pixels())
	}
	// A pixel that is always clipped may have any background above this.
	var brightest float64
	for i, frame := range s.Frames {
		for _, value := range frame.Pixels {
			if lit := float64(value) / (1 + s.views[i].series[gainSeries]); lit > brightest {
				brightest = lit
			}
		}
	}
	broad, fine := make([]float64, f.Pixels()), l.back
	for pixel, back := range l.back {
		fine[pixel] = math.Log(max(min(back+usual*l.flat[pixel], brightest)/f.base, dimmest))
	}
	for _, features := range []dense.Matrix{f.polynomials.Transposed(), f.blotches.Transposed()} {
		for i := range features.Rows {
			_, share := stat.LinearRegression(features.Row(i), fine, nil, false)
			kernel.Axpy(share, features.Row(i), broad)
			kernel.Axpy(-share, features.Row(i), fine)
		}
	}
	floats.AddConst(-stat.Mean(fine, nil), fine)
	// The pixels' own gains take up the difference, so that the flat field stays as it is.
	lamp := dense.From(2, len(fine), append(broad, fine...)).Transposed()
	f.lamp = f.lamp.Clone()
	f.lamp.AddScaled(-1, lamp)
	change := make([]float64, f.Pixels())
	dense.MulVec(change, f.lamp, f.likeness.of(f.x))
	for _, s := range f.shots {
		floats.Add(s.own(ownGain).of(f.x), change)
	}
	f.lamp = lamp
}
