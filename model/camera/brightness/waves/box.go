// Package waves writes a field under a picture as a sum of plane waves on a periodic box that is wider than the picture.
//
// A linear equation with constant coefficients moves each wave by itself and exactly, so there is no mesh
// to err. The part of the box that the picture does not show stands for whatever comes in through its edges.
package waves

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
)

// Grid is a picture's pixels, row by row from the top. A line is one pixel high.
type Grid struct {
	Width, Height int
	// Extent is the length that it shows along x and y.
	Extent [2]float64
	// Spare is the length of the domain past its right and its bottom, where a few pixels fill no cell.
	Spare [2]float64
}

// Whole is the domain's length along x and y.
func (g Grid) Whole() [2]float64 {
	return [2]float64{g.Extent[0] + g.Spare[0], g.Extent[1] + g.Spare[1]}
}

// Pixels counts them.
func (g Grid) Pixels() int { return g.Width * g.Height }

// Dim is 1 for a line, and 2 for a plane.
func (g Grid) Dim() int { return min(g.Height, 2) }

// Pitch is the side of a pixel along an axis.
func (g Grid) Pitch(axis int) float64 {
	return g.Extent[axis] / float64([2]int{g.Width, g.Height}[axis])
}

// Finest is the largest wavenumber that the pixels can show along any axis.
func (g Grid) Finest() float64 { return math.Pi / min(g.Pitch(0), g.Pitch(g.Dim()-1)) }

// Wave is exp(i K·x), with M periods across the box and N up it. Its opposite is the same real field, and is not listed.
type Wave struct {
	M, N int
	K    fem.Vector
}

// Number is the size of its wavevector.
func (w Wave) Number() float64 { return math.Hypot(w.K.X, w.K.Y) }

// Box is the waves up to some wavenumber. Goroutines may share it.
type Box struct {
	Grid
	// Side is its period along x and y, and Cut the largest wavenumber.
	Side [2]float64
	Cut  float64
	// Waves ascend in M.
	Waves []Wave

	// turns, unless it is nil, has the phase at which each wave meets the walls. Only real amplitudes then have a meaning.
	turns []complex128
	// moved, unless it is nil, has how far along x each column of pixels is from its even place.
	moved []float64
	// near reaches every wave, and far the sum of any two.
	near, far transform
}

// NewBox leaves out the waves that are too short for the pixels.
func NewBox(grid Grid, side [2]float64, cut float64) *Box {
	b := &Box{Grid: grid, Side: side, Cut: cut}
	var most [2]int
	for axis := range grid.Dim() {
		most[axis] = int(min(cut, 0.95*math.Pi/grid.Pitch(axis)) / b.step(axis))
	}
	for m := 0; m <= most[0]; m++ {
		for n := -most[1] * min(m, 1); n <= most[1]; n++ {
			if w := (Wave{m, n, fem.Vector{X: float64(m) * b.step(0), Y: float64(n) * b.step(1)}}); w.Number() <= cut {
				b.Waves = append(b.Waves, w)
			}
		}
	}
	b.near, b.far = b.newTransform(most[0], most[1]), b.newTransform(2*most[0], 2*most[1])
	return b
}

// Wall is a condition at the end of a line, which a mirror image meets.
type Wall int

// The walls.
const (
	Sealed Wall = iota + 1 // there is no flux
	Held                   // the field stays at its resting level
)

// Between has the standing waves between two walls, which lie at the domain's ends.
func Between(grid Grid, walls [2]Wall, cut float64) *Box {
	b := NewBox(grid, [2]float64{4 * grid.Whole()[0], 1}, cut)
	// Like walls take whole numbers of half waves, and unlike ones the quarter waves between.
	b.Waves = slices.DeleteFunc(b.Waves, func(w Wave) bool { return (w.M%2 == 0) != (walls[0] == walls[1]) })
	for _, w := range b.Waves {
		b.turns = append(b.turns, cmplx.Rect(1, w.K.X*grid.Extent[0]/2-math.Pi/2*float64(walls[0]-Sealed)))
	}
	return b
}

// Warped is the same waves, seen by pixels whose columns are moved this far along x.
func (b *Box) Warped(moved []float64) *Box {
	w := *b
	w.moved = moved
	w.near, w.far = w.newTransform(b.near.across.Rows/2-1, b.near.down.Rows/2-1), w.newTransform(b.far.across.Rows/2-1, b.far.down.Rows/2-1)
	return &w
}

// Seen is the place that a pixel sees, measured from the picture's centre.
func (b *Box) Seen(pixel int) fem.Vector {
	place := b.Place(pixel)
	if b.moved != nil {
		place.X += b.moved[pixel%b.Width]
	}
	return place
}

// step is the wavenumber of one period along an axis.
func (b *Box) step(axis int) float64 {
	if axis >= b.Dim() {
		return 0
	}
	return 2 * math.Pi / b.Side[axis]
}

// CutFor is the wavenumber below which a box with these sides has about so many waves.
func CutFor(dim int, side [2]float64, count float64) float64 {
	if dim == 1 {
		return 2 * math.Pi * count / side[0]
	}
	return math.Sqrt(8 * math.Pi * count / (side[0] * side[1]))
}
