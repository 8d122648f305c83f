package kvae

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// guide is a rough reading of the field that is linear in the pixels, and owes nothing to the
// equation. The encoder learns it first, so that a wrong guess at a parameter cannot bend the encoder.
type guide struct {
	patches
	// Each value read from a patch is a template's product with its pixels, plus a shift.
	templates dense.Matrix
	shifts    []float64
	// variance is how far the field may be from the guide, in the encoder's units.
	variance float64
}

// guideVariance is the most trust that a guide is given.
const guideVariance = 0.01

// read writes the guide's value at every site, a row for each frame.
func (g *guide) read(dst dense.Matrix, frames [][]uint8) {
	pixels, values := make([]float64, g.size()), g.templates.Rows
	for i, frame := range frames {
		for patch := range g.corners {
			g.gather(pixels, frame, patch)
			for k := range values {
				dst.Set(i, patch*values+k, kernel.Dot(g.templates.Row(k), pixels)+g.shifts[k])
			}
		}
	}
}

// newGuide makes the guide whose values are the rows of mix times the coarse features, less their means.
func newGuide(p patches, basis, mix dense.Matrix, means []float64, variance float64) *guide {
	g := &guide{patches: p, templates: dense.Product(mix, basis), shifts: make([]float64, mix.Rows), variance: variance}
	dense.MulVec(g.shifts, mix, means)
	floats.Scale(-1, g.shifts)
	return g
}

// fittedGuide regresses known values, a row for each frame, on the frames.
func fittedGuide(p patches, frames [][]uint8, known dense.Matrix) (*guide, error) {
	basis := p.coarseBasis(1)
	features := p.project(basis, frames)
	targets := dense.From(features.Rows, len(known.Data)/features.Rows, known.Data).Clone()
	means, levels := centre(features), centre(targets)
	square, cross := dense.New(features.Cols, features.Cols), dense.New(targets.Cols, features.Cols)
	dense.MulT(dense.Set, square, features, features)
	dense.MulT(dense.Set, cross, targets, features)
	// The ridge favours the longest cosines, which also hold for values beyond those that were known.
	square.AddDiagonal(1e-3 * square.Norm())
	mix, err := regress(cross, square)
	if err != nil {
		return nil, err
	}
	dense.Mul(dense.Subtract, targets, features, mix.Transposed())
	freedom := max(features.Rows-features.Cols, features.Rows/4, 1) * targets.Cols
	g := newGuide(p, basis, mix, means, guideVariance+kernel.Dot(targets.Data, targets.Data)/float64(freedom))
	floats.Add(g.shifts, levels)
	return g, nil
}

// principalGuide reads each patch's leading principal components, scaled to unit variance.
// With swinging set, the frames are consecutive, and it reads the one blend of components that swings most purely.
func principalGuide(p patches, frames [][]uint8, values int, swinging bool) *guide {
	blur := 2.0 // which makes a silhouette's reading nearly its height
	if swinging = swinging && values == 1 && len(frames) >= 16; swinging {
		blur = 1
	}
	basis := p.coarseBasis(blur)
	features := p.project(basis, frames)
	means := centre(features)
	mix := principalAxes(features, values)
	if swinging {
		axes := principalAxes(features, min(8, features.Cols, len(frames)/8))
		mix = dense.Product(purestSwing(dense.Product(features, axes.Transposed())), axes)
	}
	scores := dense.Product(features, mix.Transposed()).Transposed()
	for k := range values {
		// The sign is arbitrary; it is chosen so that the rarer, larger excursions point up.
		if sd := stat.PopStdDev(scores.Row(k), nil); sd > 1e-9 {
			floats.Scale(math.Copysign(1/sd, stat.Moment(3, scores.Row(k), nil)), mix.Row(k))
		}
	}
	return newGuide(p, basis, mix, means, guideVariance)
}

// purestSwing returns, as a row, the blend of some uncorrelated series that has the largest share of its variance
// near their strongest frequency. That leaves out both drift in the light and the harmonics of a small object's image.
func purestSwing(series dense.Matrix) dense.Matrix {
	series = series.Transposed()
	transform, index := fourier.NewFFT(series.Cols), make([]float64, series.Cols)
	floats.Span(index, 0, 1)
	spectra, power := make([][]complex128, series.Rows), make([]float64, series.Cols/2+1)
	for i := range spectra {
		level := slices.Clone(series.Row(i))
		intercept, slope := stat.LinearRegression(index, level, nil, false)
		floats.AddConst(-intercept, level)
		floats.AddScaled(level, -slope, index)
		spectra[i] = transform.Coefficients(nil, level)
		for cycles := 2; cycles < len(power); cycles++ {
			// Drift has most of its power at the lowest frequencies, so they count for less.
			power[cycles] += float64(cycles) * math.Pow(cmplx.Abs(spectra[i][cycles]), 2)
		}
	}
	peak := floats.MaxIdx(power)
	low, high := max(2*peak/3, 1), min(3*peak/2, len(power)-1)
	// Each series is brought to unit size, but one that is mostly noise is not raised all the way.
	weights := make([]float64, series.Rows)
	inBand := dense.New(2*(high-low+1), series.Rows)
	for i, spectrum := range spectra {
		weights[i] = 1 / (math.Hypot(floats.Norm(series.Row(i), 2), 0.1*floats.Norm(series.Row(0), 2)) + 1e-12)
		for k, c := range spectrum[low : high+1] {
			inBand.Set(2*k, i, weights[i]*real(c))
			inBand.Set(2*k+1, i, weights[i]*imag(c))
		}
	}
	blend := principalAxes(inBand, 1)
	floats.Mul(blend.Data, weights)
	return blend
}

// principalAxes returns, as rows, the directions in which the centred rows of m vary most. Those past m's width are zero.
func principalAxes(m dense.Matrix, count int) dense.Matrix {
	square, axes := dense.New(m.Cols, m.Cols), dense.New(count, m.Cols)
	dense.MulT(dense.Set, square, m, m)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(m.Cols, square.Data), true) {
		return axes
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for k := range min(count, m.Cols) {
		mat.Col(axes.Row(k), m.Cols-1-k, &vectors)
	}
	return axes
}
