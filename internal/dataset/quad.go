package dataset

import (
	"image"
	"math"
)

// point is a place in a picture, in pixels from the outer corner of the top-left one.
type point struct{ x, y float64 }

func (p point) minus(q point) point      { return point{p.x - q.x, p.y - q.y} }
func (p point) cross(q point) float64    { return p.x*q.y - p.y*q.x }
func (p point) distance(q point) float64 { return math.Hypot(p.x-q.x, p.y-q.y) }

// quad is a quadrilateral: what is to be the top-left, top-right, bottom-right and bottom-left.
type quad [4]point

func quadOf(r image.Rectangle) quad {
	left, top, right, bottom := float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X), float64(r.Max.Y)
	return quad{{left, top}, {right, top}, {right, bottom}, {left, bottom}}
}

// area is negative for a mirrored quad.
func (q quad) area() float64 { return q[2].minus(q[0]).cross(q[3].minus(q[1])) / 2 }

func (q quad) isConvex() bool {
	for i := range q {
		turn := q[(i+1)%4].minus(q[i]).cross(q[(i+2)%4].minus(q[i]))
		if !(turn*q.area() > 1e-12) {
			return false
		}
	}
	return true
}

// sides returns the mean lengths of the opposite sides, in whole pixels.
func (q quad) sides() image.Point {
	return image.Pt(wholePixels((q[0].distance(q[1])+q[3].distance(q[2]))/2), wholePixels((q[0].distance(q[3])+q[1].distance(q[2]))/2))
}

func wholePixels(length float64) int { return max(1, int(math.Round(length))) }

// bounds returns the pixels that the quad may touch.
func (q quad) bounds() image.Rectangle {
	const rounding = 1e-9
	return image.Rect(
		int(math.Floor(min(q[0].x, q[1].x, q[2].x, q[3].x)+rounding)), int(math.Floor(min(q[0].y, q[1].y, q[2].y, q[3].y)+rounding)),
		int(math.Ceil(max(q[0].x, q[1].x, q[2].x, q[3].x)-rounding)), int(math.Ceil(max(q[0].y, q[1].y, q[2].y, q[3].y)-rounding)))
}

// homography returns the map from the unit square to the quad that a pinhole camera makes of a plane.
func (q quad) homography() func(u, v float64) point {
	across, down := q[1].minus(q[2]), q[3].minus(q[2])
	skew := q[0].minus(q[1]).minus(down)
	g, h := skew.cross(down)/across.cross(down), across.cross(skew)/across.cross(down)
	return func(u, v float64) point {
		a, b, c, w := 1-u-v, u*(1+g), v*(1+h), 1+g*u+h*v
		return point{(a*q[0].x + b*q[1].x + c*q[3].x) / w, (a*q[0].y + b*q[1].y + c*q[3].y) / w}
	}
}

// slice is the parts of a quad's sides that lie in one row of pixels.
type slice [4]struct{ from, to, height float64 }

// slice cuts out row y, and returns the columns that it touches.
func (q quad) slice(y int) (s slice, left, right int) {
	top, lowest, highest := float64(y), math.Inf(1), math.Inf(-1)
	for i, a := range q {
		b := q[(i+1)%4]
		from, to := min(max(a.y, top), top+1), min(max(b.y, top), top+1)
		if from == to {
			continue
		}
		slope := (b.x - a.x) / (b.y - a.y)
		s[i].from, s[i].to, s[i].height = a.x+slope*(from-a.y), a.x+slope*(to-a.y), to-from
		lowest, highest = min(lowest, s[i].from, s[i].to), max(highest, s[i].from, s[i].to)
	}
	if lowest > highest {
		return s, 0, 0
	}
	return s, int(math.Floor(lowest)), int(math.Ceil(highest))
}

// cover returns how much of the pixel in column x lies in the quad. By Green's theorem,
// that is the integral round the sides of how far they are into the column.
func (s *slice) cover(x int) float64 {
	area := 0.0
	for _, side := range s {
		if side.height != 0 {
			area += side.height * meanClamped(side.from-float64(x), side.to-float64(x))
		}
	}
	return math.Abs(area)
}

// meanClamped averages, from a to b, the value clamped to 0..1.
func meanClamped(a, b float64) float64 {
	if a > b {
		a, b = b, a
	}
	switch {
	case b <= 0:
		return 0
	case a >= 1:
		return 1
	case a == b:
		return a
	}
	from, to := max(a, 0), min(b, 1)
	return ((to-from)*(from+to)/2 + (b - to)) / (b - a)
}
