package swing

import (
	"math"
	"math/cmplx"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// A place in the picture is a complex number, x + iy, in pixels from the centre of the top left one.

// path is the arc or straight line that an object moves on.
type path struct {
	// origin lies on it, with the heading, of length 1, to the right or upwards.
	origin, heading complex128
	// bend is 1 over the radius.
	bend float64
	// The object was seen between first and last along it, and up to width to either side.
	first, last, width float64
}

// locate gives a place's distance along the path from the origin, and its distance aside.
func (p *path) locate(place complex128) (along, aside float64) {
	z := (place - p.origin) / p.heading
	if p.bend == 0 {
		return real(z), imag(z)
	}
	radius := 1 + complex(0, p.bend)*z
	return cmplx.Phase(radius) / p.bend, (1 - cmplx.Abs(radius)) / p.bend
}

// place undoes locate. It also returns the heading there.
func (p *path) place(along, aside float64) (place, heading complex128) {
	if p.bend == 0 {
		return p.origin + p.heading*complex(along, aside), p.heading
	}
	turn := cmplx.Rect(1, p.bend*along)
	return p.origin + p.heading*(turn*complex(1-p.bend*aside, 0)-1)/complex(0, p.bend), p.heading * turn
}

// fitPath draws a path through places, of which a few may be far off it.
func fitPath(places []complex128) path {
	var p path
	for kept, round := places, 0; round < 4; round++ {
		p = fitArc(kept)
		asides := make([]float64, len(places))
		for i, place := range places {
			_, aside := p.locate(place)
			asides[i] = math.Abs(aside)
		}
		p.width = max(4*stats.Deviation*still.Median(asides), 1)
		kept, p.first, p.last = nil, 0, 0
		for _, place := range places {
			if along, aside := p.locate(place); math.Abs(aside) <= p.width {
				kept, p.first, p.last = append(kept, place), min(p.first, along), max(p.last, along)
			}
		}
	}
	return p
}

// fitAxis is the straight line that lies nearest the places.
func fitAxis(places []complex128) path {
	var mean, square complex128
	for _, place := range places {
		mean += place / complex(float64(len(places)), 0)
	}
	for _, place := range places {
		square += (place - mean) * (place - mean)
	}
	p := path{origin: mean, heading: cmplx.Rect(1, cmplx.Phase(square)/2)}
	if imag(p.heading) > real(p.heading) {
		p.heading = -p.heading
	}
	return p
}

// fitArc bends the places' axis if a circle explains most of what lies across it. A swing that has opened into an ellipse has no such circle.
func fitArc(places []complex128) path {
	p := fitAxis(places)
	// In the axis's own frame, a circle or line is y = a + b x + c (x² + y²).
	normal, across := still.Normal{Size: 3}, 0.0
	for _, place := range places {
		x, y := p.locate(place)
		normal.Add([]float64{1, x, x*x + y*y}, y, 1)
		across += y * y
	}
	circle := normal.Solve()
	a, b, c := circle[0], circle[1], circle[2]
	centre := complex(-b, 1) / complex(2*c, 0)
	radius := math.Sqrt(real(centre*cmplx.Conj(centre)) - a/c)
	inward := centre / complex(cmplx.Abs(centre), 0)
	arc := path{
		origin:  p.origin + p.heading*(centre-inward*complex(radius, 0)),
		heading: p.heading * inward / complex(0, math.Copysign(1, c)),
		bend:    math.Copysign(1/radius, c),
	}
	left := 0.0
	for _, place := range places {
		_, aside := arc.locate(place)
		left += aside * aside
	}
	// A few places always lie near some circle, and this is false if none was found.
	if len(places) >= 8 && left < across/2 {
		return arc
	}
	return p
}
