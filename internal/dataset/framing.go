package dataset

import (
	"image"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

const (
	// defaultSide is the longer side that large pictures are scaled to.
	defaultSide = 64
	// Pictures with no side longer than these are kept as they are. An array's size is its maker's choice.
	modestFootage, modestArray = 128, 256
	// maxAspect bounds how far from square a pixel is believed to be.
	maxAspect = 16
)

// source describes the pictures as a file stores them.
type source struct {
	size     image.Point
	channels int
	depth    depth
	// orientation is EXIF's number, from 1 to 8, for how to turn the picture upright. Any other leaves it.
	orientation int
	// aspect is a stored pixel's width over its height, or 0 if it is square.
	aspect float64
	// text is set for numbers that were read from text.
	text bool
	// modest is the longest side that is kept as it is.
	modest int
}

func (s source) check() error {
	if s.size.X < 1 || s.size.Y < 1 {
		return refuse("its frames of %d×%d pixels are empty", s.size.X, s.size.Y)
	}
	if float64(s.size.X)*float64(s.size.Y) > MaxSourcePixels {
		return tooLarge("a picture may have at most %d pixels, and these have %d×%d", MaxSourcePixels, s.size.X, s.size.Y)
	}
	return nil
}

// square returns the size in square pixels, with the coarser side stretched so that nothing is lost.
func (s source) square() image.Point {
	switch {
	case s.aspect > 1 && s.aspect <= maxAspect:
		return image.Pt(wholePixels(float64(s.size.X)*s.aspect), s.size.Y)
	case s.aspect < 1 && s.aspect >= 1.0/maxAspect:
		return image.Pt(s.size.X, wholePixels(float64(s.size.Y)/s.aspect))
	}
	return s.size
}

func (s source) transposed() bool { return s.orientation >= 5 && s.orientation <= 8 }

// upright returns the size of the picture as a viewer shows it, in which crop, corners and mask are given.
func (s source) upright() image.Point {
	size := s.square()
	if s.transposed() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// toStored finds a point of the upright picture in the stored one.
func (s source) toStored(p point) point {
	if s.transposed() {
		p = point{p.y, p.x}
	}
	square := s.square()
	p = point{p.x * float64(s.size.X) / float64(square.X), p.y * float64(s.size.Y) / float64(square.Y)}
	if o := s.orientation; o == 2 || o == 3 || o == 7 || o == 8 {
		p.x = float64(s.size.X) - p.x
	}
	if o := s.orientation; o == 3 || o == 4 || o == 6 || o == 7 {
		p.y = float64(s.size.Y) - p.y
	}
	return p
}

// framing says which part of a stored picture is kept, and at what size.
type framing struct {
	stored, size image.Point
	// kept and mask are in the stored picture's pixels.
	kept quad
	mask [][]point
	// interpolates is set if a kept pixel that is smaller than a stored one blends its neighbours, as on the far side of a tilted plane.
	interpolates bool
}

// framed frames a part of the upright picture.
func (s source) framed(kept quad, size image.Point) framing {
	for i, corner := range kept {
		kept[i] = s.toStored(corner)
	}
	return framing{stored: s.size, size: size, kept: kept}
}

// outline returns the part of the upright picture that is kept.
func (m Meta) outline(upright image.Point) (quad, error) {
	switch c := m.Crop; {
	case m.Corners != nil:
		corners := quad(asPoints(m.Corners))
		if !corners.bounds().Overlaps(image.Rectangle{Max: upright}) {
			return quad{}, fault.Invalid("meta.corners", "lie outside the picture of %d×%d pixels", upright.X, upright.Y)
		}
		return corners, nil
	case c == nil:
		return quadOf(image.Rectangle{Max: upright}), nil
	case c[2] > upright.X-c[0] || c[3] > upright.Y-c[1]:
		return quad{}, fault.Invalid("meta.crop", "[left, top, width, height] = %v reaches outside the picture of %d×%d pixels", c, upright.X, upright.Y)
	default:
		return quadOf(image.Rect(c[0], c[1], c[0]+c[2], c[1]+c[3])), nil
	}
}

func (m Meta) framing(s source, outline quad) framing {
	size := outline.sides()
	switch {
	case len(m.Size) == 2:
		size = image.Pt(m.Size[0], m.Size[1])
	case len(m.Size) == 1:
		size = withLongerSide(size, m.Size[0])
	case m.Corners != nil: // the sides are the domain's, so the picture has no shape to keep
		size = image.Pt(min(size.X, s.modest), min(size.Y, s.modest))
	case max(size.X, size.Y) > s.modest:
		size = withLongerSide(size, defaultSide)
	}
	f := s.framed(outline, size)
	f.interpolates = m.Corners != nil
	for _, polygon := range m.Mask {
		points := asPoints(polygon)
		for i, p := range points {
			points[i] = s.toStored(p)
		}
		f.mask = append(f.mask, points)
	}
	return f
}

func withLongerSide(size image.Point, side int) image.Point {
	scale := float64(side) / float64(max(size.X, size.Y))
	return image.Pt(wholePixels(float64(size.X)*scale), wholePixels(float64(size.Y)*scale))
}

// box returns the stored pixels that may be used.
func (f framing) box() image.Rectangle {
	return f.kept.bounds().Intersect(image.Rectangle{Max: f.stored})
}

// isWhole reports whether the kept frame is the stored picture.
func (f framing) isWhole() bool {
	return f.size == f.stored && f.mask == nil && f.kept == quadOf(image.Rectangle{Max: f.stored})
}

// leavesGaps reports whether some of what is kept is masked or outside the picture.
func (f framing) leavesGaps() bool { return f.mask != nil || f.box() != f.kept.bounds() }

// averages reports whether kept pixels are mixtures of stored ones.
func (f framing) averages() bool {
	for i, corner := range f.kept {
		side := f.kept[(i+1)%4].minus(corner)
		if corner.x != math.Trunc(corner.x) || corner.y != math.Trunc(corner.y) || side.x != 0 && side.y != 0 {
			return true
		}
	}
	return f.size != f.kept.sides()
}

// within returns the framing for pictures that have already been cut to its box, and scaled to a size.
func (f framing) within(size image.Point) framing {
	box := f.box()
	move := func(p point) point {
		return point{(p.x - float64(box.Min.X)) * float64(size.X) / float64(box.Dx()), (p.y - float64(box.Min.Y)) * float64(size.Y) / float64(box.Dy())}
	}
	moved := framing{stored: size, size: f.size, interpolates: f.interpolates}
	for i, corner := range f.kept {
		moved.kept[i] = move(corner)
	}
	for _, polygon := range f.mask {
		points := make([]point, len(polygon))
		for i, p := range polygon {
			points[i] = move(p)
		}
		moved.mask = append(moved.mask, points)
	}
	return moved
}
