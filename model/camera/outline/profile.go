package outline

import "math"

// The numbers that say how an outline crosses one column. All but the first are logarithms.
const (
	// row is where, in pixels down from the centre of the top one.
	row = iota
	// softness is the standard deviation of the blur of its edges.
	softness
	// halfWidth is a line's, which its motion and its slope add to.
	halfWidth
	// area is how many pixels a line would cover in all, were it opaque and sharp.
	area
	numbers
)

type crossing [numbers]float64

// sharpest is less than a pixel's own blur, of 1/√12, so only drawn or thresholded pictures come near it.
const sharpest = 0.15

// profile gives the share of each pixel in a column that is covered: a blurred step for a surface, and a blurred band for a line.
type profile struct {
	surface                       bool
	row, softness, half, strength float64
}

func newProfile(c crossing, surface bool) profile {
	p := profile{surface: surface, row: c[row], softness: math.Exp(c[softness])}
	if !surface {
		p.half, p.strength = math.Exp(c[halfWidth]), math.Exp(c[area]-c[halfWidth])/2
	}
	return p
}

// reach is the distance beyond which the cover is within 1% of its limit.
func (p profile) reach() float64 { return p.half + 2.5*p.softness }

// rows are those within reach and a margin, as [from, to).
func (p profile) rows(margin float64, height int) (from, to int) {
	limit := func(v float64) int { return int(min(max(v, 0), float64(height))) }
	return limit(math.Ceil(p.row - p.reach() - margin)), limit(math.Floor(p.row+p.reach()+margin) + 1)
}

// cover also returns its slopes in the numbers of the crossing.
func (p profile) cover(y int) (cover float64, slopes crossing) {
	upper := (float64(y) - p.row + p.half) / p.softness
	below, density := normal(upper)
	if p.surface {
		return below, crossing{row: -density / p.softness, softness: -density * upper}
	}
	lower := upper - 2*p.half/p.softness
	past, other := normal(lower)
	cover = p.strength * (below - past)
	return cover, crossing{
		row:       p.strength * (other - density) / p.softness,
		softness:  p.strength * (other*lower - density*upper),
		halfWidth: p.strength*(density+other)*p.half/p.softness - cover,
		area:      cover,
	}
}

const tableReach, tableSteps = 5, 64

var normalTable = func() (table [2*tableReach*tableSteps + 1][2]float64) {
	for i := range table {
		z := float64(i)/tableSteps - tableReach
		table[i] = [2]float64{math.Erfc(-z/math.Sqrt2) / 2, math.Exp(-z*z/2) / math.Sqrt(2*math.Pi)}
	}
	return table
}()

// normal returns the standard normal distribution and its density, to 1e-5.
func normal(z float64) (below, density float64) {
	at := (z + tableReach) * tableSteps
	if !(at > 0) {
		return 0, 0
	}
	if at >= float64(len(normalTable)-1) {
		return 1, 0
	}
	i := int(at)
	a, b, t := normalTable[i], normalTable[i+1], at-float64(i)
	return a[0] + t*(b[0]-a[0]), a[1] + t*(b[1]-a[1])
}
