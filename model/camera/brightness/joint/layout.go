package joint

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// The series, which have a value in each frame.
const (
	gainSeries = iota // the gain less one
	offsetSeries
	acrossSeries // the shake, in pixels
	upSeries
	seriesCount
)

// The terms that each pixel may have of its own.
const (
	ownBackground = iota
	ownGain       // its logarithm
	ownCount
)

// slopes is the number of polynomials in the flat field, and again in the background.
const slopes = 5

// span is a run of unknowns.
type span struct{ from, to int }

func (s span) of(values []float64) []float64 { return values[s.from:s.to:s.to] }
func (s span) size() int                     { return s.to - s.from }

// Fit is a Problem with all that has been found of it.
type Fit struct {
	*Problem
	box *waves.Box
	// side is the picture with its margin.
	side  [2]float64
	shots []*shot
	curve *curve
	// base is the usual light. The flat field multiplies only what differs from it, lest it trade against the background.
	base float64
	// polynomials and blotches have a row for each pixel, and coarseness has each blotch's half-periods across the picture.
	polynomials, blotches dense.Matrix
	// warps has the ways in which the pixels of a line may be moved along it, in pixels.
	warps      dense.Matrix
	coarseness []float64
	// lamp is the logarithm of the flat field that the background would show if the scene were blank. The likeness is the share of it that holds.
	lamp dense.Matrix

	// x holds the unknowns: those that all shots share, then each shot's camera, then each shot's field.
	x                                                                    []float64
	shared, params, bend, fade, level, shading, backdrop, likeness, warp span

	// peak is one more Gauss-Newton step from x. A climb leaves what hardly changes the cost unsettled, and this has that too.
	// Far from the posterior's peak it is x itself, but sharedPeak never is: an unknown that its prior pins tells the pixels' pull only by where it would settle.
	peak, sharedPeak []float64
	// height is the log posterior at x after a climb, but for terms that depend on the noise and the priors alone.
	height float64

	prior prior
	noise noise
	// These say which of the terms that cost time or precision are in use: a response that bends, a
	// field that fades, an offset for each frame, a line whose scale is uneven, and how many of the pixels' own.
	curved, fading, offset, warped bool
	owned                          int
	// rough is set where the background plainly has a pattern of its own. It is then left free: a prior on it would
	// draw the flat field into copying it, which is right only where the scene is otherwise blank.
	rough bool
	// astray is set when the last climb ended on the side of a valley, where the misses say little of the noise.
	astray bool
	// round counts the rounds so far, and calm the latest in which nothing has changed.
	round, calm int
	// held marks the parameters that press against a bound.
	held   []bool
	system system
	// inflation has each parameter's standard deviation over what the system makes it.
	inflation []float64
	// weighed, if not nil, has the choices of sizes as another fit weighed them.
	weighed []choice
	// rivals are the parameters' values under other cameras that fit as well.
	rivals [][]float64
	// loses is set if a parameter is a loss or a damping. A steady fading is the same thing, and is left to it.
	loses bool
	// longest is the span of the longest shot, which is the unit of time in the fading.
	longest float64
}

// shot is a Take, or a part of one, with a first state of its own.
type shot struct {
	Take
	// pixels has one of the own terms for every pixel, and then the next. blotches are what neighbouring gains share, and then backgrounds.
	series, blotches, pixels, amplitudes span
	// anchor is a pixel with no background of its own. Where all others' are free, the field could otherwise slide along the response.
	anchor int
	// basis has a row for each unknown of a series: a ramp, and then cosines.
	basis dense.Matrix
	// motion is at the parameters movedTo, and nudged has one for a small step in each of them.
	motion  waves.Motion
	nudged  []waves.Motion
	nudges  []float64
	movedTo []float64
	views   []view
	// integral is the cost of integrating out the pixels' own terms, at the views.
	integral float64
}

func newFit(p *Problem, takes []Take, at []float64, g glimpse) *Fit {
	level := floats.Sum(g.mean) / float64(len(g.mean))
	f := &Fit{Problem: p, base: level, offset: p.Linear, loses: p.learnsLoss(at), polynomials: polynomials(p.Grid), held: make([]bool, len(at)), lamp: dense.New(p.Pixels(), 2)}
	f.params, f.bend, f.fade = f.grow(len(at)), f.grow(bends), f.grow(fades)
	f.level, f.shading, f.backdrop, f.likeness = f.grow(1), f.grow(slopes), f.grow(slopes), f.grow(f.lamp.Cols)
	f.warps = f.unevenness()
	f.warp = f.grow(f.warps.Cols)
	f.curve = newCurve(lightRange{level - 1, level + 1, level - 1, level + 1})
	f.blotches, f.coarseness = cosines(p.Grid)
	g.centre(f.polynomials)
	g.centre(f.blotches)
	f.shared = span{0, len(f.x)}
	copy(f.x, at)
	for _, take := range takes {
		s := &shot{Take: take, basis: seriesBasis(len(take.Frames)), views: make([]view, len(take.Frames))}
		s.series, s.blotches, s.pixels = f.grow(seriesCount*len(take.Frames)), f.grow(len(blotched)*f.blotches.Cols), f.grow(ownCount*p.Pixels())
		for i := range s.views {
			s.views[i] = newView(p.Pixels())
		}
		f.shots, f.longest = append(f.shots, s), max(f.longest, take.span())
	}
	for _, s := range f.shots {
		s.amplitudes = f.grow(0)
	}
	return f
}

func (f *Fit) grow(count int) span {
	f.x = append(f.x, make([]float64, count)...)
	return span{len(f.x) - count, len(f.x)}
}

// oneSeries is the unknowns of one of a shot's series.
func (s *shot) oneSeries(which int) span {
	from := s.series.from + which*len(s.Frames)
	return span{from, from + len(s.Frames)}
}

// own is the unknowns of one of the pixels' own terms.
func (s *shot) own(which int) span {
	pixels := s.pixels.size() / ownCount
	return span{s.pixels.from + which*pixels, s.pixels.from + (which+1)*pixels}
}

// seriesBasis is orthonormal but for its ramp. It has no constant, which the field and the flat would take anyway.
func seriesBasis(frames int) dense.Matrix {
	basis := dense.New(frames, frames)
	for t := range frames {
		along := (float64(t) + 0.5) / float64(frames)
		basis.Set(0, t, along-0.5)
		for j := 1; j < frames; j++ {
			basis.Set(j, t, math.Sqrt(2/float64(frames))*math.Cos(math.Pi*float64(j)*along))
		}
	}
	return basis
}

// polynomials are Legendre's, without the constant: up to the second degree on a plane, and the fifth on a line.
func polynomials(grid waves.Grid) dense.Matrix {
	table := dense.New(grid.Pixels(), slopes)
	for pixel := range table.Rows {
		place, row := grid.Place(pixel), table.Row(pixel)
		x, y := 2*place.X/grid.Extent[0], 2*place.Y/grid.Extent[1]
		if grid.Dim() == 2 {
			copy(row, []float64{x, y, 1.5*x*x - 0.5, x * y, 1.5*y*y - 0.5})
			continue
		}
		legendre(row, x)
	}
	return table
}

func degree(dim, polynomial int) int {
	if dim == 2 {
		return min(polynomial/2, 1) + 1
	}
	return polynomial + 1
}

// cosines are those over the picture that are too fine for the polynomials, up to about the size of a field's features.
func cosines(grid waves.Grid) (table dense.Matrix, halfPeriods []float64) {
	most := [...]int{1: 48, 2: 13}[grid.Dim()]
	var columns []float64
	for m := range min(most+1, grid.Width/2) {
		for n := range min(most+1, (grid.Height+1)/2) {
			if order := math.Hypot(float64(m), float64(n)); order > 2 && order <= float64(most) {
				halfPeriods = append(halfPeriods, order)
				for pixel := range grid.Pixels() {
					x, y := (float64(pixel%grid.Width)+0.5)/float64(grid.Width), (float64(pixel/grid.Width)+0.5)/float64(grid.Height)
					columns = append(columns, math.Cos(math.Pi*float64(m)*x)*math.Cos(math.Pi*float64(n)*y))
				}
			}
		}
	}
	return dense.From(len(halfPeriods), grid.Pixels(), columns).Transposed(), halfPeriods
}

// unevenness allows for perspective, a lens's distortion, or a medium that is slower in one part. A plane has none. Sines leave a closed line's
// ends in place. An open one has polynomials from the second degree, as a stretch of all but its ends would only take the place of the parameters.
func (f *Fit) unevenness() dense.Matrix {
	if f.Dim() == 2 {
		return dense.New(f.Pixels(), 0)
	}
	table := f.polynomials.Slice(0, f.Pixels(), 1, slopes).Clone()
	for pixel := 0; pixel < table.Rows && f.closed(); pixel++ {
		for j := range table.Cols {
			table.Set(pixel, j, math.Sin(math.Pi*float64(j+1)*(float64(pixel)+0.5)/float64(f.Width)))
		}
	}
	table.Scale(float64(f.Width))
	return table
}

// local is the unknowns of a shot's camera that are solved for together with its amplitudes.
func (f *Fit) local(s *shot) span {
	return span{s.series.from, s.series.to + len(f.blotched())*f.blotches.Cols}
}

// blotched are the pixels' own terms of which neighbours may share a part.
var blotched = [...]int{ownGain, ownBackground}

// blotched lists those in use. A background that is left free needs none.
func (f *Fit) blotched() []int {
	switch {
	case f.owned <= ownGain:
		return nil
	case f.rough:
		return blotched[:1]
	}
	return blotched[:]
}

// blotchesOf is the unknowns of one of those.
func (f *Fit) blotchesOf(s *shot, n int) span {
	return span{s.blotches.from + n*f.blotches.Cols, s.blotches.from + (n+1)*f.blotches.Cols}
}

// clone returns a fit that can be changed by itself. It has no system until it climbs.
func (f *Fit) clone() *Fit {
	c := *f
	c.rivals = nil
	c.x, c.held, c.system, c.shots = slices.Clone(f.x), slices.Clone(f.held), system{}, nil
	c.prior.sizes, c.prior.components = maps.Clone(f.prior.sizes), slices.Clone(f.prior.components)
	c.curve = newCurve(f.curve.lightRange)
	for _, s := range f.shots {
		own := &shot{Take: s.Take, series: s.series, blotches: s.blotches, pixels: s.pixels, amplitudes: s.amplitudes, anchor: s.anchor, basis: s.basis}
		for _, v := range s.views {
			own.views = append(own.views, v.clone())
		}
		c.shots = append(c.shots, own)
	}
	return &c
}
