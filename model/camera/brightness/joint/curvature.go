package joint

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// curvature is one shot's Gauss-Newton information from its pixels. Its unknowns are the amplitudes, the series, any blotches and the shared ones, in that order.
type curvature struct {
	// information has only its lower half.
	information dense.Matrix
	// coupling has a row for each of the pixels' own terms, and own their information among themselves.
	coupling dense.Matrix
	own      []small
}

// assembly is the making of a curvature. While it lasts, a series has an unknown for each frame.
type assembly struct {
	*Fit
	*curvature
	shot   *shot
	light  lighting
	motion waves.Motion // with the shake's turns
	// weights are those of the field.
	weights *waves.Weights
	// through has each frame's weight between the field and each of the pixels' own terms.
	through dense.Matrix
}

// measure fills in a shot's curvature at x, where its views must be.
func (f *Fit) measure(c *curvature, s *shot) {
	frames, size := len(s.Frames), s.amplitudes.size()+f.local(s).size()+f.shared.size()
	a := &assembly{Fit: f, curvature: c, shot: s, light: f.lightingAt(f.x, s), weights: f.box.NewWeights(frames)}
	a.motion = waves.Motion{Order: f.Order, Frames: frames, Factors: make([]complex128, len(s.motion.Factors))}
	c.information.Resize(size, size)
	c.information.Fill(0)
	c.coupling.Resize(f.owned*f.Pixels(), size)
	c.own, a.through = make([]small, min(f.owned, 1)*f.Pixels()), dense.New(frames, c.coupling.Rows)
	var sharing [strands]*sharedSums
	cores.Do(strands, func(strand int) {
		sharing[strand] = a.newSharedSums()
		for frame := strand; frame < frames; frame += strands {
			a.addFrame(sharing[strand], frame)
		}
	})
	first := size - f.shared.size()
	c.coupling.Slice(0, c.coupling.Rows, first, size).Fill(0)
	for _, sums := range sharing {
		c.information.Slice(first, size, 0, s.amplitudes.size()).AddScaled(1, sums.withField.Transposed())
		c.information.Slice(first, size, first, size).AddScaled(1, sums.among)
		c.coupling.Slice(0, c.coupling.Rows, first, size).AddScaled(1, sums.withPixels)
		for pixel, own := range sums.own {
			for k := range own {
				kernel.Axpy(1, own[k][:], c.own[pixel][k][:])
			}
		}
	}
	a.weights.Gram(c.information, a.motion)
	a.turnSeries()
	if f.owned > 0 {
		a.coupleField()
	}
	a.addBlotches()
}

// sharedSums is what one strand of frames adds to entries that all frames add to, with its scratch space.
type sharedSums struct {
	*painter
	withField, among, withPixels dense.Matrix
	own                          []small
	// columns has the derivatives of each pixel in the shared unknowns and the series, times the root of its weight.
	// seen is those times the derivative in the field, and derived the field's own derivatives.
	columns, seen, square, derived dense.Matrix
}

func (a *assembly) newSharedSums() *sharedSums {
	shared, pixels := a.shared.size(), a.Pixels()
	count := shared + seriesCount
	return &sharedSums{
		painter: a.newPainter(a.shot), withField: dense.New(a.shot.amplitudes.size(), shared), among: dense.New(shared, shared),
		withPixels: dense.New(a.coupling.Rows, shared), own: make([]small, len(a.own)),
		columns: dense.New(pixels, count), seen: dense.New(pixels, count), square: dense.New(count, count),
		derived: dense.New(a.params.size()+2, pixels),
	}
}

func (a *assembly) addFrame(w *sharedSums, frame int) {
	w.turnTo(a.x, frame)
	for j := range a.params.size() + a.Dim() {
		w.differentiate(a.x, frame, j)
		a.box.Draw(w.derived.Row(j), w.change, &w.canvas)
	}
	a.fillColumns(w, frame)
	a.weights.Set(frame, w.image, &w.sums)
	a.box.Analyse(&w.sums, w.seen)
	dense.MulT(dense.Set, w.square, w.columns, w.columns)

	shared, frames, h := a.shared.size(), len(a.shot.Frames), a.information
	place := func(which int) int { return a.shot.amplitudes.size() + which*frames + frame }
	for term := range a.motion.Terms() {
		factor := a.shot.motion.Factors[term*frames+frame] * w.phases[term/a.Order]
		if a.motion.Factors[term*frames+frame] = factor; factor == 0 {
			continue
		}
		wave, re, im := a.box.Waves[term/a.Order], w.withField.Row(2*term), w.withField.Row(2*term+1)
		for j := range shared {
			sum := factor * w.sums.At(wave, j)
			re[j], im[j] = re[j]+real(sum), im[j]-imag(sum)
		}
		for which := range seriesCount {
			sum := factor * w.sums.At(wave, shared+which)
			h.Set(place(which), 2*term, real(sum))
			h.Set(place(which), 2*term+1, -imag(sum))
		}
	}
	w.among.AddScaled(1, w.square.Slice(0, shared, 0, shared))
	for which := range seriesCount {
		for other := range seriesCount {
			h.Set(place(which), place(other), w.square.At(shared+which, shared+other))
		}
		for j := range shared {
			h.Set(h.Rows-shared+j, place(which), w.square.At(j, shared+which))
		}
	}
}

// fillColumns also leaves the field's weights in the painter's image, and adds the frame's share of the pixels' own terms.
func (a *assembly) fillColumns(w *sharedSums, frame int) {
	v, params, shared, frames := &a.shot.views[frame], a.params.size(), a.shared.size(), len(a.shot.Frames)
	gain := 1 + v.series[gainSeries]
	for pixel, field := range v.field {
		light, slope, cell, share := a.curve.At(float64(field))
		root := math.Sqrt(float64(v.weight[pixel]))
		byBack := root * gain
		byLight := byBack * a.light.flat[pixel] * w.dimming
		byFlat := byBack * a.light.flat[pixel] * (w.dimming*light - a.base)
		byField, row := byLight*slope, w.columns.Row(pixel)
		for j := range params {
			row[j] = byField * w.derived.At(j, pixel)
		}
		below, above, bend := a.curve.byBend.Row(cell), a.curve.byBend.Row(cell+1), a.bend.of(row)
		for j := range bend {
			bend[j] = byLight * (below[j] + share*(above[j]-below[j]))
		}
		for j, age := range w.age {
			row[a.fade.from+j] = byLight * age * w.byFading(float64(field), light, slope)
		}
		row[a.level.from] = byField
		for j, lamp := range a.lamp.Row(pixel) {
			row[a.likeness.from+j] = byFlat * lamp
		}
		for j, polynomial := range a.polynomials.Row(pixel) {
			row[a.shading.from+j], row[a.backdrop.from+j] = byFlat*polynomial, byBack*polynomial
		}
		series := (*[seriesCount]float64)(row[shared:])
		series[gainSeries], series[offsetSeries] = (byFlat+byBack*a.light.back[pixel])/gain, root
		series[acrossSeries], series[upSeries] = byField*w.derived.At(params, pixel), byField*w.derived.At(params+1, pixel)
		for j, shape := range a.warps.Row(pixel) {
			row[a.warp.from+j] = series[acrossSeries] * shape
		}
		seen := w.seen.Row(pixel)[:len(row)]
		for j, value := range row {
			seen[j] = byField * value
		}
		w.image[pixel] = byField * byField
		byOwn := [ownCount]float64{ownBackground: byBack, ownGain: byFlat}
		for k, by := range byOwn[:a.owned] {
			for j, other := range byOwn {
				w.own[pixel][k][j] += by * other
			}
			unknown := k*len(v.field) + pixel
			a.through.Set(frame, unknown, by*byField)
			kernel.Axpy(by, row[:shared], w.withPixels.Row(unknown))
			for which, value := range series {
				a.coupling.Set(unknown, a.shot.amplitudes.size()+which*frames+frame, by*value)
			}
		}
	}
}

// coupleField fills in the information between the pixels' own terms and the amplitudes.
func (a *assembly) coupleField() {
	factors := dense.New(a.motion.Frames, a.shot.amplitudes.size())
	for term := range a.motion.Terms() {
		for frame, factor := range a.motion.Of(term) {
			factors.Set(frame, 2*term, real(factor))
			factors.Set(frame, 2*term+1, imag(factor))
		}
	}
	dense.MulT(dense.Set, a.coupling.Slice(0, a.coupling.Rows, 0, factors.Cols), a.through, factors)
	cores.Do(strands, func(strand int) {
		phases := make([]complex128, len(a.box.Waves))
		for pixel := strand; pixel < a.Pixels(); pixel += strands {
			a.box.Phases(phases, a.box.Seen(pixel))
			for k := range a.owned {
				row := a.coupling.Row(k*a.Pixels() + pixel)
				for term := range a.motion.Terms() {
					sum := complex(row[2*term], row[2*term+1]) * phases[term/a.Order]
					row[2*term], row[2*term+1] = real(sum), -imag(sum)
				}
			}
		}
	})
}

// turnSeries goes from an unknown for each frame to those of the series' basis.
func (a *assembly) turnSeries() {
	h, basis := a.information, a.shot.basis
	turned, end := basis.Transposed(), a.shot.amplitudes.size()+a.shot.series.size()
	for which := range seriesCount {
		from := a.shot.amplitudes.size() + which*basis.Rows
		rows := h.Slice(from, from+basis.Rows, 0, end)
		rows.CopyFrom(dense.Product(basis, rows))
	}
	for which := range seriesCount {
		from := a.shot.amplitudes.size() + which*basis.Rows
		for _, m := range []dense.Matrix{h.Slice(a.shot.amplitudes.size(), h.Rows, 0, h.Cols), a.coupling} {
			columns := m.Slice(0, m.Rows, from, from+basis.Rows)
			columns.CopyFrom(dense.Product(columns, turned))
		}
	}
}

// addBlotches gives them their information. They act only through the pixels' own terms, so it follows from those.
func (a *assembly) addBlotches() {
	h, count := a.information, a.blotches.Cols
	first := func(n int) int { return a.shot.amplitudes.size() + a.shot.series.size() + n*count }
	for n, which := range a.blotched() {
		for pixel, own := range a.own {
			for k := range a.owned {
				floats.ScaleTo(a.coupling.Row(k*a.Pixels() + pixel)[first(n):first(n+1)], own[k][which], a.blotches.Row(pixel))
			}
		}
	}
	for n, which := range a.blotched() {
		rows := h.Slice(first(n), first(n+1), 0, h.Cols)
		dense.MulT(dense.Set, rows, a.blotches, a.coupling.Slice(which*a.Pixels(), (which+1)*a.Pixels(), 0, h.Cols))
		h.Slice(first(n+1), h.Rows, first(n), first(n+1)).TransposeFrom(rows.Slice(0, count, first(n+1), h.Cols))
	}
}
